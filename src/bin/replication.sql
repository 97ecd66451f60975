--
-- Filling the copy by logical replication, and watching the progress.
--

-- In the old database, returns the names of the subscriber's slots, which are kept in the publication's comment.
-- Returns null if there is no publication.
CREATE FUNCTION pg_temp.published_for() RETURNS jsonb LANGUAGE sql AS $$
    SELECT coalesce(obj_description(oid, 'pg_publication'), '{}')::jsonb FROM pg_publication
    WHERE pubname = 'snowflake_convert_online'
$$;

CREATE FUNCTION pg_temp.publish(subscriber jsonb) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    IF pg_temp.published_for() IS NULL THEN
        PERFORM pg_temp.refuse('the old database cannot be published:', ARRAY(SELECT pg_temp.data_problems()));
        EXECUTE concat('CREATE PUBLICATION snowflake_convert_online',
                       (SELECT ' FOR TABLE ' || string_agg('ONLY ' || relation, ', ') FROM carried_tables));
        EXECUTE format('COMMENT ON PUBLICATION snowflake_convert_online IS %L', subscriber);
    ELSIF pg_temp.published_for() <> subscriber THEN
        RAISE object_in_use USING MESSAGE = 'the old database has another conversion; run abort to end that one';
    END IF;
END
$$;

-- The name of the slot, if it has yet to be created.  The subscription cannot create it, since CREATE SUBSCRIPTION
-- would wait for itself if both databases are on one server.  Creating a slot inside a function can fail too, so the
-- program creates it directly.
CREATE TEMPORARY VIEW missing_slot AS
SELECT slot FROM (SELECT pg_temp.published_for() ->> 'slot') s (slot)
WHERE slot NOT IN (SELECT slot_name FROM pg_replication_slots);

CREATE TEMPORARY VIEW published_tables AS
SELECT prrelid::regclass AS relation FROM pg_publication p JOIN pg_publication_rel ON prpubid = p.oid
WHERE pubname = 'snowflake_convert_online';

CREATE FUNCTION pg_temp.progress() RETURNS jsonb LANGUAGE sql AS $$
    SELECT jsonb_build_object(
        'tables', ARRAY(TABLE published_tables),
        'bytes', (SELECT coalesce(sum(pg_table_size(relation)), 0) FROM published_tables),
        'lag', (SELECT pg_current_wal_lsn() - confirmed_flush_lsn FROM pg_replication_slots
                WHERE slot_name = pg_temp.published_for() ->> 'slot'))
$$;

-- Drops the slots and the publication.  Returns false if a slot is still in use.  Its process has then been told to
-- stop, so the caller can try again.
CREATE FUNCTION pg_temp.unpublish() RETURNS boolean LANGUAGE plpgsql SET client_min_messages = error AS $$
DECLARE
    slot record;
BEGIN
    FOR slot IN
        SELECT * FROM pg_replication_slots, pg_temp.published_for() subscriber
        WHERE slot_name = subscriber ->> 'slot' OR slot_name LIKE subscriber ->> 'filling_slots'
    LOOP
        PERFORM pg_terminate_backend(slot.active_pid);
        PERFORM pg_drop_replication_slot(slot.slot_name);
    END LOOP;
    DROP PUBLICATION IF EXISTS snowflake_convert_online;
    RETURN true;
EXCEPTION WHEN object_in_use OR undefined_object THEN
    RETURN false;
END
$$;

-- The rest is for the new database.
CREATE TEMPORARY VIEW subscription AS
SELECT oid FROM pg_subscription
WHERE subname = 'snowflake_convert_online' AND subdbid = (SELECT oid FROM this_database);

CREATE TEMPORARY VIEW subscribed_tables AS
SELECT srrelid::regclass AS relation, srsubstate FROM pg_subscription_rel WHERE srsubid = (TABLE subscription);

CREATE TEMPORARY VIEW workers AS
SELECT pid, relid, received_lsn FROM pg_stat_subscription WHERE subid = (TABLE subscription) AND pid IS NOT NULL;

-- The slot is named after the copy, so that an abandoned copy cannot consume the changes that are meant for another.
CREATE FUNCTION pg_temp.slot() RETURNS text LANGUAGE sql AS $$
    SELECT 'snowflake_convert_online_' || pg_temp.identity()
$$;

CREATE FUNCTION pg_temp.subscribe(conninfo text, connect boolean) RETURNS void LANGUAGE sql AS $$
    SELECT pg_temp.run(format(
        'CREATE SUBSCRIPTION snowflake_convert_online CONNECTION %L PUBLICATION snowflake_convert_online '
        'WITH (slot_name = %L, connect = %L, create_slot = false, enabled = false, streaming = false)',
        conninfo, pg_temp.slot(), connect::text))
$$;

CREATE FUNCTION pg_temp.subscriber() RETURNS jsonb LANGUAGE sql AS $$
    SELECT jsonb_build_object('slot', pg_temp.slot(),
                              'filling_slots', format('pg_%s_sync_%%_%s', oid, system_identifier))
    FROM subscription, pg_control_system()
