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

-- named_start is the time in a name such as snowflake_create_partitions gives,
-- as YYYYMMDD_HHMMSS.  The default partition has no ids.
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

-- A bound inside a tick rounds outward, so retention drops no newer row.
CREATE FUNCTION snowflake_catalog.end_of(ids int8range, layout @extschema@.snowflake_layout) RETURNS timestamptz
    STABLE STRICT LANGUAGE sql
    RETURN CASE WHEN upper_inf(ids) THEN 'infinity'
                ELSE snowflake_catalog.time_in(upper(ids) - 1, layout) + snowflake_catalog.tick_of(layout) END;
COMMENT ON FUNCTION snowflake_catalog.end_of IS 'a time later than every ID in a range';

-- Few sequences get as far as 2^40, a trillion.  The default layout passes it two
-- minutes after its epoch, and js in three days.
CREATE FUNCTION snowflake_catalog.serial_numbers() RETURNS int8range
    IMMUTABLE LANGUAGE sql RETURN int8range(NULL, 1::bigint << 40);
COMMENT ON FUNCTION snowflake_catalog.serial_numbers IS 'the numbers that are too small to be taken for minted IDs';
