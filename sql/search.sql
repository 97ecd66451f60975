\pset format unaligned
SET DateStyle = ISO;
SET TimeZone = UTC;
SET max_parallel_workers_per_gather = 0;
SET jit = off;

-- A row every five minutes for 70 days, in a table and in partitions of a week.
CREATE TABLE posts (id bigint PRIMARY KEY, small bigint UNIQUE, author name DEFAULT 'ann');
INSERT INTO posts SELECT snowflake_encode(at, 5, 0), snowflake_encode(at, 5, 0, 'js')
FROM generate_series(timestamptz '2026-02-02', '2026-04-12 23:59', '5 min') at;
CREATE TABLE weekly (id bigint PRIMARY KEY) PARTITION BY RANGE (id);
SELECT count(*) FROM snowflake_create_partitions('weekly', '2026-02-02', '2026-04-13', '1 week');
INSERT INTO weekly SELECT id FROM posts;
CREATE TABLE outages AS SELECT timestamptz '2026-03-02' AS began, timestamptz '2026-03-02 01:00' AS ended;
CREATE VIEW dated AS SELECT * FROM posts, snowflake_decode(id);
CREATE VIEW both_tables AS SELECT id FROM posts UNION ALL SELECT id FROM weekly;
CREATE VIEW grouped AS SELECT id, count(*) FROM posts GROUP BY id;
VACUUM ANALYZE posts, weekly, outages;

CREATE FUNCTION explained(query text, OUT plan jsonb) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE 'EXPLAIN (ANALYZE, FORMAT JSON) ' || query INTO plan;
END
$$;

-- What the scans of a statement did: the rows that they read, and on how many tables.
CREATE FUNCTION scans(query text, OUT rows_read numeric, OUT tables bigint) LANGUAGE plpgsql AS $$
BEGIN
    SELECT round(sum(((scan->'Actual Rows')::numeric + coalesce((scan->'Rows Removed by Filter')::numeric, 0))
                     * (scan->'Actual Loops')::numeric)), count(*)
    INTO rows_read, tables
    FROM jsonb_path_query(explained(query),
        'strict $.** ? (@."Relation Name" <> "outages" && @."Relation Name" <> "moments" && @."Node Type" <> "ModifyTable")') scan;
END
$$;

SELECT plan($$SELECT * FROM posts, snowflake_decode(id) WHERE generated_at BETWEEN '2026-03-02' AND '2026-03-03'$$);
SELECT plan($$SELECT * FROM posts WHERE (snowflake_decode(id)).generated_at < '2026-02-03'$$);

