--
-- Moving pg_cron's jobs, so that each job is active in only one of the two databases at a time.
--
-- The table of jobs is not replicated, or the copy would run the jobs too.  Its rows are copied in the transaction that
-- opens the new database.  By then, no job can connect to the old database.
--

CREATE FUNCTION pg_temp.has_cron() RETURNS boolean LANGUAGE sql AS $$
    SELECT EXISTS (SELECT FROM pg_extension WHERE extname = 'pg_cron')
$$;

-- In the old database, returns each job.  runs_here is true if the job connects to this database and this server's
-- port.
CREATE FUNCTION pg_temp.jobs() RETURNS SETOF jsonb LANGUAGE plpgsql AS $$
BEGIN
    IF pg_temp.has_cron() AND current_setting('is_superuser')::boolean THEN
        RETURN QUERY SELECT to_jsonb(j) || jsonb_build_object(
            'runs_here', (database, nodeport) = (current_database(), current_setting('port')::integer)) FROM cron.job j;
    END IF;
END
$$;

CREATE FUNCTION pg_temp.job_losses() RETURNS SETOF text LANGUAGE sql AS $$
    SELECT format('pg_cron''s job %s runs in another database, and stops at the cut-over; it is carried, but inactive',
                  job ->> 'jobid')
    FROM pg_temp.jobs() job WHERE job @> '{"runs_here": false, "active": true}'
    UNION ALL
    SELECT format('pg_cron keeps its jobs in database "%s"; after the cut-over, move any that ran in the old database',
                  setting)
    FROM pg_settings WHERE name = 'cron.database_name' AND setting <> current_database()
$$;

-- session_replication_role is origin for the insert, so that the trigger fires which tells pg_cron of a change.
CREATE FUNCTION pg_temp.carry_jobs(jobs jsonb) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    IF jobs <> '[]' THEN
        SET LOCAL session_replication_role = origin;
        INSERT INTO cron.job
        SELECT j.* FROM jsonb_array_elements(jobs) job, jsonb_populate_record(NULL::cron.job, job || CASE
            WHEN job @> '{"runs_here": true}'
                THEN jsonb_build_object('database', current_database(), 'nodeport', current_setting('port'))
            ELSE '{"active": false}' END) j;
        SET LOCAL session_replication_role = replica;
    END IF;
END
$$;

-- In the new database, deactivates the jobs before the old database is opened again.
CREATE FUNCTION pg_temp.stop_jobs(replaced_by text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    IF pg_temp.has_cron() AND replaced_by = pg_temp.identity() THEN
        SET LOCAL session_replication_role = origin;
        UPDATE cron.job SET active = false WHERE active;
        RAISE INFO 'pg_cron''s jobs are now inactive in the new database.';
    END IF;
END
$$;

-- In the old database, waits for pg_cron's launcher to restart.  Renaming the database ends the launcher, and before
-- pg_cron 1.5 it does not come back.
CREATE FUNCTION pg_temp.await_launcher() RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    FOR tries IN 1 .. 50 LOOP
        IF NOT pg_temp.has_cron() OR EXISTS (SELECT FROM pg_stat_activity WHERE backend_type = 'pg_cron launcher') THEN
            RETURN;
        END IF;
        PERFORM pg_sleep(0.1), pg_stat_clear_snapshot();
    END LOOP;
    RAISE WARNING 'pg_cron has stopped on the old server; restart that server, so that its jobs run again';
END
$$;
