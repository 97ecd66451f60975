--
-- Dropping the partitions that are past.
--

-- A sequence's numbers read as the layout's epoch, though their rows may be seconds old.
CREATE FUNCTION snowflake_catalog.reason_to_keep(partition regclass, key_column name) RETURNS text
    -- A policy that hid rows would hide those numbers.
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET row_security = off AS $$
DECLARE
    lowest bigint;
BEGIN
    IF current_setting('transaction_isolation') IN ('repeatable read', 'serializable') THEN
        RETURN 'It may hold IDs that were not minted, and only read committed would show them all.';
    END IF;

    -- Unlike a search for small IDs, min() is sure to use an index if there is one.
    EXECUTE format('SELECT min(%I) FROM %s', key_column, partition) INTO lowest;
    RETURN CASE WHEN lowest <@ snowflake_catalog.serial_numbers()
                THEN format('It holds ID %s, which is too small to have been minted.', lowest) END;
EXCEPTION WHEN insufficient_privilege THEN
    RETURN 'It may hold IDs that were not minted, and you cannot read all its rows.';
END
$$;
COMMENT ON FUNCTION snowflake_catalog.reason_to_keep IS 'why the age of a partition''s rows is unknown, or null';

-- Only the doubtful ones are read, which are those whose range admits a sequence's numbers.
CREATE FUNCTION snowflake_catalog.without_undated(parent regclass, partitions regclass[], doubtful regclass[])
    RETURNS regclass[] LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    partition regclass;
    reason text;
BEGIN
    FOR partition IN SELECT p FROM unnest(doubtful) p WHERE p = ANY (partitions) LOOP
        reason := snowflake_catalog.reason_to_keep(partition, snowflake_catalog.partition_key(parent));
        CONTINUE WHEN reason IS NULL;
        RAISE WARNING 'partition % is kept, because the age of its rows is unknown', partition
            USING DETAIL = reason, HINT = 'Once you know that they are old enough, detach and drop it yourself.';
        partitions := array_remove(partitions, partition);
    END LOOP;
    RETURN partitions;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.without_undated IS 'leaves out, with a warning, the partitions that must be kept';

-- Detaching checks that no row refers to the partition.  Dropping alone would
-- refuse any foreign key to the parent, and suggest CASCADE, which drops the key.
CREATE FUNCTION snowflake_catalog.drop_partition(parent regclass, partition regclass) RETURNS text
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    qualified_name CONSTANT text := partition;
    original CONSTANT pg_class := (SELECT c FROM pg_class c WHERE oid = partition);
    detail text;
    constraint_name text;
BEGIN
    -- That check is a query, from which row-level security would hide the partition's rows.
    IF original.relforcerowsecurity THEN
        EXECUTE format('ALTER TABLE %s NO FORCE ROW LEVEL SECURITY', partition);
    END IF;
    EXECUTE format('ALTER TABLE %s DETACH PARTITION %s', parent, partition);
    EXECUTE format('DROP %s %s', CASE original.relkind WHEN 'f' THEN 'FOREIGN TABLE' ELSE 'TABLE' END, partition);
    RETURN original.relname;
EXCEPTION
    WHEN foreign_key_violation THEN
        GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL, constraint_name = CONSTRAINT_NAME;
        RAISE foreign_key_violation USING
            MESSAGE = format('cannot drop partition %s, because a foreign key refers to its rows', qualified_name),
            DETAIL = detail, CONSTRAINT = constraint_name,
            HINT = 'No partition was dropped. Retire the referring rows first, or pass an earlier time.';
    WHEN dependent_objects_still_exist THEN
        GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL;
        RAISE dependent_objects_still_exist USING
            MESSAGE = format('cannot drop partition %s, because other objects depend on it', qualified_name),
            DETAIL = detail, HINT = format('No partition was dropped. Make them refer to %s instead.', parent);
END
$$;
COMMENT ON FUNCTION snowflake_catalog.drop_partition IS 'detaches and drops a partition, and returns its name';

CREATE FUNCTION @extschema@.snowflake_drop_partitions(
    parent regclass, older_than timestamptz, layout @extschema@.snowflake_layout DEFAULT NULL) RETURNS SETOF text
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    callers_timeout CONSTANT text := current_setting('lock_timeout');
    deadline CONSTANT timestamptz := clock_timestamp() + snowflake_catalog.lock_patience();
    expired regclass[];
    doubtful regclass[];
    newest_end timestamptz;
    partition regclass;
    dropped text[];
BEGIN
    PERFORM snowflake_catalog.refuse_nulls('snowflake_drop_partitions', num_nulls(parent, older_than));
    PERFORM snowflake_catalog.lock_partitioning(parent);

    -- The newest goes first, since its rows may refer to those of older ones.
    SELECT coalesce(array_agg(p.partition ORDER BY ids DESC), '{}'), max(end_at),
           array_agg(p.partition ORDER BY ids) FILTER (WHERE ids && snowflake_catalog.serial_numbers())
    INTO expired, newest_end, doubtful
    FROM @extschema@.snowflake_partitions(parent, layout) p WHERE end_at <= older_than;
    IF newest_end > clock_timestamp() THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('partition %s has not ended yet', expired[1]),
            DETAIL = format('It ends at %s, and older_than is %s.', newest_end, older_than),
            HINT = 'Pass a time in the past.';
    END IF;
    expired := snowflake_catalog.without_undated(parent, expired, doubtful);

    LOOP
        BEGIN
            SET LOCAL lock_timeout = '50ms';
            dropped := '{}';

            -- Find a reader before any work is done with the parent locked.
            IF expired <> '{}' THEN
                EXECUTE (SELECT concat('LOCK TABLE ONLY ', parent, string_agg(', ' || oid::regclass::text, ''))
                         FROM pg_class WHERE oid = ANY (expired::oid[]) AND relkind <> 'f');
            END IF;

            -- A writer may have stored a small number before we had the locks.
            expired := snowflake_catalog.without_undated(parent, expired, doubtful);
            FOREACH partition IN ARRAY expired LOOP
                dropped := snowflake_catalog.drop_partition(parent, partition) || dropped;
            END LOOP;
            PERFORM set_config('lock_timeout', callers_timeout, true);
            RETURN QUERY SELECT unnest(dropped);
            RETURN;
        EXCEPTION WHEN lock_not_available THEN
            PERFORM snowflake_catalog.pause_for_locks(parent, deadline);
        END;
    END LOOP;
END
$$;
COMMENT ON FUNCTION @extschema@.snowflake_drop_partitions(regclass, timestamptz, @extschema@.snowflake_layout)
    IS 'drops the partitions that end at or before a time';
