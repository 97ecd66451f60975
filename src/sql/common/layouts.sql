--
-- Facts about a layout, worked out from the functions that read IDs.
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
