--
-- The support functions of src/planner, and the functions that it puts into plans.
--
-- src/planner finds the latter by name.  Any role's plan may call them, so they are granted to PUBLIC whatever ALTER
-- DEFAULT PRIVILEGES says.
--

CREATE FUNCTION snowflake_catalog.mint_support(internal) RETURNS internal
    IMMUTABLE STRICT LANGUAGE c AS 'MODULE_PATHNAME', 'snowflake_mint_support';
COMMENT ON FUNCTION snowflake_catalog.mint_support IS 'planner support for the minting functions';

CREATE FUNCTION snowflake_catalog.decode_support(internal) RETURNS internal
    IMMUTABLE STRICT LANGUAGE c AS 'MODULE_PATHNAME', 'snowflake_decode_support';
COMMENT ON FUNCTION snowflake_catalog.decode_support IS 'planner support for snowflake_decode';

CREATE FUNCTION snowflake_catalog.timestamp_support(internal) RETURNS internal
    IMMUTABLE STRICT LANGUAGE c AS 'MODULE_PATHNAME', 'snowflake_timestamp_support';
COMMENT ON FUNCTION snowflake_catalog.timestamp_support IS 'planner support for snowflake_timestamp';

CREATE FUNCTION snowflake_catalog.read_support(internal) RETURNS internal
    IMMUTABLE STRICT LANGUAGE c AS 'MODULE_PATHNAME', 'snowflake_read_support';
COMMENT ON FUNCTION snowflake_catalog.read_support IS 'planner support for the other functions that read an ID';

ALTER FUNCTION @extschema@.next_snowflake_id(integer) SUPPORT snowflake_catalog.mint_support;
ALTER FUNCTION @extschema@.next_snowflake_id(integer, @extschema@.snowflake_layout)
    SUPPORT snowflake_catalog.mint_support;
ALTER FUNCTION @extschema@.next_snowflake_ids(integer, integer, @extschema@.snowflake_layout)
    SUPPORT snowflake_catalog.mint_support;
ALTER FUNCTION @extschema@.snowflake_local_shard() SUPPORT snowflake_catalog.mint_support;
ALTER FUNCTION snowflake_catalog.as_minted SUPPORT snowflake_catalog.mint_support;
ALTER FUNCTION @extschema@.snowflake_decode(bigint) SUPPORT snowflake_catalog.decode_support;
ALTER FUNCTION @extschema@.snowflake_decode(bigint, @extschema@.snowflake_layout)
    SUPPORT snowflake_catalog.decode_support;
ALTER FUNCTION @extschema@.snowflake_timestamp(bigint, @extschema@.snowflake_layout)
    SUPPORT snowflake_catalog.timestamp_support;
ALTER FUNCTION @extschema@.snowflake_shard(bigint, @extschema@.snowflake_layout) SUPPORT snowflake_catalog.read_support;
ALTER FUNCTION @extschema@.snowflake_sequence(bigint, @extschema@.snowflake_layout)
    SUPPORT snowflake_catalog.read_support;
ALTER FUNCTION @extschema@.snowflake_between(bigint, timestamptz, timestamptz, @extschema@.snowflake_layout)
    SUPPORT snowflake_catalog.read_support;
ALTER FUNCTION @extschema@.snowflake_lower_bound(timestamptz, @extschema@.snowflake_layout)
    SUPPORT snowflake_catalog.read_support;
ALTER FUNCTION @extschema@.snowflake_encode(timestamptz, integer, integer, @extschema@.snowflake_layout)
    SUPPORT snowflake_catalog.read_support;
ALTER FUNCTION snowflake_catalog.omitted SUPPORT snowflake_catalog.read_support;

-- src/planner/undated/check.h describes the arguments.  The first has type internal, so that SQL cannot call this.
--
-- In a query with ORDER BY and LIMIT, the planner computes a column after the sort if that column costs more than 10.
-- This cost therefore keeps a check from judging the rows that LIMIT leaves out.
CREATE FUNCTION snowflake_catalog.check_time(internal, VARIADIC "any") RETURNS boolean
    STABLE PARALLEL SAFE COST 11 LANGUAGE c AS 'MODULE_PATHNAME', 'snowflake_check_time';
COMMENT ON FUNCTION snowflake_catalog.check_time IS 'refuses a row that is picked by a time which it does not have';
-- @since 1.4
GRANT EXECUTE ON FUNCTION snowflake_catalog.check_time TO PUBLIC;

-- The next two functions replace their volatile twins in COPY.  They are not really STABLE, and copy.c explains why
-- they are declared so.  Their high cost keeps the planner from duplicating a call when it inlines a function that has
-- the call as an argument.
CREATE FUNCTION snowflake_catalog.next_id_for_copy(shard integer, layout @extschema@.snowflake_layout, internal)
    RETURNS bigint
    STABLE COST 100 LANGUAGE c AS 'MODULE_PATHNAME', 'next_snowflake_id';
COMMENT ON FUNCTION snowflake_catalog.next_id_for_copy IS 'next_snowflake_id, as COPY calls it';
-- @since 1.1
GRANT EXECUTE ON FUNCTION snowflake_catalog.next_id_for_copy TO PUBLIC;

