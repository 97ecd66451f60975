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

CREATE TABLE likes (small_id bigint, copied bigint);
CREATE TABLE keyed (id bigint PRIMARY KEY DEFAULT next_snowflake_id(1, 'js'));
CREATE TABLE profiles (id bigint PRIMARY KEY REFERENCES keyed);
ALTER TABLE likes ADD FOREIGN KEY (small_id) REFERENCES profiles;
CREATE FUNCTION made_at(id bigint) RETURNS timestamptz LANGUAGE sql RETURN snowflake_timestamp(id);
CREATE VIEW misdated AS SELECT id, snowflake_timestamp(id) AS at FROM small;
CREATE VIEW united AS SELECT usual AS id, snowflake_timestamp(usual) AS at FROM small UNION ALL TABLE misdated;

SELECT * FROM small, snowflake_decode(id) WHERE generated_at > now() ORDER BY shard;
\set VERBOSITY terse

-- Each of these is refused, with the rewrites on or off.  With 'js' in place of the mark, each runs.
CREATE TABLE statements AS SELECT unnest(ARRAY[
    'SELECT snowflake_timestamp(id/**/), snowflake_shard(id/**/) FROM small',
    'SELECT snowflake_shard(wrapped/**/) FROM small',
    'SELECT snowflake_sequence(typed/**/) FROM small',
    'SELECT FROM small WHERE snowflake_between(id, now(), now()/**/)',
    'SELECT FROM small WHERE snowflake_between(id, ''2026-01-01'', ''2026-01-02''/**/)',
    'SELECT FROM small WHERE snowflake_between(id, (SELECT now()), now()/**/)',
    'SELECT FROM shown, snowflake_decode(key/**/)',
    'SELECT FROM small a JOIN small b USING (id), snowflake_decode(id/**/)',
    'SELECT snowflake_timestamp(id/**/) FROM small a FULL JOIN small b USING (id)',
    'SELECT snowflake_timestamp(id/**/) FROM small GROUP BY id',
    'SELECT snowflake_timestamp(max(id)/**/) FROM small',
    'SELECT snowflake_timestamp((SELECT id FROM small LIMIT 1)/**/)',
    'SELECT (SELECT snowflake_timestamp(key/**/) FROM shown)',
    'SELECT (SELECT (SELECT snowflake_timestamp(key/**/) FROM likes) FROM likes) FROM shown',
    'SELECT l.* FROM small, LATERAL (SELECT snowflake_timestamp(id/**/) FROM likes LIMIT 1) l',
    'SELECT FROM small WHERE EXISTS (SELECT FROM likes WHERE snowflake_shard(id/**/) = copied OFFSET 0)',
    'WITH kept AS MATERIALIZED (TABLE shown) SELECT (SELECT snowflake_timestamp(key/**/) FROM kept)',
    'WITH gone AS (DELETE FROM small RETURNING id) SELECT snowflake_timestamp(id/**/) FROM gone',
    'SELECT snowflake_timestamp(id/**/) FROM (SELECT bare AS id FROM small UNION SELECT id FROM small) u',
    'SELECT snowflake_timestamp(id/**/) FROM (SELECT bare AS id FROM small UNION ALL SELECT id FROM small) u',
    'WITH RECURSIVE r (id) AS (SELECT id FROM small UNION ALL SELECT id FROM r) SELECT snowflake_timestamp(id/**/) FROM r',
    'SELECT snowflake_timestamp(small_id/**/) FROM likes',
    'SELECT snowflake_timestamp(id/**/) FROM small_0',
    'DELETE FROM small WHERE snowflake_timestamp(id/**/) < now() - interval ''90 days''',
    'DELETE FROM small WHERE id < snowflake_lower_bound(now() - interval ''90 days''/**/)',
    'DELETE FROM small WHERE snowflake_lower_bound(''2026-01-01''/**/) > id',
    'DELETE FROM small WHERE id < (SELECT snowflake_lower_bound(now()/**/))',
    'WITH c AS MATERIALIZED (SELECT snowflake_lower_bound(now()/**/) b) DELETE FROM small USING c WHERE id < b']) AS statement;
CREATE VIEW surprises AS
SELECT statement, omitted, given FROM statements, left(failure(statement), 5) omitted, failure(replace(statement, '/**/', ', ''js''')) given
WHERE (omitted, given) <> ('22023', 'no error');
TABLE surprises;
SET snowflake_id.enable_rewrites = off;
TABLE surprises;
RESET snowflake_id.enable_rewrites;
SELECT snowflake_sequence(id => id) FROM small;
SELECT FROM small, snowflake_decode(id => id);
SELECT made_at(id) FROM small;
SELECT at FROM misdated;
SELECT at FROM united;
SELECT id FROM united WHERE at > now();

-- A layout that is given, and differs, only warns, and once.  So does any while a dump is restored.
SELECT snowflake_timestamp(usual, 'classic'), snowflake_shard(usual, 'classic') FROM small;
SELECT FROM small WHERE id < snowflake_lower_bound('2026-01-01', 'default');
PREPARE recent (snowflake_layout) AS SELECT FROM small WHERE snowflake_between(id, now(), now(), $1);
EXECUTE recent('default');
SELECT snowflake_shard(usual, 'instagram'), snowflake_timestamp(usual, 'instagram') FROM small;
SET check_function_bodies = off;
SELECT at FROM misdated;
RESET check_function_bodies;

-- These draw nothing.  A shard and a sequence are the same under any epoch.
SELECT snowflake_shard(usual, 'instagram'), snowflake_sequence(usual, 'instagram') FROM small;
SELECT snowflake_timestamp(id, 'js'), snowflake_timestamp(usual), snowflake_timestamp(bare), snowflake_timestamp(id + 1) FROM small;
SELECT FROM small, snowflake_layout_presets() layout, snowflake_decode(id, layout);
SELECT id FROM misdated;
SELECT id FROM united;
SELECT FROM small WHERE usual < snowflake_lower_bound('2025-01-01') AND id > 0;
SELECT snowflake_timestamp(copied) FROM likes;

-- What is remembered of a default ends when a function that it calls is replaced.
CREATE OR REPLACE FUNCTION new_id(n integer DEFAULT 1, l snowflake_layout DEFAULT 'js') RETURNS bigint LANGUAGE sql AS 'SELECT next_snowflake_id(n)';
SELECT snowflake_timestamp(wrapped) FROM small;

CREATE TABLE narrow (id bigint DEFAULT next_snowflake_id(1, 'js'));
SELECT (SELECT d.shard FROM small, LATERAL (SELECT * FROM snowflake_decode(bare)) d) FROM narrow;

-- PostgreSQL simplifies such an EXISTS once more, as if it were part of the outer query.
CREATE TABLE notes (id bigint DEFAULT next_snowflake_id(5), a text, b text, c text, d text, last bigint);
SELECT EXISTS (SELECT FROM notes n WHERE n.id = o.id AND snowflake_timestamp(n.id) > snowflake_timestamp(n.last)) FROM narrow o;

-- Reading a default runs none of its author's functions.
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
