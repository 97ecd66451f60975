--
-- Minting.
--
-- The sequence last_position holds the "position" of the last ID, whatever its shard and layout.  A position is a Unix
-- millisecond times 2^20, plus a counter.  No ID repeats, because the position only ever rises, and it is in the WAL
-- before any row that holds the ID.
--
-- Within a millisecond, a call just takes nextval, with no lock.  It first checks that the counter is below 2^16.
-- Fewer than 2^18 backends can pass that check at once, so nextval never carries from the counter's 20 bits into the
-- millisecond.  Minting changes the millisecond only by setval, under an advisory lock, and only to a later time.  So
-- minting cannot take the position back.
--
-- The lock must be brief.  A transaction-level lock is normally held until the commit, and a cancel could leak a
-- session-level lock.  So we take a transaction-level lock in a block, and roll the block back on purpose.  That
-- releases the lock and leaves the sequence set.  SF000 is the error that we raise for the rollback, and it means
-- nothing else.  The lock's two keys, 1936617335 and 1718378859, are the bytes of "snow" and "flak".
--

CREATE FUNCTION snowflake_catalog.refuse_to_mint(shard integer, f snowflake_catalog.fields, ms bigint) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF f IS NULL AND shard IS NOT NULL THEN
        PERFORM snowflake_catalog.refuse_range('layout', NULL, NULL, NULL);
    ELSIF (shard BETWEEN 0 AND snowflake_catalog.field_max(f.shard_bits)) IS NOT TRUE THEN
        PERFORM snowflake_catalog.refuse_range('shard', shard, snowflake_catalog.field_max(f.shard_bits), f);
    ELSIF ms < f.epoch_ms THEN
        RAISE SQLSTATE '55S01' USING
            MESSAGE = format('the clock is before the epoch of layout "%s"', snowflake_catalog.layout_text(f)),
            HINT = 'Correct the clock, or use a layout with an earlier epoch.';
    ELSIF ms > f.epoch_ms + snowflake_catalog.field_max(f.time_bits) THEN
        RAISE sequence_generator_limit_exceeded USING
            MESSAGE = format('layout "%s" has run out of time', snowflake_catalog.layout_text(f)),
            HINT = 'Check the clock. If it is right, new rows need a new column, with a layout that lasts longer.';
    END IF;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.refuse_to_mint
    IS 'raises an error unless a shard and layout can be minted at a time';

CREATE FUNCTION snowflake_catalog.clock_ms() RETURNS bigint
    LANGUAGE sql RETURN floor(date_part('epoch', clock_timestamp()) * 1000);
COMMENT ON FUNCTION snowflake_catalog.clock_ms IS 'the clock, in Unix milliseconds';

CREATE FUNCTION snowflake_catalog.position_of(ms bigint) RETURNS bigint
    IMMUTABLE LANGUAGE sql RETURN ms * (1 << 20);
COMMENT ON FUNCTION snowflake_catalog.position_of IS 'the first position in a millisecond';

CREATE FUNCTION snowflake_catalog.ms_of(at bigint) RETURNS bigint
    IMMUTABLE LANGUAGE sql RETURN at >> 20;
COMMENT ON FUNCTION snowflake_catalog.ms_of IS 'a position''s millisecond';

CREATE FUNCTION snowflake_catalog.counter_of(at bigint) RETURNS bigint
    IMMUTABLE LANGUAGE sql RETURN at & snowflake_catalog.field_max(20);
COMMENT ON FUNCTION snowflake_catalog.counter_of IS 'a position''s counter';

-- An early position counts as unused, because a script that resets every sequence leaves a small number there.
CREATE FUNCTION snowflake_catalog.is_unused(at bigint) RETURNS boolean
    IMMUTABLE LANGUAGE sql
    RETURN snowflake_catalog.ms_of(coalesce(at, 0)) < (snowflake_catalog.preset('default')).epoch_ms;
COMMENT ON FUNCTION snowflake_catalog.is_unused IS 'whether a position is unset, or before 2025';

-- first_use.sql explains the filter.  While the position is unused, all its bits are set, since no table has been read.
CREATE FUNCTION snowflake_catalog.unread_bits() RETURNS bigint
    LANGUAGE sql
    RETURN CASE WHEN snowflake_catalog.is_unused(pg_sequence_last_value('snowflake_catalog.last_position')) THEN -1
                ELSE coalesce(pg_sequence_last_value('snowflake_catalog.unread_tables'), 0) END;
COMMENT ON FUNCTION snowflake_catalog.unread_bits IS 'the filter of the unread tables, which is 0 if there are none';

