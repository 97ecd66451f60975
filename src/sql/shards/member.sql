--
-- Being a member of a coordinator.
--
-- The row in memberships stays locked during each request to the coordinator.  So a join cannot renew a grant that a
-- leave has released but has not yet reported to the coordinator.  The mark is frozen only after the reply has come, so
-- minting never waits for the network.
--

-- @since 1.0
CREATE TABLE snowflake_catalog.memberships (
    owner text,
    coordinator name,
    token uuid NOT NULL DEFAULT gen_random_uuid(),
    released_at timestamptz,
    PRIMARY KEY (owner, coordinator)
);
COMMENT ON TABLE snowflake_catalog.memberships
    IS 'on a member: the fencing token for each coordinator, which is also its grant''s id';
SELECT pg_extension_config_dump('snowflake_catalog.memberships', '');
GRANT SELECT ON snowflake_catalog.memberships TO PUBLIC;
GRANT INSERT, UPDATE, DELETE ON snowflake_catalog.memberships TO pg_database_owner;

CREATE FUNCTION snowflake_catalog.finish_leaving(coordinator name) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET DateStyle = ISO AS $$
#variable_conflict use_variable
DECLARE
    owner text := snowflake_catalog.required_owner();
    membership snowflake_catalog.memberships;
BEGIN
    -- dblink would treat a name that is not a foreign server's as a connection string.
    IF NOT EXISTS (SELECT FROM pg_foreign_server WHERE srvname = coordinator) THEN
        RAISE undefined_object USING
            MESSAGE = format('server "%s" does not exist', coordinator),
            HINT = 'Describe the coordinator with CREATE SERVER ... FOREIGN DATA WRAPPER dblink_fdw.';
    END IF;

    DELETE FROM snowflake_catalog.memberships m
    WHERE m.owner = owner AND m.coordinator = coordinator AND m.released_at IS NOT NULL
    RETURNING * INTO membership;
    IF FOUND THEN
        PERFORM snowflake_catalog.await_standbys();
        PERFORM snowflake_catalog.ask(coordinator,
            format('SELECT true FROM snowflake_catalog.return_shards(%L, %L)', membership.token,
                   membership.released_at));
    END IF;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.finish_leaving IS 'tells the coordinator of a committed release, if there is one';

CREATE FUNCTION snowflake_catalog.begin_joining(coordinator name, shard_count integer, lease interval) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM snowflake_catalog.refuse_nulls('snowflake_join', num_nulls(coordinator, shard_count));
    PERFORM snowflake_catalog.check_request(shard_count, lease);
    PERFORM snowflake_catalog.finish_leaving(coordinator);
    INSERT INTO snowflake_catalog.memberships VALUES (snowflake_catalog.required_owner(), coordinator)
    ON CONFLICT DO NOTHING;
    SET LOCAL synchronous_commit = on;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.begin_joining IS 'draws a fencing token, unless one is held';

CREATE FUNCTION snowflake_catalog.finish_joining(coordinator name, shard_count integer, lease interval) RETURNS boolean
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET IntervalStyle = iso_8601 AS $$
#variable_conflict use_variable
DECLARE
    owner text := snowflake_catalog.required_owner();
    token uuid;
    reply snowflake_catalog.assignments;
    known snowflake_catalog.grants;
