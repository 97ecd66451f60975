--
-- The type snowflake_layout.  It is a bigint inside, and borrows that type's
-- functions.
--

-- @since 1.0
CREATE TYPE @extschema@.snowflake_layout;

CREATE FUNCTION snowflake_catalog.layout_in(cstring) RETURNS @extschema@.snowflake_layout
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME', 'snowflake_layout_in';
COMMENT ON FUNCTION snowflake_catalog.layout_in IS 'I/O';

CREATE FUNCTION snowflake_catalog.layout_out(@extschema@.snowflake_layout) RETURNS cstring
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME', 'snowflake_layout_out';
COMMENT ON FUNCTION snowflake_catalog.layout_out IS 'I/O';

CREATE FUNCTION snowflake_catalog.layout_recv(internal) RETURNS @extschema@.snowflake_layout
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME', 'snowflake_layout_recv';
COMMENT ON FUNCTION snowflake_catalog.layout_recv IS 'I/O';

CREATE FUNCTION snowflake_catalog.layout_send(@extschema@.snowflake_layout) RETURNS bytea
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE internal AS 'int8send';
COMMENT ON FUNCTION snowflake_catalog.layout_send IS 'I/O';

-- @since 1.0
CREATE TYPE @extschema@.snowflake_layout (
    INPUT = snowflake_catalog.layout_in,
    OUTPUT = snowflake_catalog.layout_out,
    RECEIVE = snowflake_catalog.layout_recv,
    SEND = snowflake_catalog.layout_send,
    LIKE = int8
);
COMMENT ON TYPE @extschema@.snowflake_layout IS 'an epoch, and the widths of an ID''s time, shard and sequence';

CREATE FUNCTION @extschema@.snowflake_layout_info(
    layout @extschema@.snowflake_layout DEFAULT 'default',
    OUT epoch timestamptz, OUT horizon timestamptz,
    OUT time_bits integer, OUT shard_bits integer, OUT sequence_bits integer,
    OUT shard_count bigint, OUT ids_per_millisecond bigint)
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION @extschema@.snowflake_layout_info(@extschema@.snowflake_layout)
    IS 'a layout''s life, widths and capacity';

CREATE FUNCTION @extschema@.snowflake_layout_presets() RETURNS SETOF @extschema@.snowflake_layout
    STABLE PARALLEL SAFE ROWS 10 LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION @extschema@.snowflake_layout_presets() IS 'the layouts that have names';
