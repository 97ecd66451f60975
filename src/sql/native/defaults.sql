--
-- Finding out what a column's default mints.
--

CREATE FUNCTION snowflake_catalog.minting_of(
    expression pg_node_tree, OUT mints boolean, OUT shard integer, OUT layout @extschema@.snowflake_layout)
    STABLE STRICT LANGUAGE c AS 'MODULE_PATHNAME', 'snowflake_minting_of';
COMMENT ON FUNCTION snowflake_catalog.minting_of
    IS 'whether a default mints, and its shard and layout unless they are computed';
