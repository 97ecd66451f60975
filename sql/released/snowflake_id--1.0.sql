-- complain if script is sourced in psql, rather than via CREATE EXTENSION
\echo Use "CREATE EXTENSION snowflake_id" to load this file. \quit

-- The extension is trusted: a superuser runs this script, and someone else may
-- own its target schema.  So that schema is never searched, here or in any
-- routine, and no SECURITY DEFINER routine uses it.  Procedures that COMMIT
-- cannot have a SET clause, and qualify every name instead.
SET LOCAL search_path = pg_catalog, pg_temp;

-- An ORM may have made the schema.  Replacing it, which fails unless it is
-- empty, also sheds an owner who could swap our tables for others.
DO $$
BEGIN
    IF '@extschema@' = 'snowflake_catalog' THEN
        RAISE invalid_schema_name USING
            MESSAGE = 'schema "snowflake_catalog" is reserved for the extension''s tables',
            HINT = 'Install the extension into any other schema.';
    END IF;
    IF to_regnamespace('snowflake_catalog') IS NOT NULL THEN
        DROP SCHEMA snowflake_catalog RESTRICT;
    END IF;
EXCEPTION WHEN dependent_objects_still_exist THEN
    RAISE duplicate_schema USING
        MESSAGE = 'schema "snowflake_catalog" already exists and is not empty',
        HINT = 'Rename it, or move its contents elsewhere.';
END
$$;

CREATE SCHEMA snowflake_catalog;
COMMENT ON SCHEMA snowflake_catalog IS 'tables and internal routines of snowflake_id';


--
-- Layouts.  The value is a bigint inside, and borrows that type's functions.
--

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

CREATE TYPE @extschema@.snowflake_layout (
    INPUT = snowflake_catalog.layout_in,
    OUTPUT = snowflake_catalog.layout_out,
    RECEIVE = snowflake_catalog.layout_recv,
    SEND = snowflake_catalog.layout_send,
    LIKE = int8
);
COMMENT ON TYPE @extschema@.snowflake_layout IS 'an epoch, and the widths of an ID''s time, shard and sequence';

CREATE FUNCTION snowflake_catalog.layout_eq(@extschema@.snowflake_layout, @extschema@.snowflake_layout) RETURNS boolean
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE internal AS 'int8eq';
COMMENT ON FUNCTION snowflake_catalog.layout_eq IS 'implementation of = operator';

CREATE FUNCTION snowflake_catalog.layout_ne(@extschema@.snowflake_layout, @extschema@.snowflake_layout) RETURNS boolean
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE internal AS 'int8ne';
COMMENT ON FUNCTION snowflake_catalog.layout_ne IS 'implementation of <> operator';

CREATE OPERATOR @extschema@.= (
    LEFTARG = @extschema@.snowflake_layout, RIGHTARG = @extschema@.snowflake_layout,
    FUNCTION = snowflake_catalog.layout_eq, RESTRICT = eqsel, JOIN = eqjoinsel
);
COMMENT ON OPERATOR @extschema@.= (@extschema@.snowflake_layout, @extschema@.snowflake_layout) IS 'equal';

CREATE OPERATOR @extschema@.<> (
    LEFTARG = @extschema@.snowflake_layout, RIGHTARG = @extschema@.snowflake_layout,
    FUNCTION = snowflake_catalog.layout_ne, RESTRICT = neqsel, JOIN = neqjoinsel
);
COMMENT ON OPERATOR @extschema@.<> (@extschema@.snowflake_layout, @extschema@.snowflake_layout) IS 'not equal';

CREATE FUNCTION @extschema@.snowflake_layout_info(
    layout @extschema@.snowflake_layout DEFAULT 'default',
    OUT epoch timestamptz, OUT horizon timestamptz,
    OUT time_bits integer, OUT shard_bits integer, OUT sequence_bits integer,
    OUT shard_count bigint, OUT ids_per_millisecond bigint)
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION @extschema@.snowflake_layout_info(@extschema@.snowflake_layout) IS 'a layout''s life, widths and capacity';

CREATE FUNCTION @extschema@.snowflake_layout_presets() RETURNS SETOF @extschema@.snowflake_layout
    STABLE PARALLEL SAFE ROWS 9 LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION @extschema@.snowflake_layout_presets() IS 'the layouts that have names';


--
-- Minting
--

CREATE FUNCTION @extschema@.next_snowflake_id(shard integer) RETURNS bigint
    VOLATILE PARALLEL RESTRICTED LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION @extschema@.next_snowflake_id(integer) IS 'a new ID in the default layout';

CREATE FUNCTION @extschema@.next_snowflake_id(shard integer, layout @extschema@.snowflake_layout) RETURNS bigint
    VOLATILE PARALLEL RESTRICTED LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION @extschema@.next_snowflake_id(integer, @extschema@.snowflake_layout) IS 'a new ID';

CREATE FUNCTION @extschema@.next_snowflake_ids(
    shard integer, count integer, layout @extschema@.snowflake_layout DEFAULT 'default') RETURNS SETOF bigint
    VOLATILE PARALLEL RESTRICTED LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION @extschema@.next_snowflake_ids(integer, integer, @extschema@.snowflake_layout) IS 'new IDs, in increasing order';

CREATE FUNCTION @extschema@.snowflake_local_shard() RETURNS integer
    VOLATILE PARALLEL RESTRICTED LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION @extschema@.snowflake_local_shard() IS 'one of the shards granted to snowflake_id.owner';


--
-- Reading
--

CREATE FUNCTION @extschema@.snowflake_decode(
    id bigint, OUT generated_at timestamptz, OUT shard integer, OUT sequence integer)
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION @extschema@.snowflake_decode(bigint) IS 'the fields of an ID in the default layout';

CREATE FUNCTION @extschema@.snowflake_decode(
    id bigint, layout @extschema@.snowflake_layout, OUT generated_at timestamptz, OUT shard integer, OUT sequence integer)
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION @extschema@.snowflake_decode(bigint, @extschema@.snowflake_layout) IS 'the fields of an ID';

CREATE FUNCTION @extschema@.snowflake_timestamp(id bigint, layout @extschema@.snowflake_layout DEFAULT 'default') RETURNS timestamptz
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION @extschema@.snowflake_timestamp(bigint, @extschema@.snowflake_layout) IS 'the time in an ID';

CREATE FUNCTION @extschema@.snowflake_shard(id bigint, layout @extschema@.snowflake_layout DEFAULT 'default') RETURNS integer
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION @extschema@.snowflake_shard(bigint, @extschema@.snowflake_layout) IS 'the shard in an ID';

CREATE FUNCTION @extschema@.snowflake_sequence(id bigint, layout @extschema@.snowflake_layout DEFAULT 'default') RETURNS integer
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION @extschema@.snowflake_sequence(bigint, @extschema@.snowflake_layout) IS 'the sequence number in an ID';

CREATE FUNCTION @extschema@.snowflake_encode(
    generated_at timestamptz, shard integer, sequence integer, layout @extschema@.snowflake_layout DEFAULT 'default') RETURNS bigint
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION @extschema@.snowflake_encode(timestamptz, integer, integer, @extschema@.snowflake_layout) IS 'the ID with these fields; reserves nothing';

