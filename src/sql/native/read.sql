--
-- Reading and building IDs.
--

-- Each reading function's layout defaults to a call of this function, so that the guards can tell when the layout was
-- left out.  It is not IMMUTABLE, because the planner would then replace the call with a constant before the support
-- function saw it.
CREATE FUNCTION snowflake_catalog.omitted(layout @extschema@.snowflake_layout) RETURNS @extschema@.snowflake_layout
    STABLE PARALLEL SAFE LANGUAGE sql RETURN layout;
COMMENT ON FUNCTION snowflake_catalog.omitted IS 'the layout of a call that gives none';
-- @since 1.3
GRANT EXECUTE ON FUNCTION snowflake_catalog.omitted TO PUBLIC;

CREATE FUNCTION @extschema@.snowflake_decode(
    id bigint, OUT generated_at timestamptz, OUT shard integer, OUT sequence integer)
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION @extschema@.snowflake_decode(bigint) IS 'the fields of an ID in the default layout';

CREATE FUNCTION @extschema@.snowflake_decode(
    id bigint, layout @extschema@.snowflake_layout, OUT generated_at timestamptz, OUT shard integer,
    OUT sequence integer)
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION @extschema@.snowflake_decode(bigint, @extschema@.snowflake_layout) IS 'the fields of an ID';

CREATE FUNCTION @extschema@.snowflake_timestamp(
    id bigint, layout @extschema@.snowflake_layout DEFAULT snowflake_catalog.omitted('default')) RETURNS timestamptz
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION @extschema@.snowflake_timestamp(bigint, @extschema@.snowflake_layout) IS 'the time in an ID';

CREATE FUNCTION @extschema@.snowflake_shard(
    id bigint, layout @extschema@.snowflake_layout DEFAULT snowflake_catalog.omitted('default')) RETURNS integer
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION @extschema@.snowflake_shard(bigint, @extschema@.snowflake_layout) IS 'the shard in an ID';

CREATE FUNCTION @extschema@.snowflake_sequence(
    id bigint, layout @extschema@.snowflake_layout DEFAULT snowflake_catalog.omitted('default')) RETURNS integer
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION @extschema@.snowflake_sequence(bigint, @extschema@.snowflake_layout)
    IS 'the sequence number in an ID';

CREATE FUNCTION @extschema@.snowflake_encode(
    generated_at timestamptz, shard integer, sequence integer,
    layout @extschema@.snowflake_layout DEFAULT snowflake_catalog.omitted('default')) RETURNS bigint
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION @extschema@.snowflake_encode(timestamptz, integer, integer, @extschema@.snowflake_layout)
    IS 'the ID with these fields; reserves nothing';

CREATE FUNCTION @extschema@.snowflake_lower_bound(
    generated_at timestamptz, layout @extschema@.snowflake_layout DEFAULT snowflake_catalog.omitted('default'))
    RETURNS bigint
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION @extschema@.snowflake_lower_bound(timestamptz, @extschema@.snowflake_layout)
    IS 'the least ID whose time is at or after this one';

-- This is not STRICT, because the planner would then not inline it.  Instead, the CASE expressions make both bounds
-- null if either time is null.
CREATE FUNCTION @extschema@.snowflake_between(
    id bigint, start_at timestamptz, end_at timestamptz,
    layout @extschema@.snowflake_layout DEFAULT snowflake_catalog.omitted('default')) RETURNS boolean
    IMMUTABLE PARALLEL SAFE LANGUAGE sql
    RETURN id >= @extschema@.snowflake_lower_bound(CASE WHEN end_at IS NOT NULL THEN start_at END, layout)
       AND id < @extschema@.snowflake_lower_bound(CASE WHEN start_at IS NOT NULL THEN end_at END, layout);
COMMENT ON FUNCTION @extschema@.snowflake_between(bigint, timestamptz, timestamptz, @extschema@.snowflake_layout)
    IS 'whether an ID''s time is in [start_at, end_at); planned as a range on the ID';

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
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME', 'snowflake_to_format';
COMMENT ON FUNCTION @extschema@.snowflake_to_text(bigint, text) IS 'an ID in base32 or base62';

CREATE FUNCTION @extschema@.snowflake_from_text(text, format text) RETURNS bigint
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME', 'snowflake_from_format';
COMMENT ON FUNCTION @extschema@.snowflake_from_text(text, text) IS 'the inverse of snowflake_to_text';

-- @since 1.3
-- These cannot be dropped in retired.sql, which serves both editions, because the plain edition still has them.
DROP ROUTINE IF EXISTS snowflake_catalog.is_base62, snowflake_catalog.base62_digits;
