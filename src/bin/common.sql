--
-- What every step uses.
--
-- The program creates the routines of all these files in each of its sessions, as temporary objects.  So it installs
-- nothing in the old database.  Each file says whether its routines are for the old database or the new.
--

-- With session_replication_role = replica, the session fires none of the user's ordinary triggers, such as one that
-- records DDL in a table.  Our statements may hold a password, so they are kept out of the log and pg_stat_statements.
PREPARE settle AS
SELECT set_config(name, value, false)
FROM pg_settings JOIN (VALUES ('session_replication_role', 'replica'), ('log_min_messages', 'panic'),
                              ('pg_stat_statements.track', 'none'), ('transaction_timeout', '0'), ('jit', 'off'))
    s (name, value) USING (name)
WHERE context = 'user' OR current_setting('is_superuser')::boolean;
EXECUTE settle;

-- Some routines refer to objects that exist in only one of the two databases.
SET LOCAL check_function_bodies = off;

CREATE TEMPORARY VIEW this_database AS SELECT * FROM pg_database WHERE datname = current_database();

CREATE FUNCTION pg_temp.identity() RETURNS text LANGUAGE sql AS $$
    SELECT format('%s_%s', oid, system_identifier) FROM this_database, pg_control_system()
$$;

-- Unlike to_regclass, this needs no privilege on the schema.
CREATE FUNCTION pg_temp.has_relation(schema text, relation text) RETURNS boolean LANGUAGE sql AS $$
    SELECT EXISTS (SELECT FROM pg_class WHERE relname = $2 AND relnamespace = to_regnamespace($1))
$$;

CREATE FUNCTION pg_temp.edition() RETURNS text LANGUAGE sql AS $$
    SELECT CASE WHEN pg_temp.has_relation('snowflake_catalog', 'mark') THEN 'C'
                WHEN pg_temp.has_relation('snowflake_catalog', 'last_position') THEN 'plain' END
$$;

-- The tables that are replicated.  As in a dump, an extension's table counts only if it is registered as holding the
-- user's data.  The mark and pg_cron's jobs are carried by other means, and the counts of backdated IDs need not be
-- carried.
CREATE TEMPORARY VIEW carried_tables AS
SELECT c.oid::regclass AS relation, relpersistence, relreplident, extname
FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
LEFT JOIN pg_depend ON (classid, objid, deptype) = (c.tableoid, c.oid, 'e') LEFT JOIN pg_extension e ON e.oid = refobjid
WHERE relkind = 'r' AND relpersistence <> 't' AND (e.oid IS NULL OR c.oid = ANY (extconfig))
  AND nspname NOT IN ('pg_catalog', 'information_schema', 'snowflake_convert_online')
  AND NOT (nspname = 'snowflake_catalog' AND relname IN ('mark', 'backdated'))
  AND (extname, relname) IS DISTINCT FROM ('pg_cron', 'job');

CREATE FUNCTION pg_temp.run(VARIADIC statements text[]) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    statement text;
BEGIN
    FOREACH statement IN ARRAY array_remove(coalesce(statements, '{}'), NULL) LOOP
        EXECUTE statement;
    END LOOP;
END
$$;

CREATE FUNCTION pg_temp.refuse(message text, problems text[], hint text DEFAULT NULL) RETURNS void
    LANGUAGE plpgsql AS $$
BEGIN
    IF problems <> '{}' THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = message, DETAIL = concat_ws(E'\n', '- ' || array_to_string(problems, E'\n- '), hint);
    END IF;
END
$$;

CREATE FUNCTION pg_temp.warn(warnings text[]) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    warning text;
BEGIN
    FOREACH warning IN ARRAY warnings LOOP
        RAISE WARNING '%', warning;
    END LOOP;
END
$$;

CREATE FUNCTION pg_temp.require_superuser(side text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    IF NOT current_setting('is_superuser')::boolean THEN
        RAISE insufficient_privilege USING MESSAGE = format('role %I is not a superuser on the %s server', user, side);
    END IF;
END
$$;

CREATE FUNCTION pg_temp.run_lock(side text) RETURNS bigint LANGUAGE sql AS $$
    SELECT CASE side WHEN 'old' THEN 8317708086016897024 ELSE 8317708086016897025 END
$$;

-- Returns the ID of the process through which a run of this program is using a database, or null.
CREATE FUNCTION pg_temp.run_holder(database oid, side text) RETURNS integer LANGUAGE sql AS $$
    SELECT min(pid) FROM pg_locks l
    WHERE (locktype, l.database) = ('advisory', $1) AND granted
      AND classid::bigint << 32 | objid::bigint = pg_temp.run_lock(side)
$$;

CREATE FUNCTION pg_temp.refuse_other_run(side text, holder integer) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    RAISE object_in_use USING
        MESSAGE = format('another run of this program is using the %s database', side),
        HINT = format('Stop it, or end its session, which is process %s.', holder);
END
$$;

-- This waits a while for the lock, since a run that was killed may have left a session that is finishing its statement.
CREATE FUNCTION pg_temp.lock_out_other_runs(side text) RETURNS void LANGUAGE plpgsql SET lock_timeout = '15s' AS $$
BEGIN
    PERFORM pg_advisory_lock(pg_temp.run_lock(side));
EXCEPTION WHEN lock_not_available THEN
    PERFORM pg_temp.refuse_other_run(side, pg_temp.run_holder(oid, side)) FROM this_database;
END
$$;

-- The background workers that extensions run in this database.  pg_cron's launcher is left out, as it only starts jobs.
CREATE TEMPORARY VIEW background_workers AS
SELECT pid, backend_type FROM pg_stat_activity
WHERE datname = current_database()
  AND backend_type !~ '^(autovacuum|client backend|logical replication|parallel worker|pg_cron launcher|walsender)';

CREATE FUNCTION pg_temp.claim(side text) RETURNS void LANGUAGE sql AS $$
    SELECT pg_temp.require_superuser(side), pg_temp.lock_out_other_runs(side)
$$;