-- Each of these reads just the rows that it finds.
SET plan_cache_mode = force_generic_plan;
PREPARE between_times (timestamptz, timestamptz) AS
SELECT * FROM weekly WHERE (snowflake_decode(id)).generated_at >= $1 AND (snowflake_decode(id)).generated_at < $2;
PREPARE on_day (date) AS
SELECT * FROM posts WHERE snowflake_timestamp(small, 'js') >= $1 AND snowflake_timestamp(small, 'js') < $1 + 1;
PREPARE in_week (timestamptz) AS
SELECT * FROM weekly WHERE snowflake_timestamp(id) >= date_trunc('week', $1) AND snowflake_timestamp(id) < $1 + '1 hour';
BEGIN;
SELECT query, (scans(query)).* FROM unnest(ARRAY[
    $$SELECT * FROM posts WHERE snowflake_timestamp(id) < '2026-02-02 01:00'$$,
    $$SELECT * FROM posts WHERE snowflake_timestamp(id) <= '2026-02-02 01:00'$$,
    $$SELECT * FROM posts WHERE snowflake_timestamp(id) = '2026-02-02 01:00'$$,
    $$SELECT * FROM posts WHERE snowflake_timestamp(id) >= '2026-04-12 23:00'$$,
    $$SELECT * FROM posts WHERE snowflake_timestamp(id) > '2026-04-12 23:00'$$,
    $$SELECT * FROM posts WHERE '2026-02-02 01:00' > snowflake_timestamp(id)$$,
    $$SELECT * FROM posts WHERE '2026-02-02 01:00' >= snowflake_timestamp(id)$$,
    $$SELECT * FROM posts WHERE '2026-02-02 01:00' = snowflake_timestamp(id)$$,
    $$SELECT * FROM posts WHERE '2026-04-12 23:00' <= snowflake_timestamp(id)$$,
    $$SELECT * FROM posts WHERE '2026-04-12 23:00' < snowflake_timestamp(id)$$,
    $$SELECT * FROM posts WHERE snowflake_timestamp(id) < date '2026-02-03'$$,
    $$SELECT * FROM posts WHERE timestamp '2026-02-02 01:00' > snowflake_timestamp(id)$$,
    $$SELECT * FROM posts WHERE snowflake_timestamp(id) < now() - (now() - '2026-02-02 01:00')$$,
    $$SELECT * FROM posts WHERE snowflake_timestamp(id) BETWEEN (SELECT began FROM outages) AND (SELECT ended FROM outages)$$,
    $$SELECT * FROM posts WHERE (snowflake_decode(small, 'js')).generated_at < '2026-02-02 01:00'$$,
    $$SELECT * FROM posts LEFT JOIN snowflake_decode(id) ON true WHERE generated_at < '2026-02-02 01:00'$$,
    $$SELECT * FROM dated WHERE generated_at < '2026-02-02 01:00'$$,
    $$SELECT id FROM (TABLE posts) p WHERE snowflake_timestamp(id) < '2026-02-02 01:00' GROUP BY ROLLUP (id)$$,
    $$SELECT * FROM grouped WHERE snowflake_timestamp(id) < '2026-02-02 01:00'$$,
    $$SELECT * FROM both_tables WHERE snowflake_timestamp(id) < '2026-02-02 01:00'$$,
    $$SELECT * FROM weekly, snowflake_decode(id) WHERE generated_at >= '2026-03-02' AND generated_at < '2026-03-09'$$,
    $$SELECT * FROM weekly WHERE snowflake_timestamp(id) >= date '2026-03-02' AND snowflake_timestamp(id) < date '2026-03-09'$$,
    $$EXECUTE between_times('2026-03-02', '2026-03-02 01:00')$$,
    $$EXECUTE on_day('2026-03-02')$$,
    $$EXECUTE in_week('2026-03-02 01:00')$$,
    $$SELECT * FROM outages JOIN posts ON snowflake_timestamp(id) BETWEEN began AND ended$$,
    $$SELECT * FROM outages LEFT JOIN dated ON generated_at = began$$,
    $$SELECT * FROM outages WHERE NOT EXISTS (SELECT FROM posts WHERE snowflake_timestamp(id) = began)$$,
    $$SELECT (SELECT count(*) FROM dated WHERE generated_at BETWEEN began AND ended) FROM outages$$,
    $$UPDATE posts SET author = 'bo' WHERE snowflake_timestamp(id) > '2026-04-12 23:00'$$,
    $$DELETE FROM weekly WHERE snowflake_timestamp(id) > '2026-04-12 23:00'$$]) query;
ROLLBACK;
RESET plan_cache_mode;

-- So do these, or one more row of each partition to see where to begin.
CREATE VIEW feed AS SELECT *, snowflake_timestamp(id) AS created_at FROM posts;
CREATE VIEW weekly_feed AS SELECT *, snowflake_timestamp(id) AS created_at FROM weekly;
CREATE VIEW both_feeds AS SELECT id, created_at FROM feed UNION ALL TABLE weekly_feed;
CREATE TABLE moments AS SELECT timestamptz '2026-03-02' + n * interval '1 day' AS began FROM generate_series(1, 20) n;
ANALYZE moments;
SELECT condition, (scans('SELECT * FROM feed ' || condition)).rows_read AS plain,
       (scans('SELECT * FROM weekly_feed ' || condition)).rows_read AS partitioned,
       (scans('SELECT * FROM both_feeds ' || condition)).rows_read AS united
FROM unnest(ARRAY[
    $$ORDER BY created_at LIMIT 20$$,
    $$ORDER BY created_at DESC, id DESC LIMIT 20$$,
    $$ORDER BY created_at DESC FETCH FIRST 20 ROWS WITH TIES$$,
    $$WHERE (created_at, id) < ('2026-03-01', 0) ORDER BY created_at DESC, id DESC LIMIT 20$$,
    $$WHERE ('2026-04-10', 0) <= (created_at, id) ORDER BY created_at, id LIMIT 20$$,
    $$WHERE created_at IN ('2026-03-01', '2026-04-01', NULL)$$,
    $$WHERE created_at IN (now() - (now() - '2026-03-01'), date '2026-04-01')$$,
    $$WHERE created_at < '2026-02-02 01:00' OR created_at BETWEEN '2026-03-02' AND '2026-03-02 01:00'$$,
    $$WHERE created_at < '2026-02-02 01:00' OR id = 0$$,
    $$WHERE created_at BETWEEN SYMMETRIC '2026-03-02 01:00' AND '2026-03-02'$$]) condition;
