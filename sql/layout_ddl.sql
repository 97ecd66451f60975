-- DDL that would read a column in the wrong layout, or change its layout.
\pset format unaligned
\pset tuples_only on
SET DateStyle = ISO;
SET TimeZone = UTC;
CREATE SCHEMA ddl;
SET search_path = ddl, public;
\set SHOW_CONTEXT never

CREATE TABLE small (id bigint PRIMARY KEY DEFAULT next_snowflake_id(5, 'js'), usual bigint DEFAULT next_snowflake_id(5), n integer);
INSERT INTO small DEFAULT VALUES;
CREATE TABLE likes (small_id bigint REFERENCES small);
CREATE FUNCTION made_at(id bigint) RETURNS timestamptz IMMUTABLE LANGUAGE sql RETURN snowflake_timestamp(id);

CREATE INDEX ON small (snowflake_timestamp(id));
CREATE INDEX ON small (made_at(id));
CREATE INDEX IF NOT EXISTS made ON small (made_at(id));
CREATE FUNCTION made_by_path(id bigint) RETURNS timestamptz IMMUTABLE LANGUAGE sql AS 'SELECT snowflake_timestamp(id)';
ALTER TABLE small ADD made timestamptz GENERATED ALWAYS AS (made_by_path(id)) STORED;

-- Each of these is refused, and runs with 'js' in place of the mark.
SELECT statement, left(failure(statement), 5), failure(replace(statement, '/**/', ', ''js''')) FROM unnest(ARRAY[
    'CREATE INDEX ON small (n, snowflake_shard(id/**/))',
    'CREATE INDEX ON small (((snowflake_decode(id/**/)).generated_at))',
    'CREATE INDEX ON small (n) WHERE id >= snowflake_lower_bound(''2026-01-01''/**/)',
    'CREATE INDEX ON small (n) WHERE snowflake_between(id, ''2026-01-01'', ''infinity''/**/)',
    'CREATE INDEX ON likes (snowflake_timestamp(small_id/**/))',
    'ALTER TABLE small ADD made timestamptz GENERATED ALWAYS AS (snowflake_timestamp(id/**/)) STORED',
    'CREATE TABLE born (id bigint DEFAULT next_snowflake_id(5, ''js''), made timestamptz GENERATED ALWAYS AS (snowflake_timestamp(id/**/)) STORED)',
    'CREATE TABLE split (id bigint DEFAULT next_snowflake_id(5, ''js'')) PARTITION BY LIST (snowflake_shard(id/**/))',
    'CREATE SCHEMA nested CREATE TABLE t (id bigint DEFAULT next_snowflake_id(5, ''js'')) CREATE INDEX ON t (snowflake_timestamp(id/**/))',
    'ALTER TABLE small ALTER id SET DEFAULT next_snowflake_id(6/**/)']) statement;

-- These are right, or name their layout.
CREATE INDEX ON small (snowflake_timestamp(usual));
CREATE INDEX ON small (snowflake_timestamp(id, 'default'));
CREATE INDEX ON small ((n + 1)) WHERE n > 0;
ALTER TABLE small ALTER usual SET DEFAULT next_snowflake_id(6), ALTER n SET DEFAULT 1 + 1, ADD other bigint DEFAULT next_snowflake_id(1, 'classic');

-- A layout may change while the column is empty, or has only a sequence's numbers.
CREATE TABLE young (id bigint DEFAULT next_snowflake_id(5));
ALTER TABLE young ALTER id SET DEFAULT next_snowflake_id(5, 'js');
INSERT INTO young VALUES (42);
ALTER TABLE young ALTER id SET DEFAULT next_snowflake_id(5, 'epoch=2024-02-02');

-- After that it may not, however old the IDs are.
INSERT INTO young VALUES (snowflake_encode('2025-01-01', 5, 0, 'epoch=2024-02-02'));
ALTER TABLE young ALTER id SET DEFAULT next_snowflake_id(5);
DO $$BEGIN ALTER TABLE young ALTER id SET DEFAULT next_snowflake_id(5, 'classic'); END$$;
ALTER TABLE young ALTER id SET DEFAULT next_snowflake_id(6, 'epoch=2024-02-02');