CREATE FUNCTION snowflake_catalog.local_shard_for_copy(internal) RETURNS integer
    STABLE COST 100 LANGUAGE c AS 'MODULE_PATHNAME', 'snowflake_local_shard';
COMMENT ON FUNCTION snowflake_catalog.local_shard_for_copy IS 'snowflake_local_shard, as COPY calls it';
-- @since 1.1
GRANT EXECUTE ON FUNCTION snowflake_catalog.local_shard_for_copy TO PUBLIC;

-- This is not STRICT, because the planner would then not inline it.  A null ID gives one row of nulls, just as
-- snowflake_decode does in FROM.
CREATE FUNCTION snowflake_catalog.decoded_fields(id bigint, layout @extschema@.snowflake_layout)
    RETURNS TABLE (generated_at timestamptz, shard integer, sequence integer)
    IMMUTABLE PARALLEL SAFE ROWS 1 LANGUAGE sql
BEGIN ATOMIC
    SELECT @extschema@.snowflake_timestamp(id, layout), @extschema@.snowflake_shard(id, layout),
           @extschema@.snowflake_sequence(id, layout);
END;
COMMENT ON FUNCTION snowflake_catalog.decoded_fields IS 'snowflake_decode, in a form that can be inlined in FROM';
-- @since 1.1
GRANT EXECUTE ON FUNCTION snowflake_catalog.decoded_fields TO PUBLIC;

-- The next four functions are really immutable.  They are declared STABLE so that postgres_fdw does not send them to a
-- remote server, whose edition or version of the extension may lack them.
CREATE FUNCTION snowflake_catalog.first_id_from(timestamptz, @extschema@.snowflake_layout) RETURNS bigint
    STABLE STRICT LEAKPROOF PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME', 'snowflake_first_id_from';
COMMENT ON FUNCTION snowflake_catalog.first_id_from IS 'the least ID whose time is at or after this one, or null';
-- @since 1.1
GRANT EXECUTE ON FUNCTION snowflake_catalog.first_id_from TO PUBLIC;

CREATE FUNCTION snowflake_catalog.first_id_after(timestamptz, @extschema@.snowflake_layout) RETURNS bigint
    STABLE STRICT LEAKPROOF PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME', 'snowflake_first_id_after';
COMMENT ON FUNCTION snowflake_catalog.first_id_after IS 'the least ID whose time is after this one, or null';
-- @since 1.1
GRANT EXECUTE ON FUNCTION snowflake_catalog.first_id_after TO PUBLIC;

CREATE FUNCTION snowflake_catalog.last_id_until(timestamptz, @extschema@.snowflake_layout) RETURNS bigint
    STABLE STRICT LEAKPROOF PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME', 'snowflake_last_id_until';
COMMENT ON FUNCTION snowflake_catalog.last_id_until IS 'the greatest ID whose time is at or before this one, or null';
-- @since 1.1
GRANT EXECUTE ON FUNCTION snowflake_catalog.last_id_until TO PUBLIC;

CREATE FUNCTION snowflake_catalog.last_id_before(timestamptz, @extschema@.snowflake_layout) RETURNS bigint
    STABLE STRICT LEAKPROOF PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME', 'snowflake_last_id_before';
COMMENT ON FUNCTION snowflake_catalog.last_id_before IS 'the greatest ID whose time is before this one, or null';
-- @since 1.1
GRANT EXECUTE ON FUNCTION snowflake_catalog.last_id_before TO PUBLIC;

-- Comparing a timestamptz with a value beyond its range works, but casting that value raises an error.  So these casts
-- return an infinity instead.  Any time before 1900 can become -infinity, since no layout begins before 1970.
CREATE FUNCTION snowflake_catalog.comparable_time(moment timestamp) RETURNS timestamptz
    STABLE PARALLEL SAFE LANGUAGE sql
    RETURN CASE WHEN moment > timestamptz '294276-12-31 23:59:59.999999+00' THEN 'infinity'
                WHEN moment < timestamp '1900-01-01' THEN '-infinity' ELSE moment::timestamptz END;
COMMENT ON FUNCTION snowflake_catalog.comparable_time(timestamp) IS 'a cast that saturates';
-- @since 1.1
GRANT EXECUTE ON FUNCTION snowflake_catalog.comparable_time(timestamp) TO PUBLIC;

CREATE FUNCTION snowflake_catalog.comparable_time(moment date) RETURNS timestamptz
    STABLE PARALLEL SAFE LANGUAGE sql
    RETURN CASE WHEN moment > timestamptz '294276-12-31 23:59:59.999999+00' THEN 'infinity'
                WHEN moment < date '1900-01-01' THEN '-infinity' ELSE moment::timestamptz END;
COMMENT ON FUNCTION snowflake_catalog.comparable_time(date) IS 'a cast that saturates';
-- @since 1.1
GRANT EXECUTE ON FUNCTION snowflake_catalog.comparable_time(date) TO PUBLIC;