$$;

CREATE FUNCTION pg_temp.has_begun() RETURNS boolean LANGUAGE sql AS $$
    SELECT is_ready OR EXISTS (TABLE subscribed_tables) FROM snowflake_convert_online.state
$$;

CREATE FUNCTION pg_temp.show_progress(old jsonb) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    RAISE INFO '%', (
        SELECT format('%s of %s tables filled, %s copied of about %s, lag %s', count(*) FILTER (WHERE srsubstate = 'r'),
                      count(*), pg_size_pretty(coalesce(sum(pg_table_size(relation)), 0)),
                      pg_size_pretty((old ->> 'bytes')::numeric),
                      coalesce(pg_size_pretty((old ->> 'lag')::numeric), 'unknown, as the slot is gone'))
        FROM subscribed_tables);
END
$$;

-- A worker that fails leaves its error only in the log, and PostgreSQL restarts it a little later, for ever.  So
-- "sightings" records each worker that we see, and three workers for the same job mean a failure.  A worker may also
-- fail too quickly to be seen.  So "tallies" records when the number of unfilled tables changed, which shows whether
-- there is progress.
CREATE TEMPORARY TABLE sightings (pid integer PRIMARY KEY, relid oid, first_at timestamptz, last_at timestamptz);
CREATE TEMPORARY TABLE tallies (tables_left integer PRIMARY KEY, first_at timestamptz);

-- Raises an error if the workers keep failing.  Otherwise returns whether they have been seen to keep running.
CREATE FUNCTION pg_temp.watch_workers(patience interval DEFAULT
        2 * current_setting('wal_retrieve_retry_interval')::interval + '5 seconds') RETURNS boolean
    LANGUAGE plpgsql AS $$
DECLARE
    unfilled CONSTANT oid[] := ARRAY(SELECT relation FROM subscribed_tables WHERE srsubstate NOT IN ('s', 'r'));
    failing text;
BEGIN
    INSERT INTO sightings SELECT pid, relid, now(), now() FROM workers ON CONFLICT (pid) DO UPDATE SET last_at = now();
    INSERT INTO tallies VALUES (cardinality(unfilled), now()) ON CONFLICT DO NOTHING;

    SELECT coalesce('fills ' || relid::regclass, 'applies changes') INTO failing
    FROM sightings GROUP BY relid HAVING count(*) >= 3;
    IF now() - patience > greatest((SELECT max(last_at) FROM sightings WHERE relid IS NULL),
                                   (SELECT min(first_at) FROM tallies)) THEN
        failing := 'applies changes';
    ELSIF unfilled <> '{}' AND now() - patience > greatest((SELECT max(last_at) FROM sightings WHERE relid IS NOT NULL),
                                                           (SELECT max(first_at) FROM tallies)) THEN
        failing := 'fills ' || array_to_string(unfilled[:5]::regclass[], ' or ');
    END IF;
    IF failing IS NOT NULL THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('the replication worker that %s has failed', failing),
            DETAIL = format('Its error is in the new server''s log%s.', ', ' || pg_current_logfile()),
            HINT = 'Remove the cause, and run this command again. Until then, or until you run abort, '
                   'the old server keeps its WAL.';
    END IF;
    RETURN (SELECT count(DISTINCT relid IS NULL) >= 1 + (unfilled <> '{}')::integer FROM sightings
            WHERE last_at = now() AND last_at > first_at + interval '0.2 seconds');
END
$$;

-- Refuses to go on unless the subscription lists every published table.  A subscription silently skips the changes to a
-- table that it does not list.  That happens to a table on the copy that has taken another table's name.  It happens to
-- every table if the address in --old leads the new server to some other database.
CREATE FUNCTION pg_temp.check_subscribed(old jsonb) RETURNS void LANGUAGE sql AS $$
    SELECT pg_temp.refuse('the copy does not follow the old database:', ARRAY(
        SELECT format('table %s gets no changes', name)
        FROM pg_temp.items(old, 'tables') name LEFT JOIN subscribed_tables ON relation = to_regclass(name)
        WHERE relation IS NULL ORDER BY 1 LIMIT 10),
        'Run abort, and begin again. No table may be renamed or replaced on the copy, and the address in --old must '
        'lead to the same database from the new server.')
$$;

CREATE FUNCTION pg_temp.is_filled() RETURNS boolean LANGUAGE sql AS $$
    SELECT pg_temp.watch_workers();
    SELECT NOT EXISTS (SELECT FROM subscribed_tables WHERE srsubstate <> 'r')
$$;

-- Once the marker has been received, every earlier commit has been applied.  A single worker applies the commits in
-- order, and reads no further until it has applied each.
CREATE FUNCTION pg_temp.has_received(marker pg_lsn) RETURNS boolean LANGUAGE sql AS $$
    SELECT EXISTS (SELECT FROM workers WHERE relid IS NULL AND received_lsn >= marker)
$$;
