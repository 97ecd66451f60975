--
-- Dropping the partitions that are past.  keep.sql decides which of them must stay.
--

-- If a foreign key refers to the table, DROP TABLE refuses a partition, and its hint to cascade would drop the key.  So
-- in that case each partition is detached first, which checks that no row refers to it.  Detaching rereads the bounds
-- of all the other partitions, so we do it only when there is such a key.
--
-- The check is a query, and row-level security on either table could hide rows from it.  So we lift FORCE ROW LEVEL
-- SECURITY from the caller's own tables meanwhile.  If a policy on another role's table applies, row_security = off
-- makes that an error.
CREATE FUNCTION snowflake_catalog.drop_all(parent regclass, partitions regclass[]) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET row_security = off AS $$
DECLARE
    referrers CONSTANT regclass[] := ARRAY(SELECT conrelid FROM pg_constraint WHERE confrelid = parent);
    forced CONSTANT regclass[] := ARRAY(
        SELECT oid FROM pg_class WHERE referrers <> '{}' AND oid = ANY ((referrers || partitions)::oid[])
        AND relforcerowsecurity AND pg_has_role(relowner, 'USAGE'));
    batch record;
    detail text;
    constraint_name text;
BEGIN
    PERFORM snowflake_catalog.force_row_security(forced, false);
    FOR batch IN
        SELECT relkind, string_agg(partition::text, ', ') AS names
        FROM unnest(partitions) WITH ORDINALITY p (partition, place) JOIN pg_class ON oid = partition
        GROUP BY relkind, CASE WHEN referrers <> '{}' THEN place END ORDER BY min(place)
    LOOP
        IF referrers <> '{}' THEN
            EXECUTE snowflake_catalog.fenced(parent, format('ALTER TABLE %s DETACH PARTITION %s', parent, batch.names));
        END IF;
        EXECUTE format('DROP %s %s', CASE batch.relkind WHEN 'f' THEN 'FOREIGN TABLE' ELSE 'TABLE' END, batch.names);
    END LOOP;
    PERFORM snowflake_catalog.force_row_security(forced, true);
EXCEPTION
    WHEN foreign_key_violation THEN
        GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL, constraint_name = CONSTRAINT_NAME;
        RAISE foreign_key_violation USING
            MESSAGE = format('cannot drop partition %s, because a foreign key refers to its rows', batch.names),
            DETAIL = detail, CONSTRAINT = constraint_name,
            HINT = 'No partition was dropped. Retire the referring rows first, or pass an earlier time.';
    WHEN dependent_objects_still_exist THEN
        GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL;
        RAISE dependent_objects_still_exist USING
            MESSAGE = format('cannot drop partitions of %s, because other objects depend on them', parent),
            DETAIL = detail, HINT = format('No partition was dropped. Make them refer to %s instead.', parent);
    WHEN insufficient_privilege THEN
        RAISE insufficient_privilege USING
            MESSAGE = format('cannot drop partitions of %s: %s', parent, SQLERRM),
            HINT = 'No partition was dropped. Use a role that owns them, and can read all rows that may refer to them.';
END
$$;
COMMENT ON FUNCTION snowflake_catalog.drop_all IS 'drops partitions, unless anything needs one of them';

CREATE FUNCTION @extschema@.snowflake_drop_partitions(
    parent regclass, older_than timestamptz, layout @extschema@.snowflake_layout DEFAULT NULL) RETURNS SETOF text
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    callers_timeout CONSTANT text := current_setting('lock_timeout');
    deadline CONSTANT timestamptz := clock_timestamp() + snowflake_catalog.lock_patience();
    expired regclass[];
    doubtful regclass[];
    named regclass[];
    adjoining regclass;
    newest_end timestamptz;
    names text[];
BEGIN
    PERFORM snowflake_catalog.refuse_nulls('snowflake_drop_partitions', num_nulls(parent, older_than));
    PERFORM snowflake_catalog.lock_partitioning(parent);
    layout := coalesce(layout, snowflake_catalog.key_layout(parent));

    -- List the expired partitions newest first, since newer rows may refer to older rows.  A partition from MINVALUE
    -- can be confirmed by the name of the next partition.  Leave out a partition that is being detached concurrently,
    -- since whoever began that must finish it.
    SELECT coalesce(array_agg(partition ORDER BY ids DESC), '{}'), max(end_at),
           array_agg(partition ORDER BY ids) FILTER (WHERE ids && snowflake_catalog.serial_numbers() OR NOT is_named),
           coalesce(array_agg(partition) FILTER (WHERE is_named), '{}'),
           min(partition::oid) FILTER (WHERE lower_inf(ids) AND abuts_named)
    INTO expired, newest_end, doubtful, named, adjoining
    FROM (SELECT *, lead(is_named) OVER upward AND lead(ids) OVER upward -|- ids AS abuts_named
          FROM @extschema@.snowflake_partitions(parent, layout),
               snowflake_catalog.name_confirms(partition, start_at, end_at) is_named
          WINDOW upward AS (ORDER BY ids)) p
    WHERE end_at <= older_than AND partition NOT IN (SELECT inhrelid FROM pg_inherits WHERE inhdetachpending);
    IF newest_end > clock_timestamp() THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('partition %s has not ended yet', expired[1]),
            DETAIL = format('It ends at %s, and older_than is %s.', newest_end, older_than),
            HINT = 'Pass a time in the past.';
    END IF;
    expired := snowflake_catalog.not_kept(parent, layout, older_than, expired, doubtful, named, adjoining, false);

    WHILE expired <> '{}' LOOP
        BEGIN
            -- Take all the locks first, so that we run into any reader before we do work with the parent locked.
            SET LOCAL lock_timeout = '50ms';
            EXECUTE (SELECT concat('LOCK TABLE ONLY ', parent, string_agg(', ' || oid::regclass::text, ''))
                     FROM pg_class WHERE oid = ANY (expired::oid[]) AND relkind <> 'f');

            -- Check again, since a writer may have stored a row before we had the locks.
            expired := snowflake_catalog.not_kept(
                parent, layout, older_than, expired, doubtful, named, adjoining, true);
            names := ARRAY(SELECT relname FROM unnest(expired) WITH ORDINALITY e (partition, place)
                           JOIN pg_class ON oid = partition ORDER BY place DESC);
            PERFORM snowflake_catalog.drop_all(parent, expired);
            EXIT;
        EXCEPTION WHEN lock_not_available THEN
            PERFORM snowflake_catalog.pause_for_locks(parent, deadline);
        END;
    END LOOP;
    PERFORM set_config('lock_timeout', callers_timeout, true);
    RETURN QUERY SELECT unnest(names) WHERE expired <> '{}';
END
$$;
COMMENT ON FUNCTION @extschema@.snowflake_drop_partitions(regclass, timestamptz, @extschema@.snowflake_layout)
    IS 'drops the partitions that end at or before a time';
