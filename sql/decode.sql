\pset format unaligned
SET DateStyle = ISO;
SET TimeZone = UTC;

CREATE DOMAIN post_id AS bigint;
CREATE TABLE posts (id bigint, other post_id, layout snowflake_layout);
INSERT INTO posts VALUES (517815304351786, 4194586633, 'classic'), (NULL, 1025, 'js'), (1025, NULL, NULL);
CREATE VIEW decoded AS SELECT id, d.* FROM posts, snowflake_decode(id) d;
CREATE FUNCTION shard_of(id bigint) RETURNS integer LANGUAGE sql RETURN (snowflake_decode(id)).shard;
CREATE FUNCTION our_layout() RETURNS snowflake_layout IMMUTABLE LANGUAGE sql RETURN 'classic'::snowflake_layout;
CREATE FUNCTION fields_of(id bigint, OUT at timestamptz, OUT s integer, OUT n integer) LANGUAGE sql AS 'SELECT snowflake_decode(id)';

EXPLAIN (COSTS OFF) SELECT * FROM posts, snowflake_decode(id);
SELECT * FROM posts, snowflake_decode(id, layout);

-- Whether or not the function scan goes, the rows are the same.
SELECT query, plan(query) !~ 'Function Scan on snowflake_decode' AS flat, answer(query, true) = answer(query, false) AS same
FROM unnest(ARRAY[
    'SELECT * FROM posts, snowflake_decode(id)',
    'SELECT * FROM posts, snowflake_decode(other, ''js'')',
    'SELECT * FROM posts, snowflake_decode(layout => layout, id => id)',
    'SELECT * FROM posts, snowflake_decode(id, our_layout())',
    'SELECT * FROM posts, snowflake_decode(id, our_layout()) d, abs((snowflake_decode(id, our_layout())).shard) s',
    'SELECT * FROM posts, fields_of(id) d, abs((snowflake_decode(id)).shard) s',
    'SELECT * FROM posts, snowflake_decode(id + 1) d (a, b, c)',
    'SELECT d, d IS NULL, to_json(d) FROM posts, snowflake_decode(id) d',
    'SELECT * FROM posts LEFT JOIN snowflake_decode(id) d ON d.shard = 1',
    'SELECT d, d IS NULL FROM posts LEFT JOIN snowflake_decode(id) d ON other > 2000',
    'SELECT * FROM posts p LEFT JOIN posts q ON p.id = q.other, snowflake_decode(q.id)',
    'SELECT * FROM posts p FULL JOIN decoded q ON p.other = q.id',
    'SELECT * FROM posts, snowflake_decode(id) a, snowflake_decode(id) b, snowflake_decode(b.shard) c',
    'SELECT snowflake_decode(id), * FROM posts, snowflake_decode(id) WHERE (snowflake_decode(id)).shard >= 0',
    'SELECT * FROM posts, snowflake_decode(id) d, abs((snowflake_decode(id)).shard) s',
    'SELECT (SELECT shard FROM snowflake_decode(id) LIMIT 1) FROM posts',
    'SELECT shard FROM next_snowflake_ids(5, 2) id, snowflake_decode(id)',
    'SELECT * FROM posts, snowflake_decode(id) FOR UPDATE',
    'SELECT * FROM posts, snowflake_decode(id) WITH ORDINALITY',
    'SELECT * FROM posts, ROWS FROM (snowflake_decode(id), generate_series(1, 2))',
    'SELECT * FROM posts, snowflake_decode((snowflake_decode(id)).shard)',
    'SELECT * FROM posts, abs((snowflake_decode(id)).shard) s, snowflake_decode(id) d',
    'SELECT * FROM posts, abs(shard_of(id)) s, snowflake_decode(id) d',
    'SELECT * FROM posts, snowflake_decode((SELECT id)) d, abs((snowflake_decode(id)).shard) s',
    'SELECT shard FROM posts, snowflake_decode(next_snowflake_id(sign(id)::integer)) WHERE id > 0']) query;

-- Under an outer join, a cache must not hand one row's fields to another.
CREATE TABLE hosts AS SELECT n AS shard FROM generate_series(0, 8191) n;
ALTER TABLE hosts ADD PRIMARY KEY (shard);
CREATE TABLE replies AS
SELECT snowflake_encode(timestamptz '2026-01-01' + n % 100 * interval '1 min', n % 4, 0) AS id FROM generate_series(1, 10000) n;
ANALYZE hosts, replies;
SELECT count(*) FILTER (WHERE generated_at <> snowflake_timestamp(r.id)) AS wrong, count(generated_at)
FROM replies r LEFT JOIN (snowflake_decode(r.id) JOIN hosts USING (shard)) ON true;
DROP TABLE hosts, replies;

-- A rewrite neither needs a further privilege nor gets round one.
CREATE ROLE regress_snowflake_reader;
GRANT SELECT ON posts TO PUBLIC;
SET plan_cache_mode = force_generic_plan;
PREPARE shards AS SELECT sum(shard) FROM posts, snowflake_decode(id);
BEGIN;
REVOKE EXECUTE ON FUNCTION snowflake_shard FROM PUBLIC;
EXECUTE shards;
SET ROLE regress_snowflake_reader;
EXECUTE shards;
RESET ROLE;
GRANT EXECUTE ON FUNCTION snowflake_shard TO PUBLIC;
EXECUTE shards;
REVOKE EXECUTE ON FUNCTION snowflake_decode(bigint) FROM PUBLIC;
SET ROLE regress_snowflake_reader;
EXECUTE shards;
ROLLBACK;

DROP TABLE posts CASCADE;
DROP ROLE regress_snowflake_reader;
