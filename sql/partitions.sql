\pset format unaligned
SET DateStyle = ISO;
SET IntervalStyle = postgres;

-- Bounds are aligned in UTC, whatever the session's zone.
SET TimeZone = 'America/New_York';
CREATE TABLE daily (id bigint PRIMARY KEY DEFAULT next_snowflake_id(1)) PARTITION BY RANGE (id);
SELECT snowflake_create_partitions('daily', '2025-03-08 12:00', '2025-03-10 12:00', '1 day');
SELECT snowflake_create_partitions('daily', '2025-03-08 12:00', '2025-03-11 12:00', '1 day') AS only_the_missing;
SELECT snowflake_create_partitions('daily', '2025-03-08', '2025-03-09', '1 month') AS around_them;
CREATE TABLE mixed (id bigint) PARTITION BY RANGE (id);
SELECT snowflake_create_partitions('mixed', '2024-06-01', '2025-02-02', '1 month') AS from_the_epoch;
SELECT snowflake_create_partitions('mixed', '2025-08-15', '2025-10-02', '3 months') AS quarters;
SELECT snowflake_create_partitions('mixed', '2026-01-08', '2026-01-09', '1 week') AS from_monday;
SELECT snowflake_create_partitions('mixed', '2026-02-01 23:00Z', '2026-02-02 01:00Z', '6 hours') AS hours;
SELECT snowflake_create_partitions('mixed', '2059-06-01', '2062-01-01', '1 year') AS to_the_horizon;
SET TimeZone = UTC;
SELECT * FROM snowflake_partitions('daily');
SELECT partition, start_at, end_at FROM snowflake_partitions('mixed');

-- between prunes, with constants, parameters and now()
CREATE FUNCTION pg_temp.scanned(query text) RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
    plan jsonb;
BEGIN
    EXECUTE 'EXPLAIN (FORMAT JSON) ' || query INTO plan;
    RETURN QUERY SELECT jsonb_path_query(plan, 'strict $.**."Relation Name"') #>> '{}';
END
$$;
SELECT pg_temp.scanned($$SELECT * FROM daily WHERE snowflake_between(id, '2025-03-09', '2025-03-10')$$);
SET plan_cache_mode = force_generic_plan;
PREPARE span AS SELECT * FROM daily WHERE snowflake_between(id, $1, $2);
SELECT pg_temp.scanned($$EXECUTE span('2025-03-10 06:00', '2025-03-11 06:00')$$);
CREATE TABLE daily_rest PARTITION OF daily FOR VALUES FROM (snowflake_lower_bound('2025-04-01')) TO (MAXVALUE);
SELECT pg_temp.scanned($$SELECT * FROM daily WHERE snowflake_between(id, now() - interval '1 hour', now())$$);

-- A legacy partition may end in the middle of a step, or of a millisecond.
CREATE TABLE "Legacy" (id bigint DEFAULT next_snowflake_id(1, 'classic')) PARTITION BY RANGE (id);
CREATE TABLE legacy_old PARTITION OF "Legacy" FOR VALUES FROM (MINVALUE) TO (snowflake_encode('2025-05-02 10:30', 1, 7, 'classic'));
CREATE TABLE legacy_default PARTITION OF "Legacy" DEFAULT;
SELECT count(*) FROM snowflake_create_partitions('"Legacy"', '2025-05-01', '2025-05-04', '1 day', 'classic');
SELECT partition, start_at, end_at FROM snowflake_partitions('"Legacy"', 'classic');

-- Long names stay distinct, and partitions get their parent's owner.
CREATE ROLE regress_snowflake_user;
CREATE TABLE ééééééééééééééééééééééééééééééé1 (id bigint) PARTITION BY RANGE (id);
CREATE TABLE ééééééééééééééééééééééééééééééé2 (id bigint) PARTITION BY RANGE (id);
ALTER TABLE ééééééééééééééééééééééééééééééé2 OWNER TO regress_snowflake_user;
SELECT snowflake_create_partitions(oid, '2025-05-01', '2025-05-02', '1 day') FROM pg_class WHERE relname LIKE 'é%' ORDER BY relname;
SELECT count(*) AS owned FROM pg_class WHERE relowner = 'regress_snowflake_user'::regrole;

CREATE TABLE hashed (id bigint) PARTITION BY HASH (id);
SELECT failure(format('SELECT snowflake_create_partitions(%s)', arguments)) FROM unnest(ARRAY[
    '''"Legacy"'', now(), now(), ''1 day'', ''default''', '''daily'', now(), now(), ''1 day'', ''js''',
    '''hashed'', now(), now(), ''1 day''', '''legacy_old'', now(), now(), ''1 day''', '''daily'', NULL, now(), ''1 day''',
    '''daily'', now(), now(), ''0''', '''daily'', now(), now(), ''-1 day''', '''daily'', now(), now(), ''1.5 s''',
    '''daily'', now(), now(), ''1 month 1 day''', '''daily'', now(), ''infinity'', ''1 day''',
    '''daily'', now(), ''2000-01-01'', ''1 day''', '''daily'', ''2025-01-01'', ''2059-01-01'', ''1 s''']) arguments;
SELECT failure('SELECT snowflake_partitions(''"Legacy"'', ''default'')');

DROP TABLE daily, mixed, "Legacy", hashed, ééééééééééééééééééééééééééééééé1, ééééééééééééééééééééééééééééééé2;
DROP ROLE regress_snowflake_user;