SELECT query, (scans(query)).rows_read FROM unnest(ARRAY[
    $$SELECT min(created_at), max(created_at) FROM feed$$,
    $$SELECT min(created_at), max(created_at) FROM weekly_feed$$,
    $$SELECT max(generated_at) FROM dated$$,
    $$SELECT * FROM feed WHERE created_at IN (TABLE moments)$$,
    $$SELECT * FROM weekly_feed WHERE created_at IN (TABLE moments)$$,
    $$SELECT * FROM posts ORDER BY (snowflake_decode(small, 'js')).generated_at DESC LIMIT 20$$]) query;
SELECT plan($$SELECT * FROM feed ORDER BY created_at DESC, author LIMIT 20$$);

-- A page can begin in the middle of a crowded millisecond, and a key can come second in an index.
CREATE TABLE crowded AS
SELECT snowflake_encode(timestamptz '2026-03-01' + n / 1000 * interval '1 ms', 5, n % 1000) AS id, n % 10 AS user_id
FROM generate_series(0, 19999) n;
CREATE INDEX ON crowded (user_id, id);
ANALYZE crowded;
SELECT * FROM scans($$SELECT * FROM crowded WHERE user_id = 3
    AND (snowflake_timestamp(id), id) < ('2026-03-01 00:00:00.005', snowflake_encode('2026-03-01 00:00:00.005', 5, 500))
    ORDER BY snowflake_timestamp(id) DESC, id DESC LIMIT 20$$);
SELECT * FROM scans($$SELECT * FROM crowded ORDER BY user_id DESC, snowflake_timestamp(id) DESC LIMIT 20$$);

-- A list prunes partitions, but never loses the default one.
SELECT tables FROM scans($$SELECT * FROM weekly_feed WHERE created_at IN ('2026-03-01', '2026-04-01')$$);
BEGIN;
CREATE TABLE weekly_rest PARTITION OF weekly DEFAULT;
INSERT INTO weekly VALUES (snowflake_encode('2026-06-01', 5, 0));
SELECT count(*) FROM weekly_feed WHERE created_at IN ('2026-03-01', '2026-06-01') AND id IS NOT NULL;
SELECT max(created_at) FROM weekly_feed
WHERE snowflake_between(id, '2026-03-01', '2026-03-02') OR snowflake_between(id, '2026-05-01', '2026-07-01');
ROLLBACK;

-- A nested loop visits only the partition that each outer row needs.
SELECT jsonb_path_query_array(explained($$SELECT * FROM outages JOIN weekly_feed ON created_at = began$$),
                              'strict $.** ? (@."Index Name" starts with "weekly")."Actual Loops"') AS loops;

-- Where no index serves the bounds, the plan is the one that it would be without them.
CREATE TABLE unindexed AS SELECT id FROM posts;
ANALYZE unindexed;
SELECT plan($$SELECT * FROM unindexed WHERE snowflake_timestamp(id) IN ('2026-03-01', '2026-04-01')$$);
SELECT plan($$SELECT * FROM unindexed WHERE snowflake_timestamp(id) > now()$$);
SELECT plan($$SELECT * FROM unindexed JOIN moments ON snowflake_timestamp(id) = began$$);

-- With the rewrites off, or a limit that cannot be known first, every row is read.
SET snowflake_id.enable_rewrites = off;
SELECT * FROM scans($$SELECT * FROM posts WHERE snowflake_timestamp(id) < '2026-02-02 01:00'$$);
RESET snowflake_id.enable_rewrites;
SELECT query, (scans(query)).* FROM unnest(ARRAY[
    $$SELECT * FROM posts WHERE snowflake_timestamp(id) < timestamptz '2026-02-03' + random() * interval '1 s'$$,
    $$SELECT * FROM posts WHERE snowflake_timestamp(id) < snowflake_timestamp(small, 'js')$$,
    $$SELECT * FROM outages FULL JOIN posts ON snowflake_timestamp(id) = began::date$$]) query;

