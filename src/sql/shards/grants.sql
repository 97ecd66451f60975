--
-- Granting and releasing shards.
--

CREATE FUNCTION snowflake_catalog.freeze_mark() RETURNS timestamptz
    LANGUAGE c AS 'MODULE_PATHNAME', 'snowflake_freeze_mark';
COMMENT ON FUNCTION snowflake_catalog.freeze_mark IS 'holds the mark still for this transaction, and returns it';
-- @since 1.0
REVOKE EXECUTE ON FUNCTION snowflake_catalog.freeze_mark FROM PUBLIC;
GRANT EXECUTE ON FUNCTION snowflake_catalog.freeze_mark TO pg_database_owner;

CREATE FUNCTION snowflake_catalog.await_standbys() RETURNS void
    SET synchronous_commit = on LANGUAGE c AS 'MODULE_PATHNAME', 'snowflake_await_standbys';
COMMENT ON FUNCTION snowflake_catalog.await_standbys IS 'waits until the synchronous standbys have all flushed WAL';
-- @since 1.0
REVOKE EXECUTE ON FUNCTION snowflake_catalog.await_standbys FROM PUBLIC;
GRANT EXECUTE ON FUNCTION snowflake_catalog.await_standbys TO pg_database_owner;

CREATE FUNCTION snowflake_catalog.required_owner() RETURNS text
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    owner text;
BEGIN
    -- Call any C function first, to load the library.  Until the library has loaded, any role can set
    -- snowflake_id.owner, and loading discards such a value.
    PERFORM @extschema@.snowflake_to_text(0::bigint);
    owner := nullif(current_setting('snowflake_id.owner'), '');
    IF owner IS NULL THEN
        RAISE SQLSTATE '55S03' USING
            MESSAGE = 'snowflake_id.owner is not set',
            HINT = 'Run: LOAD ''snowflake_id''; ALTER SYSTEM SET snowflake_id.owner = ''its name''; '
                   'SELECT pg_reload_conf();';
    END IF;
    RETURN owner;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.required_owner IS 'snowflake_id.owner, or an error';

CREATE FUNCTION snowflake_catalog.shard_range(first_shard integer, last_shard integer) RETURNS int8range
    IMMUTABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF first_shard < 0 OR last_shard < first_shard THEN
        RAISE numeric_value_out_of_range USING
            MESSAGE = format('shards %s to %s are no valid range', first_shard, last_shard),
            DETAIL = 'The first must be at least 0, and the last at least the first.';
    END IF;
    RETURN int8range(first_shard, last_shard, '[]');
END
$$;
COMMENT ON FUNCTION snowflake_catalog.shard_range IS 'checks a range of shards';

CREATE FUNCTION @extschema@.snowflake_grant_shards(
    owner text, first_shard integer, last_shard integer,
    valid_from timestamptz, valid_until timestamptz DEFAULT 'infinity') RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
#variable_conflict use_variable
DECLARE
    shards int8range := snowflake_catalog.shard_range(first_shard, last_shard);
    other snowflake_catalog.grants;
BEGIN
    PERFORM snowflake_catalog.refuse_nulls('snowflake_grant_shards',
        num_nulls(owner, first_shard, last_shard, valid_from, valid_until));
    IF owner = '' THEN
        RAISE invalid_parameter_value USING MESSAGE = 'owner must not be empty';
    ELSIF valid_from >= valid_until THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('valid_from (%s) must be before valid_until (%s)', valid_from, valid_until);
    END IF;

    PERFORM snowflake_catalog.freeze_mark();
    SELECT * INTO other FROM snowflake_catalog.grants g
    WHERE int8range(g.first_shard, g.last_shard, '[]') && shards
      AND tstzrange(g.valid_from, g.valid_until) && tstzrange(valid_from, valid_until);
    IF FOUND THEN
        RAISE exclusion_violation USING
            MESSAGE = format('shards %s to %s overlap an existing grant', first_shard, last_shard),
            DETAIL = format('Owner "%s" has shards %s to %s from %s until %s.',
                other.owner, other.first_shard, other.last_shard, other.valid_from, other.valid_until),
            HINT = 'Release them first, and grant from the time that snowflake_release_shards returns.';
    END IF;
    INSERT INTO snowflake_catalog.grants VALUES (owner, first_shard, last_shard, valid_from, valid_until);
END
$$;
COMMENT ON FUNCTION @extschema@.snowflake_grant_shards(text, integer, integer, timestamptz, timestamptz)
    IS 'records a grant of shards';
-- @since 1.0
REVOKE EXECUTE ON FUNCTION @extschema@.snowflake_grant_shards(text, integer, integer, timestamptz, timestamptz) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION @extschema@.snowflake_grant_shards(text, integer, integer, timestamptz, timestamptz) TO pg_database_owner;