-- The limit of 16 bits is applied here because any role may call mint_in with any fields.  The argument for uniqueness
-- above depends on that limit.
CREATE FUNCTION snowflake_catalog.counter_bits(f snowflake_catalog.fields) RETURNS integer
    IMMUTABLE LANGUAGE sql RETURN least(greatest(f.sequence_bits, 0), 16);
COMMENT ON FUNCTION snowflake_catalog.counter_bits IS 'how many bits of the counter a layout may use';

CREATE FUNCTION snowflake_catalog.id_at(at bigint, shard integer, f snowflake_catalog.fields) RETURNS bigint
    IMMUTABLE LANGUAGE sql
    RETURN CASE WHEN (snowflake_catalog.counter_of(at) >> snowflake_catalog.counter_bits(f))
                     | (shard >> f.shard_bits) | ((snowflake_catalog.ms_of(at) - f.epoch_ms) >> f.time_bits) = 0
        THEN ((((snowflake_catalog.ms_of(at) - f.epoch_ms) << f.shard_bits) | shard) << f.sequence_bits)
             | snowflake_catalog.counter_of(at) END;
COMMENT ON FUNCTION snowflake_catalog.id_at IS 'the ID for a position, or null if a field has no room for it';

CREATE FUNCTION snowflake_catalog.mint_slowly(shard integer, f snowflake_catalog.fields) RETURNS bigint
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    last_counter CONSTANT integer := snowflake_catalog.field_max(snowflake_catalog.counter_bits(f));
    now_ms bigint := snowflake_catalog.clock_ms();
    tolerance_ms integer := 0;
    last bigint;
    next bigint;
BEGIN
    IF (shard >> f.shard_bits = 0 AND (now_ms - f.epoch_ms) >> f.time_bits = 0) IS NOT TRUE THEN
        PERFORM snowflake_catalog.refuse_to_mint(shard, f, now_ms);
    END IF;
    IF snowflake_catalog.unread_bits() <> 0 THEN
        PERFORM snowflake_catalog.read_unread_tables();
        now_ms := snowflake_catalog.clock_ms();
    END IF;

    LOOP
        last := pg_sequence_last_value('snowflake_catalog.last_position');
        IF snowflake_catalog.ms_of(last) >= now_ms - tolerance_ms AND snowflake_catalog.counter_of(last) < last_counter
        THEN
            next := nextval('snowflake_catalog.last_position');
            EXIT WHEN snowflake_catalog.counter_of(next) <= last_counter;
        END IF;

        BEGIN
            next := NULL;
            IF (CASE WHEN tolerance_ms = 0 THEN pg_try_advisory_xact_lock(1936617335, 1718378859)
                     ELSE pg_advisory_xact_lock(1936617335, 1718378859) IS NOT NULL END) THEN
                now_ms := snowflake_catalog.clock_ms();
                last := coalesce(pg_sequence_last_value('snowflake_catalog.last_position'), 0);
                IF snowflake_catalog.ms_of(last) < now_ms THEN
                    next := setval('snowflake_catalog.last_position', snowflake_catalog.position_of(now_ms));
                ELSIF snowflake_catalog.counter_of(last) >= last_counter THEN
                    -- The counter is full.  Wait for the clock to tick before moving to the next millisecond, or any
                    -- role could use up years of IDs in a short time.  We spin, because pg_sleep would sleep on for as
                    -- long as the clock stepped back.
                    FOR look IN 1 .. 20000 LOOP
                        EXIT WHEN snowflake_catalog.clock_ms() <> now_ms;
                    END LOOP;
                    next := setval('snowflake_catalog.last_position',
                                   snowflake_catalog.position_of(snowflake_catalog.ms_of(last) + 1));
                END IF;
            END IF;
            RAISE SQLSTATE 'SF000';
        EXCEPTION WHEN SQLSTATE 'SF000' THEN
            EXIT WHEN next IS NOT NULL;
        END;

        -- Another caller is moving the position.  On a busy server, a queue for the lock would never drain.  So from
        -- now on, accept a position that is up to 100 ms behind the clock.
        tolerance_ms := 100;
    END LOOP;

    IF snowflake_catalog.id_at(next, shard, f) IS NULL THEN
        PERFORM snowflake_catalog.refuse_to_mint(shard, f, snowflake_catalog.ms_of(next));
    END IF;
    RETURN snowflake_catalog.id_at(next, shard, f);
END
$$;
COMMENT ON FUNCTION snowflake_catalog.mint_slowly IS 'a new ID, in whatever state the position is';