BEGIN
    SELECT m.token INTO token FROM snowflake_catalog.memberships m
    WHERE m.owner = owner AND m.coordinator = coordinator AND m.released_at IS NULL FOR UPDATE;
    IF NOT FOUND THEN
        RETURN false;
    END IF;

    -- Make sure that the standbys have the token, since a cancel may have cut short the wait when it was committed.  If
    -- a failover lost the token, nobody could renew or return its shards.
    PERFORM snowflake_catalog.await_standbys();
    reply := jsonb_populate_record(reply, snowflake_catalog.ask(coordinator,
        format('SELECT pg_catalog.to_jsonb(snowflake_catalog.assign_shards(%L, %L, %s, %L))',
               token, owner, shard_count, lease))::jsonb);

    -- Record the grant as the coordinator reports it, even if the coordinator has ended the assignment.
    SELECT * INTO known FROM snowflake_catalog.grants g WHERE g.id = token FOR UPDATE;
    IF NOT FOUND THEN
        PERFORM snowflake_catalog.freeze_mark();
        INSERT INTO snowflake_catalog.grants
        VALUES (owner, reply.first_shard, reply.last_shard, reply.valid_from, reply.valid_until, token);
    ELSIF (known.first_shard, known.last_shard, known.valid_from)
        = (reply.first_shard, reply.last_shard, reply.valid_from) THEN
        IF reply.valid_until <> known.valid_until THEN
            PERFORM snowflake_catalog.freeze_mark();
            UPDATE snowflake_catalog.grants g SET valid_until = reply.valid_until WHERE g.id = token;
        END IF;
    ELSE
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('coordinator "%s" has no record of this owner''s grant', coordinator),
            DETAIL = 'It has lost data or been replaced, and may have given the shards to another owner.',
            HINT = 'Call snowflake_leave, then join again.';
    END IF;
    DELETE FROM snowflake_catalog.memberships m WHERE m.token = token AND reply.ended;
    RETURN NOT reply.ended;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.finish_joining
    IS 'asks for shards and records the grant; false if a new token is needed';

CREATE PROCEDURE @extschema@.snowflake_join(coordinator name, shard_count integer, lease interval DEFAULT NULL)
    LANGUAGE plpgsql AS $$
DECLARE
    joined pg_catalog.bool := false;
BEGIN
    WHILE NOT joined LOOP
        PERFORM snowflake_catalog.begin_joining(coordinator, shard_count, lease);
        COMMIT;
        joined := snowflake_catalog.finish_joining(coordinator, shard_count, lease);
        COMMIT;
    END LOOP;
END
$$;
COMMENT ON PROCEDURE @extschema@.snowflake_join(name, integer, interval)
    IS 'gets or renews this owner''s shards from a coordinator';
-- @since 1.0
REVOKE EXECUTE ON PROCEDURE @extschema@.snowflake_join(name, integer, interval) FROM PUBLIC;
GRANT EXECUTE ON PROCEDURE @extschema@.snowflake_join(name, integer, interval) TO pg_database_owner;

CREATE FUNCTION snowflake_catalog.begin_leaving(coordinator name) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
#variable_conflict use_variable
DECLARE
    owner text;
    token uuid;
    mark timestamptz;
BEGIN
    PERFORM snowflake_catalog.refuse_nulls('snowflake_leave', num_nulls(coordinator));
    owner := snowflake_catalog.required_owner();
    SELECT m.token INTO token FROM snowflake_catalog.memberships m
    WHERE m.owner = owner AND m.coordinator = coordinator AND m.released_at IS NULL FOR UPDATE;
    IF FOUND THEN
        PERFORM FROM snowflake_catalog.grants g WHERE g.id = token FOR UPDATE;
        mark := snowflake_catalog.freeze_mark();
        UPDATE snowflake_catalog.memberships m SET released_at = mark WHERE m.token = token;
        UPDATE snowflake_catalog.grants g SET valid_until = greatest(g.valid_from, least(g.valid_until, mark))
        WHERE g.id = token;
    END IF;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.begin_leaving IS 'ends the grant that came from a coordinator';

CREATE PROCEDURE @extschema@.snowflake_leave(coordinator name)
    LANGUAGE plpgsql AS $$
BEGIN
    PERFORM snowflake_catalog.begin_leaving(coordinator);
    COMMIT;
    PERFORM snowflake_catalog.finish_leaving(coordinator);
END
$$;
COMMENT ON PROCEDURE @extschema@.snowflake_leave(name)
    IS 'releases this owner''s shards and gives them back to a coordinator';
-- @since 1.0
REVOKE EXECUTE ON PROCEDURE @extschema@.snowflake_leave(name) FROM PUBLIC;
GRANT EXECUTE ON PROCEDURE @extschema@.snowflake_leave(name) TO pg_database_owner;
