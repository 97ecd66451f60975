\pset format unaligned
SET DateStyle = ISO;
SET TimeZone = UTC;
\set SHOW_CONTEXT never

-- as a column default
CREATE TABLE posts (id bigint PRIMARY KEY DEFAULT next_snowflake_id(5), n integer);
SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef WHERE adrelid = 'posts'::regclass;
SELECT clock_timestamp() AS began \gset
INSERT INTO posts (n) SELECT generate_series(1, 20000);
SELECT count(*), bool_and(id > previous) AS increasing, bool_and(shard = 5) AS on_shard, min(sequence),
       bool_and(generated_at BETWEEN date_trunc('milliseconds', :'began'::timestamptz) AND clock_timestamp()) AS timely
FROM (SELECT id, lag(id) OVER (ORDER BY n) AS previous FROM posts) p, snowflake_decode(id);
DROP TABLE posts;

-- the edges of the shard range
SELECT snowflake_shard(next_snowflake_id(0)), snowflake_shard(next_snowflake_id(8191)),
       snowflake_shard(next_snowflake_id(1023, 'classic'), 'classic'), next_snowflake_id(15, 'js') < 2 ^ 53;

-- shards that share a slot
\set wide '''epoch=2025-01-01, shard_bits=20, sequence_bits=4'''
SELECT count(DISTINCT next_snowflake_id(7 + 8192 * (g % 3), :wide)) FROM generate_series(1, 300) g;

-- layouts mixed on one shard
SELECT count(DISTINCT a), count(DISTINCT b), count(DISTINCT c)
FROM (SELECT next_snowflake_id(3) a, next_snowflake_id(3, 'js') b, next_snowflake_id(3, 'classic') c
      FROM generate_series(1, 20000)) s;

-- batches
SELECT count(*), bool_and(id > previous) AS increasing, bool_and(snowflake_shard(id) = 6) AS on_shard
FROM (SELECT id, lag(id) OVER () AS previous FROM next_snowflake_ids(6, 10000) id) s;
SELECT count(DISTINCT id), max(id) < next_snowflake_id(6, 'js') FROM next_snowflake_ids(6, 1000, 'js') id;
SELECT count(*) FROM next_snowflake_ids(6, 0);
CREATE TEMP TABLE orders AS SELECT 1 + g % 3 AS qty FROM generate_series(1, 1000) g;
ANALYZE orders;
SELECT count(*), count(DISTINCT id) FROM orders, next_snowflake_ids(5, qty) id;
SELECT count(*), count(DISTINCT id) FROM orders, next_snowflake_ids(5, qty) WITH ORDINALITY x (id, place);

-- a role with no grants
CREATE ROLE regress_snowflake_user;
SET ROLE regress_snowflake_user;
SELECT next_snowflake_id(1) > 0, (SELECT count(*) FROM next_snowflake_ids(1, 2));
RESET ROLE;
DROP ROLE regress_snowflake_user;

-- bad input
SELECT next_snowflake_id(8192);
SELECT failure('SELECT ' || call) FROM unnest(ARRAY[
    'next_snowflake_id(-1)', 'next_snowflake_id(8192)', 'next_snowflake_id(16, ''js'')',
    'next_snowflake_id(NULL)', 'next_snowflake_id(1, NULL)',
    'next_snowflake_ids(8192, 0)', 'next_snowflake_ids(1, -1)',
    'next_snowflake_ids(NULL, 1)', 'next_snowflake_ids(1, NULL)', 'next_snowflake_ids(1, 1, NULL)',
    'next_snowflake_id(1, ''epoch=9000-01-01, shard_bits=13, sequence_bits=10'')',
    'next_snowflake_id(1, ''epoch=2000-01-01, time_bits=20, shard_bits=13, sequence_bits=10'')']) call;
BEGIN READ ONLY;
SELECT left(failure('SELECT next_snowflake_id(1)'), 5), left(failure('SELECT next_snowflake_ids(1, 1)'), 5);
COMMIT;