CREATE FUNCTION @extschema@.snowflake_lower_bound(generated_at timestamptz, layout @extschema@.snowflake_layout DEFAULT 'default') RETURNS bigint
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION @extschema@.snowflake_lower_bound(timestamptz, @extschema@.snowflake_layout) IS 'the least ID whose time is at or after this one';

-- STRICT would stop it being inlined, so each bound is null if either is.
CREATE FUNCTION @extschema@.snowflake_between(
    id bigint, start_at timestamptz, end_at timestamptz, layout @extschema@.snowflake_layout DEFAULT 'default') RETURNS boolean
    IMMUTABLE PARALLEL SAFE LANGUAGE sql
    RETURN id >= @extschema@.snowflake_lower_bound(CASE WHEN end_at IS NOT NULL THEN start_at END, layout)
       AND id < @extschema@.snowflake_lower_bound(CASE WHEN start_at IS NOT NULL THEN end_at END, layout);
COMMENT ON FUNCTION @extschema@.snowflake_between(bigint, timestamptz, timestamptz, @extschema@.snowflake_layout) IS 'whether an ID''s time is in [start_at, end_at); planned as a range on the ID';

CREATE FUNCTION @extschema@.snowflake_shard_for(key bigint, shard_count integer) RETURNS integer
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION @extschema@.snowflake_shard_for(bigint, integer) IS 'an evenly spread shard for a key';

CREATE FUNCTION @extschema@.snowflake_to_text(id bigint) RETURNS text
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION @extschema@.snowflake_to_text(bigint) IS 'an ID as 13 characters of Crockford base32';

CREATE FUNCTION @extschema@.snowflake_from_text(text) RETURNS bigint
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION @extschema@.snowflake_from_text(text) IS 'the inverse of snowflake_to_text';


--
-- The tables that C reads.  mark.c and grants.c know their columns.
--

CREATE TABLE snowflake_catalog.mark (
    incarnation bigint NOT NULL,
    floor timestamptz NOT NULL,
    mark timestamptz NOT NULL,
    reserved_ms bigint NOT NULL
) USING heap;
COMMENT ON TABLE snowflake_catalog.mark IS 'a time above every ID minted so far; updated in place';

-- A surrogate key, since an unused grant can be ended and made again.
CREATE TABLE snowflake_catalog.grants (
    owner text NOT NULL CHECK (owner <> ''),
    first_shard integer NOT NULL CHECK (first_shard >= 0),
    last_shard integer NOT NULL,
    valid_from timestamptz NOT NULL,
    valid_until timestamptz NOT NULL,
    id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    CONSTRAINT grants_never_overlap EXCLUDE USING gist (
        int8range(first_shard, last_shard, '[]') WITH &&,
        tstzrange(valid_from, valid_until) WITH &&)
) USING heap;
COMMENT ON TABLE snowflake_catalog.grants IS 'who may put which times into which shards'' IDs';

CREATE FUNCTION snowflake_catalog.end_permits() RETURNS trigger
    LANGUAGE c AS 'MODULE_PATHNAME', 'snowflake_end_permits';
COMMENT ON FUNCTION snowflake_catalog.end_permits IS 'makes every connection reread the mark and the grants';

CREATE FUNCTION snowflake_catalog.refuse_change() RETURNS trigger
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RAISE wrong_object_type USING
        MESSAGE = format('cannot %s snowflake_catalog.mark', TG_OP),
        DETAIL = 'The change could undo reservations, and IDs would repeat.',
        HINT = 'Use snowflake_advance or snowflake_reset_mark.';
END
$$;
COMMENT ON FUNCTION snowflake_catalog.refuse_change IS 'guards the mark against ordinary changes';

-- Row triggers, because logical replication fires no others.
CREATE TRIGGER end_permits BEFORE INSERT ON snowflake_catalog.mark
    FOR EACH ROW EXECUTE FUNCTION snowflake_catalog.end_permits();
CREATE TRIGGER end_permits BEFORE INSERT OR UPDATE OR DELETE ON snowflake_catalog.grants
    FOR EACH ROW EXECUTE FUNCTION snowflake_catalog.end_permits();
CREATE TRIGGER end_permits_on_truncate BEFORE TRUNCATE ON snowflake_catalog.grants
    FOR EACH STATEMENT EXECUTE FUNCTION snowflake_catalog.end_permits();
CREATE TRIGGER refuse_change BEFORE UPDATE OR DELETE OR TRUNCATE ON snowflake_catalog.mark
    FOR EACH STATEMENT EXECUTE FUNCTION snowflake_catalog.refuse_change();
ALTER TABLE snowflake_catalog.mark ENABLE ALWAYS TRIGGER end_permits, ENABLE ALWAYS TRIGGER refuse_change;
ALTER TABLE snowflake_catalog.grants ENABLE ALWAYS TRIGGER end_permits, ENABLE ALWAYS TRIGGER end_permits_on_truncate;

INSERT INTO snowflake_catalog.mark VALUES (0, 'epoch', 'epoch', 0);


--
-- Operating
--

CREATE FUNCTION snowflake_catalog.refuse_nulls(routine text, null_count integer) RETURNS void
    IMMUTABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF null_count > 0 THEN
        RAISE null_value_not_allowed USING MESSAGE = format('the arguments of %s must not be null', routine);
    END IF;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.refuse_nulls IS 'raises 22004 if any argument was null';

CREATE FUNCTION @extschema@.snowflake_status(
    layout @extschema@.snowflake_layout DEFAULT 'default',
    OUT clock timestamptz, OUT mark timestamptz, OUT floor timestamptz, OUT horizon timestamptz,
    OUT can_mint boolean, OUT can_mint_after_restart boolean, OUT problem text,
    OUT owner text, OUT lease_ends_at timestamptz)
    VOLATILE STRICT PARALLEL RESTRICTED LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION @extschema@.snowflake_status(@extschema@.snowflake_layout) IS 'whether this database can mint, now and after a restart';

CREATE FUNCTION @extschema@.snowflake_shard_stats(
    OUT shard integer, OUT ids_issued bigint, OUT last_generated_at timestamptz,
    OUT full_waits bigint, OUT clock_waits bigint, OUT refusals bigint) RETURNS SETOF record
    VOLATILE PARALLEL RESTRICTED LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION @extschema@.snowflake_shard_stats() IS 'counters for each shard used on this server since it started';

CREATE FUNCTION @extschema@.snowflake_advance(not_before timestamptz, force boolean DEFAULT false) RETURNS void
    LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION @extschema@.snowflake_advance(timestamptz, boolean) IS 'keeps every later ID at or after a time';

CREATE FUNCTION @extschema@.snowflake_reset_mark() RETURNS tstzrange
    LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION @extschema@.snowflake_reset_mark() IS 'lowers the mark to the clock; returns the times at which IDs could now repeat';

CREATE FUNCTION snowflake_catalog.mark_damage() RETURNS text
    LANGUAGE c AS 'MODULE_PATHNAME', 'snowflake_mark_damage';
