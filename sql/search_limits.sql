-- Searches that the planner must leave alone, in whole or in part.
\pset format unaligned
SET DateStyle = ISO;
SET TimeZone = UTC;
SET jit = off;

CREATE TABLE posts (id bigint PRIMARY KEY, kind text, k integer);
INSERT INTO posts SELECT snowflake_encode(timestamptz '2026-01-01' + g * interval '1 min', 1, 0), 'new', g
FROM generate_series(1, 10000) g;
CREATE INDEX ON posts (k);
CREATE TABLE daily (LIKE posts INCLUDING ALL) PARTITION BY RANGE (id);
SELECT count(*) FROM snowflake_create_partitions('daily', '2026-01-01', '2026-01-09', '1 day');
INSERT INTO daily TABLE posts;
ANALYZE posts, daily;

-- A worker is not asked for a sort key whose layout comes from the outer row.
BEGIN;
ALTER TABLE posts SET (parallel_workers = 2);
SET LOCAL parallel_leader_participation = off;
SET LOCAL parallel_setup_cost = 0;
SET LOCAL parallel_tuple_cost = 0;
SET LOCAL min_parallel_index_scan_size = 0;
SET LOCAL min_parallel_table_scan_size = 0;
CREATE TABLE sources AS SELECT 'classic'::text AS name;
ANALYZE sources;
SELECT layout, answer(query, true) = answer(query, false) AS same, answer(query, true) AS newest
FROM unnest(ARRAY['name::snowflake_layout',
                  $$CASE WHEN name = 'classic' THEN 'classic'::snowflake_layout ELSE 'default' END$$]) layout,
     format('SELECT max(at), count(*) FROM sources, LATERAL (SELECT snowflake_timestamp(id, %s) AS at FROM posts '
            'WHERE length(md5(md5(kind))) > 3 ORDER BY 1 DESC LIMIT 20) e', layout) query;
ROLLBACK;

-- A limit that the query guards is not worked out ahead of its guard.
SET plan_cache_mode = force_generic_plan;
CREATE FUNCTION with_no_limit(query text) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    found bigint;
BEGIN
    EXECUTE 'PREPARE guarded (text) AS ' || query;
    EXECUTE $q$EXECUTE guarded ('')$q$ INTO found;
    DEALLOCATE guarded;
    RETURN found;
END
$$;
SELECT query, with_no_limit(format(query, 'posts')) AS plain, with_no_limit(format(query, 'daily')) AS partitioned
FROM unnest(ARRAY[
    $$SELECT count(*) FROM %s WHERE $1 = '' OR snowflake_timestamp(id) >= $1::timestamptz$$,
    $$SELECT count(*) FROM %s WHERE $1 = '' OR snowflake_timestamp(id) >= (SELECT $1::timestamptz)$$,
    $$SELECT count(*) FROM %s WHERE $1 <> '' AND snowflake_timestamp(id) >= $1::timestamptz$$,
    $$SELECT count(*) FROM %s WHERE $1 <> '' AND snowflake_timestamp(id) >= (SELECT $1::timestamptz)$$,
    $$SELECT count(id) FROM (SELECT $1 OFFSET 0) w (t) LEFT JOIN %s ON t <> '' AND snowflake_timestamp(id) > t::timestamptz$$,
    $$SELECT count(*) FROM %s WHERE k = 1 OR $1 <> '' AND snowflake_timestamp(id) = $1::timestamptz$$,
    $$SELECT count(*) FROM %s WHERE k = 1 OR $1 <> '' AND snowflake_timestamp(id) = (SELECT $1::timestamptz)$$,
    $$SELECT CASE WHEN $1 = '' THEN 0 ELSE (SELECT count(*) FROM %s WHERE snowflake_timestamp(id) > $1::date) END$$]) query;
PREPARE binned (interval) AS
SELECT count(*) FROM daily WHERE k = 1 OR $1 > '0' AND snowflake_timestamp(id) = date_bin($1, now(), '2026-01-01');
EXECUTE binned ('0');
RESET plan_cache_mode;

