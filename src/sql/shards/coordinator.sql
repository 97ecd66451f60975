--
-- Being a coordinator.
--
-- Members on other servers call assign_shards and return_shards, so their
-- signatures and results are a protocol between releases.
--

-- @since 1.0
CREATE TABLE snowflake_catalog.members (
    member name PRIMARY KEY,
    first_shard integer NOT NULL CHECK (first_shard >= 0),
    last_shard integer NOT NULL CHECK (last_shard >= first_shard)
);
COMMENT ON TABLE snowflake_catalog.members IS 'on a coordinator: the roles that may join, each with its pool of shards';
SELECT pg_extension_config_dump('snowflake_catalog.members', '');
GRANT SELECT ON snowflake_catalog.members TO PUBLIC;
GRANT INSERT, UPDATE, DELETE ON snowflake_catalog.members TO pg_database_owner;

-- @since 1.0
-- A row stays after its assignment has ended.  It tells from when the shards are free, and that the token is stale.
CREATE TABLE snowflake_catalog.assignments (
    token uuid PRIMARY KEY,
    member name NOT NULL,
    owner text NOT NULL,
    first_shard integer NOT NULL,
    last_shard integer NOT NULL,
    valid_from timestamptz NOT NULL,
    valid_until timestamptz NOT NULL,
    ended boolean NOT NULL,
    CONSTRAINT assignments_never_overlap EXCLUDE USING gist (
        int8range(first_shard, last_shard, '[]') WITH &&,
        tstzrange(valid_from, valid_until) WITH &&)
);
COMMENT ON TABLE snowflake_catalog.assignments IS 'on a coordinator: the shards handed out';
SELECT pg_extension_config_dump('snowflake_catalog.assignments', '');
GRANT SELECT ON snowflake_catalog.assignments TO PUBLIC;
GRANT INSERT, UPDATE, DELETE ON snowflake_catalog.assignments TO pg_database_owner;

-- @since 1.1
-- These indexes keep a request from reading the assignments that are over.
CREATE INDEX assignments_not_ended ON snowflake_catalog.assignments (owner) WHERE NOT ended;
CREATE INDEX assignments_valid_until ON snowflake_catalog.assignments (valid_until);

CREATE FUNCTION @extschema@.snowflake_admit(
    member regrole, layout @extschema@.snowflake_layout DEFAULT 'default', first_shard integer DEFAULT 0) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    last_shard integer := (@extschema@.snowflake_layout_info(layout)).shard_count - 1;
BEGIN
    PERFORM snowflake_catalog.refuse_nulls('snowflake_admit', num_nulls(member, layout, first_shard));
    PERFORM snowflake_catalog.shard_range(first_shard, last_shard);
    INSERT INTO snowflake_catalog.members VALUES (pg_get_userbyid(member), first_shard, last_shard)
    ON CONFLICT ON CONSTRAINT members_pkey
    DO UPDATE SET first_shard = excluded.first_shard, last_shard = excluded.last_shard;
END
$$;
COMMENT ON FUNCTION @extschema@.snowflake_admit(regrole, @extschema@.snowflake_layout, integer)
    IS 'on a coordinator: lets a role join, for shards from first_shard to the layout''s last';
-- @since 1.0
REVOKE EXECUTE ON FUNCTION @extschema@.snowflake_admit(regrole, @extschema@.snowflake_layout, integer) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION @extschema@.snowflake_admit(regrole, @extschema@.snowflake_layout, integer) TO pg_database_owner;

CREATE FUNCTION snowflake_catalog.end_assignment(token uuid, ends_at timestamptz) RETURNS void
    LANGUAGE sql
BEGIN ATOMIC
    UPDATE snowflake_catalog.assignments a
    SET ended = true, valid_until = greatest(a.valid_from, least(a.valid_until, ends_at))
    WHERE a.token = end_assignment.token AND NOT a.ended;
END;
COMMENT ON FUNCTION snowflake_catalog.end_assignment IS 'frees an assignment''s shards, and makes its token stale';

CREATE FUNCTION @extschema@.snowflake_evict(owner text, stopped_at timestamptz) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM snowflake_catalog.refuse_nulls('snowflake_evict', num_nulls(owner, stopped_at));
    IF NOT isfinite(stopped_at) THEN
        RAISE invalid_parameter_value USING MESSAGE = 'stopped_at must be finite';
    END IF;
    LOCK TABLE snowflake_catalog.assignments IN SHARE ROW EXCLUSIVE MODE;
    PERFORM snowflake_catalog.end_assignment(a.token, stopped_at)
    FROM snowflake_catalog.assignments a WHERE a.owner = snowflake_evict.owner AND NOT a.ended;
    IF NOT FOUND THEN
        RAISE undefined_object USING MESSAGE = format('owner "%s" has no shards here', owner);
    END IF;