COMMENT ON FUNCTION snowflake_catalog.mark_damage IS 'what is wrong with the mark, or null';

CREATE FUNCTION @extschema@.snowflake_repair_mark(not_before timestamptz) RETURNS void
    SECURITY DEFINER LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    sound_columns CONSTANT text := 'incarnation bigint NOT NULL, ADD floor timestamp with time zone NOT NULL, '
        || 'ADD mark timestamp with time zone NOT NULL, ADD reserved_ms bigint NOT NULL';
    columns text;
    drop_columns text;
    readable timestamptz;
BEGIN
    PERFORM snowflake_catalog.refuse_nulls('snowflake_repair_mark', num_nulls(not_before));
    IF NOT isfinite(not_before) THEN
        RAISE invalid_parameter_value USING MESSAGE = 'not_before must be finite';
    END IF;
    IF snowflake_catalog.mark_damage() IS NULL THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = 'the mark is not damaged',
            HINT = 'To raise it, use snowflake_advance.';
    END IF;

    -- A mark that can still be read may be later than the caller knows.
    LOCK TABLE snowflake_catalog.mark;
    BEGIN
        EXECUTE 'SELECT max(mark) FROM snowflake_catalog.mark WHERE isfinite(mark)' INTO readable;
    EXCEPTION WHEN undefined_column OR undefined_function THEN
        NULL;
    END;
    not_before := greatest(not_before, readable);

    -- In place, since only a script can register a new table with pg_dump.
    ALTER TABLE snowflake_catalog.mark DISABLE TRIGGER refuse_change;
    TRUNCATE snowflake_catalog.mark;
    SELECT string_agg(format('%I %s%s', attname, atttypid::regtype, CASE WHEN attnotnull THEN ' NOT NULL' END), ', ADD ' ORDER BY attnum),
           string_agg(format('DROP %I, ', attname), '')
    INTO columns, drop_columns
    FROM pg_attribute WHERE attrelid = 'snowflake_catalog.mark'::regclass AND attnum > 0 AND NOT attisdropped;
    IF columns IS DISTINCT FROM sound_columns THEN
        EXECUTE format('ALTER TABLE snowflake_catalog.mark %s ADD %s', drop_columns, sound_columns);
    END IF;
    ALTER TABLE snowflake_catalog.mark SET LOGGED, ENABLE ALWAYS TRIGGER end_permits, ENABLE ALWAYS TRIGGER refuse_change;
    IF (SELECT amname <> 'heap' FROM pg_class JOIN pg_am ON pg_am.oid = relam
        WHERE pg_class.oid = 'snowflake_catalog.mark'::regclass) THEN
        EXECUTE 'ALTER TABLE snowflake_catalog.mark SET ACCESS METHOD heap';
    END IF;
    INSERT INTO snowflake_catalog.mark VALUES (0, not_before, not_before, 0);
END
$$;
COMMENT ON FUNCTION @extschema@.snowflake_repair_mark(timestamptz) IS 'rebuilds a missing or damaged mark, at or after a time';


--
-- Grants
--

CREATE FUNCTION snowflake_catalog.freeze_mark() RETURNS timestamptz
    LANGUAGE c AS 'MODULE_PATHNAME', 'snowflake_freeze_mark';
COMMENT ON FUNCTION snowflake_catalog.freeze_mark IS 'holds the mark still for this transaction, and returns it';

CREATE FUNCTION snowflake_catalog.await_standbys() RETURNS void
    SET synchronous_commit = on LANGUAGE c AS 'MODULE_PATHNAME', 'snowflake_await_standbys';
COMMENT ON FUNCTION snowflake_catalog.await_standbys IS 'waits until the synchronous standbys have all flushed WAL';

-- From C, since before the library loads any connection can set the name.
CREATE FUNCTION snowflake_catalog.required_owner() RETURNS text
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    owner text := (@extschema@.snowflake_status('default'::@extschema@.snowflake_layout)).owner;
BEGIN
    IF owner IS NULL THEN
        RAISE SQLSTATE '55S03' USING
            MESSAGE = 'snowflake_id.owner is not set',
            HINT = 'Run: LOAD ''snowflake_id''; ALTER SYSTEM SET snowflake_id.owner = ''its name''; SELECT pg_reload_conf();';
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
COMMENT ON FUNCTION @extschema@.snowflake_grant_shards(text, integer, integer, timestamptz, timestamptz) IS 'records a grant of shards';

CREATE FUNCTION snowflake_catalog.end_grants(first_shard integer, last_shard integer) RETURNS timestamptz
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
#variable_conflict use_variable
DECLARE
    shards int8range := snowflake_catalog.shard_range(first_shard, last_shard);
    owner text;
    mark timestamptz;
    held snowflake_catalog.grants;
    covered int8multirange := '{}';
    ends_at timestamptz;
    latest_end timestamptz;
BEGIN
    PERFORM snowflake_catalog.refuse_nulls('snowflake_release_shards', num_nulls(first_shard, last_shard));
    owner := snowflake_catalog.required_owner();
    mark := snowflake_catalog.freeze_mark();

    -- Ended grants count too, so that a repeated call gets the same answer.
    FOR held IN
        SELECT * FROM snowflake_catalog.grants g
        WHERE g.owner = owner AND int8range(g.first_shard, g.last_shard, '[]') && shards
    LOOP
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

-- The time must stay secret until no crash or failover can revive the grant.
CREATE PROCEDURE @extschema@.snowflake_release_shards(
    first_shard integer, last_shard integer, INOUT next_valid_from timestamptz DEFAULT NULL)
    LANGUAGE plpgsql AS $$
BEGIN
    next_valid_from := snowflake_catalog.end_grants(first_shard, last_shard);
    COMMIT;
    PERFORM snowflake_catalog.await_standbys();
END
$$;
COMMENT ON PROCEDURE @extschema@.snowflake_release_shards(integer, integer, timestamptz) IS 'ends this owner''s grant of shards; returns when the next owner may start';

CREATE FUNCTION @extschema@.snowflake_forget_grants() RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    DELETE FROM snowflake_catalog.memberships;
    PERFORM snowflake_catalog.freeze_mark();
    DELETE FROM snowflake_catalog.grants;
END
$$;
COMMENT ON FUNCTION @extschema@.snowflake_forget_grants() IS 'for a copy of a database: drops every grant, and tells no coordinator';


--
-- Being a coordinator
--
-- Members on other servers call assign_shards and return_shards, so their
-- signatures and results are a protocol between releases.
--

CREATE TABLE snowflake_catalog.members (
    member name PRIMARY KEY,
    first_shard integer NOT NULL CHECK (first_shard >= 0),
    last_shard integer NOT NULL CHECK (last_shard >= first_shard)
);
COMMENT ON TABLE snowflake_catalog.members IS 'on a coordinator: the roles that may join, each with its pool of shards';

