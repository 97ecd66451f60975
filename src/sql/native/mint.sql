--
-- Minting.
--

CREATE FUNCTION @extschema@.next_snowflake_id(shard integer) RETURNS bigint
    VOLATILE PARALLEL RESTRICTED LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION @extschema@.next_snowflake_id(integer) IS 'a new ID in the default layout';

CREATE FUNCTION @extschema@.next_snowflake_id(shard integer, layout @extschema@.snowflake_layout) RETURNS bigint
    VOLATILE PARALLEL RESTRICTED LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION @extschema@.next_snowflake_id(integer, @extschema@.snowflake_layout) IS 'a new ID';

CREATE FUNCTION @extschema@.next_snowflake_ids(
    shard integer, count integer, layout @extschema@.snowflake_layout DEFAULT 'default') RETURNS SETOF bigint
    VOLATILE PARALLEL RESTRICTED LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION @extschema@.next_snowflake_ids(integer, integer, @extschema@.snowflake_layout)
    IS 'new IDs, in increasing order';

CREATE FUNCTION @extschema@.snowflake_local_shard() RETURNS integer
    VOLATILE PARALLEL RESTRICTED LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION @extschema@.snowflake_local_shard()
    IS 'this server''s shard: from its grants, its Citus node or snowflake_id.shard';

-- Wrapping a call in this function puts it under the planner's guards against repeated IDs.  The guards cannot be put
-- on a PL/pgSQL function directly, because they mark a call by changing its input collation, which PL/pgSQL reads.
CREATE FUNCTION snowflake_catalog.as_minted(id bigint) RETURNS bigint
    VOLATILE STRICT PARALLEL RESTRICTED LANGUAGE internal AS 'int8up';
COMMENT ON FUNCTION snowflake_catalog.as_minted IS 'its argument, which a plan must not use in place of another';
