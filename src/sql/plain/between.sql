--
-- Searching by time.
--
-- This edition cannot see which column it is given, so it judges each ID that it is about to select.
--

-- A dump must restore, and pg_dump turns that setting off.  The setting must not let a job delete rows, though.  So it
-- counts only in the commands that a dump has, and in a transaction that writes to no table.
CREATE FUNCTION snowflake_catalog.may_be_restoring() RETURNS boolean
    LANGUAGE sql SET search_path = pg_catalog, pg_temp SET standard_conforming_strings = on
    RETURN NOT current_setting('check_function_bodies')::boolean
       AND (current_query() ~* '^(\s|--[^\n]*\n)*(ALTER TABLE|COPY|CREATE|INSERT|REFRESH)\M'
            OR NOT EXISTS (SELECT FROM pg_locks WHERE pid = pg_backend_pid() AND mode = 'RowExclusiveLock'));
COMMENT ON FUNCTION snowflake_catalog.may_be_restoring IS 'whether the guard must let this statement pass';

-- It reads the clock and a setting, but only to decide whether to raise an error.
-- Its cost puts it after the query's other conditions, which may keep the ID out.
CREATE FUNCTION snowflake_catalog.may_select(
    id bigint, start_at timestamptz, end_at timestamptz, layout @extschema@.snowflake_layout) RETURNS boolean
    IMMUTABLE PARALLEL SAFE COST 10000 LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF (id >= greatest(@extschema@.snowflake_lower_bound(start_at, layout), 1) AND start_at IS NOT NULL
        AND id < @extschema@.snowflake_lower_bound(end_at, layout)) IS NOT TRUE THEN
        RETURN true;
    ELSIF id < 1::bigint << 40
          AND (end_at >= now() OR @extschema@.snowflake_lower_bound(now(), layout) <= 1::bigint << 40) THEN
        -- The row is in the range whatever its real time, or the layout's real IDs are this small.
        RETURN true;
    ELSIF snowflake_catalog.may_be_restoring() THEN
        RETURN true;
    ELSIF id >= 1::bigint << 40 THEN
        RAISE numeric_value_out_of_range USING
            MESSAGE = 'an ID in the range is too small to be taken for one of the default layout',
            HINT = 'Pass its layout as the last argument, such as ''js'', or ''default'' if that is right.';
    END IF;
    RAISE object_not_in_prerequisite_state USING
        MESSAGE = 'an ID in the range has no time, because it is too small to have been minted',
        HINT = 'Write the call as "(id >= 1099511627776 AND call)" to leave such rows out, or as '
               '"(id < 1099511627776 OR call)" to take them too. Use your column''s name in place of id.';
END
$$;
COMMENT ON FUNCTION snowflake_catalog.may_select IS 'refuses to select an ID by a time that it may not have';

-- The spaces in the default tell a layout that was left out, for which no ID below 2^53 is believed.
-- STRICT would stop it being inlined, so each bound is null if either is.
CREATE FUNCTION @extschema@.snowflake_between(
    id bigint, start_at timestamptz, end_at timestamptz,
    layout @extschema@.snowflake_layout DEFAULT ' default ') RETURNS boolean
    IMMUTABLE PARALLEL SAFE LANGUAGE sql
    RETURN id >= @extschema@.snowflake_lower_bound(CASE WHEN end_at IS NOT NULL THEN start_at END,
                                                   snowflake_catalog.doubted(layout))
       AND id < @extschema@.snowflake_lower_bound(CASE WHEN start_at IS NOT NULL THEN end_at END, layout)
       AND (id >= 1::bigint << CASE layout::text WHEN ' default ' THEN 53 ELSE 40 END
            OR snowflake_catalog.may_select(id, start_at, end_at, layout));
COMMENT ON FUNCTION @extschema@.snowflake_between(bigint, timestamptz, timestamptz, @extschema@.snowflake_layout)
    IS 'whether an ID''s time is in [start_at, end_at); planned as a range on the ID';
