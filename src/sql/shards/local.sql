--
-- Which shards this server may mint, for the routines that check a column's default.
--

CREATE FUNCTION snowflake_catalog.local_shard_ranges() RETURNS text
    LANGUAGE c AS 'MODULE_PATHNAME', 'snowflake_local_shard_ranges';
COMMENT ON FUNCTION snowflake_catalog.local_shard_ranges IS 'local_shards, as text';

CREATE FUNCTION snowflake_catalog.local_shards() RETURNS int8multirange
    LANGUAGE sql RETURN snowflake_catalog.local_shard_ranges()::int8multirange;
COMMENT ON FUNCTION snowflake_catalog.local_shards IS 'the shards that next_snowflake_id() may use, now or later';

-- Where there are grants, the local shards are exactly those that are granted to this server.
CREATE FUNCTION snowflake_catalog.generator_problem(shard integer) RETURNS text
    STRICT LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF shard >= 0 AND EXISTS (TABLE snowflake_catalog.grants) AND NOT snowflake_catalog.local_shards() @> shard::bigint
    THEN
        RETURN format('shard %s is not granted to owner "%s"', shard, current_setting('snowflake_id.owner'));
    END IF;
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.generator_problem IS 'why this server cannot mint on a shard, or null';

DROP FUNCTION IF EXISTS snowflake_catalog.granted_shards;
