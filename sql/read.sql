\pset format unaligned
SET DateStyle = ISO;
SET TimeZone = UTC;
\set SHOW_CONTEXT never

-- Known IDs.  Discord's is from its API reference, Twitter's from X's, pgEdge's
-- from its snowflake extension's docs and ClickHouse's from its tests;
-- Instagram's is built from the inputs in its post on sharding.
CREATE TEMP TABLE vectors (layout snowflake_layout, id bigint, at timestamptz, s integer, n integer);
COPY vectors FROM STDIN (FORMAT csv);
classic,517815304351786,2020-01-02 10:17:36.789,103,42
classic,4194586633,2020-01-01 00:00:01.000,69,9
default,0,2025-01-01 00:00:00.000,0,0
default,9223372036854775807,2059-11-04 19:53:47.775,8191,1023
discord,175928847299117063,2016-04-30 11:18:25.796,32,7
twitter,1050118621198921728,2018-10-10 20:19:24.211,347,0
instagram,11637205501278089,2011-09-09 22:28:04.721,1341,905
pgedge,170505378935607296,2024-04-15 12:07:30.175,1,0
clickhouse,7204436857747984384,2024-06-06 10:59:58.851,205,0
\.
SELECT layout, snowflake_decode(id, layout) = (at, s, n) AS decodes,
       (snowflake_timestamp(id, layout), snowflake_shard(id, layout), snowflake_sequence(id, layout)) = (at, s, n) AS fields,
       snowflake_encode(at, s, n, layout) = id AS encodes
FROM vectors;
SELECT * FROM snowflake_decode(9223372036854775807);

-- Seeded samples: presets and random layouts, with IDs at and between the edges.
SELECT setseed(0.25);
CREATE TEMP TABLE layouts AS
SELECT layout FROM snowflake_layout_presets() layout WHERE layout::text <> 'sonyflake'
UNION ALL
SELECT format('epoch=%s, time_bits=%s, shard_bits=%s, sequence_bits=%s', 400000000000 + (random() * 4e12)::bigint,
              1 + (random() * 36)::int, (random() * 13)::int, (random() * 13)::int)::snowflake_layout
FROM generate_series(1, 10);
CREATE TEMP TABLE samples AS
SELECT layout, epoch, horizon, id, d.*
FROM layouts, snowflake_layout_info(layout),
     LATERAL (SELECT (2::numeric ^ (time_bits + shard_bits + sequence_bits) - 1)::bigint) m (last_id),
     LATERAL (SELECT floor(random()::numeric * last_id)::bigint FROM generate_series(1, 12)
              UNION VALUES (0), (1), (last_id - 1), (last_id)) i (id),
     snowflake_decode(id, layout) d;
SELECT count(*) > 250 AS enough,
       bool_and(snowflake_encode(generated_at, shard, sequence, layout) = id) AS encode_inverts,
       bool_and(snowflake_encode(generated_at + '999 us', shard, sequence, layout) = id) AS encode_truncates,
       bool_and(snowflake_from_text(snowflake_to_text(id)) = id) AS text_inverts,
       bool_and(layout::text::snowflake_layout = layout) AS layout_reads_back
FROM samples;
SELECT count(*) AS out_of_order FROM samples a JOIN samples b ON a.layout::text = b.layout::text
WHERE (a.id < b.id) <> ((a.generated_at, a.shard, a.sequence) < (b.generated_at, b.shard, b.sequence))
   OR (a.id < b.id) <> (snowflake_to_text(a.id) < snowflake_to_text(b.id) COLLATE "C");

-- The lower bound and between agree with the time at every edge, but for one ID.
CREATE TEMP TABLE edges AS
SELECT layout, id, generated_at, base + shift AS at
FROM samples, unnest(ARRAY[generated_at, epoch, horizon, '-infinity', 'infinity']) base,
     unnest('{-1001 us, -1 ms, -999 us, -1 us, 0, 1 us, 999 us, 1 ms, 1001 us}'::interval[]) shift;
