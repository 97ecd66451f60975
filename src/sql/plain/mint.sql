--
-- Minting.
--
-- One sequence holds the position of the last ID, whatever its shard and layout:
-- its millisecond, and in the low 20 bits a counter.  The position only ever
-- rises, so no ID repeats, and it is in the WAL before any row that holds the ID.
--
-- Within a millisecond a call just takes nextval, with no lock.  It first looks
-- whether the counter is below 2^16, and there are fewer than 2^18 backends, so
-- nextval never carries into the millisecond.  That is changed only by setval,
-- under a lock, and to a later one; so setval cannot take the position back.
--
-- A transaction-level lock would be held until the commit, and a session-level
-- one could be leaked by a cancel.  So the lock is taken in a block that is
-- then rolled back on purpose, which releases it and leaves the sequence set.
-- Its key is the bytes of "snow" and "flak".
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

CREATE FUNCTION snowflake_catalog.mint(shard integer, f snowflake_catalog.fields) RETURNS bigint
    SECURITY DEFINER LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    -- Any role may call this with any fields, and must not lift the counter's limit.
    last_counter CONSTANT integer := snowflake_catalog.field_max(least(greatest(f.sequence_bits, 0), 16));
    now_ms bigint := snowflake_catalog.clock_ms();
    tolerance_ms integer := 0;
    last bigint;
    next bigint;
BEGIN
    IF (shard >> f.shard_bits = 0 AND (now_ms - f.epoch_ms) >> f.time_bits = 0) IS NOT TRUE THEN
        PERFORM snowflake_catalog.refuse_to_mint(shard, f, now_ms);
    END IF;

    LOOP
        last := pg_sequence_last_value('snowflake_catalog.last_position');
        IF last >> 20 >= now_ms - tolerance_ms AND last & 1048575 < last_counter THEN
            next := nextval('snowflake_catalog.last_position');
            EXIT WHEN next & 1048575 <= last_counter;
        END IF;

        BEGIN
            next := NULL;
            IF (CASE WHEN tolerance_ms = 0 THEN pg_try_advisory_xact_lock(1936617335, 1718378859)
                     ELSE pg_advisory_xact_lock(1936617335, 1718378859) IS NOT NULL END) THEN
                now_ms := snowflake_catalog.clock_ms();
                last := coalesce(pg_sequence_last_value('snowflake_catalog.last_position'), 0);
                IF last >> 20 < now_ms THEN
                    next := setval('snowflake_catalog.last_position', now_ms * 1048576);
                ELSIF last & 1048575 >= last_counter THEN
                    -- A millisecond must cost one, or any role could use up years of IDs.
                    -- pg_sleep would sleep on for as long as the clock stepped back.
                    FOR look IN 1 .. 20000 LOOP
                        EXIT WHEN snowflake_catalog.clock_ms() <> now_ms;
                    END LOOP;
                    next := setval('snowflake_catalog.last_position', ((last >> 20) + 1) * 1048576);
                END IF;
            END IF;
            RAISE SQLSTATE 'SF000';
        EXCEPTION WHEN SQLSTATE 'SF000' THEN
            EXIT WHEN next IS NOT NULL;
        END;

        -- Another caller is moving the position.  On a busy server a queue behind
        -- it would never drain, so we make do with a slightly earlier time.
        tolerance_ms := 100;
    END LOOP;

    IF ((next >> 20) - f.epoch_ms) >> f.time_bits <> 0 THEN
        PERFORM snowflake_catalog.refuse_to_mint(shard, f, next >> 20);
    END IF;
    RETURN (((((next >> 20) - f.epoch_ms) << f.shard_bits) | shard) << f.sequence_bits) | (next & 1048575);
END
$$;
COMMENT ON FUNCTION snowflake_catalog.mint IS 'a new ID';

CREATE FUNCTION @extschema@.next_snowflake_id(shard integer) RETURNS bigint
    LANGUAGE sql RETURN snowflake_catalog.mint(shard, snowflake_catalog.preset('default'));
COMMENT ON FUNCTION @extschema@.next_snowflake_id(integer) IS 'a new ID in the default layout';

CREATE FUNCTION @extschema@.next_snowflake_id(shard integer, layout @extschema@.snowflake_layout) RETURNS bigint
    LANGUAGE sql RETURN snowflake_catalog.mint(shard, snowflake_catalog.fields_of(layout));
COMMENT ON FUNCTION @extschema@.next_snowflake_id(integer, @extschema@.snowflake_layout) IS 'a new ID';

CREATE FUNCTION snowflake_catalog.as_minted(id bigint) RETURNS bigint
    LANGUAGE sql RETURN id;
COMMENT ON FUNCTION snowflake_catalog.as_minted IS 'its argument; only the C edition can guard it in plans';

