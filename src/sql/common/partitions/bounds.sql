--
-- Reading the bounds of partitions as times.
--

CREATE FUNCTION snowflake_catalog.partition_key(parent regclass, missing_ok boolean DEFAULT false) RETURNS name
    STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    key_column name;
BEGIN
    SELECT attname INTO key_column
    FROM pg_partitioned_table JOIN pg_attribute ON attrelid = partrelid AND attnum = partattrs[0]
    WHERE partrelid = parent AND partstrat = 'r' AND partnatts = 1 AND snowflake_catalog.is_one_of(atttypid, 'int8');
    IF NOT FOUND AND NOT missing_ok THEN
        RAISE wrong_object_type USING
            MESSAGE = format('%s is not partitioned by range on one bigint column', parent);
    END IF;
    RETURN key_column;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.partition_key IS 'the one bigint column by whose range a table is partitioned';

-- named_start is the time at the end of the partition's name, as YYYYMMDD_HHMMSS, if the name has the form that
-- snowflake_create_partitions gives.  For example, orders_p20260131 gives 20260131_000000.  For the default partition,
-- ids is null.
CREATE FUNCTION snowflake_catalog.partition_ranges(parent regclass)
    RETURNS TABLE (partition regclass, ids int8range, named_start text)
    STABLE ROWS 30 LANGUAGE sql SET search_path = pg_catalog, pg_temp
BEGIN ATOMIC
    SELECT c.oid, CASE WHEN bounds IS NOT NULL THEN
               int8range(nullif(bounds[1], 'MINVALUE')::bigint, nullif(bounds[2], 'MAXVALUE')::bigint) END,
           suffix[1] || coalesce(suffix[2], '_000000')
    FROM pg_inherits JOIN pg_class c ON c.oid = inhrelid,
         regexp_match(pg_get_expr(c.relpartbound, 0), 'FROM \(''?([-\w]+)''?\) TO \(''?([-\w]+)''?\)') bounds,
         regexp_match(c.relname, '_p((?:19|2\d)\d\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01]))(_\d{6})?$') suffix
    WHERE inhparent = parent;
END;
COMMENT ON FUNCTION snowflake_catalog.partition_ranges IS 'a table''s partitions, with their bounds as IDs';

-- A bound that falls inside a tick is rounded up to the tick's end, so that retention never drops a row too early.
CREATE FUNCTION snowflake_catalog.end_of(ids int8range, layout @extschema@.snowflake_layout) RETURNS timestamptz
    STABLE STRICT LANGUAGE sql
    RETURN CASE WHEN upper_inf(ids) THEN 'infinity'
                ELSE snowflake_catalog.time_in(upper(ids) - 1, layout) + snowflake_catalog.tick_of(layout) END;
COMMENT ON FUNCTION snowflake_catalog.end_of IS 'a time later than every ID in a range';

-- These are the usual ways to end a name with a date: _p20260131, _2026_01_31_05, _y2026m01, _2026q1, _2026w05, _2026.
CREATE FUNCTION snowflake_catalog.named_period(partition_name name) RETURNS tstzrange
    STABLE STRICT LANGUAGE plpgsql
    SET search_path = pg_catalog, pg_temp SET TimeZone = UTC SET standard_conforming_strings = on AS $$
DECLARE
    parts CONSTANT text[] := regexp_match(lower(partition_name),
        '(?:^|\D)(19[7-9]\d|2\d\d\d)(?:[-_]?(?:q([1-4])|w(\d\d?)|m?(\d\d?)(?:[-_]?d?(\d\d)(?:[-_ht]*\d{2,6})?)?))?$');
    start_at timestamptz;
BEGIN
    start_at := CASE WHEN parts[3] IS NOT NULL THEN to_timestamp(parts[1] || ' ' || parts[3], 'IYYY IW')
                     ELSE make_date(parts[1]::integer, coalesce(parts[4]::integer, parts[2]::integer * 3 - 2, 1),
                                    coalesce(parts[5]::integer, 1)) END;
    RETURN CASE WHEN start_at IS NOT NULL THEN tstzrange(start_at, start_at + CASE
        WHEN parts[5] IS NOT NULL THEN interval '1 day' WHEN parts[4] IS NOT NULL THEN '1 month'
        WHEN parts[3] IS NOT NULL THEN '1 week' WHEN parts[2] IS NOT NULL THEN '3 months' ELSE '1 year' END) END;
EXCEPTION WHEN datetime_field_overflow THEN
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.named_period IS 'the day, week, month, quarter or year that ends a name, or null';

-- A name confirms the bounds if the period that it names lies within them.  We allow a day either way, since someone
-- who names partitions by hand may use a local midnight.
--
-- A range from MINVALUE would contain any early period.  So it must end where the named period ends, or, if the name
-- gives a single day, where that day starts.
CREATE FUNCTION snowflake_catalog.name_confirms(partition regclass, start_at timestamptz, end_at timestamptz)
    RETURNS boolean STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    period CONSTANT tstzrange := snowflake_catalog.named_period((SELECT relname FROM pg_class WHERE oid = partition));
BEGIN
    RETURN CASE WHEN isfinite(start_at)
                THEN lower(period) >= start_at - interval '24 hours' AND upper(period) <= end_at + interval '24 hours'
                ELSE end_at BETWEEN upper(period) - interval '24 hours' AND upper(period) + interval '24 hours'
                     OR end_at BETWEEN lower(period) - interval '24 hours' AND lower(period) + interval '24 hours'
                        AND upper(period) - lower(period) = interval '1 day'
           END IS TRUE;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.name_confirms IS 'whether a partition''s name shows that its bounds are times';
