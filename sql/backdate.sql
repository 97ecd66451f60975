\pset format unaligned
\pset tuples_only on
SET DateStyle = ISO;
SET TimeZone = UTC;

CREATE TABLE "Old rows" ("I d" bigint PRIMARY KEY DEFAULT next_snowflake_id(1, 'js, epoch=2015-01-01'));
CREATE FUNCTION pg_temp.past(moment timestamptz, shard integer = 15) RETURNS bigint LANGUAGE sql
    RETURN snowflake_backdated_id('"Old rows"', 'I d', moment, shard, 'js, epoch=2015-01-01');

-- Neither the IDs that the column holds, nor those that were handed out and not stored.
INSERT INTO "Old rows" SELECT snowflake_encode('2019-05-06 07:08:09.123', 15, n, 'js, epoch=2015-01-01') FROM unnest('{0, 1, 3, 255}'::int[]) n;
SELECT d.* FROM (SELECT pg_temp.past('2019-05-06 07:08:09.1239') FROM generate_series(1, 3)) p (id), snowflake_decode(id, 'js, epoch=2015-01-01') d;
INSERT INTO "Old rows" SELECT pg_temp.past('2019-05-06 07:08:09.123') FROM generate_series(1, 249);

SELECT refusal('SELECT ' || call) FROM unnest(ARRAY[
    $$pg_temp.past('2019-05-06 07:08:09.123')$$, $$pg_temp.past(now() + interval '1 day')$$, $$pg_temp.past('2014-12-31')$$,
    $$pg_temp.past(NULL)$$, $$snowflake_backdated_id('"Old rows"', 'I d', '2025-02-01', 15)$$]) call;
SELECT failure($$SELECT pg_temp.past('2019-01-01', 16)$$),
       failure($$SELECT snowflake_backdated_id('"Old rows"', 'nope', '2025-02-01', 15)$$);

-- A shard that any column mints on in the same layout is not spare, even if it was a moment ago.
SELECT failure($$SELECT pg_temp.past('2019-01-01', 2)$$);
CREATE TABLE live (id bigint DEFAULT next_snowflake_id(2, 'js, epoch=2015-01-01'), other bigint DEFAULT next_snowflake_id(3));
SELECT shard, failure(format($$SELECT pg_temp.past('2019-01-01', %s)$$, shard)) FROM unnest('{1, 14, 2, 3}'::integer[]) shard;

-- A later call does not list the columns again.
BEGIN;
SET LOCAL track_functions = 'all';
SELECT pg_temp.past('2019-01-01', 14) > 0;
SELECT pg_stat_get_xact_function_calls('snowflake_catalog.columns_that_mint'::regproc) IS NULL,
       pg_stat_get_xact_function_calls('snowflake_catalog.require_spare_shard'::regproc);
ROLLBACK;
DROP TABLE live;

-- A role needs only to read the column, but must see every row.
CREATE ROLE regress_snowflake_user;
GRANT SELECT, INSERT ON "Old rows" TO regress_snowflake_user;
SET ROLE regress_snowflake_user;
SELECT pg_temp.past('2019-01-02'), failure('DELETE FROM snowflake_catalog.backdated');
RESET ROLE;
ALTER TABLE "Old rows" ENABLE ROW LEVEL SECURITY;
SET ROLE regress_snowflake_user;
SELECT failure($$SELECT pg_temp.past('2019-01-02')$$);
RESET ROLE;

DROP FUNCTION pg_temp.past;
DROP TABLE "Old rows";
DROP ROLE regress_snowflake_user;

-- Only a role that may write the table can move the counts.
CREATE TABLE guarded (id bigint PRIMARY KEY);
CREATE ROLE regress_onlooker;
GRANT SELECT ON guarded TO regress_onlooker;
SET ROLE regress_onlooker;
SELECT left(failure($$SELECT snowflake_backdated_id('guarded', 'id', '2025-03-01Z', 77)$$), 5) AS as_a_reader,
       left(failure($$SELECT snowflake_catalog.count_backdated('guarded', 1)$$), 5) AS directly;
SELECT snowflake_catalog.count_backdated('pg_settings', snowflake_encode('2025-03-01Z', 77, 0)) IS NULL AS by_settings;
CREATE TEMP TABLE own (id bigint);
SELECT snowflake_sequence(snowflake_backdated_id('own', 'id', '2025-03-01Z', 77)) AS temporary FROM generate_series(1, 2);
DROP TABLE own;
RESET ROLE;
GRANT INSERT ON guarded TO regress_onlooker;
SET ROLE regress_onlooker;
SELECT snowflake_sequence(snowflake_backdated_id('guarded', 'id', '2025-03-01Z', 77)) AS unmoved;
RESET ROLE;

-- A count is forgotten a week after its last use.
UPDATE snowflake_catalog.backdated SET used_on = used_on - CASE first_id WHEN snowflake_encode('2025-03-01Z', 77, 0) THEN 6 ELSE 8 END;
SELECT snowflake_sequence(snowflake_backdated_id('guarded', 'id', '2025-03-01Z', 77)) AS remembered;
SELECT count(*) AS kept, bool_and(used_on >= current_date - 1) AS used_now FROM snowflake_catalog.backdated;
DROP TABLE guarded;
DROP ROLE regress_onlooker;