END
$$;
COMMENT ON FUNCTION @extschema@.snowflake_evict(text, timestamptz)
    IS 'on a coordinator: frees the shards of an owner that will never mint again';
-- @since 1.0
REVOKE EXECUTE ON FUNCTION @extschema@.snowflake_evict(text, timestamptz) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION @extschema@.snowflake_evict(text, timestamptz) TO pg_database_owner;

CREATE FUNCTION snowflake_catalog.reply_after_standbys(at_commit boolean) RETURNS void
    LANGUAGE c AS 'MODULE_PATHNAME', 'snowflake_await_standbys';
COMMENT ON FUNCTION snowflake_catalog.reply_after_standbys
    IS 'disconnects in place of reporting a commit that the standbys lack';
-- @since 1.1
REVOKE EXECUTE ON FUNCTION snowflake_catalog.reply_after_standbys FROM PUBLIC;

-- Returns the caller's pool of shards.  The caller is authorized first, so that a role that was not admitted cannot
-- take the lock.
CREATE FUNCTION snowflake_catalog.begin_member_call(token uuid) RETURNS int8range
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    pool int8range;
BEGIN
    SELECT int8range(first_shard, last_shard, '[]') INTO pool
    FROM snowflake_catalog.members WHERE member = session_user;
    IF pool IS NULL AND NOT pg_has_role(session_user, 'pg_database_owner', 'USAGE') THEN
        RAISE insufficient_privilege USING
            MESSAGE = format('role "%s" has not been admitted by the coordinator', session_user),
            HINT = format('On the coordinator, run: SELECT snowflake_admit(%L);', quote_ident(session_user));
    END IF;

    LOCK TABLE snowflake_catalog.assignments IN SHARE ROW EXCLUSIVE MODE;
    IF EXISTS (SELECT FROM snowflake_catalog.assignments a
               WHERE a.token = begin_member_call.token AND a.member <> session_user) THEN
        RAISE insufficient_privilege USING MESSAGE = 'the assignment belongs to another member';
    END IF;

    -- The member acts on the reply, so no crash or failover may undo this transaction.  Every request writes a row,
    -- even if nothing changes.  Its commit then waits for the WAL, which makes the rows that it read durable too.
    SET LOCAL synchronous_commit = on;
    PERFORM snowflake_catalog.reply_after_standbys(at_commit => true);
    RETURN coalesce(pool, int8range(0, 8192));
END
$$;
COMMENT ON FUNCTION snowflake_catalog.begin_member_call IS 'authorizes and serializes a member''s request';

-- Shards that nobody holds are preferred to those of a lapsed lease, whose holder may yet return.  valid_from is no
-- earlier than the end of any earlier assignment of the shards.
CREATE FUNCTION snowflake_catalog.find_shards(
    pool int8range, shard_count integer, moment timestamptz, OUT shards int8range, OUT valid_from timestamptz)
    LANGUAGE sql
BEGIN ATOMIC
    WITH recent AS (
        SELECT * FROM snowflake_catalog.assignments WHERE NOT ended
        UNION ALL SELECT * FROM snowflake_catalog.assignments WHERE ended AND valid_until > moment)
    SELECT wanted, greatest(moment, max(a.valid_until))
    FROM (SELECT lower(pool)
          UNION SELECT unnest(ARRAY[first_shard, last_shard::bigint + 1]) FROM recent) edges (edge)
    CROSS JOIN LATERAL int8range(edge, edge + shard_count) wanted
    LEFT JOIN recent a ON int8range(a.first_shard, a.last_shard, '[]') && wanted
    WHERE pool @> wanted
    GROUP BY wanted
    HAVING count(*) FILTER (WHERE NOT a.ended AND a.valid_until > moment) = 0
    ORDER BY count(*) FILTER (WHERE NOT a.ended), 2, 1
    LIMIT 1;
END;
COMMENT ON FUNCTION snowflake_catalog.find_shards IS 'a free range of shards, and from when it is free';

