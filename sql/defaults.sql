-- What a default mints.  Each edition works that out in its own way, and both must give these answers.
\pset format unaligned
\pset tuples_only on
CREATE SCHEMA minted;
SET search_path = minted, public;

CREATE TABLE config AS SELECT 3 AS shard, 'js'::snowflake_layout AS layout;
CREATE SEQUENCE last_id;
CREATE FUNCTION our_layout() RETURNS snowflake_layout IMMUTABLE LANGUAGE sql RETURN 'classic'::snowflake_layout;
CREATE FUNCTION our_shard() RETURNS integer LANGUAGE sql AS 'SELECT 9;';
CREATE FUNCTION as_string() RETURNS bigint LANGUAGE sql AS 'SELECT next_snowflake_id(2, ''js'')';
CREATE FUNCTION guarded() RETURNS bigint SECURITY DEFINER LANGUAGE sql SET search_path = minted AS 'SELECT as_string()';
CREATE FUNCTION on_shard(n integer) RETURNS bigint LANGUAGE sql BEGIN ATOMIC SELECT next_snowflake_id(n, 'js'); END;
CREATE FUNCTION new_id(n integer DEFAULT 1, l snowflake_layout DEFAULT 'js') RETURNS bigint LANGUAGE sql
    AS 'SELECT next_snowflake_id($1, l)';
CREATE FUNCTION configured(shard integer, layout snowflake_layout DEFAULT 'default') RETURNS bigint LANGUAGE sql
    AS 'SELECT next_snowflake_id(configured.shard, config.layout) FROM config';
CREATE FUNCTION endless(n integer) RETURNS bigint LANGUAGE sql AS 'SELECT endless(n)';
CREATE FUNCTION opaque() RETURNS bigint LANGUAGE plpgsql AS 'BEGIN RETURN next_snowflake_id(1); END';
SET check_function_bodies = off;
CREATE FUNCTION broken() RETURNS bigint LANGUAGE sql AS 'SELEC';
CREATE FUNCTION misspelt() RETURNS bigint LANGUAGE sql AS $$SELECT E'\u00'$$;
RESET check_function_bodies;

CREATE FUNCTION minted_by(expression text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    answer text;
BEGIN
    EXECUTE format('CREATE TABLE tried (id bigint DEFAULT %s)', expression);
    SELECT format('%s, %s', coalesce(shard::text, 'computed'), coalesce(layout::text, 'computed')) INTO answer
    FROM snowflake_columns() WHERE relation = to_regclass('tried');
    DROP TABLE tried;
    RETURN coalesce(answer, 'nothing');
END
$$;
SELECT expression, minted_by(expression) FROM unnest(ARRAY[
    $$next_snowflake_id(5)$$, $$next_snowflake_id()$$, $$next_snowflake_id(layout => 'js', shard => 1)$$,
    $$next_snowflake_id(snowflake_local_shard(), ' Epoch=2015-01-01')$$, $$next_snowflake_id(our_shard(), our_layout())$$,
    $$next_snowflake_id(1, 'js'::text::snowflake_layout)$$, $$next_snowflake_id(1, current_user::text::snowflake_layout)$$,
    $$as_string()$$, $$guarded()$$, $$on_shard(4)$$, $$on_shard(pg_backend_pid() % 16)$$,
    $$new_id()$$, $$new_id(2, 'classic')$$, $$new_id(l => 'twitter')$$,
    $$setval('last_id', next_snowflake_id(6) + 0 * nextval('last_id'))$$,
    $$CASE WHEN random() < 0.5 THEN next_snowflake_id(1) ELSE next_snowflake_id(2) END$$,
    $$length('next_snowflake_id(5)')$$, $$nextval('last_id')$$, $$endless(1)$$, $$opaque()$$, $$broken()$$,
    $$misspelt()$$, $$configured(2)$$]) expression;

-- Each body as a string, and as parsed by the server.
CREATE FUNCTION minted_by_body(definition text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE 'CREATE OR REPLACE FUNCTION wrapper() RETURNS bigint LANGUAGE sql ' || definition;
    RETURN minted_by('wrapper()');
END
$$;
SELECT body, minted_by_body(format('AS %L', body)), minted_by_body(format(E'BEGIN ATOMIC %s\n; END', body)) FROM unnest(ARRAY[
    $$SELECT (SELECT next_snowflake_id(shard, 'js') FROM config)$$,
    $$SELECT * FROM next_snowflake_id(3, 'js')$$,
    $$SELECT id FROM config c, LATERAL (SELECT public.next_snowflake_id(c.shard, our_layout())) m (id)$$,
    $$WITH m AS (SELECT NEXT_SNOWFLAKE_ID (3, CAST('js' AS snowflake_layout))) TABLE m$$,
    $$SELECT id FROM next_snowflake_ids(3, 1, 'js') id$$,
    $$SELECT new_id(n => 7) /* next_snowflake_id(1) */ -- next_snowflake_id(2)$$,
    $$SELECT next_snowflake_id(1); SELECT next_snowflake_id(3, 'js')$$,
    $$VALUES ("next_snowflake_id"('3'::integer))$$,
    $$SELECT max(shard)::bigint FROM config$$]) body;

-- A domain's default counts unless the column has its own.
CREATE DOMAIN small_id AS bigint DEFAULT next_snowflake_id(4, 'js');
CREATE DOMAIN smaller_id AS small_id;
CREATE TABLE typed (domain small_id, deeper smaller_id, overridden small_id DEFAULT 0);
SELECT column_name, shard, layout FROM snowflake_columns() WHERE relation = 'typed'::regclass;

SET client_min_messages = warning;
DROP SCHEMA minted CASCADE;
