\pset format unaligned

-- Few distinct parameters make the planner cache a lateral item's rows.
CREATE TABLE orders AS SELECT g AS n, 1 + g % 3 AS qty FROM generate_series(1, 1000) g;
ANALYZE orders;
CREATE FUNCTION one_id(shard integer) RETURNS bigint LANGUAGE sql RETURN next_snowflake_id(shard);
CREATE FUNCTION some_ids(count integer) RETURNS SETOF bigint STABLE LANGUAGE sql AS 'SELECT next_snowflake_ids(5, count)';
CREATE TABLE target (id bigint);
CREATE FUNCTION backdated(days integer) RETURNS bigint LANGUAGE sql
    RETURN snowflake_backdated_id('target', 'id', timestamptz '2026-01-01' + days * interval '1 day', 1);
CREATE OPERATOR @@@ (RIGHTARG = integer, FUNCTION = next_snowflake_id);
CREATE FUNCTION tally(item text, OUT ids bigint, OUT repeats bigint) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('SELECT count(id), count(id) - count(DISTINCT id) FROM orders %s', item) INTO ids, repeats;
END
$$;
CREATE TEMP TABLE items AS SELECT * FROM unnest(ARRAY[
    ', next_snowflake_ids(5, qty) id',
    ', next_snowflake_ids(count => qty, shard => 5, layout => ''js'') id',
    ', next_snowflake_id(qty) id',
    ', next_snowflake_id(qty, ''classic'') id',
    ', next_snowflake_ids(5, qty) WITH ORDINALITY i (id)',
    ', ROWS FROM (generate_series(1, qty), next_snowflake_ids(5, qty)) i (place, id)',
    ', unnest(ARRAY[next_snowflake_id(qty)]) id',
    ', unnest(ARRAY(SELECT next_snowflake_ids(5, qty))) id',
    'LEFT JOIN next_snowflake_ids(5, qty) id ON true',
    ', LATERAL (SELECT next_snowflake_id(qty)) i (id)',
    ', LATERAL (SELECT @@@ qty) i (id)',
    ', LATERAL (SELECT next_snowflake_ids(5, qty)) i (id)',
    ', LATERAL (SELECT next_snowflake_id(5) FROM generate_series(1, qty)) i (id)',
    ', LATERAL (SELECT * FROM next_snowflake_ids(5, qty)) i (id)',
    ', LATERAL (SELECT * FROM next_snowflake_ids(5, qty, ''classic'') LIMIT 3) i (id)',
    ', LATERAL (SELECT next_snowflake_ids(5, qty, ''classic'') LIMIT 3) i (id)',
    ', LATERAL (SELECT max(x) FROM next_snowflake_ids(5, qty) x) i (id)',
    ', LATERAL (SELECT * FROM (SELECT one_id(qty) OFFSET 0) s OFFSET 0) i (id)',
    ', LATERAL (SELECT (SELECT one_id(qty)) OFFSET 0) i (id)',
    ', LATERAL (SELECT (SELECT one_id(x)) FROM generate_series(1, qty) x) i (id)',
    ', LATERAL (WITH c AS (SELECT one_id(qty)) TABLE c) i (id)',
    ', LATERAL (VALUES (next_snowflake_id(qty)), (next_snowflake_id(qty))) i (id)',
    ', LATERAL (SELECT one_id(qty) UNION ALL SELECT * FROM next_snowflake_ids(5, qty)) i (id)',
    ', LATERAL (SELECT one_id(qty) UNION SELECT one_id(qty)) i (id)',
    ', one_id(qty) id',
    ', some_ids(qty) id',
    ', LATERAL (SELECT backdated(qty)) i (id)',
    ', snowflake_backdated_id(''target'', ''id'', timestamptz ''2026-01-01'' + qty * interval ''1 day'', 2) id']) item;
SELECT item, (tally(item)).* FROM items;
SET snowflake_id.enable_rewrites = off;
SELECT sum(repeats) AS with_rewrites_off FROM items, tally(item);
RESET snowflake_id.enable_rewrites;

-- Other lateral items are cached as before.
SELECT plan('SELECT next_snowflake_id(5) FROM orders, generate_series(1, qty)') ~ 'Memoize' AS cached;

-- Equal calls in one row are separate calls.
SELECT query, answer(format('SELECT count(*), count(*) FILTER (WHERE a = b) FROM (%s) s (a, b)', query), false) AS rows_and_repeats
FROM unnest(ARRAY[
    'SELECT next_snowflake_id(5), next_snowflake_id(5) FROM orders ORDER BY 1',
    'SELECT one_id(5), next_snowflake_id(5) FROM orders ORDER BY 2 DESC',
    'SELECT DISTINCT ON (1) next_snowflake_id(qty), next_snowflake_id(qty) FROM orders',
    'SELECT next_snowflake_id(5), next_snowflake_id(5) FROM orders GROUP BY qty ORDER BY 1',
    'SELECT backdated(n % 50 + 10), backdated(n % 50 + 10) FROM orders ORDER BY 1',
    'SELECT next_snowflake_ids(5, 3) + 0, next_snowflake_ids(5, 3)']) query;

-- A repetition of a GROUP BY expression is no new call.
SELECT count(*), bool_and(b = a + 1)
FROM (SELECT next_snowflake_id(qty) a, next_snowflake_id(qty) + 1 b FROM orders GROUP BY next_snowflake_id(qty)) s;

-- An expression outside any query.
CREATE DOMAIN minted AS bigint CHECK (VALUE < next_snowflake_id(5) AND (snowflake_decode(VALUE)).shard = 0);
CREATE FUNCTION pg_temp.cast_to_minted() RETURNS minted LANGUAGE plpgsql AS 'BEGIN RETURN 7; END';
SELECT pg_temp.cast_to_minted();

DROP FUNCTION backdated;
DROP TABLE orders, target;
