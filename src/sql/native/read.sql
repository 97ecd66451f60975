--
-- Reading and building IDs.
--

CREATE FUNCTION @extschema@.snowflake_decode(
    id bigint, OUT generated_at timestamptz, OUT shard integer, OUT sequence integer)
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION @extschema@.snowflake_decode(bigint) IS 'the fields of an ID in the default layout';

CREATE FUNCTION @extschema@.snowflake_decode(
    id bigint, layout @extschema@.snowflake_layout, OUT generated_at timestamptz, OUT shard integer,
    OUT sequence integer)
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION @extschema@.snowflake_decode(bigint, @extschema@.snowflake_layout) IS 'the fields of an ID';

CREATE FUNCTION @extschema@.snowflake_timestamp(id bigint, layout @extschema@.snowflake_layout DEFAULT 'default')
    RETURNS timestamptz
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION @extschema@.snowflake_timestamp(bigint, @extschema@.snowflake_layout) IS 'the time in an ID';

CREATE FUNCTION @extschema@.snowflake_shard(id bigint, layout @extschema@.snowflake_layout DEFAULT 'default')
    RETURNS integer
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION @extschema@.snowflake_shard(bigint, @extschema@.snowflake_layout) IS 'the shard in an ID';

CREATE FUNCTION @extschema@.snowflake_sequence(id bigint, layout @extschema@.snowflake_layout DEFAULT 'default')
    RETURNS integer
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION @extschema@.snowflake_sequence(bigint, @extschema@.snowflake_layout)
    IS 'the sequence number in an ID';

CREATE FUNCTION @extschema@.snowflake_encode(
    generated_at timestamptz, shard integer, sequence integer, layout @extschema@.snowflake_layout DEFAULT 'default')
    RETURNS bigint
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION @extschema@.snowflake_encode(timestamptz, integer, integer, @extschema@.snowflake_layout)
    IS 'the ID with these fields; reserves nothing';

CREATE FUNCTION @extschema@.snowflake_lower_bound(generated_at timestamptz,
                                                  layout @extschema@.snowflake_layout DEFAULT 'default') RETURNS bigint
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION @extschema@.snowflake_lower_bound(timestamptz, @extschema@.snowflake_layout)
    IS 'the least ID whose time is at or after this one';

CREATE FUNCTION @extschema@.snowflake_shard_for(key bigint, shard_count integer) RETURNS integer
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION @extschema@.snowflake_shard_for(bigint, integer) IS 'an evenly spread shard for a key';

CREATE FUNCTION @extschema@.snowflake_to_text(id bigint) RETURNS text
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION @extschema@.snowflake_to_text(bigint) IS 'an ID as 13 characters of Crockford base32';

CREATE FUNCTION @extschema@.snowflake_from_text(text) RETURNS bigint
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION @extschema@.snowflake_from_text(text) IS 'the inverse of snowflake_to_text';

CREATE FUNCTION @extschema@.snowflake_to_text(id bigint, format text) RETURNS text
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME_base62', 'snowflake_to_format';
COMMENT ON FUNCTION @extschema@.snowflake_to_text(bigint, text) IS 'an ID in base32 or base62';

CREATE FUNCTION @extschema@.snowflake_from_text(text, format text) RETURNS bigint
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME_base62', 'snowflake_from_format';
COMMENT ON FUNCTION @extschema@.snowflake_from_text(text, text) IS 'the inverse of snowflake_to_text';

-- @since 1.3
-- The plain edition has these names still, so they cannot be in retired.sql.
DROP ROUTINE IF EXISTS snowflake_catalog.is_base62, snowflake_catalog.base62_digits;
