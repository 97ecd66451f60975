--
-- Finding the layout of a table's partitions, and listing them in it.
--
-- A bound is only a number.  Read with the wrong layout, today's partition can look years old, and retention would drop
-- it.  So the layout is checked against the key's default, the partitions' names, and what the bounds would mean in
-- each preset.
--

CREATE FUNCTION snowflake_catalog.key_layout(parent regclass) RETURNS @extschema@.snowflake_layout
    STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    minting CONSTANT record := snowflake_catalog.column_minting(parent, snowflake_catalog.partition_key(parent));
BEGIN
    IF minting.mints AND minting.layout IS NULL THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('the key of %s mints a layout that is not a constant', parent),
            HINT = 'Pass the layout as the last argument.';
    END IF;
    RETURN coalesce(minting.layout, 'default');
END
$$;
COMMENT ON FUNCTION snowflake_catalog.key_layout
    IS 'the layout that a partition key''s default mints, or else the default one';

-- With "leniently", the name may give any time from a day before the partition starts to a day after it ends.  Someone
-- who names partitions by hand may use a local midnight, or the partition's last day.
CREATE FUNCTION snowflake_catalog.misnamed_partition(
    parent regclass, layout @extschema@.snowflake_layout, leniently boolean) RETURNS regclass
    STABLE LANGUAGE sql SET search_path = pg_catalog, pg_temp SET TimeZone = UTC
BEGIN ATOMIC
    SELECT partition
    FROM snowflake_catalog.partition_ranges(parent),
         snowflake_catalog.time_in(lower(ids), layout) start_at, snowflake_catalog.end_of(ids, layout) end_at
    WHERE named_start IS NOT NULL AND start_at IS NOT NULL AND CASE
        WHEN leniently THEN named_start COLLATE "C" < to_char(start_at - interval '1 day', 'YYYYMMDD_HH24MISS')
                            OR named_start COLLATE "C" > to_char(end_at + interval '1 day', 'YYYYMMDD_HH24MISS')
        ELSE named_start IS DISTINCT FROM to_char(start_at, 'YYYYMMDD_HH24MISS') END
    ORDER BY ids DESC LIMIT 1;
END;
COMMENT ON FUNCTION snowflake_catalog.misnamed_partition
    IS 'a partition that, in this layout, does not start when its name says';

CREATE FUNCTION snowflake_catalog.refuse_unconfirmed_layout(message text) RETURNS void
    STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RAISE invalid_parameter_value USING MESSAGE = message,
        HINT = 'Pass the layout that the IDs have. To confirm it, give the column a default that mints it, '
               'or end each partition''s name with its start in UTC, as in _p20260131.';
END
$$;
COMMENT ON FUNCTION snowflake_catalog.refuse_unconfirmed_layout IS 'raises 22023, and says how to confirm a layout';

-- Returns true if the key's default or a partition's name confirms the layout, and false if the layout is merely not
-- contradicted.
CREATE FUNCTION snowflake_catalog.check_partition_layout(parent regclass, layout @extschema@.snowflake_layout)
    RETURNS boolean STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    key_column CONSTANT name := snowflake_catalog.partition_key(parent);
    by_default CONSTANT boolean := snowflake_catalog.check_layout(parent, key_column, layout);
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
            HINT = coalesce('Pass layout => ' || quote_literal(rival::text) || '.',
                            'Pass the layout that the partitions were made with.');
    END IF;

    -- A partition that starts at ID 0 is too weak as evidence, since 0 reads as the epoch whatever the layout's widths.
    IF by_default OR EXISTS (
        SELECT FROM snowflake_catalog.partition_ranges(parent)
        WHERE lower(ids) > 0 AND snowflake_catalog.name_confirms(
            partition, snowflake_catalog.time_in(lower(ids), layout), snowflake_catalog.end_of(ids, layout)))
    THEN
        RETURN true;
    END IF;

    -- Look for a partition that is past in this layout, but that another preset would be filling now.  A partition from
    -- MINVALUE can hold the present of every preset, so it counts only if it is the newest partition that has an end.
    -- CASE makes the cheap test run first.
    SELECT partition, preset INTO witness, rival
    FROM (SELECT *, rank() OVER (ORDER BY ids DESC) = 1 AS is_newest
          FROM snowflake_catalog.partition_ranges(parent) WHERE NOT upper_inf(ids)) p,
         @extschema@.snowflake_layout_presets() preset
    WHERE CASE WHEN ids @> @extschema@.snowflake_lower_bound(clock_timestamp(), preset)
                    AND (is_newest OR NOT lower_inf(ids))
               THEN snowflake_catalog.end_of(ids, layout) <= clock_timestamp()
                    AND snowflake_catalog.misnamed_partition(parent, preset, false) IS NULL END
    LIMIT 1;
    IF FOUND THEN
        PERFORM snowflake_catalog.refuse_unconfirmed_layout(
            format('partition %s is past in layout "%s", but current in layout "%s"', witness, layout, rival));
    END IF;
    RETURN false;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.check_partition_layout
    IS 'refuses a layout that a table''s default or partitions contradict';

CREATE FUNCTION @extschema@.snowflake_partitions(parent regclass, layout @extschema@.snowflake_layout DEFAULT NULL)
    RETURNS TABLE (partition regclass, start_at timestamptz, end_at timestamptz, ids int8range)
    STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    first_end timestamptz;
    last_end timestamptz;
BEGIN
    IF parent IS NULL THEN
        RETURN;
    END IF;
    layout := coalesce(layout, snowflake_catalog.key_layout(parent));
    SELECT min(ends_at), max(ends_at) INTO first_end, last_end
    FROM snowflake_catalog.partition_ranges(parent) r, snowflake_catalog.end_of(r.ids, layout) ends_at
    WHERE NOT upper_inf(r.ids);

    IF NOT snowflake_catalog.check_partition_layout(parent, layout) AND last_end <= clock_timestamp() THEN
        PERFORM snowflake_catalog.refuse_unconfirmed_layout(format(
            'every bounded partition of %s is past in layout "%s", and nothing confirms that layout', parent, layout));
    END IF;

    -- A sequence's numbers read as times long ago, even in rows that are stored today.
    IF first_end <= clock_timestamp() AND EXISTS (
        SELECT FROM pg_attribute WHERE (attrelid, attname) = (parent, snowflake_catalog.partition_key(parent))
        AND (attidentity <> '' OR snowflake_catalog.column_default(parent, attname) LIKE 'nextval(%'))
    THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('a sequence still feeds the key of %s, so its old partitions may be in use', parent),
            HINT = 'Retire these partitions by hand. A conversion gives a time to new rows only.';
    END IF;

    RETURN QUERY
        SELECT r.partition,
               CASE WHEN lower_inf(r.ids) THEN '-infinity' ELSE snowflake_catalog.time_in(lower(r.ids), layout) END,
               snowflake_catalog.end_of(r.ids, layout), r.ids
        FROM snowflake_catalog.partition_ranges(parent) r ORDER BY r.ids;
END
$$;
COMMENT ON FUNCTION @extschema@.snowflake_partitions(regclass, @extschema@.snowflake_layout)
    IS 'a table''s partitions, with their bounds as times';
