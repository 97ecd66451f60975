--
-- Minting on the local shard.
--

-- This is written in SQL, so that the planner inlines it and sees the two calls inside.
CREATE FUNCTION @extschema@.next_snowflake_id() RETURNS bigint
    VOLATILE PARALLEL RESTRICTED LANGUAGE sql
    RETURN @extschema@.next_snowflake_id(@extschema@.snowflake_local_shard());
COMMENT ON FUNCTION @extschema@.next_snowflake_id() IS 'a new ID on this server''s shard, in the default layout';

CREATE FUNCTION snowflake_catalog.whichever_is_local() RETURNS integer
    IMMUTABLE PARALLEL SAFE LANGUAGE sql RETURN -2147483648;
COMMENT ON FUNCTION snowflake_catalog.whichever_is_local IS 'what minting_of gives as the shard, for the local one';