-- Ended rows stay: they tell when a shard is free, and that a token is stale.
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
COMMENT ON FUNCTION @extschema@.snowflake_admit(regrole, @extschema@.snowflake_layout, integer) IS 'on a coordinator: lets a role join, for shards from first_shard to the layout''s last';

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
COMMENT ON FUNCTION @extschema@.snowflake_evict(text, timestamptz) IS 'on a coordinator: frees the shards of an owner that will never mint again';

-- Checks the caller before it can take a lock, and returns its pool.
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

    -- The member acts on the reply, so no crash or failover may take it back.
    SET LOCAL synchronous_commit = on;
    RETURN coalesce(pool, int8range(0, 8192));
END
$$;
COMMENT ON FUNCTION snowflake_catalog.begin_member_call IS 'authorizes and serializes a member''s request';

-- Takes a lapsed lease's shards only if there are no others, as its holder may
-- yet return.  The next owner starts where every earlier one had to stop.
CREATE FUNCTION snowflake_catalog.find_shards(
    pool int8range, shard_count integer, moment timestamptz, OUT shards int8range, OUT valid_from timestamptz)
    LANGUAGE sql
BEGIN ATOMIC
    SELECT wanted, greatest(moment, max(a.valid_until))
    FROM (SELECT lower(pool)
          UNION SELECT unnest(ARRAY[first_shard, last_shard::bigint + 1]) FROM snowflake_catalog.assignments) edges (edge)
    CROSS JOIN LATERAL int8range(edge, edge + shard_count) wanted
    LEFT JOIN snowflake_catalog.assignments a ON int8range(a.first_shard, a.last_shard, '[]') && wanted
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
            MESSAGE = format('lease "%s" is not positive', lease), HINT = 'Omit the lease to keep the shards until leaving.';
    END IF;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.check_request IS 'checks the size and lease of a request for shards';

-- The member draws the token and stores it before asking, so a retry after a
-- lost reply is simply a renewal.  A stale token gets its ended row back.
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
        RETURN held;
    ELSIF FOUND THEN
        IF held.last_shard - held.first_shard + 1 <> shard_count OR (lease IS NOT NULL AND held.valid_until = 'infinity') THEN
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
            HINT = 'Give each its own snowflake_id.owner. If the other is gone for good, call snowflake_evict on the coordinator.';
    END IF;

    SELECT * INTO free FROM snowflake_catalog.find_shards(pool, shard_count, moment);
    IF free.shards IS NULL THEN
        RAISE configuration_limit_exceeded USING
            MESSAGE = format('the coordinator has no %s free shards in a row', shard_count),
            DETAIL = format('The pool is shards %s to %s.', lower(pool), upper(pool) - 1),
            HINT = 'Ask for fewer, or have another member leave.';
    END IF;

    -- Only lapsed leases can be in the way.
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
END
$$;
COMMENT ON FUNCTION snowflake_catalog.return_shards IS 'for admitted members: gives an assignment back; a stale token changes nothing';


--
-- Being a member
--
-- The row in memberships is locked across each request, so a join cannot
-- renew a grant between a leave's release and its word to the coordinator.
-- The mark is frozen only afterwards: minting never waits for the network.
--

CREATE TABLE snowflake_catalog.memberships (
    owner text,
    coordinator name,
    token uuid NOT NULL DEFAULT gen_random_uuid(),
    released_at timestamptz,
    PRIMARY KEY (owner, coordinator)
);
COMMENT ON TABLE snowflake_catalog.memberships IS 'on a member: the fencing token for each coordinator, which is also its grant''s id';

CREATE FUNCTION snowflake_catalog.connect_within(statement text, seconds integer) RETURNS void
    STRICT LANGUAGE c AS 'MODULE_PATHNAME', 'snowflake_connect_within';
COMMENT ON FUNCTION snowflake_catalog.connect_within IS 'runs dblink_connect with a time limit';

CREATE FUNCTION snowflake_catalog.ask(coordinator name, query text) RETURNS text
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    link CONSTANT text := 'snowflake_id';
    dblink regnamespace := (SELECT extnamespace FROM pg_extension WHERE extname = 'dblink');
    seconds integer;
    busy boolean;
    reply text;
    links text[];
BEGIN
    IF dblink IS NULL THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = 'reaching a coordinator needs the dblink extension', HINT = 'Run: CREATE EXTENSION dblink;';
    END IF;
    SELECT coalesce(min(nullif(greatest(option_value::integer, 0), 0)), 10) INTO seconds
    FROM pg_foreign_server, pg_options_to_table(srvoptions)
    WHERE srvname = coordinator AND option_name = 'connect_timeout';

    BEGIN
        PERFORM snowflake_catalog.connect_within(
            format('SELECT %s.dblink_connect(%L::text, %L::text)', dblink, link, coordinator), seconds);

        -- Polled, since dblink would wait for a reply without limit.
        EXECUTE format('SELECT %s.dblink_send_query($1, $2)', dblink) USING link, query;
        FOR poll IN 1 .. seconds * 100 LOOP
            PERFORM pg_sleep(0.01);
            EXECUTE format('SELECT %s.dblink_is_busy($1) = 1', dblink) INTO busy USING link;
            EXIT WHEN NOT busy;
        END LOOP;
        IF busy THEN
            RAISE connection_failure USING MESSAGE = format('no reply within %s s', seconds);
        END IF;

        -- A lone statement's result is complete only once it has committed.
        EXECUTE format('SELECT reply FROM %s.dblink_get_result($1) AS r (reply text)', dblink) INTO STRICT reply USING link;
        EXECUTE format('SELECT %s.dblink_disconnect($1)', dblink) USING link;
    EXCEPTION WHEN query_canceled OR OTHERS THEN
        EXECUTE format('SELECT %s.dblink_get_connections()', dblink) INTO links;
        IF link = ANY (links) THEN
            EXECUTE format('SELECT %s.dblink_disconnect($1)', dblink) USING link;
        END IF;
        IF SQLSTATE NOT LIKE '08%' THEN
            RAISE;
        END IF;
        GET STACKED DIAGNOSTICS reply = PG_EXCEPTION_DETAIL;
        RAISE USING ERRCODE = SQLSTATE,
            MESSAGE = format('could not reach coordinator "%s": %s', coordinator, SQLERRM),
            DETAIL = coalesce(nullif(reply, ''), 'The request may or may not have arrived.'),
            HINT = 'Repeating the call is safe. Shards already held last until their lease ends.';
    END;
    RETURN reply;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.ask IS 'runs one query on a coordinator, within a time limit';

CREATE FUNCTION snowflake_catalog.finish_leaving(coordinator name) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET DateStyle = ISO AS $$
#variable_conflict use_variable
DECLARE
    owner text := snowflake_catalog.required_owner();
    membership snowflake_catalog.memberships;
