--
-- Reading the bounds of partitions as times.
--
-- A bound is only a number.  Read with the wrong layout, today's partition can
-- look years old, and retention would drop it.  So the layout is checked
-- against all the evidence that there is.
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

-- Someone who names partitions by hand may use a local midnight, or the last day.
CREATE FUNCTION snowflake_catalog.misnamed_partition(parent regclass, layout @extschema@.snowflake_layout, leniently boolean)
    RETURNS regclass STABLE LANGUAGE sql SET search_path = pg_catalog, pg_temp SET TimeZone = UTC
BEGIN ATOMIC
    SELECT partition FROM snowflake_catalog.partition_ranges(parent), snowflake_catalog.time_in(lower(ids), layout) start_at
    WHERE named_start IS NOT NULL AND start_at IS NOT NULL AND CASE
        WHEN leniently THEN named_start COLLATE "C" < to_char(start_at - interval '1 day', 'YYYYMMDD_HH24MISS')
                            OR named_start COLLATE "C" > to_char(snowflake_catalog.end_of(ids, layout) + interval '1 day', 'YYYYMMDD_HH24MISS')
        ELSE named_start IS DISTINCT FROM to_char(start_at, 'YYYYMMDD_HH24MISS') END
    ORDER BY ids DESC LIMIT 1;
END;
COMMENT ON FUNCTION snowflake_catalog.misnamed_partition
    IS 'a partition that, in this layout, does not start when its name says';

-- Returns whether the default or a name positively confirms the layout.
CREATE FUNCTION snowflake_catalog.check_partition_layout(parent regclass, layout @extschema@.snowflake_layout) RETURNS boolean
    STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    by_default CONSTANT boolean := snowflake_catalog.check_layout(parent, snowflake_catalog.partition_key(parent), layout);
    witness regclass;
    rival @extschema@.snowflake_layout;
BEGIN
    witness := snowflake_catalog.misnamed_partition(parent, layout, by_default);
    IF witness IS NOT NULL THEN
        SELECT preset INTO rival FROM @extschema@.snowflake_layout_presets() preset
        WHERE NOT by_default AND snowflake_catalog.misnamed_partition(parent, preset, false) IS NULL LIMIT 1;
        RAISE invalid_parameter_value USING
            MESSAGE = format('layout "%s" disagrees with partition %s', layout, witness),
            DETAIL = 'In that layout, the partition does not start at the time in its name.',
            HINT = coalesce('Pass layout => ' || quote_literal(rival::text) || '.', 'Pass the layout that the partitions were made with.');
    ELSIF by_default THEN
        RETURN true;
    END IF;

    -- Every preset's present lies in a partition from MINVALUE, if bounded ones follow it.
    SELECT partition, preset INTO witness, rival
    FROM (SELECT *, rank() OVER (ORDER BY ids DESC) FROM snowflake_catalog.partition_ranges(parent) WHERE NOT upper_inf(ids)) p,
         @extschema@.snowflake_layout_presets() preset
    WHERE CASE WHEN ids @> @extschema@.snowflake_lower_bound(clock_timestamp(), preset) AND (rank = 1 OR NOT lower_inf(ids))
               THEN snowflake_catalog.end_of(ids, layout) <= clock_timestamp()
                    AND snowflake_catalog.misnamed_partition(parent, preset, false) IS NULL END
    LIMIT 1;
    IF FOUND THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('partition %s is past in layout "%s", but current in layout "%s"', witness, layout, rival),
            HINT = 'Pass the layout that the IDs have. To confirm it, give the column a default that mints it, '
                   'or end each partition''s name with its start in UTC, as in _p20260131.';
    END IF;

    -- ID 0 is the epoch in any layout, so a name for it says too little.
    RETURN EXISTS (SELECT FROM snowflake_catalog.partition_ranges(parent) WHERE named_start IS NOT NULL AND lower(ids) > 0);
END
$$;
COMMENT ON FUNCTION snowflake_catalog.check_partition_layout
    IS 'refuses a layout that a table''s default or partitions contradict';

CREATE FUNCTION @extschema@.snowflake_partitions(parent regclass, layout @extschema@.snowflake_layout DEFAULT 'default')
    RETURNS TABLE (partition regclass, start_at timestamptz, end_at timestamptz, ids int8range)
    STABLE STRICT LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF NOT snowflake_catalog.check_partition_layout(parent, layout) AND clock_timestamp() >=
        (SELECT max(snowflake_catalog.end_of(r.ids, layout)) FROM snowflake_catalog.partition_ranges(parent) r WHERE NOT upper_inf(r.ids))
    THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('every bounded partition of %s is past in layout "%s", and nothing confirms that layout', parent, layout),
            HINT = 'Pass the layout that the IDs have. To confirm it, give the column a default that mints it, '
                   'or end each partition''s name with its start in UTC, as in _p20260131.';
    END IF;

    -- A sequence's small numbers read as the epoch, though they are stored today.
    IF EXISTS (SELECT FROM pg_attribute WHERE (attrelid, attname) = (parent, snowflake_catalog.partition_key(parent))
               AND (attidentity <> '' OR snowflake_catalog.column_default(parent, attname) LIKE 'nextval(%'))
       AND EXISTS (SELECT FROM snowflake_catalog.partition_ranges(parent) r WHERE snowflake_catalog.end_of(r.ids, layout) <= clock_timestamp())
    THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('a sequence still feeds the key of %s, so its old partitions may be in use', parent),
            HINT = 'Convert the column first.';
    END IF;
    RETURN QUERY
        SELECT r.partition, CASE WHEN lower_inf(r.ids) THEN '-infinity' ELSE snowflake_catalog.time_in(lower(r.ids), layout) END,
               snowflake_catalog.end_of(r.ids, layout), r.ids
        FROM snowflake_catalog.partition_ranges(parent) r ORDER BY r.ids;
END
$$;
COMMENT ON FUNCTION @extschema@.snowflake_partitions(regclass, @extschema@.snowflake_layout)
    IS 'a table''s partitions, with their bounds as times';
