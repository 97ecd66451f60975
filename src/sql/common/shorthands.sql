--
-- Shorthands for calls of other functions, which the planner inlines.
--

-- In SQL, so that the planner inlines it and sees the two calls.
CREATE FUNCTION @extschema@.next_snowflake_id() RETURNS bigint
    VOLATILE PARALLEL RESTRICTED LANGUAGE sql
    RETURN @extschema@.next_snowflake_id(@extschema@.snowflake_local_shard());
COMMENT ON FUNCTION @extschema@.next_snowflake_id() IS 'a new ID on this server''s shard, in the default layout';

-- STRICT would stop it being inlined, so each bound is null if either is.
CREATE FUNCTION @extschema@.snowflake_between(
    id bigint, start_at timestamptz, end_at timestamptz, layout @extschema@.snowflake_layout DEFAULT 'default')
    RETURNS boolean
    IMMUTABLE PARALLEL SAFE LANGUAGE sql
    RETURN id >= @extschema@.snowflake_lower_bound(CASE WHEN end_at IS NOT NULL THEN start_at END, layout)
       AND id < @extschema@.snowflake_lower_bound(CASE WHEN start_at IS NOT NULL THEN end_at END, layout);
COMMENT ON FUNCTION @extschema@.snowflake_between(bigint, timestamptz, timestamptz, @extschema@.snowflake_layout)
    IS 'whether an ID''s time is in [start_at, end_at); planned as a range on the ID';