CREATE FUNCTION snowflake_catalog.check_request(shard_count integer, lease interval) RETURNS void
    IMMUTABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF shard_count < 1 THEN
        RAISE numeric_value_out_of_range USING
            MESSAGE = format('shard_count %s is out of range', shard_count), DETAIL = 'It must be at least 1.';
    ELSIF lease <= interval '0' THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('lease "%s" is not positive', lease),
            HINT = 'Omit the lease to keep the shards until leaving.';
    END IF;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.check_request IS 'checks the size and lease of a request for shards';

-- The member makes up the token, and stores it before it asks.  So a retry after a lost reply is simply a renewal.  If
-- the token's assignment has ended, this returns the ended row.
CREATE FUNCTION snowflake_catalog.assign_shards(token uuid, owner text, shard_count integer, lease interval)
    RETURNS snowflake_catalog.assignments
    SECURITY DEFINER LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
#variable_conflict use_variable
DECLARE
    pool int8range := snowflake_catalog.begin_member_call(token);
    moment timestamptz := date_trunc('milliseconds', clock_timestamp());
    held snowflake_catalog.assignments;
    free record;
BEGIN
    PERFORM snowflake_catalog.refuse_nulls('assign_shards', num_nulls(token, owner, shard_count));
    PERFORM snowflake_catalog.check_request(shard_count, lease);

    SELECT * INTO held FROM snowflake_catalog.assignments a WHERE a.token = token;
    IF held.ended THEN
        UPDATE snowflake_catalog.assignments a SET ended = true WHERE a.token = token;
        RETURN held;
    ELSIF FOUND THEN
        IF held.last_shard - held.first_shard + 1 <> shard_count
            OR (lease IS NOT NULL AND held.valid_until = 'infinity') THEN
            RAISE object_not_in_prerequisite_state USING
                MESSAGE = format('owner "%s" already has shards %s to %s until %s',
                    held.owner, held.first_shard, held.last_shard, held.valid_until),
                HINT = 'To change their number, or to put a lease on them, call snowflake_leave first.';
        END IF;
        UPDATE snowflake_catalog.assignments a
        SET valid_until = greatest(a.valid_until, coalesce(moment + lease, 'infinity'))
        WHERE a.token = token RETURNING * INTO held;
        RETURN held;
    END IF;

    SELECT * INTO held FROM snowflake_catalog.assignments a WHERE a.owner = owner AND NOT a.ended;
    IF held.valid_until > moment OR held.member <> session_user THEN
        RAISE object_in_use USING
            MESSAGE = format('owner "%s" has already joined from another database', owner),
            HINT = 'Give each its own snowflake_id.owner. '
                   'If the other is gone for good, call snowflake_evict on the coordinator.';
    END IF;

    SELECT * INTO free FROM snowflake_catalog.find_shards(pool, shard_count, moment);
    IF free.shards IS NULL THEN
        RAISE configuration_limit_exceeded USING
            MESSAGE = format('the coordinator has no %s free shards in a row', shard_count),
            DETAIL = format('The pool is shards %s to %s.', lower(pool), upper(pool) - 1),
            HINT = 'Ask for fewer, or have another member leave.';
    END IF;

    -- End the assignments that are in the way.  The checks above leave only lapsed leases.
    PERFORM snowflake_catalog.end_assignment(a.token, a.valid_until) FROM snowflake_catalog.assignments a
    WHERE NOT a.ended AND (a.owner = owner OR int8range(a.first_shard, a.last_shard, '[]') && free.shards);
    INSERT INTO snowflake_catalog.assignments
    VALUES (token, session_user, owner, lower(free.shards), upper(free.shards) - 1,
            free.valid_from, coalesce(free.valid_from + lease, 'infinity'), false)
    RETURNING * INTO held;
    RETURN held;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.assign_shards IS 'for admitted members: gets or renews an assignment';

CREATE FUNCTION snowflake_catalog.return_shards(token uuid, ends_at timestamptz) RETURNS void
    SECURITY DEFINER LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM snowflake_catalog.refuse_nulls('return_shards', num_nulls(token, ends_at));
    PERFORM snowflake_catalog.begin_member_call(token);
    PERFORM snowflake_catalog.end_assignment(token, ends_at);

    -- Record the token as ended, even if it is unknown here.  The member's call of assign_shards with this token may
    -- still be on its way.  If that call found no row, it would get shards that nobody could ever return.
    INSERT INTO snowflake_catalog.assignments VALUES (token, session_user, '', 0, 0, 'epoch', 'epoch', true)
    ON CONFLICT ON CONSTRAINT assignments_pkey DO UPDATE SET ended = true;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.return_shards
    IS 'for admitted members: gives an assignment back, and makes its token stale';