-- Up to 100 comparisons of one table's time are served, and no more.
SELECT comparisons, plan('SELECT * FROM posts WHERE ' || string_agg(
           format($$snowflake_timestamp(id) < timestamptz '2026-01-01 01:00' + interval '%s s'$$, n), ' AND '))
           ~ 'Index Cond' AS served
FROM unnest('{100, 101}'::integer[]) comparisons, generate_series(1, comparisons) n GROUP BY 1 ORDER BY 1;

-- ANDs and ORs are served to a depth of four.
SELECT depth, plan('SELECT * FROM posts WHERE ' || repeat('k = 0 OR kind <> ''old'' AND (', depth / 2)
                   || $$snowflake_timestamp(id) < '2026-01-01 01:00'$$ || repeat(')', depth / 2)) ~ 'Index Cond: .id' AS served
FROM unnest('{2, 100}'::integer[]) depth;

-- A long list is not planned again for each small partition.
SELECT times, plan(format('SELECT * FROM daily WHERE snowflake_timestamp(id) IN (%s)',
           string_agg(format($$timestamp '2026-01-02 00:%s'$$, n), ', '))) ~ 'Index Cond' AS served
FROM unnest('{3, 16}'::integer[]) times, generate_series(1, times) n GROUP BY 1 ORDER BY 1;

-- A chain of decodes makes a plan that grows with its length, whatever lies between the links.
SELECT link, length(plan('SELECT * FROM posts, snowflake_decode(id) d0 ' || string_agg(format(link, n, n - 1), ' ' ORDER BY n)
           || ' WHERE d12.shard = 0')) < 10000 AS small
FROM unnest(ARRAY[
    ', snowflake_decode(d%2$s.shard + d%2$s.sequence) d%1$s',
    ', LATERAL (SELECT d%2$s.shard::bigint + d%2$s.sequence AS n%1$s) s%1$s, snowflake_decode(n%1$s) d%1$s']) link,
    generate_series(1, 12) n
GROUP BY 1 ORDER BY 1;

WITH RECURSIVE chain (links, query) AS (
    SELECT 0, 'SELECT id FROM posts'
    UNION ALL
    SELECT links + 1, format('SELECT shard::bigint + sequence AS id FROM (SELECT id FROM (%s) x GROUP BY id) s, snowflake_decode(id)', query)
    FROM chain WHERE links < 10)
SELECT length(plan(format('SELECT * FROM (%s) z WHERE id > 0', query))) < 20000 AS small FROM chain WHERE links = 10;

-- A join does not probe a crowded millisecond for each row, whatever else the index is asked.
CREATE TABLE bulk (id bigint PRIMARY KEY, k integer);
INSERT INTO bulk SELECT snowflake_encode(timestamptz '2026-01-01' + g / 1024 * interval '1 ms', 1, g % 1024), g
FROM generate_series(0, 49999) g;
CREATE TABLE wanted AS SELECT snowflake_timestamp(id) AS at, k FROM bulk WHERE k % 150 = 0;
VACUUM ANALYZE bulk, wanted;
SET random_page_cost = 1.1;
SELECT plan('SELECT * FROM wanted w JOIN bulk b ON snowflake_timestamp(id) = at AND b.k = w.k WHERE id >= 0')
           ~ 'Nested Loop' AS probed,
       plan('SELECT * FROM wanted w JOIN bulk b ON snowflake_timestamp(id) = at WHERE id >= 0 AND w.k = 0')
           ~ 'first_id_from' AS probed_with_no_other_key;

-- min does not read a number that the query keeps out, even if the time has an index.
INSERT INTO posts VALUES (-5, 'old');
SELECT min(snowflake_timestamp(id)) FROM posts WHERE kind = 'new';
CREATE INDEX ON posts (kind, snowflake_timestamp(id)) WHERE id >= 0;
SELECT min(snowflake_timestamp(id)) FROM posts WHERE kind = 'new';

-- Nor does a condition on a decoded field.
SELECT count(*) FROM posts, snowflake_decode(id) WHERE shard IS NOT NULL AND id >= 0;
SELECT count(*) FROM posts, snowflake_decode(id) WHERE shard = 1 AND lower(trim(kind)) = 'new';

DROP TABLE posts, daily, bulk, wanted;