-- Row-level security, with the time in the query and in the policy.
CREATE ROLE regress_snowflake_reader;
GRANT SELECT ON posts, outages TO PUBLIC;
CREATE FUNCTION cutoff() RETURNS timestamptz STABLE LANGUAGE plpgsql AS $$BEGIN RETURN '2026-03-02'; END$$;
CREATE FUNCTION peek(id bigint) RETURNS boolean COST 0.0001 LANGUAGE plpgsql AS $$
BEGIN
    ASSERT snowflake_timestamp(id) >= '2026-03-02', 'saw a hidden row';
    RETURN true;
END
$$;

-- A user's own bound does not stand in for the policy's.
BEGIN;
ALTER TABLE posts ENABLE ROW LEVEL SECURITY;
CREATE POLICY recent ON posts USING (snowflake_timestamp(id) >= cutoff());
SET ROLE regress_snowflake_reader;
SET LOCAL enable_indexscan = off;
SET LOCAL enable_bitmapscan = off;
SELECT count(*) FROM (SELECT id FROM posts UNION ALL SELECT id FROM posts) s
WHERE snowflake_timestamp(id) >= cutoff() AND snowflake_timestamp(id) <= 'infinity' AND peek(id);
ROLLBACK;

-- A search needs the privilege on its function, though the plan may not call it.
BEGIN;
REVOKE EXECUTE ON FUNCTION snowflake_timestamp FROM PUBLIC;
SET ROLE regress_snowflake_reader;
SELECT count(*) FROM posts WHERE snowflake_timestamp(id) BETWEEN '2026-03-02' AND '2026-03-03';
ROLLBACK;

BEGIN;
ALTER TABLE posts ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON posts USING (author = 'ann' AND snowflake_timestamp(id) < '2026-03-02 00:30');
SET ROLE regress_snowflake_reader;
SELECT query, (scans(query)).*, answer(query, true) AS found FROM unnest(ARRAY[
    $$SELECT count(*) FROM posts WHERE snowflake_timestamp(id) >= '2026-03-02'$$,
    $$SELECT count(*) FROM outages JOIN posts ON snowflake_timestamp(id) BETWEEN began AND ended$$]) query;
ROLLBACK;
DROP OWNED BY regress_snowflake_reader;
DROP ROLE regress_snowflake_reader;

-- An index or a partition key on the time itself still serves.
CREATE TABLE indexed AS SELECT id FROM posts;
CREATE INDEX ON indexed (snowflake_timestamp(id));
CREATE INDEX ON indexed (((snowflake_decode(id)).generated_at));
CREATE TABLE by_time (id bigint) PARTITION BY RANGE (snowflake_timestamp(id));
CREATE TABLE by_time_old PARTITION OF by_time FOR VALUES FROM (MINVALUE) TO ('2026-02-03');
CREATE TABLE by_time_new PARTITION OF by_time DEFAULT;
INSERT INTO by_time TABLE indexed;
ANALYZE indexed, by_time;
SELECT query, (scans(query)).* FROM unnest(ARRAY[
    $$SELECT * FROM indexed WHERE snowflake_timestamp(id) < '2026-02-02 01:00'$$,
    $$SELECT * FROM indexed WHERE (snowflake_decode(id)).generated_at < '2026-02-02 01:00'$$,
    $$SELECT * FROM indexed, snowflake_decode(id) WHERE generated_at BETWEEN '2026-03-02' AND '2026-03-02 01:00'$$,
    $$SELECT * FROM by_time WHERE snowflake_timestamp(id) < '2026-02-02 01:00'$$]) query;

-- A condition counts once in the estimate: each of these finds 2,016 rows.
CREATE FUNCTION estimate(query text) RETURNS numeric LANGUAGE plpgsql AS $$
DECLARE
    plan jsonb;
BEGIN
    EXECUTE 'EXPLAIN (FORMAT JSON) ' || query INTO plan;
    RETURN plan->0->'Plan'->'Plan Rows';
END
$$;
SELECT query, estimate(query) BETWEEN 1900 AND 2150 AS near FROM unnest(ARRAY[
    $$SELECT * FROM posts WHERE snowflake_timestamp(id) < '2026-02-09'$$,
    $$SELECT * FROM dated WHERE generated_at BETWEEN '2026-03-02' AND '2026-03-09'$$,
    $$SELECT * FROM weekly, outages WHERE snowflake_timestamp(id) BETWEEN '2026-03-04' AND '2026-03-11'$$,
    $$SELECT * FROM indexed WHERE snowflake_timestamp(id) < '2026-02-09'$$]) query;