SELECT DISTINCT id AS exception, at > generated_at AS beyond_horizon FROM edges
WHERE (id >= snowflake_lower_bound(at, layout)) <> (generated_at >= at);
-- This setting lets the plain edition select the smallest IDs too.
SET check_function_bodies = off;
SELECT DISTINCT id AS exception FROM edges
WHERE snowflake_between(id, at, at + '1 ms', layout) <> (at <= generated_at AND generated_at < at + '1 ms');
SELECT snowflake_lower_bound('-infinity'), snowflake_lower_bound('infinity'), snowflake_lower_bound('infinity', 'js');

-- between is planned as a range
CREATE TABLE events (id bigint PRIMARY KEY);
INSERT INTO events SELECT snowflake_encode(timestamptz '2025-03-01' + g * interval '1 min', 1, 0) FROM generate_series(1, 10000) g;
ANALYZE events;
SET enable_bitmapscan = off;
SELECT plan('SELECT * FROM events WHERE snowflake_between(id, ' || bounds || ')') ~ 'Index Cond: ..id >= .* AND .id < ' AS ranged
FROM unnest(ARRAY['''2025-03-02'', ''2025-03-02 01:00''', 'now() - interval ''1 hour'', now()']) bounds;
SET plan_cache_mode = force_generic_plan;
PREPARE recent AS SELECT count(*) FROM events WHERE snowflake_between(id, $1, $2);
SELECT plan($$EXECUTE recent('2025-03-02', '2025-03-02 01:00')$$) ~ 'Index Cond: ..id >= .* AND .id < ' AS ranged;
EXECUTE recent('2025-03-02', '2025-03-02 01:00');

-- decoding is immutable
CREATE INDEX ON events (snowflake_timestamp(id));
ALTER TABLE events ADD shard integer GENERATED ALWAYS AS ((snowflake_decode(id)).shard) STORED;
DROP TABLE events;

-- The third key is SplitMix64's first state from seed 0; its output is 0xE220A8397B1DCDAF.
SELECT key, snowflake_shard_for(key, 16), snowflake_shard_for(key, 2000), snowflake_shard_for(key, 2147483647)
FROM unnest('{0, 1, -7046029254386353131, 42, -1, 9223372036854775807}'::bigint[]) key;
SELECT 16294208416658607535 % 2147483647 AS expected_for_third;
SELECT count(*), min(n) > 900 AND max(n) < 1100 AS even
FROM (SELECT count(*) n FROM generate_series(1::bigint, 16000) g GROUP BY snowflake_shard_for(g << 23, 16)) s;

-- text
SELECT snowflake_to_text(0), snowflake_to_text(1234567890123456789), snowflake_to_text(9223372036854775807);
SELECT snowflake_from_text(t) FROM unnest(ARRAY['128GGYHYYK08N', E' 128g-gyhy-yk08n\n', 'i28GGYHYYKo8N', 'L28GGYHYYKO8N']) t;

-- NULL in, NULL out
SELECT num_nonnulls(snowflake_decode(NULL), snowflake_decode(1, NULL), snowflake_timestamp(NULL), snowflake_shard(NULL),
    snowflake_sequence(NULL), snowflake_encode(NULL, 1, 1), snowflake_lower_bound(NULL), snowflake_shard_for(NULL, 1),
    snowflake_to_text(NULL), snowflake_from_text(NULL), snowflake_layout_info(NULL),
    snowflake_between(NULL, now(), now()), snowflake_between(1, now(), NULL), snowflake_between(1, NULL, '2000-01-01'));

-- bad input
SELECT snowflake_encode('2024-12-31 23:59:59.999', 0, 0);
SELECT failure('SELECT snowflake_' || call) FROM unnest(ARRAY[
    'decode(-1)', 'timestamp(-1)', 'shard(9007199254740992, ''js'')', 'sequence(-1, ''js'')', 'to_text(-1)',
    'encode(now(), 8192, 0)', 'encode(now(), -1, 0)', 'encode(now(), 0, 1024)', 'encode(now(), 0, -1)',
    'encode(''2059-11-04 19:53:47.776'', 0, 0)', 'encode(''infinity'', 0, 0)', 'encode(''-infinity'', 0, 0)',
    'shard_for(1, 0)', 'from_text('''')', 'from_text(''128GGYHYYK08'')', 'from_text(''128GGYHYYK08NN'')',
    'from_text(''128GGYHYYK08U'')', 'from_text(''128G GYHYYK08N'')', 'from_text(''8000000000000'')']) call;
