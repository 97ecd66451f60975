--
-- Facts about a layout, and about a number in it, worked out from the functions that read IDs.
--

CREATE FUNCTION snowflake_catalog.tick_of(layout @extschema@.snowflake_layout) RETURNS interval
    IMMUTABLE STRICT LANGUAGE sql
BEGIN ATOMIC
    SELECT @extschema@.snowflake_timestamp(1::bigint << (shard_bits + sequence_bits), layout) - epoch
    FROM @extschema@.snowflake_layout_info(layout);
END;
COMMENT ON FUNCTION snowflake_catalog.tick_of IS 'the unit of a layout''s time';

CREATE FUNCTION snowflake_catalog.can_mint(layout @extschema@.snowflake_layout) RETURNS boolean
    IMMUTABLE STRICT LANGUAGE sql
    RETURN snowflake_catalog.tick_of(layout) = interval '1 ms' AND layout::text NOT LIKE '%low_field=shard';
COMMENT ON FUNCTION snowflake_catalog.can_mint IS 'false for a layout that is for reading only';

CREATE FUNCTION snowflake_catalog.time_in(id bigint, layout @extschema@.snowflake_layout) RETURNS timestamptz
    IMMUTABLE STRICT LANGUAGE sql
    RETURN CASE WHEN id < 0 THEN '-infinity'
                WHEN id > @extschema@.snowflake_lower_bound('infinity'::timestamptz, layout) - 1 THEN 'infinity'
                ELSE @extschema@.snowflake_timestamp(id, layout) END;
COMMENT ON FUNCTION snowflake_catalog.time_in IS 'the time in an ID, or infinite if the layout has no such ID';

-- Few sequences get as far as 2^40, about a trillion.  The default layout's IDs pass that number two minutes after its
-- epoch, and those of the layout "js" after three days.
CREATE FUNCTION snowflake_catalog.serial_numbers() RETURNS int8range
    IMMUTABLE LANGUAGE sql RETURN int8range(NULL, 1::bigint << 40);
COMMENT ON FUNCTION snowflake_catalog.serial_numbers IS 'the numbers that are too small to be taken for minted IDs';

-- A small number is not undated if the layout's present IDs are that small too, as in a very narrow or young layout.
CREATE FUNCTION snowflake_catalog.is_undated(id bigint, layout @extschema@.snowflake_layout) RETURNS boolean
    STABLE STRICT LANGUAGE sql
    RETURN id < 0 OR id <@ snowflake_catalog.serial_numbers()
                     AND NOT @extschema@.snowflake_lower_bound(now(), layout) <@ snowflake_catalog.serial_numbers();
COMMENT ON FUNCTION snowflake_catalog.is_undated IS 'whether a number is too small to have been minted in a layout';

CREATE FUNCTION snowflake_catalog.is_recent(id bigint, layout @extschema@.snowflake_layout) RETURNS boolean
    LANGUAGE sql
    RETURN snowflake_catalog.time_in(id, layout)
           BETWEEN clock_timestamp() - interval '90 days' AND clock_timestamp() + interval '1 day';
COMMENT ON FUNCTION snowflake_catalog.is_recent IS 'whether an ID reads as one of the last 90 days';