CREATE TEMP TABLE joins AS SELECT query, estimate(query) AS with_bounds FROM unnest(ARRAY[
    $$SELECT * FROM outages JOIN posts ON snowflake_timestamp(id) BETWEEN began AND ended$$,
    $$SELECT * FROM moments JOIN feed ON created_at = began$$,
    $$SELECT * FROM moments LEFT JOIN weekly_feed ON created_at = began AND created_at >= began$$,
    $$SELECT * FROM indexed WHERE snowflake_timestamp(id) IN (TABLE moments)$$]) query;
SET snowflake_id.enable_rewrites = off;
SELECT bool_and(estimate(query) = with_bounds) AS join_estimates_unchanged FROM joins;
RESET snowflake_id.enable_rewrites;

-- An ID that the layout cannot hold is never taken for a match.
INSERT INTO posts VALUES (-1);
SELECT failure($$DELETE FROM posts WHERE (snowflake_decode(id)).generated_at < '2026-02-01'$$),
       failure($$DELETE FROM posts WHERE snowflake_timestamp(id, 'js') > '2026-02-01'$$);
SELECT count(*) FROM posts WHERE snowflake_timestamp(id) BETWEEN '-infinity' AND '2026-02-01';
SELECT min(snowflake_timestamp(id)) FROM posts WHERE id + 0 <> -1;

-- A time before the epoch leaves only the other arm of an OR.
SELECT count(*) FROM weekly WHERE snowflake_timestamp(id) < '2000-01-01' OR ?- lseg(point(0, id), point(1, 1));
SELECT count(*) FROM (SELECT id AS x FROM weekly LIMIT 2) o JOIN weekly w ON x = id OR snowflake_timestamp(id) < '2000-01-01';

-- A join that has another key keeps its cache, and does not probe a crowded millisecond for each row.
CREATE TABLE visits AS SELECT n % 5 AS user_id, timestamptz '2026-03-01' AS at FROM generate_series(1, 2000) n;
CREATE TABLE actions (id bigint PRIMARY KEY, user_id integer) PARTITION BY RANGE (id);
SELECT count(*) FROM snowflake_create_partitions('actions', '2026-02-28', '2026-03-02', '1 day');
INSERT INTO actions SELECT id, id % 997 FROM crowded;
CREATE INDEX ON actions (user_id);
ANALYZE visits, actions;
SELECT plan($$SELECT * FROM visits v JOIN actions a ON a.user_id = v.user_id AND snowflake_timestamp(id) > at$$) ~ 'Memoize' AS cached;
DROP INDEX actions_user_id_idx;
SELECT plan($$SELECT * FROM (SELECT n AS user_id, timestamptz '2026-03-01' + n % 20 * interval '1 ms' AS at
                             FROM generate_series(1, 200) n) v JOIN actions_p20260301 a
              ON a.user_id = v.user_id AND snowflake_timestamp(id) = at OFFSET 0$$) ~ 'Nested Loop' AS probed;

-- Seeded searches give the same rows with the rewrites on and off.  The IDs and
-- the limits cluster at the ends of each layout's life and in its middle.
SELECT setseed(0.5);
SET TimeZone = 'America/St_Johns';
CREATE TEMP TABLE layouts AS
SELECT row_number() OVER () AS n, layout, epoch, horizon, shard_count, ids_per_millisecond,
       date_trunc('day', epoch + interval '400 days') AS middle
FROM unnest('{default, js, mastodon, "epoch=1999-12-31T23:59:59.999, time_bits=36, shard_bits=0, sequence_bits=0"}'::snowflake_layout[]) layout,
     snowflake_layout_info(layout);
CREATE TEMP TABLE samples AS
SELECT DISTINCT n, snowflake_encode(at, (side * (shard_count - 1))::integer, (side * (ids_per_millisecond - 1))::integer, layout) AS id
FROM layouts, unnest(ARRAY[epoch, middle, horizon]) base, generate_series(-2, 2) step, generate_series(0, 1) side,
     LATERAL (SELECT base + step * interval '1 ms') t (at)
