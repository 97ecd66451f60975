--
-- Searching by time.
--
-- The plain edition cannot see which column snowflake_between is given.  So its guard checks each ID that is about to
-- be selected.
--

-- A dump must restore, so the guard stands aside while check_function_bodies is off, as pg_dump sets it.  But that
-- setting must not let a job delete rows.  So it counts only if the query is of a kind that a dump contains and has no
-- command that changes existing rows, or if the transaction has written to no table.
CREATE FUNCTION snowflake_catalog.may_be_restoring() RETURNS boolean
    LANGUAGE sql SET search_path = pg_catalog, pg_temp SET standard_conforming_strings = on
    RETURN NOT current_setting('check_function_bodies')::boolean
       AND (current_query() ~* '^(\s|--[^\n]*\n)*(ALTER TABLE|COPY|CREATE|INSERT|REFRESH)\M'
            AND current_query() !~* '\m(DELETE\s+FROM|UPDATE\s+[^;]*\sSET|MERGE\s+INTO)\M'
            OR NOT EXISTS (SELECT FROM pg_locks WHERE pid = pg_backend_pid() AND mode = 'RowExclusiveLock'));
COMMENT ON FUNCTION snowflake_catalog.may_be_restoring IS 'whether the guard must let this statement pass';

-- Returns true or raises an error.  It can be IMMUTABLE because it reads the clock and a setting only to decide whether
-- to raise the error.  Its high cost makes the query test its other conditions first, and those may rule the ID out.
CREATE FUNCTION snowflake_catalog.may_select(
    id bigint, start_at timestamptz, end_at timestamptz, layout @extschema@.snowflake_layout) RETURNS boolean
    IMMUTABLE PARALLEL SAFE COST 10000 LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF (id >= greatest(@extschema@.snowflake_lower_bound(start_at, layout), 1) AND start_at IS NOT NULL
        AND id < @extschema@.snowflake_lower_bound(end_at, layout)) IS NOT TRUE THEN
        RETURN true;
    ELSIF id < 1::bigint << 40
          AND (end_at >= now() OR @extschema@.snowflake_lower_bound(now(), layout) <= 1::bigint << 40) THEN
        -- Either the range reaches the present, so the row is in it whatever its real time, or the layout's real IDs
        -- are this small.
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

-- The spaces in ' default ' show that the caller left the layout out.  In that case any ID below 2^53 goes to
-- may_select, since it may be in the layout "js".  With a given layout, only an ID below 2^40 does.
--
-- This is not STRICT, because the planner would then not inline it.  Instead, the CASE expressions make both bounds
-- null if either time is null.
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