BEGIN
    -- dblink would take any other name for a connection string.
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
            format('SELECT snowflake_catalog.return_shards(%L, %L)', membership.token, membership.released_at));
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
BEGIN
    SELECT m.token INTO token FROM snowflake_catalog.memberships m
    WHERE m.owner = owner AND m.coordinator = coordinator AND m.released_at IS NULL FOR UPDATE;
    IF NOT FOUND THEN
        RETURN false;
    END IF;

    reply := jsonb_populate_record(reply, snowflake_catalog.ask(coordinator,
        format('SELECT pg_catalog.to_jsonb(snowflake_catalog.assign_shards(%L, %L, %s, %L))',
               token, owner, shard_count, lease))::jsonb);

    -- The coordinator's word stands, also when it has ended the assignment.
    PERFORM snowflake_catalog.freeze_mark();
    INSERT INTO snowflake_catalog.grants AS g
    VALUES (owner, reply.first_shard, reply.last_shard, reply.valid_from, reply.valid_until, token)
    ON CONFLICT ON CONSTRAINT grants_pkey DO UPDATE SET valid_until = excluded.valid_until
    WHERE (g.first_shard, g.last_shard, g.valid_from) = (reply.first_shard, reply.last_shard, reply.valid_from);
    IF NOT FOUND THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('coordinator "%s" has no record of this owner''s grant', coordinator),
            DETAIL = 'It has lost data or been replaced, and may have given the shards to another owner.',
            HINT = 'Call snowflake_leave, then join again.';
    END IF;
    DELETE FROM snowflake_catalog.memberships m WHERE m.token = token AND reply.ended;
    RETURN NOT reply.ended;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.finish_joining IS 'asks for shards and records the grant; false if a new token is needed';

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
COMMENT ON PROCEDURE @extschema@.snowflake_join(name, integer, interval) IS 'gets or renews this owner''s shards from a coordinator';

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
COMMENT ON PROCEDURE @extschema@.snowflake_leave(name) IS 'releases this owner''s shards and gives them back to a coordinator';


--
-- Converting a column
--

CREATE FUNCTION snowflake_catalog.column_default(relation regclass, column_name name) RETURNS text
    STABLE LANGUAGE sql SET search_path = pg_catalog, pg_temp
BEGIN ATOMIC
    SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef JOIN pg_attribute ON (attrelid, attnum) = (adrelid, adnum)
    WHERE adrelid = relation AND attname = column_name;
END;
COMMENT ON FUNCTION snowflake_catalog.column_default IS 'a column''s default, fully qualified';

-- By name and by partition root, since that is how ALTER TABLE wants them.
CREATE FUNCTION snowflake_catalog.linked_columns(relation regclass, column_name name)
    RETURNS TABLE (relid regclass, attname name, type_name text, narrow boolean, foreign_key name)
    STABLE LANGUAGE sql SET search_path = pg_catalog, pg_temp
BEGIN ATOMIC
    WITH RECURSIVE linked (relid, attname, foreign_key) AS (
        SELECT relation::oid, column_name COLLATE "C", NULL::name COLLATE "C"
        UNION
        SELECT coalesce(pg_partition_root(k.conrelid)::oid, k.conrelid), referencing.attname, k.conname
        FROM linked l
        JOIN pg_constraint k ON k.contype = 'f' AND k.conparentid = 0
         AND coalesce(pg_partition_root(k.confrelid)::oid, k.confrelid) = l.relid
        JOIN pg_attribute referenced ON referenced.attrelid = k.confrelid AND referenced.attname = l.attname
        JOIN pg_attribute referencing ON referencing.attrelid = k.conrelid
         AND referencing.attnum = k.conkey[array_position(k.confkey, referenced.attnum)]
    )
    SELECT l.relid::regclass, l.attname, format_type(a.atttypid, a.atttypmod), a.attlen IN (2, 4), l.foreign_key
    FROM linked l JOIN pg_attribute a ON a.attrelid = l.relid AND a.attname = l.attname;
END;
COMMENT ON FUNCTION snowflake_catalog.linked_columns IS 'a column, and all that reference it through foreign keys';

CREATE FUNCTION snowflake_catalog.plan_widening(
    relation regclass, column_name name, widen boolean, OUT statements text[], OUT undo text[])
    STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    alter_type CONSTANT text := 'ALTER TABLE %s ALTER COLUMN %I TYPE %s';
    narrow_columns text;
    narrowing text;
    foreign_keys text;
    obstacles text;
BEGIN
    SELECT array_agg(format(alter_type, relid, attname, 'bigint') ORDER BY relid::text, attname),
           string_agg(format(alter_type, relid, attname, type_name), '; ' ORDER BY relid::text, attname),
           string_agg(format('%s.%I', relid, attname), ', ' ORDER BY relid::text, attname)
    INTO statements, narrowing, narrow_columns
    FROM (SELECT DISTINCT relid, attname, type_name
          FROM snowflake_catalog.linked_columns(relation, column_name) WHERE narrow) c;
    IF statements IS NULL THEN
        RETURN;
    END IF;

    -- Views, rules, policies, triggers and partition keys all pin a type.
    SELECT string_agg(DISTINCT what, ', ' ORDER BY what) INTO obstacles
    FROM snowflake_catalog.linked_columns(relation, column_name) c
    JOIN pg_attribute a ON a.attrelid = c.relid AND a.attname = c.attname,
    LATERAL (
        SELECT CASE WHEN r.rulename = '_RETURN' THEN pg_describe_object('pg_class'::regclass, r.ev_class, 0)
                    ELSE pg_describe_object(d.classid, d.objid, 0) END
        FROM pg_depend d LEFT JOIN pg_rewrite r ON d.classid = 'pg_rewrite'::regclass AND r.oid = d.objid
        WHERE (d.refclassid, d.refobjid, d.refobjsubid) = ('pg_class'::regclass, a.attrelid, a.attnum)
          AND d.classid::regclass::text IN ('pg_rewrite', 'pg_policy', 'pg_trigger', 'pg_proc')
        UNION ALL
        SELECT format('the partition key of %s', c.relid) FROM pg_partitioned_table
        WHERE partrelid = a.attrelid AND a.attnum = ANY (partattrs)) o (what)
    WHERE c.narrow;

    IF NOT widen THEN
        SELECT string_agg(format('%I on %s', foreign_key, relid), ', ' ORDER BY foreign_key) INTO foreign_keys
        FROM snowflake_catalog.linked_columns(relation, column_name) WHERE foreign_key IS NOT NULL;
        RAISE datatype_mismatch USING
            MESSAGE = format('IDs need bigint, and these columns are narrower: %s', narrow_columns),
            DETAIL = format('Foreign keys: %s. Views and other dependents: %s.',
                coalesce(foreign_keys, 'none'), coalesce(obstacles, 'none')),
            HINT = 'Drop the views, and pass widen => true. That rewrites the tables under an exclusive lock.';
    ELSIF obstacles IS NOT NULL THEN
        RAISE dependent_objects_still_exist USING
            MESSAGE = format('cannot widen %s', narrow_columns),
            DETAIL = format('These depend on the type: %s.', obstacles),
            HINT = 'Drop them, convert the column, and create them again.';
    END IF;

    -- Once a new ID is stored, the old types no longer fit.
    undo := ARRAY[format('DO %L', format(
        'BEGIN %s; EXCEPTION WHEN numeric_value_out_of_range THEN RAISE NOTICE %L; END',
        narrowing, 'the columns hold large IDs, and stay bigint'))];
END
$$;
COMMENT ON FUNCTION snowflake_catalog.plan_widening IS 'the statements that make a column and its references bigint';