-- This handles mint_slowly's usual case in far fewer steps.  It may take the advisory lock, which its caller releases.
CREATE FUNCTION snowflake_catalog.position_after_moving(now_ms bigint, counter_bits integer) RETURNS bigint
    LANGUAGE sql
    RETURN CASE
        WHEN snowflake_catalog.unread_bits() <> 0 THEN NULL
        WHEN CASE WHEN pg_try_advisory_xact_lock(1936617335, 1718378859)
                  THEN snowflake_catalog.ms_of(pg_sequence_last_value('snowflake_catalog.last_position')) < now_ms END
            THEN setval('snowflake_catalog.last_position', snowflake_catalog.position_of(now_ms))
        WHEN snowflake_catalog.ms_of(pg_sequence_last_value('snowflake_catalog.last_position')) >= now_ms - 100
             AND snowflake_catalog.counter_of(pg_sequence_last_value('snowflake_catalog.last_position'))
                 >> counter_bits = 0
            THEN nextval('snowflake_catalog.last_position') END;
COMMENT ON FUNCTION snowflake_catalog.position_after_moving
    IS 'the next position, in a new millisecond unless another caller is moving it there; or else null';

-- The functions below have no SET search_path, which would cost more than all their work.  They are safe without it,
-- because their PL/pgSQL bodies use no operator and no unqualified name.
CREATE FUNCTION snowflake_catalog.move_position(counter_bits integer) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    now_ms pg_catalog.int8 := snowflake_catalog.clock_ms();
    at pg_catalog.int8;
BEGIN
    at := snowflake_catalog.position_after_moving(now_ms, counter_bits);
    RAISE SQLSTATE 'SF000';
EXCEPTION WHEN SQLSTATE 'SF000' THEN
    RETURN at;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.move_position IS 'position_after_moving, with its lock released';

-- The shift makes two tests at once: that the position is in the clock's millisecond, and that its counter has room.
CREATE FUNCTION snowflake_catalog.next_position(f snowflake_catalog.fields) RETURNS bigint
    LANGUAGE sql
    RETURN CASE WHEN (pg_sequence_last_value('snowflake_catalog.last_position')
                      - snowflake_catalog.position_of(snowflake_catalog.clock_ms()))
                     >> snowflake_catalog.counter_bits(f) = 0
                THEN nextval('snowflake_catalog.last_position')
                ELSE snowflake_catalog.move_position(snowflake_catalog.counter_bits(f)) END;
COMMENT ON FUNCTION snowflake_catalog.next_position IS 'the next position if that needs no wait, or else null';

-- "place" is not used here.  It differs between the calls in a query, so that the planner does not merge two calls into
-- one.  See plans.sql.
CREATE FUNCTION snowflake_catalog.mint_in(shard integer, f snowflake_catalog.fields, place integer) RETURNS bigint
    SECURITY DEFINER LANGUAGE plpgsql AS $$
DECLARE
    restored pg_catalog.text := snowflake_catalog.turn_on('enable_memoize');
    at pg_catalog.int8 := snowflake_catalog.next_position(f);
BEGIN
    RETURN COALESCE(snowflake_catalog.id_at(at, shard, f), snowflake_catalog.mint_slowly(shard, f));
END
$$;
COMMENT ON FUNCTION snowflake_catalog.mint_in IS 'a new ID';

-- The layout is a constant here, so PL/pgSQL's cached plans do most of the arithmetic once for each connection.
CREATE FUNCTION snowflake_catalog.mint_default(shard integer, place integer) RETURNS bigint
    SECURITY DEFINER LANGUAGE plpgsql AS $$
DECLARE
    restored pg_catalog.text := snowflake_catalog.turn_on('enable_memoize');
    at pg_catalog.int8 := snowflake_catalog.next_position(snowflake_catalog.preset());
BEGIN
    RETURN COALESCE(snowflake_catalog.id_at(at, shard, snowflake_catalog.preset()),
                    snowflake_catalog.mint_slowly(shard, snowflake_catalog.preset()));
END
$$;
COMMENT ON FUNCTION snowflake_catalog.mint_default IS 'mint_in for the default layout';

CREATE FUNCTION @extschema@.next_snowflake_id(shard integer) RETURNS bigint
    LANGUAGE sql RETURN snowflake_catalog.mint_default(shard, snowflake_catalog.guard_call());
COMMENT ON FUNCTION @extschema@.next_snowflake_id(integer) IS 'a new ID in the default layout';

CREATE FUNCTION @extschema@.next_snowflake_id(shard integer, layout @extschema@.snowflake_layout) RETURNS bigint
    LANGUAGE sql RETURN snowflake_catalog.mint_in(
        shard, snowflake_catalog.fields_of(snowflake_catalog.doubted(layout)), snowflake_catalog.guard_call());
COMMENT ON FUNCTION @extschema@.next_snowflake_id(integer, @extschema@.snowflake_layout) IS 'a new ID';