CREATE FUNCTION snowflake_catalog.mint_many(shard integer, count integer, f snowflake_catalog.fields) RETURNS SETOF bigint
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM snowflake_catalog.refuse_to_mint(shard, f, NULL);
    IF (count >= 0) IS NOT TRUE THEN
        PERFORM snowflake_catalog.refuse_range('count', count, 2147483647, NULL);
    END IF;
    FOR i IN 1 .. count LOOP
        RETURN NEXT snowflake_catalog.mint(shard, f);
    END LOOP;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.mint_many IS 'new IDs, in increasing order';

-- A plan may cache a function in FROM by its arguments, even a volatile one,
-- and so repeat its IDs.  It does not if the scan has a volatile condition.
-- Ours is always true, and reaches the scan when this function is inlined,
-- for which the function must be declared STABLE.  Where it is not inlined, as
-- under WITH ORDINALITY, its ROWS make it look too large to cache.
CREATE FUNCTION @extschema@.next_snowflake_ids(
    shard integer, count integer, layout @extschema@.snowflake_layout DEFAULT 'default') RETURNS SETOF bigint
    STABLE ROWS 1e9 LANGUAGE sql
BEGIN ATOMIC
    SELECT id FROM snowflake_catalog.mint_many(shard, count, snowflake_catalog.fields_of(layout)) id WHERE id >= floor(random());
END;
COMMENT ON FUNCTION @extschema@.next_snowflake_ids(integer, integer, @extschema@.snowflake_layout)
    IS 'new IDs, in increasing order';

CREATE FUNCTION @extschema@.snowflake_local_shard() RETURNS integer
    STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    local_shard CONSTANT integer := pg_sequence_last_value('snowflake_catalog.local_shard');
BEGIN
    IF local_shard IS NULL THEN
        RAISE SQLSTATE '55S03' USING
            MESSAGE = 'this database has no local shard',
            HINT = 'As the role that installed snowflake_id, run SELECT @extschema@.snowflake_set_local_shard(1), with a number that no other database uses.';
    END IF;
    RETURN local_shard;
END
$$;
COMMENT ON FUNCTION @extschema@.snowflake_local_shard() IS 'this database''s shard';

-- This and the next are guarded by the privileges on their sequences, which a
-- restore without privileges leaves closed.
CREATE FUNCTION @extschema@.snowflake_set_local_shard(shard integer) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF (shard >= 0) IS NOT TRUE THEN
        PERFORM snowflake_catalog.refuse_range('shard', shard, 2147483647, NULL);
    END IF;
    PERFORM setval('snowflake_catalog.local_shard', shard);
END
$$;
COMMENT ON FUNCTION @extschema@.snowflake_set_local_shard(integer) IS 'sets the shard that next_snowflake_id() uses';

CREATE FUNCTION @extschema@.snowflake_advance(not_before timestamptz, force boolean DEFAULT false) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    ms CONSTANT numeric := greatest(ceil(snowflake_catalog.ms_of_time(not_before)), 1);
BEGIN
    IF not_before IS NULL OR force IS NULL THEN
        PERFORM snowflake_catalog.refuse_range(CASE WHEN not_before IS NULL THEN 'not_before' ELSE 'force' END, NULL, NULL, NULL);
    ELSIF NOT isfinite(not_before) OR ms >= snowflake_catalog.field_max(43) THEN
        RAISE invalid_parameter_value USING MESSAGE = 'not_before must be finite, and before September 2248';
    ELSIF NOT has_sequence_privilege('snowflake_catalog.last_position', 'UPDATE')
        -- Without this privilege, PostgreSQL 18 would show the sequence as never used.
        OR NOT has_sequence_privilege('snowflake_catalog.last_position', 'SELECT') THEN
        RAISE insufficient_privilege USING MESSAGE = 'permission denied to advance the IDs';
    ELSIF not_before > clock_timestamp() + interval '2 seconds' AND NOT force THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('advancing to %s would put IDs ahead of the clock', not_before),
            HINT = 'Check both clocks. Then wait, or pass force => true.';
    END IF;

    PERFORM pg_advisory_xact_lock(1936617335, 1718378859);
    IF coalesce(pg_sequence_last_value('snowflake_catalog.last_position'), 0) >> 20 < ms THEN
        PERFORM setval('snowflake_catalog.last_position', ms::bigint * 1048576);
    END IF;
    RAISE SQLSTATE 'SF000';
EXCEPTION WHEN SQLSTATE 'SF000' THEN
    NULL;
END
$$;
COMMENT ON FUNCTION @extschema@.snowflake_advance(timestamptz, boolean) IS 'keeps every later ID at or after a time';