CREATE FUNCTION snowflake_catalog.plan_sequence_release(
    relation regclass, column_name name, OUT statements text[], OUT undo text[])
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    alter_column CONSTANT text := format('ALTER TABLE %s ALTER COLUMN %I', relation, column_name);
    owned record;
    state record;
BEGIN
    FOR owned IN
        SELECT s.*, s.seqrelid::regclass AS sequence, d.deptype, a.attidentity
        FROM pg_attribute a
        JOIN pg_depend d ON (d.refclassid, d.refobjid, d.refobjsubid) = ('pg_class'::regclass, a.attrelid, a.attnum)
        JOIN pg_sequence s ON d.classid = 'pg_class'::regclass AND s.seqrelid = d.objid
        WHERE a.attrelid = relation AND a.attname = column_name
    LOOP
        IF owned.deptype = 'a' THEN
            statements := statements || format('ALTER SEQUENCE %s OWNED BY NONE', owned.sequence);
            undo := undo || format('ALTER SEQUENCE %s OWNED BY %s.%I', owned.sequence, relation, column_name);
            CONTINUE;
        END IF;

        -- An identity's sequence cannot be kept, so the undo rebuilds it.
        EXECUTE format('SELECT last_value, is_called FROM %s', owned.sequence) INTO state;
        statements := statements || (alter_column || ' DROP IDENTITY');
        undo := undo || ARRAY[
            format('%s ADD GENERATED %s AS IDENTITY (SEQUENCE NAME %s START %s INCREMENT %s MINVALUE %s MAXVALUE %s CACHE %s %s)',
                alter_column, CASE owned.attidentity WHEN 'a' THEN 'ALWAYS' ELSE 'BY DEFAULT' END, owned.sequence,
                owned.seqstart, owned.seqincrement, owned.seqmin, owned.seqmax, owned.seqcache,
                CASE WHEN owned.seqcycle THEN 'CYCLE' ELSE 'NO CYCLE' END),
            format('SELECT pg_catalog.setval(%L, %s, %s)', owned.sequence, state.last_value, state.is_called::text)];
    END LOOP;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.plan_sequence_release IS 'the statements that part a column from its sequence';

CREATE FUNCTION snowflake_catalog.plan_default_undo(relation regclass, column_name name) RETURNS text[]
    STABLE LANGUAGE sql SET search_path = pg_catalog, pg_temp
BEGIN ATOMIC
    WITH RECURSIVE tree (relid) AS (
        SELECT relation UNION SELECT inhrelid::regclass FROM tree JOIN pg_inherits ON inhparent = relid
    )
    SELECT array_agg(format('ALTER TABLE %s%s ALTER COLUMN %I %s', CASE WHEN relid <> relation THEN 'ONLY ' END,
                            relid, column_name, coalesce('SET DEFAULT ' || expression, 'DROP DEFAULT'))
                     ORDER BY relid <> relation, relid::text)
    FROM tree, snowflake_catalog.column_default(relid, column_name) expression
    WHERE relid = relation OR expression IS DISTINCT FROM snowflake_catalog.column_default(relation, column_name);
END;
COMMENT ON FUNCTION snowflake_catalog.plan_default_undo IS 'the statements that restore a column''s default, and any that its partitions override';

CREATE FUNCTION snowflake_catalog.check_convertible(relation regclass, column_name name) RETURNS void
    STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    target record;
BEGIN
    SELECT c.relkind, c.relowner, c.relispartition, a.attgenerated, a.atttypid,
           coalesce(nullif(t.typbasetype, 0), t.oid) AS base_type
    INTO target
    FROM pg_class c
    LEFT JOIN pg_attribute a ON a.attrelid = c.oid AND a.attname = column_name AND a.attnum > 0
    LEFT JOIN pg_type t ON t.oid = a.atttypid
    WHERE c.oid = relation;

    IF NOT FOUND OR target.relkind NOT IN ('r', 'p') THEN
        RAISE wrong_object_type USING MESSAGE = format('%s is not a table', relation);
    ELSIF NOT pg_has_role(target.relowner, 'USAGE') THEN
        RAISE insufficient_privilege USING MESSAGE = format('must be owner of table %s', relation);
    ELSIF target.relispartition THEN
        RAISE wrong_object_type USING
            MESSAGE = format('%s is a partition', relation), HINT = format('Convert %s.', pg_partition_root(relation));
    ELSIF target.base_type IS NULL THEN
        RAISE undefined_column USING MESSAGE = format('column "%s" of table %s does not exist', column_name, relation);
    ELSIF target.attgenerated <> '' THEN
        RAISE wrong_object_type USING MESSAGE = format('column "%s" of table %s is a generated column', column_name, relation);
    ELSIF target.base_type NOT IN ('int2'::regtype, 'int4'::regtype, 'int8'::regtype) THEN
        RAISE datatype_mismatch USING MESSAGE = format('column "%s" of table %s has type %s, not an integer type',
            column_name, relation, target.atttypid::regtype);
    END IF;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.check_convertible IS 'refuses a column that cannot take IDs';

CREATE FUNCTION @extschema@.snowflake_convert_column(
    relation regclass, column_name name, shard integer, layout @extschema@.snowflake_layout DEFAULT 'default',
    widen boolean DEFAULT false, dry_run boolean DEFAULT false,
    OUT statements text[], OUT undo text[], OUT cutover_id bigint)
    -- A policy that hid rows would hide the highest ID.
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET row_security = off AS $$
DECLARE
    new_default CONSTANT text := format('%s.next_snowflake_id(%s%s)', '@extschema@', shard,
        CASE WHEN layout::text <> 'default' THEN format(', %L::%s', layout, pg_typeof(layout)) END);
    widening record;
    sequences record;
    highest_id bigint;
    fitting text;
    statement text;
BEGIN
    PERFORM snowflake_catalog.refuse_nulls('snowflake_convert_column',
        num_nulls(relation, column_name, shard, layout, widen, dry_run));
    PERFORM snowflake_catalog.check_convertible(relation, column_name);
    IF NOT dry_run THEN
        EXECUTE format('LOCK TABLE %s', relation);
    END IF;

    widening := snowflake_catalog.plan_widening(relation, column_name, widen);
    IF widening.statements IS NULL AND snowflake_catalog.column_default(relation, column_name) = new_default THEN
        statements := '{}';
        undo := '{}';
        RETURN;
    END IF;

    EXECUTE format('SELECT max(%I) FROM %s', column_name, relation) INTO highest_id;
    IF dry_run THEN
        SELECT @extschema@.snowflake_encode(greatest(clock, floor), shard, 0, layout) INTO cutover_id
        FROM @extschema@.snowflake_status(layout);
    ELSE
        cutover_id := @extschema@.next_snowflake_id(shard, layout);
    END IF;
    IF highest_id >= cutover_id THEN
        SELECT preset INTO fitting
        FROM @extschema@.snowflake_layout_presets() preset, @extschema@.snowflake_layout_info(preset) info,
             @extschema@.snowflake_lower_bound(clock_timestamp(), preset) next_id
        WHERE next_id > highest_id AND shard < info.shard_count AND clock_timestamp() < info.horizon
        ORDER BY next_id LIMIT 1;
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('new IDs would not sort above those in column "%s" of table %s', column_name, relation),
            DETAIL = format('The highest is %s, and the next in layout "%s" is %s.', highest_id, layout, cutover_id),
            HINT = CASE WHEN fitting IS NOT NULL THEN format('The preset %L fits.', fitting)
                        ELSE 'No preset fits; give a layout with an earlier epoch or fewer time bits.' END;
    END IF;

    sequences := snowflake_catalog.plan_sequence_release(relation, column_name);
    statements := sequences.statements || widening.statements
        || format('ALTER TABLE %s ALTER COLUMN %I SET DEFAULT %s', relation, column_name, new_default);
    undo := snowflake_catalog.plan_default_undo(relation, column_name) || widening.undo || sequences.undo;
    IF NOT dry_run THEN
        FOREACH statement IN ARRAY statements LOOP
            EXECUTE statement;
        END LOOP;
    END IF;