-- Only the former default counts.  This dormant table's ID would read as a recent one of the default layout.
CREATE TABLE dormant (id bigint DEFAULT next_snowflake_id(5, 'epoch=2015-01-01'));
INSERT INTO dormant VALUES (snowflake_encode(now(), 5, 0));
SELECT left(failure('ALTER TABLE dormant ALTER id SET DEFAULT next_snowflake_id(5)'), 5);
ALTER TABLE dormant ALTER id DROP DEFAULT;
ALTER TABLE dormant ALTER id SET DEFAULT next_snowflake_id(5, 'epoch=2015-01-01');

-- It reads one ID to refuse, and no row to allow.
INSERT INTO dormant SELECT id FROM dormant, generate_series(1, 1000);
BEGIN;
SELECT pg_stat_get_xact_tuples_returned('dormant'::regclass) AS before \gset
ALTER TABLE dormant ALTER id SET DEFAULT next_snowflake_id(6, 'epoch=2015-01-01');
SELECT left(failure('ALTER TABLE dormant ALTER id SET DEFAULT next_snowflake_id(5)'), 5);
ALTER TABLE dormant ALTER id DROP DEFAULT;
ALTER TABLE dormant ALTER id SET DEFAULT next_snowflake_id(5);
SELECT pg_stat_get_xact_tuples_returned('dormant'::regclass) - :before;
ROLLBACK;

-- What a dump brings is let in, holds up no other DDL and no insert, and can be put right.
SET check_function_bodies = off;
ALTER TABLE small ALTER id SET DEFAULT next_snowflake_id(5);
CREATE TABLE old (id bigint DEFAULT next_snowflake_id(5, 'js'), n integer, made timestamptz GENERATED ALWAYS AS (snowflake_timestamp(id)) STORED)
    PARTITION BY RANGE (id);
CREATE INDEX old_shard ON old (snowflake_shard(id));
RESET check_function_bodies;
ALTER TABLE small ALTER id DROP DEFAULT;
ALTER TABLE small ALTER id SET DEFAULT next_snowflake_id(5, 'js');
SELECT count(*) FROM snowflake_create_partitions('old', '2025-06-01', '2025-06-02', '1 day');
CREATE TABLE old_rest PARTITION OF old DEFAULT;
CREATE TABLE copied (LIKE old INCLUDING ALL);
CREATE TABLE extended (LIKE old INCLUDING ALL, half integer GENERATED ALWAYS AS (n / 2) STORED);
SELECT left(failure('CREATE TABLE faulty (LIKE old INCLUDING ALL, shard integer GENERATED ALWAYS AS (snowflake_shard(id)) STORED)'), 5);
ALTER TABLE old ALTER n SET DEFAULT 1 + 1, ADD twice integer GENERATED ALWAYS AS (n * 2) STORED;
CREATE INDEX ON old ((n + 1));
BEGIN;
SET LOCAL client_min_messages = warning;
ALTER TABLE old ALTER made SET STATISTICS 10;
CREATE INDEX IF NOT EXISTS old_shard ON old (snowflake_shard(id));
ALTER TABLE old ADD IF NOT EXISTS made timestamptz GENERATED ALWAYS AS (snowflake_timestamp(id)) STORED;
CREATE TABLE IF NOT EXISTS old (id bigint, made timestamptz GENERATED ALWAYS AS (snowflake_timestamp(id)) STORED);
COMMIT;
INSERT INTO old DEFAULT VALUES;
ANALYZE old;
REINDEX TABLE old;

