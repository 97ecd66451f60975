\pset format unaligned
SET DateStyle = ISO;
SET TimeZone = UTC;

-- What a preset means, and how it is stored, can never change.
SELECT layout, (extract(epoch FROM epoch) * 1000)::bigint AS epoch_ms, horizon, time_bits, shard_bits, sequence_bits,
       shard_count, ids_per_millisecond, snowflake_catalog.layout_send(layout)
FROM snowflake_layout_presets() layout, snowflake_layout_info(layout);
SELECT snowflake_layout_info() = snowflake_layout_info('default') AS same,
       typbyval = (SELECT typbyval FROM pg_type WHERE typname = 'int8') AS passed_as_bigint
FROM pg_type WHERE typname = 'snowflake_layout';

-- one layout as people type it, whatever the settings
SET TimeZone = 'Asia/Kathmandu';
SET DateStyle = 'SQL, DMY';
SELECT DISTINCT spelling::snowflake_layout::text FROM unnest(ARRAY[
    'epoch=2020-03-01, shard_bits=12, sequence_bits=10',
    'SEQUENCE_BITS=10,Shard_Bits=12,EPOCH=2020-03-01,',
    E'\n epoch = 1583020800000 ,\ttime_bits = 41 , shard_bits = 012 , sequence_bits = 10 \n']) spelling
UNION
SELECT format('epoch=%s, shard_bits=12, sequence_bits=10', epoch)::snowflake_layout::text FROM unnest(ARRAY[
    '2020-03-01T00:00:00Z', '2020-03-01t00:00z', '2020-03-01 00:00', '2020-03-01 00:00:00.000000 UTC', '2020-03-01Z',
    '2020-03-01 02:00:00+02', '2020-03-01T05:45+0545', '2020-02-29 16:00:00 -08:00']) epoch;
RESET TimeZone;
SET DateStyle = ISO;
SELECT ' Classic '::snowflake_layout, 'epoch=2020-01-01, shard_bits=10, sequence_bits=12'::snowflake_layout,
       'js'::snowflake_layout <> 'default' AS differ, 'epoch=2000-02-29T01:02:03.4, shard_bits=31, sequence_bits=31'::snowflake_layout;

-- Our calendar agrees with PostgreSQL's, both ways.
SELECT count(*), bool_and((snowflake_layout_info(layout)).epoch = day::timestamp AT TIME ZONE 'UTC') AS reads,
       bool_and(layout::text LIKE 'epoch=' || day || 'T00:00:00.000Z%') AS prints
FROM (SELECT date '1970-01-01' + n FROM generate_series(0, 2932896, 97) n UNION SELECT '9999-12-31') d (day),
     CAST(format('epoch=%s, shard_bits=11, sequence_bits=11', day) AS snowflake_layout) layout;

-- Layouts can be grouped, joined and indexed, by sorting and by hashing.
CREATE TEMP TABLE twice AS SELECT layout FROM snowflake_layout_presets() layout, generate_series(1, 2)
UNION ALL VALUES ('epoch=9999-01-01, shard_bits=3, sequence_bits=9'::snowflake_layout);
SELECT opcname, amname, amvalidate(c.oid) FROM pg_opclass c JOIN pg_am a ON a.oid = opcmethod
WHERE opcintype = 'snowflake_layout'::regtype ORDER BY 2;
SET enable_nestloop = off;
SET enable_sort = off;
EXPLAIN (COSTS OFF) SELECT layout FROM twice a JOIN twice b USING (layout) GROUP BY 1;
SELECT count(*), sum(n) FROM (SELECT count(*) n FROM twice a JOIN twice b USING (layout) GROUP BY layout) s;
RESET enable_sort;
SET enable_hashagg = off;
SET enable_hashjoin = off;
SELECT count(*), sum(n) FROM (SELECT count(*) n FROM twice a JOIN twice b USING (layout) GROUP BY layout) s;
RESET enable_nestloop;
RESET enable_hashagg;
RESET enable_hashjoin;
SELECT count(DISTINCT layout) FROM twice;
SELECT failure('CREATE UNIQUE INDEX ON twice (layout)');
SELECT DISTINCT a < b AS lt, a <= b AS le, a = b AS eq, a >= b AS ge, a > b AS gt FROM twice x (a), twice y (b) ORDER BY 1, 2;

-- Settings override a preset, or else the default layout.  The time gets what is left of its width.
SELECT spelling, spelling::snowflake_layout FROM unnest(ARRAY[
    'epoch=2015-01-01', 'js, epoch=2015-01-01', ' JS ,Shard_Bits = 6', 'js,', 'shard_bits=12', 'classic, time_bits=40',
    'classic, epoch=2015-01-01', 'tick=1 MS, low_field=sequence']) spelling;

-- An epoch that was probably meant otherwise keeps its meaning, with a warning.  Its output draws none.
SELECT 'epoch=1577836800, shard_bits=10, sequence_bits=12'::snowflake_layout::text::snowflake_layout;
SELECT count(('epoch=' || epoch)::snowflake_layout) FROM unnest('{202001, 202001311200, 20200131120000}'::text[]) epoch;
SELECT count(('epoch=' || epoch)::snowflake_layout) FROM unnest('{0, 1577836800000, 946684800000, 1970-01-19}'::text[]) epoch;

-- each cause is named
SELECT 'instagramm'::snowflake_layout;
CREATE FUNCTION pg_temp.cause(layout text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    detail text;
BEGIN
    RETURN layout::snowflake_layout;
EXCEPTION WHEN invalid_text_representation THEN
    GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL;
    RETURN detail;
END
$$;
SELECT left(layout, 70), pg_temp.cause(layout) FROM unnest(ARRAY[
    '', 'é', repeat('x', 100000), 'shard_bits=4, classic', 'classic, js', 'nope, epoch=0', 'js, shard_bits=31, sequence_bits=31',
    'epoch=0 shard_bits=1 sequence_bits=1',
    'epoch=0, node_bits=12, sequence_bits=10', 'epoch=0, shard_bits=12, sequence_bits=10, EPOCH=0',
    'epoch=0, shard_bits=-1, sequence_bits=10', 'epoch=0, shard_bits=, sequence_bits=10',
    'epoch=0, shard_bits=99999999999999999999, sequence_bits=10',
    'epoch=0, shard_bits=32, sequence_bits=10', 'epoch=0, shard_bits=10, sequence_bits=32',
    'epoch=0, time_bits=41, shard_bits=13, sequence_bits=10', 'epoch=0, time_bits=0, shard_bits=13, sequence_bits=10',
    'epoch=0, shard_bits=4, sequence_bits=4']) layout;
SELECT epoch, pg_temp.cause(format('epoch=%s, shard_bits=12, sequence_bits=10', epoch)) FROM unnest(ARRAY[
    '01/02/2020', '20200102', '2020', 'today', '2020-01-01 00:00 EST', '2021-02-29', '2020-31-01', '2020-01-01 24:00',
    '2020-01-01 00:00:00.0001', '2020-01-01 00:00+16', '1969-12-31', '99999999999999999999999']) epoch;
