\pset format unaligned
\pset tuples_only on
SET DateStyle = ISO;
SET TimeZone = UTC;

-- From the tests of obsidianforensics/unfurl, and from the README of baidu/uid-generator.
SELECT * FROM snowflake_decode(314948827708654619, 'sonyflake');
SELECT * FROM snowflake_decode(180363646902239241, 'epoch=2016-09-20T00:00+08:00, tick=1s, shard_bits=21, sequence_bits=13');
SELECT 'epoch=2014-09-01, tick=10 ms, shard_bits=16, sequence_bits=8, low_field=SHARD'::snowflake_layout,
       'sonyflake, epoch=2025-01-01'::snowflake_layout, 'tick=1000us'::snowflake_layout;

-- They are for reading only, even on a connection whose fast path is open.
SELECT failure(format('SELECT next_snowflake_id(1), %s', call)) FROM unnest(ARRAY[
    'next_snowflake_id(1, ''sonyflake'')', 'next_snowflake_id(1, ''low_field=shard'')', 'next_snowflake_id(1, ''tick=100us'')',
    'next_snowflake_ids(1, 2, ''sonyflake'')', 'snowflake_backdated_id(''pg_class'', ''oid'', now(), 1, ''sonyflake'')']) call;
SELECT horizon, can_mint, can_mint_after_restart, problem FROM snowflake_status('sonyflake');
SELECT layout, split_part(refusal(format('SELECT %L::snowflake_layout', layout)), E'\n    ', 2) FROM unnest(ARRAY[
    'tick=5ms', 'tick=10', 'tick=10s', 'tick=0ms', 'tick=99999999999999999999s', 'low_field=time', 'tick=1s, epoch=2300-01-01',
    'tick=1s, shard_bits=4', 'epoch=0, tick=1us, shard_bits=0, sequence_bits=0']) layout;

-- Random layouts of every kind, and IDs from all over each.
SELECT setseed(0.14);
CREATE TEMP TABLE layouts AS
SELECT format('epoch=%s, time_bits=%s, shard_bits=%s, sequence_bits=%s, tick=%sus, low_field=%s',
              epoch_ms, least(1 + (random() * 41)::int, 63 - shard_bits - sequence_bits), shard_bits, sequence_bits, tick, low_field
             )::snowflake_layout AS layout, tick, low_field
FROM (SELECT 400000000000 + (random() * 8e12)::bigint AS epoch_ms, (random() * 31)::int AS shard_bits, (random() * 31)::int AS sequence_bits, *
      FROM generate_series(1, 15), unnest('{1, 10, 100, 1000, 10000, 100000, 1000000}'::int[]) tick, unnest('{shard, sequence}'::text[]) low_field) r;
CREATE TEMP TABLE samples AS
SELECT layouts.*, i.*, id, d.*
FROM layouts, snowflake_layout_info(layout) i,
     LATERAL (SELECT (2::numeric ^ (time_bits + shard_bits + sequence_bits) - 2)::bigint) m (most),
     unnest(ARRAY[0, 1, most, (most * random()::numeric)::bigint, (most * random()::numeric)::bigint]) id, snowflake_decode(id, layout) d;
SELECT count(DISTINCT layout), bool_and(layout::text::snowflake_layout = layout) AS text FROM layouts;
SELECT count(*), bool_and(snowflake_encode(generated_at, shard, sequence, layout) = id) AS encodes,
       bool_and(snowflake_encode(generated_at + (tick - 1) * interval '1 us', shard, sequence, layout) = id) AS cuts,
       bool_and(extract(epoch FROM generated_at) - extract(epoch FROM epoch) = (id >> (shard_bits + sequence_bits)) * (tick / 1e6)) AS time,
       bool_and(CASE low_field WHEN 'shard' THEN shard = id % shard_count ELSE sequence = id % (1::bigint << sequence_bits) END) AS low,
       bool_and(snowflake_between(id, generated_at, generated_at + interval '1 us', layout)) AS within,
       bool_or(snowflake_between(id, generated_at + interval '1 us', 'infinity', layout)
               OR snowflake_between(id, '-infinity', generated_at, layout)) AS without
FROM samples;

-- Searches use the key, and find the same rows as a scan.
CREATE TEMP TABLE flakes AS
SELECT snowflake_encode(timestamptz '2026-03-01' + g * interval '5 ms', g, g % 256, 'sonyflake') AS id FROM generate_series(1, 9000) g;
ALTER TABLE flakes ADD PRIMARY KEY (id);
ANALYZE flakes;
SELECT plan($$SELECT * FROM flakes WHERE snowflake_timestamp(id, 'sonyflake') = '2026-03-01 00:00:01'$$) LIKE '%Index Cond%';
SELECT count(*), bool_and(answer(query, true) = answer(query, false))
FROM unnest('{<, <=, =, >=, >}'::text[]) operator,
     unnest('{2026-03-01 00:00:01, 2026-03-01 00:00:01.003, 2026-03-01 00:00:00.999999, 2001-01-01, infinity, -infinity}'::text[]) moment,
     format('SELECT count(*) FROM flakes WHERE snowflake_timestamp(id, ''sonyflake'') %s %L', operator, moment) query;

CREATE TABLE imported (id bigint PRIMARY KEY) PARTITION BY RANGE (id);
SELECT count(*) FROM snowflake_create_partitions('imported', '2020-08-11', '2020-08-13', '1 day', 'sonyflake');
INSERT INTO imported VALUES (314948827708654619) RETURNING tableoid::regclass;
SELECT partition, start_at, end_at FROM snowflake_partitions('imported', 'sonyflake');
SELECT snowflake_drop_partitions('imported', '2020-08-12 23:59:59.999', 'sonyflake');
DROP TABLE imported;
