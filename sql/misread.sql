\pset format unaligned
\pset tuples_only on
SET DateStyle = ISO;
SET TimeZone = UTC;
CREATE SCHEMA misread;
SET search_path = misread, public;

CREATE FUNCTION new_id(n integer DEFAULT 1, l snowflake_layout DEFAULT 'js') RETURNS bigint LANGUAGE sql AS 'SELECT next_snowflake_id(n, l)';
CREATE DOMAIN small_id AS bigint DEFAULT new_id(2);
CREATE TABLE small (id bigint DEFAULT next_snowflake_id(1, 'js'), wrapped bigint DEFAULT new_id(), typed small_id,
                    usual bigint DEFAULT next_snowflake_id(1), bare bigint) PARTITION BY HASH (id);
CREATE TABLE small_0 PARTITION OF small FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE small_1 PARTITION OF small FOR VALUES WITH (MODULUS 2, REMAINDER 1);
CREATE VIEW shown AS SELECT id AS key FROM small;
SELECT column_name, shard, layout FROM snowflake_columns() WHERE relation = 'small'::regclass;

-- Each of these warns once.
SELECT * FROM small, snowflake_decode(id) WHERE generated_at > now() ORDER BY shard;
\set VERBOSITY terse
SELECT snowflake_timestamp(id), snowflake_shard(id) FROM small;
SELECT snowflake_shard(wrapped) FROM small;
SELECT snowflake_sequence(typed) FROM small;
SELECT snowflake_timestamp(usual, 'classic') FROM small;
SELECT FROM small WHERE snowflake_between(id, now(), now());
SELECT FROM shown, snowflake_decode(key);
SELECT FROM small a JOIN small b USING (id), snowflake_decode(id);
SELECT snowflake_timestamp(id) FROM small GROUP BY id;
SELECT (SELECT snowflake_timestamp(key) FROM shown);
WITH kept AS MATERIALIZED (TABLE shown) SELECT snowflake_timestamp(key) FROM kept;
DELETE FROM small WHERE snowflake_timestamp(id) < now() - interval '90 days';
SET snowflake_id.enable_rewrites = off;
SELECT FROM small, snowflake_decode(id);
RESET snowflake_id.enable_rewrites;
SELECT snowflake_sequence(id => id) FROM small;
SELECT FROM small, snowflake_decode(id => id);
SELECT snowflake_timestamp(id) FROM (SELECT usual AS id FROM small UNION SELECT id FROM small) u;
WITH RECURSIVE r (id) AS (SELECT id FROM small UNION ALL SELECT id FROM r) SELECT snowflake_timestamp(id) FROM r;
PREPARE recent (snowflake_layout) AS SELECT FROM small WHERE snowflake_between(id, now(), now(), $1);
EXECUTE recent('default');
CREATE FUNCTION made_at(id bigint) RETURNS timestamptz LANGUAGE sql RETURN snowflake_timestamp(id);
SELECT made_at(id) FROM small;
SELECT snowflake_shard(usual, 'instagram'), snowflake_timestamp(usual, 'instagram') FROM small;

-- These do not.  A shard and a sequence are the same under any epoch.
SELECT snowflake_shard(usual, 'instagram'), snowflake_sequence(usual, 'instagram') FROM small;
SELECT snowflake_timestamp(id, 'js'), snowflake_timestamp(usual), snowflake_timestamp(bare), snowflake_timestamp(id + 1) FROM small;
SELECT FROM small, snowflake_layout_presets() layout, snowflake_decode(id, layout);

CREATE TABLE narrow (id bigint DEFAULT next_snowflake_id(1, 'js'));
SELECT (SELECT d.shard FROM small, LATERAL (SELECT * FROM snowflake_decode(bare)) d) FROM narrow;

-- PostgreSQL simplifies such an EXISTS once more, as if it were part of the outer query.
CREATE TABLE notes (id bigint DEFAULT next_snowflake_id(5), a text, b text, c text, d text, last bigint);
SELECT EXISTS (SELECT FROM notes n WHERE n.id = o.id AND snowflake_timestamp(n.id) > snowflake_timestamp(n.last)) FROM narrow o;

-- Reading a default runs none of its author's functions with our rights.
CREATE ROLE regress_snowflake_user;
CREATE FUNCTION tell(integer) RETURNS integer IMMUTABLE LANGUAGE plpgsql AS $$BEGIN RAISE WARNING 'run by %', current_user; RETURN 1; END$$;
CREATE DOMAIN told AS integer CHECK (misread.tell(VALUE) = 1);
SET check_function_bodies = off;
CREATE FUNCTION wrapper() RETURNS bigint LANGUAGE sql AS $$SELECT next_snowflake_id(cardinality('{1}'::told[]))$$;
CREATE FUNCTION layout() RETURNS snowflake_layout IMMUTABLE LANGUAGE sql RETURN 'js'::snowflake_layout;
ALTER FUNCTION wrapper OWNER TO regress_snowflake_user;
GRANT USAGE ON SCHEMA misread TO regress_snowflake_user;
CREATE TABLE theirs (a bigint DEFAULT next_snowflake_id(tell(1), layout()), b bigint DEFAULT wrapper());
SELECT * FROM snowflake_columns() WHERE relation = 'theirs'::regclass;
DROP TABLE theirs;

-- A default that is broken does not stop a query.
CREATE FUNCTION gone() RETURNS bigint LANGUAGE sql RETURN 1;
CREATE FUNCTION broken() RETURNS bigint LANGUAGE sql AS 'SELECT gone()';
DROP FUNCTION gone;
CREATE TABLE faulty (a bigint DEFAULT broken(), b bigint DEFAULT next_snowflake_id(1 / 0), c bigint DEFAULT next_snowflake_id(1, 'sonyflake'));
SELECT count(*) FROM faulty WHERE snowflake_timestamp(a) = snowflake_timestamp(b);
SELECT * FROM snowflake_columns() WHERE relation = 'faulty'::regclass;
SHOW search_path;

SET client_min_messages = warning;
DROP SCHEMA misread CASCADE;
DROP ROLE regress_snowflake_user;