END
$$;
COMMENT ON FUNCTION @extschema@.snowflake_convert_column(regclass, name, integer, @extschema@.snowflake_layout, boolean, boolean) IS 'moves a column to Snowflake IDs';


--
-- Partitions
--

CREATE FUNCTION snowflake_catalog.check_partitioned(parent regclass, layout @extschema@.snowflake_layout) RETURNS void
    STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    key_column name;
    expression text;
    minted text;
BEGIN
    SELECT attname INTO key_column
    FROM pg_partitioned_table JOIN pg_attribute ON attrelid = partrelid AND attnum = partattrs[0]
    JOIN pg_type t ON t.oid = atttypid
    WHERE partrelid = parent AND partstrat = 'r' AND partnatts = 1 AND 'int8'::regtype IN (t.oid, t.typbasetype);
    IF NOT FOUND THEN
        RAISE wrong_object_type USING
            MESSAGE = format('%s is not partitioned by range on one bigint column', parent);
    END IF;

    expression := snowflake_catalog.column_default(parent, key_column);
    IF expression ~ '\mnext_snowflake_id\(' THEN
        minted := coalesce(substring(expression FROM ', ''([^'']+)''::[^'']*snowflake_layout\)+$'), 'default');
    END IF;
    IF minted <> layout::text THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('layout "%s" disagrees with the default of column "%s" of table %s', layout, key_column, parent),
            HINT = format('Pass layout => %L.', minted);
    END IF;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.check_partitioned IS 'refuses a table that is not partitioned by IDs of this layout';

CREATE FUNCTION snowflake_catalog.time_of_bound(id bigint, layout @extschema@.snowflake_layout) RETURNS timestamptz
    IMMUTABLE STRICT LANGUAGE sql
    RETURN CASE WHEN id < 0 THEN '-infinity'
                WHEN id > @extschema@.snowflake_lower_bound('infinity'::timestamptz, layout) - 1 THEN 'infinity'
                ELSE @extschema@.snowflake_timestamp(id, layout) END;
COMMENT ON FUNCTION snowflake_catalog.time_of_bound IS 'the time in an ID, or infinite if the layout has no such ID';

-- A bound inside a millisecond rounds outward, so retention drops no newer row.
CREATE FUNCTION @extschema@.snowflake_partitions(parent regclass, layout @extschema@.snowflake_layout DEFAULT 'default')
    RETURNS TABLE (partition regclass, start_at timestamptz, end_at timestamptz, ids int8range)
    STABLE STRICT LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM snowflake_catalog.check_partitioned(parent, layout);
    FOR partition, ids IN
        SELECT c.oid, CASE WHEN bounds IS NOT NULL THEN
            int8range(nullif(bounds[1], 'MINVALUE')::bigint, nullif(bounds[2], 'MAXVALUE')::bigint) END
        FROM pg_inherits JOIN pg_class c ON c.oid = inhrelid,
             regexp_match(pg_get_expr(c.relpartbound, c.oid), 'FROM \(''?([-\w]+)''?\) TO \(''?([-\w]+)''?\)') bounds
        WHERE inhparent = parent ORDER BY 2
    LOOP
        start_at := CASE WHEN lower_inf(ids) THEN '-infinity' ELSE snowflake_catalog.time_of_bound(lower(ids), layout) END;
        end_at := CASE WHEN upper_inf(ids) THEN 'infinity'
                       ELSE snowflake_catalog.time_of_bound(upper(ids) - 1, layout) + interval '1 millisecond' END;
        RETURN NEXT;
    END LOOP;
END
$$;
COMMENT ON FUNCTION @extschema@.snowflake_partitions(regclass, @extschema@.snowflake_layout) IS 'a table''s partitions, with their bounds as times';

-- Steps count from 2000-01-01, or from the Monday after if they are not months.
CREATE FUNCTION snowflake_catalog.periods(start_at timestamptz, end_at timestamptz, step interval) RETURNS SETOF tstzrange
    STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET TimeZone = UTC AS $$
DECLARE
    most CONSTANT integer := 2000;
    months integer;
    edge timestamptz;
BEGIN
    IF NOT (isfinite(start_at) AND isfinite(end_at) AND start_at <= end_at) THEN
        RAISE invalid_parameter_value USING MESSAGE = 'start_at and end_at must be finite, and in order';
    END IF;
    IF step < interval '1 second' OR NOT isfinite(step) OR step <> date_trunc('second', step) THEN
        RAISE invalid_parameter_value USING MESSAGE = format('step "%s" is not a positive whole number of seconds', step);
    END IF;
    months := extract(year FROM step) * 12 + extract(month FROM step);
    IF months <> 0 AND step <> make_interval(months => months) THEN
        RAISE invalid_parameter_value USING MESSAGE = format('step "%s" mixes months with shorter units', step);
    END IF;
    IF (extract(epoch FROM end_at) - extract(epoch FROM start_at)) / extract(epoch FROM step) > most THEN
        RAISE program_limit_exceeded USING
            MESSAGE = format('the range holds more than %s steps of "%s"', most, step),
            HINT = 'Use a longer step, or a shorter range.';
    END IF;

    IF months = 0 THEN
        edge := date_bin(step, start_at, timestamptz '2000-01-03');
    ELSE
        edge := timestamptz '2000-01-01' + make_interval(months => months *
            floor(((extract(year FROM start_at) - 2000) * 12 + extract(month FROM start_at) - 1) / months)::integer);
    END IF;
    WHILE edge < end_at AND start_at < end_at LOOP
        RETURN NEXT tstzrange(edge, edge + step);
        edge := edge + step;
    END LOOP;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.periods IS 'the aligned steps that cover a range of time';

CREATE FUNCTION snowflake_catalog.partition_name(parent name, start_at timestamptz, step interval) RETURNS name
    STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET TimeZone = UTC AS $$
DECLARE
    stem text := parent;
    suffix text := to_char(start_at, '"_p"YYYYMMDD');
