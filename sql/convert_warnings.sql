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
CREATE TABLE unlinked ("parentCompanyId" integer, wide_id bigint, member_ids smallint[], companies integer, paid integer,
                       own_id serial, id integer DEFAULT nextval('companies_id_seq'));
CREATE FUNCTION latest() RETURNS bigint LANGUAGE sql AS $$SELECT currval('companies_id_seq')$$;
CREATE FUNCTION set_key() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.id := 7; RETURN NEW; END';
CREATE FUNCTION set_other() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.invoice := NEW.id; RETURN NEW; END';
CREATE TRIGGER sets_key BEFORE INSERT ON companies FOR EACH ROW EXECUTE FUNCTION set_key();
CREATE TRIGGER sets_other BEFORE INSERT ON companies FOR EACH ROW EXECUTE FUNCTION set_other();
SELECT warnings('companies');
DROP TABLE unlinked;

-- A column with the very name of a key, and the narrow functions that a trigger calls, at any remove.
CREATE TABLE product (productid serial PRIMARY KEY);
CREATE TABLE routing (productid integer);
CREATE FUNCTION ancestors(path text) RETURNS SETOF integer LANGUAGE sql RETURN path::integer;
CREATE FUNCTION depth(id bigint) RETURNS bigint LANGUAGE sql RETURN (SELECT count(*) FROM ancestors(id::text));
CREATE FUNCTION uncalled(id integer) RETURNS integer LANGUAGE sql RETURN id;
CREATE FUNCTION touch() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM depth(NEW.productid); RETURN NULL; END';
CREATE TRIGGER touch AFTER INSERT ON product FOR EACH ROW EXECUTE FUNCTION touch();
SELECT w FROM warnings('product') w WHERE w !~ '^clients';

-- Another tenant's tables and routines are not blamed for this one's.
CREATE SCHEMA tenant;
CREATE TABLE tenant.companies (id serial PRIMARY KEY, creator_id integer);
CREATE TABLE tenant.linked (company_id integer REFERENCES tenant.companies);
CREATE FUNCTION tenant.latest() RETURNS bigint SET search_path = tenant LANGUAGE sql AS $$SELECT currval('companies_id_seq')$$;
SELECT count(*) FROM warnings('companies') w WHERE w LIKE '%tenant%' AND w NOT LIKE '%not checked%';

-- A real conversion names each SQL routine that it breaks, but none that was broken before.
CREATE FUNCTION tenant.half(n integer) RETURNS integer LANGUAGE sql RETURN n / 2;
CREATE FUNCTION tenant.halves() RETURNS SETOF integer LANGUAGE sql AS 'SELECT tenant.half(id) FROM tenant.companies';
CREATE FUNCTION tenant.by_path() RETURNS SETOF integer SET search_path = tenant LANGUAGE sql AS 'SELECT half(company_id) FROM linked';
CREATE FUNCTION tenant.sound() RETURNS SETOF bigint LANGUAGE sql AS 'SELECT id FROM tenant.companies';
SET check_function_bodies = off;
CREATE FUNCTION tenant.broken() RETURNS integer LANGUAGE sql AS 'SELECT nothing FROM tenant.companies';
SET client_min_messages = error;
CREATE PUBLICATION regress_snowflake_changes FOR TABLE tenant.linked;
SELECT w FROM snowflake_convert_schema('tenant', 5, widen => true), unnest(warnings) w WHERE w !~ '^clients';
DROP PUBLICATION regress_snowflake_changes;

-- A key that a function feeds is passed over aloud, and refused if its table is named.
CREATE FUNCTION tenant.home_made() RETURNS bigint LANGUAGE plpgsql AS 'BEGIN RETURN 1; END';
CREATE TABLE tenant.photos (id bigint PRIMARY KEY DEFAULT tenant.home_made(), made timestamptz GENERATED ALWAYS AS (snowflake_timestamp(id)) STORED);
CREATE TABLE tenant.settings (id bigint PRIMARY KEY DEFAULT 1);
SELECT warnings FROM snowflake_convert_schema('tenant', 5);
SELECT refusal($$SELECT snowflake_convert_schema('tenant', 5, tables => '{tenant.photos, tenant.companies, tenant.settings}')$$);
SELECT statements FROM snowflake_convert_schema('tenant', 5, tables => '{tenant.companies}');
SELECT failure($$SELECT snowflake_convert_schema('tenant', 5, 'js', tables => '{tenant.companies}')$$);
SELECT cardinality(statements) FROM snowflake_convert_column('tenant.photos', 'id', 5);

-- A dry run names the large tables that would be read under lock.
CREATE TABLE tenant.large (tenant integer, id bigserial, kind integer, filler text, PRIMARY KEY (tenant, id)) WITH (fillfactor = 10);
INSERT INTO tenant.large (tenant, filler) SELECT 1, repeat('x', 700) FROM generate_series(1, 2200);
CREATE FUNCTION lock_warnings() RETURNS SETOF text LANGUAGE sql AS $$
    SELECT regexp_replace(w, '1[0-9] MB', '1x MB') FROM snowflake_convert_schema('tenant', 5, widen => true, dry_run => true), unnest(warnings) w WHERE w LIKE '%locked'
$$;
SELECT lock_warnings();
CREATE INDEX ON tenant.large (id);
SELECT lock_warnings();
CREATE TABLE tenant.kinds (id serial PRIMARY KEY);
ALTER TABLE tenant.large ADD FOREIGN KEY (kind) REFERENCES tenant.kinds;
SELECT lock_warnings();
ALTER TABLE tenant.large ALTER kind TYPE bigint;
SELECT lock_warnings();
DROP SCHEMA tenant CASCADE;
RESET client_min_messages;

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
