--
-- Keeping superusers out of the old database.  These routines run in another database of the same server.
--
-- While the copy takes the last changes, the old database allows no connections.  It cannot stay that way, since
-- pg_dumpall would silently skip it.  So once it has been replaced, it gets a name that no application knows, and
-- allows connections again.
--

CREATE TEMPORARY VIEW closed_databases AS
SELECT d.oid, datname, option_value::jsonb AS closure
FROM pg_database d JOIN pg_db_role_setting ON (setdatabase, setrole) = (d.oid, 0), pg_options_to_table(setconfig)
WHERE option_name = 'snowflake_convert_online.closure';

-- Check that the database is still closed only after altering it.  It may have been reopened while ALTER DATABASE
-- waited for its row in pg_database.
CREATE FUNCTION pg_temp.allow_connections(database name, are_allowed boolean) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('ALTER DATABASE %I ALLOW_CONNECTIONS %s', database, are_allowed::text);
    PERFORM pg_temp.refuse('the cut-over was given up:', '{the old database is open}')
    WHERE database NOT IN (SELECT datname FROM closed_databases);
END
$$;

CREATE PROCEDURE pg_temp.rename_closed(database name, new_name name) LANGUAGE plpgsql AS $$
BEGIN
    IF new_name <> database AND new_name IN (SELECT datname FROM pg_database) THEN
        RAISE duplicate_database USING
            MESSAGE = format('the old database cannot be renamed to "%s", which is another database''s name', new_name),
            HINT = 'Rename that one, and run this command again.';
    END IF;
    PERFORM pg_temp.allow_connections(database, false);
    COMMIT;

    SET LOCAL client_min_messages = error;
    LOOP
        PERFORM pg_stat_clear_snapshot(), pg_sleep(0.002);
        PERFORM pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = database;
        EXIT WHEN NOT FOUND;
    END LOOP;
    IF new_name <> database THEN
        EXECUTE format('ALTER DATABASE %I RENAME TO %I', database, new_name);
    END IF;
    PERFORM pg_temp.allow_connections(new_name, true);
END
$$;

-- Lets the program connect to a closed database, given its present or former name.  Returns its present name, or null
-- if no closed database has or had the given name.
CREATE PROCEDURE pg_temp.make_reachable(INOUT database name) LANGUAGE plpgsql AS $$
DECLARE
    closed record;
BEGIN
    SELECT *, pg_temp.run_holder(oid, 'old') AS holder INTO closed
    FROM closed_databases JOIN pg_database USING (oid, datname)
    WHERE datname = database OR closure ->> 'name' = database AND database NOT IN (SELECT datname FROM pg_database)
    ORDER BY closure ->> 'at' DESC;
    database := closed.datname;
    IF NOT FOUND OR closed.datallowconn THEN
        RETURN;
    ELSIF closed.holder IS NOT NULL THEN
        PERFORM pg_temp.refuse_other_run('old', closed.holder);
    ELSIF closed.closure ? 'replaced_by' THEN
        database := closed.closure ->> 'new_name';
        CALL pg_temp.rename_closed(closed.datname, database);
    ELSE
        PERFORM pg_temp.allow_connections(database, true);
    END IF;
END
$$;