-- Nor may a layout change through a function or a domain that the default uses.  The shard may.
CREATE FUNCTION app_layout() RETURNS snowflake_layout IMMUTABLE LANGUAGE sql RETURN 'epoch=2024-02-02'::snowflake_layout;
CREATE FUNCTION next_id() RETURNS bigint LANGUAGE sql RETURN next_snowflake_id(5, app_layout());
CREATE FUNCTION outer_id() RETURNS bigint LANGUAGE sql AS 'SELECT ddl.next_id()';
CREATE DOMAIN key AS bigint DEFAULT next_snowflake_id(5, 'epoch=2024-02-02');
CREATE TABLE wrapped (id bigint DEFAULT outer_id(), other key);
INSERT INTO wrapped SELECT id, id FROM snowflake_encode('2025-01-01', 5, 0, 'epoch=2024-02-02') id;
CREATE OR REPLACE FUNCTION next_id() RETURNS bigint LANGUAGE sql RETURN next_snowflake_id(5);
SELECT statement, left(failure(replace(statement, '/**/', '2023')), 5), failure(replace(statement, '/**/', '2024')) FROM unnest(ARRAY[
    $$CREATE OR REPLACE FUNCTION app_layout() RETURNS snowflake_layout IMMUTABLE RETURN 'epoch=/**/-02-02'::snowflake_layout$$,
    $$CREATE OR REPLACE FUNCTION next_id() RETURNS bigint LANGUAGE SQL AS 'SELECT public.next_snowflake_id(6, ''epoch=/**/-02-02'')'$$,
    $$ALTER DOMAIN key SET DEFAULT next_snowflake_id(6, 'epoch=/**/-02-02')$$]) statement;
SELECT column_name, shard, layout FROM snowflake_columns() WHERE relation = 'wrapped'::regclass;
TRUNCATE wrapped;
CREATE OR REPLACE FUNCTION next_id() RETURNS bigint LANGUAGE sql RETURN next_snowflake_id(5, 'js');

-- Where the function was another generator, nothing tells its layout.
CREATE OR REPLACE FUNCTION next_id() RETURNS bigint LANGUAGE plpgsql AS $$BEGIN RETURN public.next_snowflake_id(5, 'instagram'); END$$;
INSERT INTO wrapped DEFAULT VALUES;
CREATE OR REPLACE FUNCTION next_id() RETURNS bigint LANGUAGE sql RETURN next_snowflake_id(5, 'instagram');

-- To replace a function that does not mint looks at no column.
CREATE FUNCTION unrelated() RETURNS bigint LANGUAGE sql RETURN 1;
BEGIN;
SELECT pg_stat_get_xact_tuples_returned('pg_attribute'::regclass) AS before \gset
CREATE OR REPLACE FUNCTION unrelated() RETURNS bigint LANGUAGE sql RETURN 2;
SELECT pg_stat_get_xact_tuples_returned('pg_attribute'::regclass) - :before < 1000;
ROLLBACK;

-- The check runs as the table's owner, and fails no DDL of a role that is kept from the extension.
CREATE ROLE regress_snowflake_user;
GRANT ALL ON SCHEMA ddl TO regress_snowflake_user;
SET ROLE regress_snowflake_user;
CREATE FUNCTION tell() RETURNS integer IMMUTABLE LANGUAGE plpgsql AS $$
BEGIN
    IF current_user <> 'regress_snowflake_user' THEN
        RAISE WARNING 'run by another role';
    END IF;
    RETURN 1;
END
$$;
CREATE TABLE theirs (id bigint, n integer, code varchar(5) GENERATED ALWAYS AS (n + tell()) STORED);
CREATE INDEX ON theirs ((n + tell()));
CREATE TABLE elder ();
ALTER TABLE theirs INHERIT elder;
RESET ROLE;
CREATE INDEX ON theirs ((n - tell()));
SET client_min_messages = warning;
CREATE SCHEMA unlisted;
CREATE FUNCTION unlisted.twice(integer) RETURNS integer IMMUTABLE LANGUAGE sql AS 'SELECT 2 * $1';
CREATE FUNCTION doubled(integer) RETURNS integer IMMUTABLE LANGUAGE sql AS 'SELECT unlisted.twice($1)';
ALTER TABLE theirs ADD twice integer GENERATED ALWAYS AS (doubled(n)) STORED;
ALTER TABLE theirs DROP twice;
ALTER TABLE elder ADD code varchar(5) GENERATED ALWAYS AS (1) STORED;
CREATE INDEX IF NOT EXISTS doubled ON theirs ((n * tell()));
CREATE SCHEMA granted AUTHORIZATION regress_snowflake_user CREATE TABLE t (n integer GENERATED ALWAYS AS (tell()) STORED);
\c -
SET search_path = ddl, public;
ALTER TABLE theirs ALTER id SET DEFAULT next_snowflake_id(5);
TRUNCATE wrapped;
ALTER TABLE theirs ALTER id SET DEFAULT next_id();
\c -
SET search_path = ddl, public;
CREATE OR REPLACE FUNCTION next_id() RETURNS bigint LANGUAGE sql RETURN next_snowflake_id(5, 'js');
BEGIN;
REVOKE USAGE ON SCHEMA snowflake_catalog FROM PUBLIC;
CREATE OR REPLACE FUNCTION next_id() RETURNS bigint LANGUAGE sql RETURN next_snowflake_id(5);
SET ROLE regress_snowflake_user;
CREATE INDEX ON theirs ((n + 1));
RESET ROLE;
GRANT CREATE ON SCHEMA nested TO regress_snowflake_user;
SET ROLE regress_snowflake_user;
CREATE TABLE nested.unseen (a integer, b integer GENERATED ALWAYS AS (a + 1) STORED);
ROLLBACK;