CREATE FUNCTION snowflake_catalog.end_grants(first_shard integer, last_shard integer) RETURNS timestamptz
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
#variable_conflict use_variable
DECLARE
    shards int8range := snowflake_catalog.shard_range(first_shard, last_shard);
    owner text;
    mark timestamptz;
    latest_first CURSOR (of_owner text, of_shards int8range) FOR
        SELECT * FROM snowflake_catalog.grants g
        WHERE g.owner = of_owner AND int8range(g.first_shard, g.last_shard, '[]') && of_shards
        ORDER BY g.valid_until DESC FOR UPDATE;
    covered int8multirange := '{}';
    ends_at timestamptz;
    latest_end timestamptz;
BEGIN
    PERFORM snowflake_catalog.refuse_nulls('snowflake_release_shards', num_nulls(first_shard, last_shard));
    owner := snowflake_catalog.required_owner();

    -- Lock the rows before freezing the mark, here and elsewhere.  A transaction that prolongs a grant takes its locks
    -- in that order, so the reverse could deadlock.
    PERFORM FROM snowflake_catalog.grants g
    WHERE g.owner = owner AND int8range(g.first_shard, g.last_shard, '[]') && shards
      AND g.valid_until > now() FOR UPDATE;
    mark := snowflake_catalog.freeze_mark();

    -- Grants that have ended count too, so that a repeated call returns the same time.  The loop stops once every shard
    -- is accounted for and no remaining grant can change the result.
    FOR held IN latest_first(owner, shards) LOOP
        EXIT WHEN covered @> shards AND held.valid_until <= least(mark, latest_end);
        covered := covered + multirange(int8range(held.first_shard, held.last_shard, '[]'));
        ends_at := greatest(held.valid_from, least(held.valid_until, mark));
        latest_end := greatest(latest_end, ends_at);
        IF EXISTS (SELECT FROM snowflake_catalog.memberships m WHERE m.token = held.id) THEN
            RAISE object_not_in_prerequisite_state USING
                MESSAGE = format('shards %s to %s came from a coordinator', held.first_shard, held.last_shard),
                HINT = 'Use snowflake_leave.';
        END IF;
        CONTINUE WHEN ends_at = held.valid_until;

        UPDATE snowflake_catalog.grants g
        SET first_shard = greatest(g.first_shard, first_shard), last_shard = least(g.last_shard, last_shard),
            valid_until = ends_at
        WHERE g.id = held.id;
        INSERT INTO snowflake_catalog.grants
        SELECT owner, lower(rest), upper(rest) - 1, held.valid_from, held.valid_until
        FROM unnest(multirange(int8range(held.first_shard, held.last_shard, '[]')) - multirange(shards)) rest;
    END LOOP;

    IF NOT covered @> shards THEN
        RAISE SQLSTATE '55S03' USING
            MESSAGE = format('shard %s is not granted to owner "%s"', lower(multirange(shards) - covered), owner),
            HINT = 'Release shards on the server that owns them.';
    END IF;
    RETURN latest_end;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.end_grants IS 'the transaction of snowflake_release_shards';

-- The next owner starts at the time that this returns.  So the procedure commits and waits for the standbys before it
-- returns, and no crash or failover can then bring back the longer grant.
CREATE PROCEDURE @extschema@.snowflake_release_shards(
    first_shard integer, last_shard integer, INOUT next_valid_from timestamptz DEFAULT NULL)
    LANGUAGE plpgsql AS $$
BEGIN
    next_valid_from := snowflake_catalog.end_grants(first_shard, last_shard);
    COMMIT;
    PERFORM snowflake_catalog.await_standbys();
END
$$;
COMMENT ON PROCEDURE @extschema@.snowflake_release_shards(integer, integer, timestamptz)
    IS 'ends this owner''s grant of shards; returns when the next owner may start';
-- @since 1.0
REVOKE EXECUTE ON PROCEDURE @extschema@.snowflake_release_shards(integer, integer, timestamptz) FROM PUBLIC;
GRANT EXECUTE ON PROCEDURE @extschema@.snowflake_release_shards(integer, integer, timestamptz) TO pg_database_owner;

CREATE FUNCTION @extschema@.snowflake_forget_grants() RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    DELETE FROM snowflake_catalog.memberships;
    PERFORM FROM snowflake_catalog.grants FOR UPDATE;
    PERFORM snowflake_catalog.freeze_mark();
    DELETE FROM snowflake_catalog.grants;
END
$$;
COMMENT ON FUNCTION @extschema@.snowflake_forget_grants()
    IS 'for a copy of a database: drops every grant, and tells no coordinator';
-- @since 1.0
REVOKE EXECUTE ON FUNCTION @extschema@.snowflake_forget_grants() FROM PUBLIC;
GRANT EXECUTE ON FUNCTION @extschema@.snowflake_forget_grants() TO pg_database_owner;
