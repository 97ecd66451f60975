--
-- Giving a row an ID with a past time.
--
-- The column alone cannot tell which IDs are taken: a caller may not have
-- stored its ID yet, or may have done so after our snapshot.  So callers count
-- off each millisecond's sequence in a table.  It need not survive a crash, by
-- when every ID is either in its column or lost, nor be replicated or dumped.
--

-- @since 1.1
CREATE UNLOGGED TABLE IF NOT EXISTS snowflake_catalog.backdated (first_id bigint PRIMARY KEY, taken bigint NOT NULL);
COMMENT ON TABLE snowflake_catalog.backdated IS 'how many IDs of each past millisecond and shard have been given out';

CREATE FUNCTION snowflake_catalog.take_backdated(first_id bigint) RETURNS bigint
    SECURITY DEFINER LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    INSERT INTO snowflake_catalog.backdated AS b VALUES ($1, 1)
    ON CONFLICT (first_id) DO UPDATE SET taken = b.taken + 1 RETURNING taken - 1
$$;
COMMENT ON FUNCTION snowflake_catalog.take_backdated IS 'the next sequence number of a past millisecond and shard';

CREATE FUNCTION snowflake_catalog.find_backdated_id(
    relation regclass, column_name name, generated_at timestamptz, shard integer, layout @extschema@.snowflake_layout)
    RETURNS bigint
    -- A policy that hid rows would hide the IDs that they hold.
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET row_security = off AS $$
DECLARE
    first_id bigint;
    last_sequence bigint;
    held bigint[];
    sequence bigint;
BEGIN
    PERFORM snowflake_catalog.refuse_nulls('snowflake_backdated_id',
        num_nulls(relation, column_name, generated_at, shard, layout));
    IF NOT snowflake_catalog.can_mint(layout) THEN
        RAISE feature_not_supported USING MESSAGE = format('layout "%s" is for reading only', layout);
    ELSIF generated_at > clock_timestamp() THEN
        RAISE invalid_parameter_value USING MESSAGE = format('time %s is not in the past', generated_at);
    END IF;

    -- A partition's sibling may hold the ID.
    relation := coalesce(pg_partition_root(relation), relation);
    PERFORM snowflake_catalog.check_layout(relation, column_name, layout);
    IF shard = (snowflake_catalog.column_minting(relation, column_name)).shard THEN
        RAISE WARNING 'shard % is not spare: column "%" of table % mints on it', shard, column_name, relation
            USING DETAIL = 'An ID that was minted at that time, but is not in the column now, could come again.',
                  HINT = 'Use a shard that nothing mints on.';
    END IF;

    first_id := @extschema@.snowflake_encode(generated_at, shard, 0, layout);
    last_sequence := (@extschema@.snowflake_layout_info(layout)).ids_per_millisecond - 1;
    sequence := snowflake_catalog.take_backdated(first_id);
    EXECUTE format('SELECT ARRAY(SELECT %1$I - $1 FROM %2$s WHERE %1$I BETWEEN $1 AND $1 + $2)', column_name, relation)
        INTO held USING first_id, last_sequence;
    WHILE sequence = ANY (held) LOOP
        sequence := snowflake_catalog.take_backdated(first_id);
    END LOOP;
    IF sequence > last_sequence THEN
        RAISE sequence_generator_limit_exceeded USING
            MESSAGE = format('shard %s has no ID left for time %s', shard, generated_at),
            HINT = 'Use another spare shard.';
    END IF;
    RETURN first_id + sequence;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.find_backdated_id IS 'the body of snowflake_backdated_id';

CREATE FUNCTION @extschema@.snowflake_backdated_id(
    relation regclass, column_name name, generated_at timestamptz, shard integer,
    layout @extschema@.snowflake_layout DEFAULT 'default') RETURNS bigint
    LANGUAGE sql RETURN snowflake_catalog.as_minted(
        snowflake_catalog.find_backdated_id(relation, column_name, generated_at, shard, layout));
COMMENT ON FUNCTION @extschema@.snowflake_backdated_id(
    regclass, name, timestamptz, integer, @extschema@.snowflake_layout)
    IS 'an unused ID with a past time';