WHERE at BETWEEN epoch AND horizon
UNION ALL SELECT n, NULL FROM layouts;
CREATE TEMP TABLE ids (n bigint, id bigint) PARTITION BY LIST (n);
SELECT format('CREATE TEMP TABLE ids_%s PARTITION OF ids FOR VALUES IN (%1$s)', n) FROM layouts ORDER BY n \gexec
INSERT INTO ids TABLE samples;
CREATE INDEX ON ids (id);
CREATE FUNCTION pg_temp.pick(VARIADIC choices text[]) RETURNS text LANGUAGE sql
    AS 'SELECT choices[1 + floor(random() * cardinality(choices))]';
CREATE FUNCTION pg_temp.any_limit(l layouts) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    at timestamptz := pg_temp.pick(l.epoch::text, l.middle::text, l.horizon::text)::timestamptz
        + pg_temp.pick('-1001 us', '-1 ms', '-999 us', '-1 us', '0', '0', '1 us', '500 us', '1 ms', '2 days', '-2 days')::interval;
BEGIN
    RETURN CASE WHEN random() < 0.85 THEN format('%L::%s', at, pg_temp.pick('timestamptz', 'timestamptz', 'timestamp', 'date'))
        ELSE pg_temp.pick('NULL::timestamptz', 'NULL::date', 'timestamptz ''infinity''', 'timestamptz ''-infinity''',
                          'date ''infinity''', 'timestamp ''-infinity''', 'date ''5874897-12-31''', 'date ''4714-11-24 BC''',
                          'timestamp ''294276-12-31 23:59:59''', 'timestamptz ''294276-12-31 23:59:59.999999+00''') END;
END
$$;
CREATE FUNCTION pg_temp.any_condition(l layouts, limit_text text) RETURNS text LANGUAGE sql AS $$
    SELECT format(pg_temp.pick('%s %s %s', '%3$s %2$s %1$s'),
                  format(pg_temp.pick('snowflake_timestamp(id, %L)', '(snowflake_decode(id, %L)).generated_at', 'generated_at'), l.layout),
                  pg_temp.pick('<', '<=', '=', '>=', '>'), limit_text)
$$;
CREATE TEMP TABLE searches AS
SELECT format(pg_temp.pick(
        'SELECT id FROM %1$s WHERE %2$s',
        'SELECT id FROM %1$s WHERE %2$s AND %3$s',
        'SELECT id FROM %1$s WHERE %2$s AND %3$s',
        'SELECT id FROM %1$s WHERE NOT (%2$s OR %3$s)',
        'SELECT id FROM %1$s WHERE %2$s OR %3$s',
        'SELECT id FROM (SELECT %4$s OFFSET 0) x (at) JOIN (%1$s) ON %5$s AND %2$s',
        'SELECT id FROM (SELECT %4$s OFFSET 0) x (at) LEFT JOIN (%1$s) ON %5$s AND %2$s',
        'SELECT id, at FROM (SELECT %4$s OFFSET 0) x (at) RIGHT JOIN (%1$s) ON %5$s AND %2$s',
        'SELECT id FROM (SELECT %4$s OFFSET 0) x (at) LEFT JOIN (%1$s) ON %5$s WHERE %2$s'),
    format(pg_temp.pick('%s CROSS JOIN %s', '%s CROSS JOIN %s', '%s LEFT JOIN %s ON true', '%s LEFT JOIN %s ON id %% 3 = 0'),
           format('(SELECT id FROM ids WHERE n = %s) i', n), format('snowflake_decode(id, %L)', layout)),
    pg_temp.any_condition(l, pg_temp.any_limit(l)), pg_temp.any_condition(l, pg_temp.any_limit(l)),
    pg_temp.any_limit(l), pg_temp.any_condition(l, 'at')) AS query
FROM layouts l, generate_series(1, 500);
SET enable_seqscan = off;
CREATE TEMP TABLE answers AS SELECT query, answer(query, true) AS rewritten, answer(query, false) AS plain FROM searches;
SELECT * FROM answers WHERE rewritten <> plain LIMIT 3;
SELECT count(*), count(*) FILTER (WHERE plain ~ '\d') > 700 AS many_find_rows,
       count(*) FILTER (WHERE plan(query) ~ 'Index Cond: \(+id [<>]=') > 700 AS many_use_the_index
FROM answers;

SET client_min_messages = warning;
DROP TABLE posts, weekly, outages, indexed, by_time, moments, crowded, unindexed, visits, actions CASCADE;
