--
-- Functions that are written in terms of others, and so serve both editions.
--

CREATE FUNCTION snowflake_catalog.refuse_nulls(routine text, null_count integer) RETURNS void
    IMMUTABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF null_count > 0 THEN
        RAISE null_value_not_allowed USING MESSAGE = format('the arguments of %s must not be null', routine);
    END IF;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.refuse_nulls IS 'raises 22004 if any argument was null';

-- In SQL, so that the planner inlines it and sees the two calls.
CREATE FUNCTION @extschema@.next_snowflake_id() RETURNS bigint
    VOLATILE PARALLEL RESTRICTED LANGUAGE sql
    RETURN @extschema@.next_snowflake_id(@extschema@.snowflake_local_shard());
COMMENT ON FUNCTION @extschema@.next_snowflake_id() IS 'a new ID on this server''s shard, in the default layout';

-- STRICT would stop it being inlined, so each bound is null if either is.
CREATE FUNCTION @extschema@.snowflake_between(
    id bigint, start_at timestamptz, end_at timestamptz, layout @extschema@.snowflake_layout DEFAULT 'default') RETURNS boolean
    IMMUTABLE PARALLEL SAFE LANGUAGE sql
    RETURN id >= @extschema@.snowflake_lower_bound(CASE WHEN end_at IS NOT NULL THEN start_at END, layout)
       AND id < @extschema@.snowflake_lower_bound(CASE WHEN start_at IS NOT NULL THEN end_at END, layout);
COMMENT ON FUNCTION @extschema@.snowflake_between(bigint, timestamptz, timestamptz, @extschema@.snowflake_layout) IS 'whether an ID''s time is in [start_at, end_at); planned as a range on the ID';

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
