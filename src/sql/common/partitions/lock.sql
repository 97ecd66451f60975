--
-- Locking a partitioned table.
--
-- While a request for a strong lock waits for a reader, every later writer queues behind the request.  So the routines
-- that create and drop partitions wait only briefly.  If that fails, they release the strong locks, let the writers
-- through, and try again.
--

CREATE FUNCTION snowflake_catalog.lock_patience() RETURNS interval
    STABLE LANGUAGE sql
    RETURN coalesce(nullif(current_setting('lock_timeout'), '0'), '10s')::interval;
COMMENT ON FUNCTION snowflake_catalog.lock_patience IS 'how long to keep trying for locks';

-- This lock keeps out a concurrent call, but no reader or writer, so a long wait for it does no harm.  The wait must be
-- long, since autovacuum gives up its conflicting lock only after deadlock_timeout.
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