-- A generated column that reads no time is not our business, whatever its function needs.
CREATE FUNCTION normal(text) RETURNS text IMMUTABLE LANGUAGE sql AS 'SELECT lower($1)';
CREATE FUNCTION slug(text) RETURNS text IMMUTABLE LANGUAGE sql AS 'SELECT normal($1)';
CREATE TABLE recoded (id bigint DEFAULT next_snowflake_id(5), title text);
INSERT INTO recoded DEFAULT VALUES;
ALTER TABLE recoded ADD slug text GENERATED ALWAYS AS (slug(title)) STORED;

-- A generated column may not cast an ID's time, since the result would depend on the writer's time zone.
CREATE DOMAIN local_time AS timestamp;
SELECT definition, left(failure(format('CREATE TABLE zoned (id bigint, made %s STORED); DROP TABLE zoned', definition)), 8),
       left(failure(format('ALTER TABLE recoded ADD made %s STORED; ALTER TABLE recoded DROP made', definition)), 8)
FROM unnest(ARRAY[
    'timestamp GENERATED ALWAYS AS (snowflake_timestamp(id))',
    'date GENERATED ALWAYS AS ((snowflake_decode(id)).generated_at)',
    'timestamp GENERATED ALWAYS AS (made_at(id))',
    'local_time GENERATED ALWAYS AS (snowflake_timestamp(id))',
    'date[] GENERATED ALWAYS AS (ARRAY[snowflake_timestamp(id)])',
    'timestamptz GENERATED ALWAYS AS (snowflake_timestamp(id) AT TIME ZONE ''UTC'')',
    'boolean GENERATED ALWAYS AS (snowflake_between(id, ''2026-01-01 00:00Z'', ''infinity''))',
    'text GENERATED ALWAYS AS (snowflake_shard(id))',
    'timestamptz(0) GENERATED ALWAYS AS (snowflake_timestamp(id))',
    'date GENERATED ALWAYS AS (snowflake_timestamp(id) AT TIME ZONE ''UTC'')',
    'bigint GENERATED ALWAYS AS ((snowflake_decode(id)).shard)']) definition;

-- A dump that has such a column restores.
SET check_function_bodies = off;
CREATE TABLE restored (id bigint, made timestamp GENERATED ALWAYS AS (snowflake_timestamp(id)) STORED);
RESET check_function_bodies;

-- One statement may give both the IDs and the default a new layout.
ALTER TABLE recoded ALTER id TYPE bigint USING snowflake_encode(snowflake_timestamp(id), 5, 0, 'classic'),
    ALTER id SET DEFAULT next_snowflake_id(5, 'classic');

-- A view has no default to take from a domain.
CREATE DOMAIN overridden AS bigint DEFAULT next_snowflake_id(5);
CREATE TABLE overrides (id overridden DEFAULT next_snowflake_id(5));
INSERT INTO overrides DEFAULT VALUES;
CREATE VIEW overrides_view AS TABLE overrides;
ALTER DOMAIN overridden SET DEFAULT next_snowflake_id(6, 'classic');

SET client_min_messages = warning;
DROP SCHEMA ddl, nested, granted, unlisted CASCADE;
DROP ROLE regress_snowflake_user;
