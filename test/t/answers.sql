-- Seeded calls, good and bad, for plain.pl to run on both editions.
SET check_function_bodies = off; -- or the plain edition would refuse to select small IDs
CREATE FUNCTION pg_temp.outcome(call text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    result text;
BEGIN
    EXECUTE format('SELECT snowflake_%s::text', call) INTO result;
    RETURN 'ok ' || result;
EXCEPTION WHEN OTHERS THEN
    RETURN SQLSTATE;
END
$$;
CREATE FUNCTION pg_temp.pick(VARIADIC choices text[]) RETURNS text LANGUAGE sql
    RETURN choices[1 + floor(random() * cardinality(choices))];
CREATE FUNCTION pg_temp.number(bits integer) RETURNS bigint LANGUAGE sql
    RETURN floor(2 ^ (random() * bits)::numeric) - 1;
CREATE FUNCTION pg_temp.layout() RETURNS text LANGUAGE sql RETURN concat_ws(pg_temp.pick(',', ' , ', E',\n'),
    pg_temp.pick(NULL, NULL, NULL, 'js', ' Classic', 'mastodon', 'instagram', 'twitter', 'discord', 'pgedge', 'clickhouse', 'default', 'nope'),
    'epoch=' || pg_temp.pick(NULL, NULL, pg_temp.number(49)::text, '2020', '20200131', concat(
        pg_temp.pick('2020', '1970', '2100', '1969', '9999'), pg_temp.pick('-01-01', '-02-29', '-12-31', '-06-30', '-13-01', '-04-00', '-1-1'),
        pg_temp.pick('', '', 'T12:30', ' 23:59:59', 't01:02:03.4', ' T00:00:00.120000', ' 01:02:03.', ' 24:00', ' 00:00:00.0001', 'T'),
        pg_temp.pick('', '', 'Z', ' utc', '+05:30', ' -0800', '-03', '+16', ' EST'))),
    'shard_bits=' || pg_temp.pick(NULL, NULL, pg_temp.number(5)::text, ' 012', '32'),
    'Sequence_Bits = ' || pg_temp.pick(NULL, NULL, pg_temp.number(5)::text, '12'),
    'time_bits=' || pg_temp.pick(NULL, NULL, NULL, pg_temp.number(6)::text),
    CASE WHEN random() < 0.1 THEN pg_temp.pick('', ',', 'epoch=0', 'x=1', 'js', 'tick=1ms', 'low_field=sequence', 'shard_bits=-1') END);
SELECT setseed(0.15);

SELECT translate(call, E'\n', ' '), pg_temp.outcome(call)
FROM (SELECT pg_temp.layout(), pg_temp.number(63) - pg_temp.number(2),
             CASE WHEN random() < 0.1 THEN pg_temp.pick('infinity', '-infinity')::timestamptz
                  ELSE timestamptz '2000-01-01' + pg_temp.number(14) * interval '20 days' + random() * interval '1 day' END
      FROM generate_series(1, 700)) r (layout, id, moment),
     unnest(ARRAY[
         format('layout_info(%L)', layout), format('decode(%s, %L)', id, layout), format('lower_bound(%L, %L)', moment, layout),
         format('encode(%L, %s, %s, %L)', moment, id % 20, id % 300, layout), format('between(%s, %L, ''2040-01-01'', %L)', id, moment, layout),
         format('shard_for(%s, %s)', id * (1 - abs(id % 2) * 2), id % 5000), format('to_text(%s)', id), format('to_text(%s, ''base62'')', id),
         format('from_text(%L)', overlay(lower(snowflake_to_text(abs(id))) PLACING substr('8-ILOUé ', 1 + abs(id % 9)::integer, 1) FROM 1 + abs(id % 13)::integer))]) call;