BEGIN
    IF step < interval '1 day' OR start_at <> date_trunc('day', start_at) THEN
        suffix := suffix || to_char(start_at, '"_"HH24MISS');
    END IF;

    -- Shorten the stem, never the time; a hash keeps long names apart.
    IF (stem || suffix)::name::text <> stem || suffix THEN
        suffix := '_' || left(encode(sha256(convert_to(stem, 'UTF8')), 'hex'), 8) || suffix;
        WHILE (stem || suffix)::name::text <> stem || suffix LOOP
            stem := left(stem, -1);
        END LOOP;
    END IF;
    RETURN stem || suffix;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.partition_name IS 'the name of a partition that starts at a time';

CREATE FUNCTION @extschema@.snowflake_create_partitions(
    parent regclass, start_at timestamptz, end_at timestamptz, step interval,
    layout @extschema@.snowflake_layout DEFAULT 'default') RETURNS SETOF regclass
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    periods tstzrange[];
    period tstzrange;
    existing int8multirange;
    gap int8range;
    original record;
    partition text;
BEGIN
    PERFORM snowflake_catalog.refuse_nulls('snowflake_create_partitions', num_nulls(parent, start_at, end_at, step, layout));
    PERFORM snowflake_catalog.check_partitioned(parent, layout);
    periods := ARRAY(SELECT snowflake_catalog.periods(start_at, end_at, step));

    -- Keeps a concurrent call out, but not readers or writers.
    EXECUTE format('LOCK TABLE ONLY %s IN SHARE UPDATE EXCLUSIVE MODE', parent);
    SELECT relname, relnamespace::regnamespace AS schema, pg_get_userbyid(relowner) AS owner INTO original
    FROM pg_class WHERE oid = parent;
    SELECT coalesce(range_agg(ids), '{}') INTO existing FROM @extschema@.snowflake_partitions(parent, layout);

    FOREACH period IN ARRAY periods LOOP
        FOR gap IN
            SELECT unnest(multirange(int8range(@extschema@.snowflake_lower_bound(lower(period), layout),
                                               @extschema@.snowflake_lower_bound(upper(period), layout))) - existing)
        LOOP
            partition := format('%s.%I', original.schema, snowflake_catalog.partition_name(
                original.relname, @extschema@.snowflake_timestamp(lower(gap), layout), step));
            EXECUTE format('CREATE TABLE %s PARTITION OF %s FOR VALUES FROM (%s) TO (%s)', partition, parent, lower(gap), upper(gap));
            IF original.owner <> current_user THEN
                EXECUTE format('ALTER TABLE %s OWNER TO %I', partition, original.owner);
            END IF;
            RETURN NEXT partition;
        END LOOP;
    END LOOP;
END
$$;
COMMENT ON FUNCTION @extschema@.snowflake_create_partitions(regclass, timestamptz, timestamptz, interval, @extschema@.snowflake_layout) IS 'creates the missing time partitions of a table partitioned by ID';


--
-- Dumps and privileges
--

SELECT pg_extension_config_dump('snowflake_catalog.mark', '');
SELECT pg_extension_config_dump('snowflake_catalog.grants', '');
SELECT pg_extension_config_dump('snowflake_catalog.members', '');
SELECT pg_extension_config_dump('snowflake_catalog.assignments', '');
SELECT pg_extension_config_dump('snowflake_catalog.memberships', '');

-- ALTER DEFAULT PRIVILEGES applies to what this script creates.  A role that it
-- gave TRIGGER on a table could run code in a SECURITY DEFINER routine.
DO $$
DECLARE
    statement text;
BEGIN
    FOR statement IN
        SELECT DISTINCT format('REVOKE ALL ON %s %s FROM %s', kind, (pg_identify_object(classid, objid, 0)).identity,
                               CASE WHEN grantee = 0 THEN 'PUBLIC' ELSE grantee::regrole::text END)
        FROM pg_depend, LATERAL (
            SELECT 'SCHEMA', nspacl FROM pg_namespace WHERE (tableoid, oid) = (classid, objid)
            UNION ALL SELECT 'TABLE', relacl FROM pg_class WHERE (tableoid, oid) = (classid, objid)
            UNION ALL SELECT 'ROUTINE', proacl FROM pg_proc WHERE (tableoid, oid) = (classid, objid)
        ) o (kind, acl), aclexplode(acl)
        WHERE deptype = 'e' AND refobjid = (SELECT oid FROM pg_extension WHERE extname = 'snowflake_id')
          AND grantee <> grantor AND (grantee <> 0 OR kind <> 'ROUTINE')
    LOOP
        EXECUTE statement;
    END LOOP;
END
$$;

-- Anyone who can dump the database must be able to read these.
GRANT USAGE ON SCHEMA snowflake_catalog TO PUBLIC;
GRANT SELECT ON ALL TABLES IN SCHEMA snowflake_catalog TO PUBLIC;
GRANT INSERT ON snowflake_catalog.mark TO pg_database_owner;
GRANT INSERT, UPDATE, DELETE
    ON snowflake_catalog.grants, snowflake_catalog.members, snowflake_catalog.assignments, snowflake_catalog.memberships
    TO pg_database_owner;

-- The other internal routines can do only what their caller could.  end_permits
-- cannot be lent out: on any other table it would still freeze the mark.
REVOKE EXECUTE ON ROUTINE
    @extschema@.snowflake_reset_mark(), snowflake_catalog.end_permits,
    @extschema@.snowflake_shard_stats(),
    @extschema@.snowflake_advance(timestamptz, boolean),
    @extschema@.snowflake_repair_mark(timestamptz),
    @extschema@.snowflake_grant_shards(text, integer, integer, timestamptz, timestamptz),
    @extschema@.snowflake_release_shards(integer, integer, timestamptz),
    @extschema@.snowflake_forget_grants(),
    @extschema@.snowflake_admit(regrole, @extschema@.snowflake_layout, integer),
    @extschema@.snowflake_evict(text, timestamptz),
    @extschema@.snowflake_join(name, integer, interval),
    @extschema@.snowflake_leave(name),
    snowflake_catalog.freeze_mark, snowflake_catalog.await_standbys, snowflake_catalog.connect_within,
    snowflake_catalog.ask
    FROM PUBLIC;
GRANT EXECUTE ON ROUTINE
    @extschema@.snowflake_shard_stats(),
    @extschema@.snowflake_advance(timestamptz, boolean),
    @extschema@.snowflake_repair_mark(timestamptz),
    @extschema@.snowflake_grant_shards(text, integer, integer, timestamptz, timestamptz),
    @extschema@.snowflake_release_shards(integer, integer, timestamptz),
    @extschema@.snowflake_forget_grants(),
    @extschema@.snowflake_admit(regrole, @extschema@.snowflake_layout, integer),
    @extschema@.snowflake_evict(text, timestamptz),
    @extschema@.snowflake_join(name, integer, interval),
    @extschema@.snowflake_leave(name),
    snowflake_catalog.freeze_mark, snowflake_catalog.await_standbys, snowflake_catalog.connect_within,
    snowflake_catalog.ask
    TO pg_database_owner;
GRANT EXECUTE ON FUNCTION @extschema@.snowflake_shard_stats() TO pg_monitor;
