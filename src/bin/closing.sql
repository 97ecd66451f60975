--
-- Closing the old database, and opening it again.
--
-- At first the database is closed by a connection limit of 0, and made read-only by default.  A superuser can still
-- connect, so pg_dump can read the schema.  Later, renaming.sql keeps superusers out too.
--
-- The "closure" records the database's earlier name, connection limit and read-only setting.  It is stored as JSON in a
-- setting of the database, in the same transaction that closes the database.
--

CREATE FUNCTION pg_temp.own_setting(setting text) RETURNS text LANGUAGE sql AS $$
    SELECT value FROM pg_temp.settings() WHERE role IS NULL AND name = setting
$$;

CREATE FUNCTION pg_temp.set_own(setting text, value text) RETURNS void LANGUAGE sql AS $$
    SELECT pg_temp.run(format('ALTER DATABASE %I SET %s TO %s', current_database(), setting,
                              coalesce(quote_literal(value), 'DEFAULT')))
$$;

CREATE FUNCTION pg_temp.closure() RETURNS jsonb LANGUAGE sql AS $$
    SELECT pg_temp.own_setting('snowflake_convert_online.closure')::jsonb
$$;

CREATE FUNCTION pg_temp.close() RETURNS void LANGUAGE sql AS $$
    SELECT pg_temp.set_own('snowflake_convert_online.closure', jsonb_build_object(
               'at', now(), 'limit', datconnlimit, 'name', datname,
               'new_name', format('replaced_%s_%s', oid, datname)::name,
               'read_only', pg_temp.own_setting('default_transaction_read_only'))::text),
           pg_temp.set_own('default_transaction_read_only', 'on'),
           pg_temp.run(format('ALTER DATABASE %I CONNECTION LIMIT 0', datname))
    FROM this_database
$$;

-- Ends the sessions that began after a time, except ours, and returns whether there were any.  A session that is still
-- starting is ended too, since it may have read the former settings.  Such a session shows only by its lock on the
-- database.
CREATE FUNCTION pg_temp.expel(since timestamptz) RETURNS boolean LANGUAGE sql SET client_min_messages = error AS $$
    SELECT count(pg_terminate_backend(pid)) > 0 FROM (
        SELECT pid FROM pg_locks, this_database d
        WHERE (classid, objid, mode) = ('pg_database'::regclass, d.oid, 'RowExclusiveLock')
        UNION ALL
        SELECT pid FROM pg_stat_activity
        WHERE datname = current_database()
          AND (backend_type = 'client backend' OR pid IN (SELECT pid FROM background_workers)
               OR backend_xid IS NOT NULL AND backend_type <> 'pg_cron launcher')
          AND backend_start > since AND (application_name, usename) <> ('snowflake_convert_online', session_user)) s
$$;

CREATE FUNCTION pg_temp.last_facts() RETURNS jsonb LANGUAGE sql AS $$
    SELECT jsonb_build_object('limit', pg_temp.closure() -> 'limit', 'tables', ARRAY(TABLE published_tables),
                              'jobs', ARRAY(SELECT pg_temp.jobs()),
                              'sequences', ARRAY(SELECT s FROM pg_temp.sequences() s))
$$;

CREATE FUNCTION pg_temp.stay_closed(new text) RETURNS void LANGUAGE sql AS $$
    SELECT pg_temp.set_own('snowflake_convert_online.closure',
                           (pg_temp.closure() || jsonb_build_object('replaced_by', new))::text)
$$;

CREATE FUNCTION pg_temp.is_replaced_by(new text) RETURNS boolean LANGUAGE sql AS $$
    SELECT pg_temp.closure() ->> 'replaced_by' IS NOT DISTINCT FROM new
$$;

-- Returns the closure's "name" or "new_name", or null if the database has that name already.
CREATE FUNCTION pg_temp.other_name(which text) RETURNS text LANGUAGE sql AS $$
    SELECT nullif(pg_temp.closure() ->> which, current_database())
$$;

CREATE FUNCTION pg_temp.warn_if_closed() RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    IF pg_temp.closure() IS NOT NULL THEN
        RAISE WARNING 'the old database is closed; unless a cut-over is running, run cut-over or abort';
    END IF;
END
$$;

CREATE FUNCTION pg_temp.check_abortable() RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    IF pg_temp.is_copy() THEN
        RAISE invalid_parameter_value USING MESSAGE = '--old names the copy; are --old and --new swapped?';
    ELSIF pg_temp.closure() ? 'replaced_by' THEN
        RAISE WARNING 'the old database lacks whatever was written to the new one, which stays open too';
    END IF;
END
$$;

CREATE PROCEDURE pg_temp.reopen(even_if_replaced boolean) LANGUAGE plpgsql AS $$
DECLARE
    closure CONSTANT jsonb := pg_temp.closure();
BEGIN
    IF closure IS NULL OR closure ? 'replaced_by' AND NOT even_if_replaced THEN
        RETURN;
    END IF;
    PERFORM pg_temp.set_own('default_transaction_read_only', closure ->> 'read_only'),
            pg_temp.set_own('snowflake_convert_online.closure', NULL);
    EXECUTE format('ALTER DATABASE %I ALLOW_CONNECTIONS true CONNECTION LIMIT %s', current_database(),
                   (closure ->> 'limit')::integer);
    COMMIT;

    -- End the sessions of superusers who connected while the database was closed, since they would stay read-only.
    PERFORM pg_temp.expel((closure ->> 'at')::timestamptz);
END
$$;

-- Reopens the database once the program's main session, the process "program", has ended.  If that session has not
-- ended after the given seconds, this terminates it.
CREATE PROCEDURE pg_temp.reopen_after(program integer, seconds integer, even_if_replaced boolean)
    LANGUAGE plpgsql AS $$
BEGIN
    BEGIN
        PERFORM set_config('lock_timeout', (1 + 1000 * seconds)::text, true);
        PERFORM pg_advisory_xact_lock(pg_temp.run_lock('old'));
    EXCEPTION WHEN lock_not_available THEN
        PERFORM pg_terminate_backend(pid) FROM pg_stat_activity
        WHERE pid = program AND application_name = 'snowflake_convert_online';
        PERFORM pg_advisory_xact_lock(pg_temp.run_lock('old'));
    END;
    SET LOCAL lock_timeout = 0;
    CALL pg_temp.reopen(even_if_replaced);
END
$$;
