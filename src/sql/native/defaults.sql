--
-- Finding out what a column's default mints, and whether this server can.
--

CREATE FUNCTION snowflake_catalog.minting_of(
    expression pg_node_tree, OUT mints boolean, OUT shard integer, OUT layout @extschema@.snowflake_layout)
    STABLE STRICT LANGUAGE c AS 'MODULE_PATHNAME_planner', 'snowflake_minting_of';
COMMENT ON FUNCTION snowflake_catalog.minting_of
    IS 'whether a default mints, and its shard and layout unless they are computed';

CREATE FUNCTION snowflake_catalog.shard_problem(shard integer, layout @extschema@.snowflake_layout) RETURNS text
    STABLE STRICT LANGUAGE c AS 'MODULE_PATHNAME', 'snowflake_shard_problem';
COMMENT ON FUNCTION snowflake_catalog.shard_problem IS 'why this server cannot mint on a default''s shard, or null';
