--
-- Locking a partitioned table.
--
-- A request for a strong lock makes every later writer queue behind it, for as
-- long as it waits for some reader.  So creating and dropping wait only briefly,
-- give up every lock, let the writers through, and try again.
--

CREATE FUNCTION snowflake_catalog.lock_patience() RETURNS interval
    STABLE LANGUAGE sql
    RETURN coalesce(nullif(current_setting('lock_timeout'), '0'), '10s')::interval;
COMMENT ON FUNCTION snowflake_catalog.lock_patience IS 'how long to keep trying for locks';

-- This keeps a concurrent call out, but no reader or writer, so it can wait for
-- longer.  It must, since autovacuum gives way only after deadlock_timeout.
CREATE FUNCTION snowflake_catalog.lock_partitioning(parent regclass) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM snowflake_catalog.partition_key(parent);
    PERFORM set_config('lock_timeout', extract(epoch FROM snowflake_catalog.lock_patience()) || 's', true);
    EXECUTE format('LOCK TABLE ONLY %s IN SHARE UPDATE EXCLUSIVE MODE', parent);
END
$$;
COMMENT ON FUNCTION snowflake_catalog.lock_partitioning
    IS 'keeps a table''s set of partitions from changing; the caller restores lock_timeout';

CREATE FUNCTION snowflake_catalog.pause_for_locks(parent regclass, deadline timestamptz) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF clock_timestamp() >= deadline THEN
        RAISE lock_not_available USING
            MESSAGE = format('could not lock the partitions of %s in time', parent),
            DETAIL = 'Another transaction is using them. Nothing was changed.',
            HINT = 'Try again later, or set a longer lock_timeout.';
    END IF;
    PERFORM pg_sleep(0.1 + random() / 5);
END
$$;
COMMENT ON FUNCTION snowflake_catalog.pause_for_locks IS 'waits before another try for locks, or gives up';
