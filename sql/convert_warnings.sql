\pset format unaligned
\pset tuples_only on
SET DateStyle = ISO;
SET TimeZone = UTC;
CREATE SCHEMA warned;
SET search_path = warned, public;
CREATE FUNCTION warnings(relation regclass, layout snowflake_layout = 'default') RETURNS SETOF text LANGUAGE sql AS $$
    SELECT masked(unnest(warnings)) FROM snowflake_convert_schema('warned', 5, layout, true, true, ARRAY[relation])
$$;

CREATE TABLE companies (id serial PRIMARY KEY, invoice serial);
CREATE TABLE linked (company_id integer REFERENCES companies);
CREATE TABLE unlinked ("parentCompanyId" integer, wide_company_id bigint, accompany_id integer, id integer DEFAULT nextval('companies_id_seq'));
CREATE FUNCTION by_name(p_company_id integer) RETURNS integer LANGUAGE sql RETURN 1;
CREATE FUNCTION by_use() RETURNS void LANGUAGE plpgsql AS 'DECLARE n int; BEGIN SELECT company_id INTO n FROM linked; END';
CREATE FUNCTION sound(n bigint) RETURNS bigint LANGUAGE sql AS 'SELECT id FROM companies WHERE id = n';
CREATE FUNCTION latest() RETURNS bigint LANGUAGE sql AS $$SELECT currval('companies_id_seq')$$;
CREATE FUNCTION set_key() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.id := 7; RETURN NEW; END';
CREATE FUNCTION set_other() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.invoice := NEW.id; RETURN NEW; END';
CREATE TRIGGER sets_key BEFORE INSERT ON companies FOR EACH ROW EXECUTE FUNCTION set_key();
CREATE TRIGGER sets_other BEFORE INSERT ON companies FOR EACH ROW EXECUTE FUNCTION set_other();
SELECT warnings('companies');

-- Another generator's IDs: in another layout, then on our shard, then on its own.
CREATE TABLE grams (id bigserial PRIMARY KEY);
INSERT INTO grams VALUES (snowflake_encode(now() - interval '1 hour', 5, 0, 'classic'));
SELECT w FROM warnings('grams', 'twitter') w LIMIT 1;
INSERT INTO grams VALUES (snowflake_encode(now() - interval '1 minute', 6, 0, 'classic'));
SELECT w FROM warnings('grams', 'classic') w LIMIT 1;
DELETE FROM grams WHERE snowflake_shard(id, 'classic') = 5;
SELECT warnings('grams', 'classic');

CREATE TABLE ranges (id bigserial PRIMARY KEY) PARTITION BY RANGE (id);
CREATE TABLE ranges_1 PARTITION OF ranges FOR VALUES FROM (1) TO (1000000);
SELECT w FROM warnings('ranges') w LIMIT 1;

-- One column's warnings are raised.
CREATE FUNCTION old_id() RETURNS bigint LANGUAGE plpgsql AS 'BEGIN RETURN 1; END';
CREATE TABLE pair (first bigint DEFAULT old_id(), second bigint DEFAULT old_id());
SELECT cardinality(statements) FROM snowflake_convert_column('pair', 'first', 5);

SET client_min_messages = warning;
DROP SCHEMA warned CASCADE;
