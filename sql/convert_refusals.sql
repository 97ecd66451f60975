\pset format unaligned
\pset tuples_only on
SET DateStyle = ISO;
SET TimeZone = UTC;
SET client_min_messages = error;
CREATE SCHEMA refused;
SET search_path = refused, public;

-- A dry run and the real one must end alike.
CREATE FUNCTION outcome(arguments text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    dry text := refusal(format('SELECT snowflake_convert_column(%s, dry_run => true)', arguments));
    real text := refusal(format('SELECT snowflake_convert_column(%s)', arguments));
BEGIN
    RETURN CASE WHEN dry = real THEN real ELSE format(E'DIFFER: %s\n%s', dry, real) END;
END
$$;

-- The old generator is ahead of the table.  A short lead is waited out.
CREATE SEQUENCE ahead_seq;
CREATE TABLE ahead (id bigint PRIMARY KEY DEFAULT nextval('ahead_seq'));
SELECT setval('ahead_seq', snowflake_encode(clock_timestamp() + interval '1 hour', 7, 0, 'twitter')) > 0;
SELECT outcome($$'ahead', 'id', 7, 'twitter'$$);
SELECT setval('ahead_seq', snowflake_encode(clock_timestamp() + interval '400 ms', 7, 0, 'pgedge')) > 0;
SELECT cutover_id > (SELECT last_value FROM ahead_seq) FROM snowflake_convert_column('ahead', 'id', 7, 'pgedge');
CREATE TABLE leads (id bigint PRIMARY KEY);
INSERT INTO leads VALUES (snowflake_encode(clock_timestamp() + interval '300 ms', 9, 0, 'pgedge'));
SELECT id AS leading FROM leads \gset
SELECT cutover_id > :leading FROM snowflake_convert_column('leads', 'id', 7, 'pgedge');
CREATE TABLE counted (id bigint GENERATED ALWAYS AS IDENTITY (START 9000000000000000000));
SELECT outcome($$'counted', 'id', 1, 'default'$$);

-- No preset is recommended, even if it would read the IDs as recent.
CREATE TABLE old (id bigint);
INSERT INTO old VALUES (snowflake_encode(now() - interval '1 hour', 1, 0, 'discord'));
SELECT outcome($$'old', 'id', 1, 'js'$$);
UPDATE old SET id = snowflake_encode(now() - interval '1 year', 1, 0, 'discord');
SELECT outcome($$'old', 'id', 1, 'js'$$);

-- A layout's IDs must have outgrown a sequence's numbers, unless they never will.
CREATE TABLE early (a bigserial, b bigserial, c bigserial);
SELECT left(outcome(format($$'early', %L, 1, %L$$, name, layout)), 8)
FROM unnest('{a, b, c}'::text[], ARRAY['js, epoch=' || to_char(now() - interval '1 day', 'YYYY-MM-DD'),
                  'js, epoch=' || to_char(now() - interval '5 days', 'YYYY-MM-DD'),
                  'time_bits=38, shard_bits=1, sequence_bits=0, epoch=' || to_char(now() - interval '1 day', 'YYYY-MM-DD')]) c (name, layout);

-- A column keeps its layout, though it may change its shard.
CREATE TABLE small (id bigint PRIMARY KEY DEFAULT next_snowflake_id(1, layout => 'js'));
SELECT outcome($$'small', 'id', 1$$);
SELECT statements FROM snowflake_convert_column('small', 'id', 1, 'js');
SELECT cardinality(statements) FROM snowflake_convert_column('small', 'id', 2, 'js');
CREATE TABLE bare (id bigint);
SELECT outcome($$'bare', 'id', 1, 'epoch=2200-01-01'$$) LIKE '55S01%', outcome($$'bare', 'id', 1, 'time_bits=30'$$) LIKE '2200H%';

-- Domains and constraints.
CREATE DOMAIN positive AS integer CHECK (VALUE > 0);
CREATE DOMAIN very_positive AS positive;
CREATE DOMAIN wide AS bigint CHECK (VALUE > 0);
CREATE DOMAIN low AS wide CHECK (VALUE < 1000000);
CREATE DOMAIN mere AS integer;
CREATE TABLE checked (a very_positive, b wide, c low, d mere, e integer CHECK (e < 1000000));
SELECT outcome(format($$'checked', %L, 5, widen => true$$, name)) FROM unnest('{a, b, c, d, e}'::text[]) name;
SELECT failure('INSERT INTO checked (b) VALUES (-1)');

-- Whatever else a table computes from an ID as it stores a row.  Each "fit" table differs only in taking the row.
CREATE TABLE listed (id bigserial, kind integer) PARTITION BY LIST (kind);
CREATE TABLE listed_1 PARTITION OF listed (CHECK (id < 1e12)) FOR VALUES IN (1);
CREATE TABLE fit_ranged (id bigserial) PARTITION BY RANGE (id);
CREATE TABLE ranged_old PARTITION OF fit_ranged (CHECK (id < 1000)) FOR VALUES FROM (1) TO (1000);
CREATE TABLE ranged_rest PARTITION OF fit_ranged DEFAULT;
CREATE TABLE copied (id bigserial, copy integer GENERATED ALWAYS AS (id) STORED);
CREATE TABLE fit_copied (id bigserial, copy integer GENERATED ALWAYS AS (id % 1000) STORED);
CREATE TABLE labelled (id bigserial, label varchar(10) GENERATED ALWAYS AS (id::text) STORED);
CREATE TABLE fit_labelled (id bigserial, label varchar(19) GENERATED ALWAYS AS (id::text) STORED);
CREATE TABLE narrowed (id bigserial);
CREATE INDEX narrowed_id_idx ON narrowed ((id::integer));
CREATE TABLE fit_narrowed (id bigserial);
CREATE INDEX ON fit_narrowed ((id::integer)) WHERE id < 1000;
CREATE TABLE paired (id bigserial, size integer, CHECK (id < 1000 AND size > 0));
CREATE TABLE fit_paired (id bigserial, size integer, CHECK (id < 1000 OR size > 0));
CREATE TABLE hashed (id bigserial) PARTITION BY HASH ((id::integer));
CREATE TABLE fit_hashed (id bigserial) PARTITION BY HASH ((id % 7));
CREATE TABLE fit_hashed_0 PARTITION OF fit_hashed FOR VALUES WITH (MODULUS 1, REMAINDER 0);
CREATE TABLE typecast (id bigserial, copy low GENERATED ALWAYS AS (id) STORED);
CREATE TABLE fit_typecast (id bigserial, copy wide GENERATED ALWAYS AS (id) STORED);
CREATE TABLE chained (id bigserial, next bigint GENERATED ALWAYS AS (id + 1) STORED CHECK (next < 1000));
CREATE TABLE fit_chained (id bigserial, next bigint GENERATED ALWAYS AS (id + 1) STORED CHECK (next > 1));
SELECT split_part(outcome(format($$%L, 'id', 5$$, name)), E'\n', 1)
FROM unnest('{listed, copied, labelled, narrowed, paired, hashed, typecast, chained}'::text[]) name;
SELECT name, outcome(format($$%L, 'id', 5$$, name)), failure(format('INSERT INTO %I DEFAULT VALUES', name))
FROM unnest('{fit_ranged, fit_copied, fit_labelled, fit_narrowed, fit_paired, fit_hashed, fit_typecast, fit_chained}'::text[]) name;

-- All that keeps ALTER TABLE from changing a type.
CREATE FUNCTION parity(integer) RETURNS integer IMMUTABLE LANGUAGE sql RETURN $1 % 2;
CREATE TABLE generated (id integer, twice bigint GENERATED ALWAYS AS (id * 2) STORED);
CREATE TABLE policed (id integer);
CREATE POLICY own ON policed USING (parity(id) = 1);
CREATE TABLE triggered (id integer);
CREATE TRIGGER unchanged BEFORE UPDATE ON triggered FOR EACH ROW WHEN (parity(NEW.id) = 1)
    EXECUTE FUNCTION suppress_redundant_updates_trigger();
CREATE TABLE nested (id integer);
CREATE TABLE nest (rows nested[]);
CREATE TABLE split (id integer, kind integer) PARTITION BY LIST (kind);
CREATE TABLE split_1 PARTITION OF split FOR VALUES IN (1) PARTITION BY RANGE ((id / 10));
CREATE TABLE ancestor (id integer);
CREATE TABLE other_ancestor (id integer);
CREATE TABLE heir () INHERITS (ancestor, other_ancestor);
CREATE TABLE whole (id integer, kind integer, PRIMARY KEY (id, kind)) PARTITION BY LIST (kind);
CREATE TABLE part PARTITION OF whole DEFAULT;
CREATE TABLE pointer (id integer, kind integer, FOREIGN KEY (id, kind) REFERENCES part);
CREATE TYPE shape AS (id integer);
CREATE TABLE typed OF shape;
CREATE TABLE indexed (id integer);
CREATE INDEX ON indexed (parity(id));
CREATE TABLE summarized (id integer);
CREATE INDEX ON summarized USING brin (id int4_bloom_ops);
CREATE TABLE dated (id integer, day date CHECK (day + id > day));
CREATE TABLE halfway (id integer, kind integer) PARTITION BY LIST (kind);
CREATE TABLE halfway_rest PARTITION OF halfway DEFAULT;
CREATE INDEX ON ONLY halfway (id);
CREATE TABLE lender (id bigint GENERATED ALWAYS AS IDENTITY);
CREATE TABLE borrower (id bigint DEFAULT nextval('lender_id_seq'));
SELECT regexp_replace(regexp_replace(outcome(format($$%L, 'id', 5, widen => true$$, name)), '\n    snowflake_convert_schema.*', ''),
                      'default value for ', '')
FROM unnest('{generated, policed, triggered, nested, split, ancestor, whole, typed, indexed, summarized, dated, halfway, lender}'::text[]) name;

-- A refusal is short, however much stands in the way.
CREATE TABLE hub (id integer PRIMARY KEY);
DO $$BEGIN FOR n IN 10 .. 49 LOOP
    EXECUTE format('CREATE TABLE s%1$s (id integer REFERENCES hub); CREATE VIEW v%1$s AS TABLE s%1$s', n);
END LOOP; END$$;
SELECT length(o) < 900, substring(o FROM 'view refused.v29, and \d+ more'), substring(o FROM 's18.id, and \d+ more')
FROM outcome($$'hub', 'id', 5, widen => true$$) o;

-- Foreign keys to and from inheritance children link their parents' columns.
CREATE TABLE document (id integer);
CREATE TABLE invoice (UNIQUE (id)) INHERITS (document);
CREATE TABLE payment (invoice_id integer CHECK (invoice_id < 1000));
CREATE TABLE payment_2026 (FOREIGN KEY (invoice_id) REFERENCES invoice (id)) INHERITS (payment);
SELECT outcome($$'document', 'id', 5, widen => true$$);
ALTER TABLE payment DROP CONSTRAINT payment_invoice_id_check;
SELECT outcome($$'document', 'id', 5, widen => true$$);
SELECT pg_typeof((NULL::payment_2026).invoice_id);

-- A referencing table is someone else's.
CREATE ROLE regress_snowflake_user;
GRANT USAGE ON SCHEMA refused TO regress_snowflake_user;
CREATE TABLE mine (id integer PRIMARY KEY);
CREATE TABLE theirs (id integer REFERENCES mine);
ALTER TABLE mine OWNER TO regress_snowflake_user;
SET ROLE regress_snowflake_user;
SELECT outcome($$'mine', 'id', 5, widen => true$$);
RESET ROLE;
ALTER TABLE theirs ALTER id TYPE bigint;
SET ROLE regress_snowflake_user;
SELECT outcome($$'mine', 'id', 5, widen => true$$);
RESET ROLE;

DROP SCHEMA refused CASCADE;
DROP ROLE regress_snowflake_user;
