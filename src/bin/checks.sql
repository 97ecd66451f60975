--
-- Finding all that would go wrong, before anything is changed.
--

-- In the new database, these three tables hold the command-line options of "prepare".
CREATE TEMPORARY TABLE request (shard integer, layout text, is_plain boolean);
CREATE TEMPORARY TABLE schemas (name text);
CREATE TEMPORARY TABLE tables (name text);
CREATE TEMPORARY VIEW wanted_schemas AS
SELECT name FROM schemas UNION SELECT 'public' WHERE NOT EXISTS (TABLE schemas UNION TABLE tables) ORDER BY 1;

-- Returns the reason why a table's rows cannot be compared, or null.  Without a key, a subscriber finds a row by
-- comparing all its columns.  DISTINCT needs the same operators, so we try to prepare a query that uses it.
CREATE FUNCTION pg_temp.why_incomparable(relation regclass) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('PREPARE comparison AS SELECT DISTINCT * FROM ONLY %s; DEALLOCATE comparison', relation);
    RETURN NULL;
EXCEPTION
    WHEN undefined_function THEN
        RETURN SQLERRM;
    WHEN insufficient_privilege OR syntax_error THEN
        RETURN NULL;
END
$$;

-- In the old database, lists the data that replication would not carry.  A table with no replica identity is worse than
-- that: once published, it would refuse the application's updates.
CREATE FUNCTION pg_temp.data_problems() RETURNS SETOF text LANGUAGE sql AS $$
    SELECT problem FROM carried_tables, LATERAL (SELECT CASE
        WHEN relpersistence = 'u' THEN format('table %s is unlogged; set it LOGGED, or drop it', relation)
        WHEN relreplident <> 'f' AND pg_get_replica_identity_index(relation) IS NULL THEN format(
            'table %s has no replica identity; give it a primary key that is not deferrable, or REPLICA IDENTITY FULL',
            relation)
        WHEN EXISTS (SELECT FROM pg_attribute WHERE attrelid = relation AND attgenerated <> '' AND (
            relreplident = 'f' AND current_setting('server_version_num')::integer >= 180000 OR attnum IN (
                SELECT unnest(indkey) FROM pg_index WHERE indexrelid = pg_get_replica_identity_index(relation)))) THEN
            format('the replica identity of table %s has a generated column; give it one that has none', relation)
        WHEN relreplident = 'f' AND NOT EXISTS (
            SELECT FROM pg_index WHERE indrelid = relation AND indisprimary AND indimmediate) THEN
            format('the rows of table %s cannot be compared (', relation) || pg_temp.why_incomparable(relation)
            || '); give it a primary key'
        END) p (problem) WHERE problem IS NOT NULL
    UNION ALL
    SELECT 'the old database has large objects, which do not replicate' WHERE EXISTS (TABLE pg_largeobject_metadata)
    UNION ALL
    SELECT format('extension %I keeps rows where they cannot be replicated', extname)
    FROM pg_extension WHERE extname IN ('citus', 'timescaledb')
$$;

CREATE FUNCTION pg_temp.number(setting text) RETURNS integer LANGUAGE sql AS $$
    SELECT current_setting(setting, true)::integer
$$;

CREATE FUNCTION pg_temp.locale() RETURNS jsonb LANGUAGE sql AS $$
    SELECT jsonb_strip_nulls(jsonb_build_object(
        'ENCODING', pg_encoding_to_char(encoding), 'LC_COLLATE', datcollate, 'LC_CTYPE', datctype,
        'LOCALE_PROVIDER', CASE f ->> 'datlocprovider' WHEN 'i' THEN 'icu' WHEN 'b' THEN 'builtin' END,
        CASE f ->> 'datlocprovider' WHEN 'b' THEN 'BUILTIN_LOCALE' ELSE 'ICU_LOCALE' END,
        coalesce(f ->> 'datlocale', f ->> 'daticulocale'), 'ICU_RULES', f ->> 'daticurules'))
    FROM this_database d, to_jsonb(d) f
$$;

-- Returns the old database's local shard, or null.  If the shard comes from shard grants, the copy cannot work it out
-- until it has their rows.
CREATE FUNCTION pg_temp.local_shard() RETURNS integer LANGUAGE plpgsql AS $$
DECLARE
    shard integer;
BEGIN
    IF pg_temp.edition() = 'C' THEN
        EXECUTE format('SELECT %s.snowflake_local_shard()', (TABLE extension)) INTO shard;
    END IF;
    RETURN shard;
EXCEPTION WHEN SQLSTATE '55S03' OR undefined_function OR insufficient_privilege THEN
    RETURN NULL;
END
$$;

-- In the old database, returns the names of the timeouts that are normally set for our role.  The options that we
-- connect with hide them, so we read the configuration files and pg_db_role_setting.
CREATE FUNCTION pg_temp.usual_timeouts() RETURNS SETOF text LANGUAGE plpgsql AS $$
BEGIN
    RETURN QUERY
    SELECT name FROM (
        SELECT DISTINCT ON (name) name, value FROM (
            SELECT lower(name), setting, 0 FROM pg_file_settings WHERE applied
            UNION ALL
            SELECT option_name, option_value, 1 + 2 * (setrole <> 0)::integer + (setdatabase <> 0)::integer
            FROM pg_db_role_setting, pg_options_to_table(setconfig), this_database d
            WHERE setdatabase IN (0, d.oid) AND setrole IN (0, to_regrole(quote_ident(user)))) s (name, value, rank)
        ORDER BY name, rank DESC) s
    WHERE name IN ('statement_timeout', 'transaction_timeout') AND value ~ '[1-9]';
EXCEPTION WHEN insufficient_privilege THEN
    RETURN;
END
$$;

-- The roles that can connect to this database, and whether each has a password.
CREATE FUNCTION pg_temp.logins() RETURNS TABLE (role name, has_password boolean) LANGUAGE plpgsql AS $$
BEGIN
    RETURN QUERY SELECT rolname, rolpassword IS NOT NULL FROM pg_authid
                 WHERE rolcanlogin AND (rolvaliduntil < now()) IS NOT TRUE
                   AND has_database_privilege(oid, current_database(), 'CONNECT');
EXCEPTION WHEN insufficient_privilege THEN
    RETURN;
END
$$;

-- Returns all that the new database needs to know about the old database.  Other routines take it as the argument
-- "old".
CREATE FUNCTION pg_temp.describe() RETURNS jsonb LANGUAGE sql AS $$
    WITH used AS MATERIALIZED (
        SELECT DISTINCT refclassid::regclass AS catalog, refobjid FROM pg_shdepend, this_database d
        WHERE CASE dbid WHEN d.oid THEN coalesce((pg_identify_object(classid, objid, 0)).schema, '') !~ '^pg_temp'
                        ELSE (classid, objid) = ('pg_database'::regclass, d.oid) END
        UNION SELECT 'pg_authid'::regclass, datdba FROM this_database
        UNION SELECT 'pg_authid'::regclass, relowner FROM pg_class WHERE oid >= 16384 AND relpersistence <> 't'
        UNION SELECT 'pg_tablespace'::regclass, reltablespace FROM pg_class WHERE relpersistence <> 't')
    SELECT jsonb_build_object(
        'identity', pg_temp.identity(), 'stamps', pg_temp.stamps(), 'edition', pg_temp.edition(),
        'version', pg_temp.number('server_version_num') / 10000, 'database', datname, 'user', user,
        'lc_monetary', current_setting('lc_monetary'), 'timeouts', ARRAY(SELECT pg_temp.usual_timeouts()),
        'logins', ARRAY(SELECT l FROM pg_temp.logins() l WHERE role <> user),
        'local_shard', pg_temp.local_shard(), 'locale', pg_temp.locale(), 'owner', datdba::regrole,
        'comment', shobj_description(oid, 'pg_database'), 'privileges', (TABLE privileges)::text,
        'settings', ARRAY(SELECT s FROM pg_temp.settings() s),
        'publications', pg_temp.publications(),
        'installers', ARRAY(SELECT e FROM (
            SELECT extname, extnamespace::regnamespace AS schema, pg_get_userbyid(extowner) AS role
            FROM pg_extension WHERE oid >= 16384) e),
        'sequences', ARRAY(SELECT s FROM pg_temp.sequences() s WHERE current_setting('is_superuser')::boolean),
        'schemas', ARRAY(SELECT nspname FROM pg_namespace), 'extensions', ARRAY(SELECT extname FROM pg_extension),
        'filled_views', ARRAY(SELECT oid::regclass FROM pg_class WHERE relkind = 'm' AND relispopulated),
        'roles', ARRAY(SELECT pg_get_userbyid(refobjid) FROM used WHERE catalog = 'pg_authid'::regclass),
        'tablespaces', ARRAY(SELECT spcname FROM pg_tablespace WHERE (tableoid, oid) IN (TABLE used)),
        'memberships', ARRAY(SELECT DISTINCT ARRAY[member::regrole::text, roleid::regrole::text] FROM pg_auth_members
                             JOIN used ON catalog = 'pg_authid'::regclass AND refobjid IN (member, roleid)),
        'free_slots', pg_temp.number('max_replication_slots') - (SELECT count(*) FROM pg_replication_slots),
        'free_senders', pg_temp.number('max_wal_senders') - (SELECT count(*) FROM pg_stat_replication),
        'problems', ARRAY(
            SELECT format('role %I is not a superuser on the old server', user)
            WHERE NOT current_setting('is_superuser')::boolean
            UNION ALL
            SELECT 'the old server needs wal_level = logical, and then a restart'
            WHERE current_setting('wal_level') <> 'logical'
            UNION ALL
            SELECT CASE WHEN pg_temp.closure() ? 'replaced_by' THEN 'the old database has been cut over already'
                        ELSE 'the old database has another conversion; run abort to end that one' END
            WHERE pg_temp.closure() IS NOT NULL OR pg_temp.published_for() IS NOT NULL
            UNION ALL
            SELECT pg_temp.data_problems()),
        'losses', ARRAY(
            SELECT format('subscription %I is not carried; disable it for the cut-over, and then make it again',
                          subname) FROM pg_subscription WHERE subdbid = d.oid
            UNION ALL
            SELECT format('slot %I is not carried; its reader must start again from the new database, with bigint keys',
                          slot_name)
            FROM pg_replication_slots
            WHERE datoid = d.oid AND slot_name IS DISTINCT FROM pg_temp.published_for() ->> 'slot'
            UNION ALL
            SELECT format('materialized view %s is refreshed, so its rows may change', oid::regclass)
            FROM pg_class WHERE relkind = 'm' AND relispopulated
            UNION ALL
            SELECT 'the database''s security label is not carried' FROM pg_shseclabel WHERE objoid = d.oid
            UNION ALL
            SELECT DISTINCT format('background worker "%s" uses the old database, and the cut-over ends it; start it '
                                   'for the new one only then', backend_type) FROM background_workers
            UNION ALL
            SELECT pg_temp.job_losses()))
    FROM this_database d
$$;

CREATE FUNCTION pg_temp.items(old jsonb, list text) RETURNS SETOF text LANGUAGE sql AS $$
    SELECT jsonb_array_elements_text(old -> list)
$$;

-- Reports the limits that are too low for replication.  One worker applies changes, while up to
-- max_sync_workers_per_subscription others each fill a table.  Each worker needs a slot and a WAL sender on the old
-- server, and a process and a replication origin on the new server.
CREATE FUNCTION pg_temp.shortages(old jsonb) RETURNS SETOF text LANGUAGE sql AS $$
    SELECT format('the %s server has %s free of the %s that are needed; raise %s', side, greatest(free, 0), needed,
                  setting)
    FROM (VALUES
        ('old', 'max_replication_slots', (old ->> 'free_slots')::bigint),
        ('old', 'max_wal_senders', (old ->> 'free_senders')::bigint),
        ('new', 'max_logical_replication_workers',
         pg_temp.number('max_logical_replication_workers') - (SELECT count(pid) FROM pg_stat_subscription)),
        ('new', 'max_worker_processes', pg_temp.number('max_worker_processes') - (
            SELECT count(*) FROM pg_stat_activity WHERE backend_type !~ ('^(archiver|autovacuum|background writer|'
                || 'checkpointer|client backend|io worker|parallel worker|slotsync|startup|wal)'))),
        ('new', (SELECT min(name) FROM pg_settings WHERE name ~ '^max_(active_replication_origins|replication_slots)$'),
         coalesce(pg_temp.number('max_active_replication_origins'), pg_temp.number('max_replication_slots'))
             - (SELECT count(*) FROM pg_replication_origin))) s (side, setting, free),
        LATERAL (SELECT 1 + pg_temp.number('max_sync_workers_per_subscription')) n (needed)
    WHERE free < needed
    UNION ALL
    SELECT 'the new server fills no tables; raise max_sync_workers_per_subscription'
    WHERE pg_temp.number('max_sync_workers_per_subscription') = 0
$$;

-- Tests whether the new server can reach the old server.  It creates a subscription, and rolls that back by raising our
-- own error, SF000.
CREATE FUNCTION pg_temp.why_unreachable(conninfo text) RETURNS SETOF text
    LANGUAGE plpgsql SET client_min_messages = error AS $$
BEGIN
    PERFORM pg_temp.subscribe(conninfo, connect => true);
    RAISE SQLSTATE 'SF000';
EXCEPTION
    WHEN SQLSTATE 'SF000' OR insufficient_privilege OR duplicate_object THEN
        RETURN;
    WHEN OTHERS THEN
        RETURN NEXT format('the new server cannot reach the old one by the address in --old: %s', SQLERRM);
END
$$;

-- We turn the timeouts off through "options" in the subscription's connection string, but some releases of PostgreSQL
-- ignore those options.  We detect such a release by passing an invalid option, and seeing that it connects anyway.
CREATE FUNCTION pg_temp.timeout_problems(old jsonb, conninfo text) RETURNS SETOF text LANGUAGE sql AS $$
    SELECT format('%1$s would keep large tables from filling; on the old server, run '
                  'ALTER ROLE %2$I IN DATABASE %3$I SET %1$s = 0', name, old ->> 'user', old ->> 'database')
    FROM pg_temp.items(old, 'timeouts') name
    WHERE current_setting('is_superuser')::boolean
      AND NOT EXISTS (SELECT pg_temp.why_unreachable(conninfo || ' options=-cinvalid=on'))
$$;

CREATE FUNCTION pg_temp.edition_problems(old jsonb, plain_script text, version text) RETURNS SETOF text
    LANGUAGE sql AS $$
    SELECT problem FROM (VALUES
        (plain_script IS NULL AND old ->> 'edition' = 'plain', 'the old database has the plain edition; pass --plain'),
        (plain_script IS NOT NULL AND 'C' IN (old ->> 'edition', pg_temp.edition()),
         'the C edition is installed already; leave out --plain'),
        (strpos(plain_script, format('snowflake_id %s, the plain SQL edition (full)', version)) = 0,
         format('--plain must name snowflake_id_plain.sql, of version %s', version)),
        (plain_script IS NULL AND old ->> 'edition' IS DISTINCT FROM 'plain' AND NOT EXISTS (
             SELECT FROM pg_available_extensions
             WHERE name = 'snowflake_id' AND coalesce(installed_version, default_version) = version),
         format('the new server lacks snowflake_id %s; install it, or pass --plain', version)),
        ((SELECT shard FROM request) IS NULL AND old ->> 'local_shard' IS NULL
         AND old ->> 'edition' IS DISTINCT FROM 'plain'
         AND coalesce(current_setting('snowflake_id.shard', true), '') IN ('', '-1'),
         'there is no local shard; pass --shard')) p (applies, problem)
    WHERE applies
$$;

CREATE FUNCTION pg_temp.check_both(old jsonb, conninfo text, plain_script text, version text, pg_dump text)
    RETURNS void LANGUAGE sql AS $$
    SELECT pg_temp.refuse('nothing was changed, because of these problems:', ARRAY(
        SELECT pg_temp.items(old, 'problems')
        UNION ALL
        SELECT format('role %I is not a superuser on the new server', user)
        WHERE NOT current_setting('is_superuser')::boolean
        UNION ALL
        SELECT format('the new database is not empty: it has %s; name another, or drop it and create it again',
                      min(object))
        FROM (SELECT pg_describe_object(classid, objid, 0) FROM pg_depend d JOIN pg_namespace n ON n.oid = refobjid
              WHERE refclassid = n.tableoid AND objid >= 16384 AND nspname !~ '^pg_' AND NOT EXISTS (
                  SELECT FROM pg_depend e WHERE (e.classid, e.objid, e.deptype) = (d.classid, d.objid, 'e'))
                AND classid <> 'pg_extension'::regclass
              UNION ALL SELECT format('schema %I', nspname) FROM pg_namespace
              WHERE old -> 'schemas' ? nspname AND nspname !~ '^(pg_|(public|information_schema|snowflake_catalog)$)'
              UNION ALL SELECT 'default privileges' FROM pg_default_acl
              UNION ALL SELECT format('publication %I', pubname) FROM pg_publication
              UNION ALL SELECT 'large objects' FROM pg_largeobject_metadata) o (object)
        HAVING count(*) > 0
        UNION ALL
        SELECT '--old and --new name the same database'
        FROM this_database WHERE pg_temp.run_holder(oid, 'old') IS NOT NULL
        UNION ALL
        SELECT format('pg_dump is version %s, and the old server is %s; use the snowflake_convert_online that was '
                      'built for that version', major, old ->> 'version')
        FROM substring(pg_dump FROM '\d+') major WHERE major::integer < (old ->> 'version')::integer
        UNION ALL
        SELECT format('the old database has pg_cron; the new server must preload it, with cron.database_name = %L',
                      current_database())
        WHERE old -> 'extensions' ? 'pg_cron' AND current_setting('is_superuser')::boolean
          AND current_setting('cron.database_name', true) IS DISTINCT FROM current_database()
        UNION ALL
        SELECT 'the new database would compare text differently; create it with TEMPLATE template0 '
               || string_agg(format('%s %L', key, value), ' ')
        FROM jsonb_each_text(old -> 'locale') HAVING old -> 'locale' <> pg_temp.locale()
        UNION ALL
        SELECT format('the old database has no schema named "%s"', name)
        FROM wanted_schemas WHERE NOT old -> 'schemas' ? name
        UNION ALL
        SELECT format('the new server lacks %s %I', kind, name) FROM (
            (SELECT 'role', pg_temp.items(old, 'roles') EXCEPT SELECT 'role', rolname FROM pg_roles) UNION ALL
            (SELECT 'tablespace', pg_temp.items(old, 'tablespaces')
             EXCEPT SELECT 'tablespace', spcname FROM pg_tablespace) UNION ALL
            (SELECT 'extension', pg_temp.items(old, 'extensions')
             EXCEPT SELECT 'extension', name FROM pg_available_extensions) ORDER BY 1, 2) m (kind, name)
        UNION ALL SELECT pg_temp.edition_problems(old, plain_script, version)
        UNION ALL SELECT pg_temp.shortages(old)
        UNION ALL SELECT pg_temp.timeout_problems(old, conninfo)
        UNION ALL SELECT pg_temp.why_unreachable(conninfo)))
$$;

CREATE FUNCTION pg_temp.warn_of_losses(old jsonb) RETURNS void LANGUAGE sql AS $$
    SELECT pg_temp.warn(ARRAY(
        SELECT pg_temp.items(old, 'losses')
        UNION ALL
        SELECT format('on the new server, role %s is not a member of %s, as it is on the old', m ->> 0, m ->> 1)
        FROM jsonb_array_elements(old -> 'memberships') m
        WHERE NOT EXISTS (
            SELECT FROM pg_auth_members WHERE (member, roleid) = (to_regrole(m ->> 0), to_regrole(m ->> 1)))
        UNION ALL
        SELECT format('role %I can log in to the old database, but %s on the new server', role, lack)
        FROM jsonb_to_recordset(old -> 'logins') l (role name, has_password boolean)
        LEFT JOIN pg_authid ON rolname = role,
             LATERAL (SELECT CASE WHEN oid IS NULL THEN 'does not exist' WHEN NOT rolcanlogin THEN 'has NOLOGIN'
                                  WHEN rolvaliduntil < now() THEN 'has expired'
                                  WHEN has_password AND rolpassword IS NULL THEN 'has no password' END) n (lack)
        WHERE lack IS NOT NULL
        UNION ALL
        SELECT DISTINCT format('background worker "%s" uses the new database; stop it until the cut-over, if it writes',
                               backend_type) FROM background_workers))
$$;

-- A prepared transaction or an enabled subscription could change the old database even after it is closed.
CREATE FUNCTION pg_temp.check_closable() RETURNS void LANGUAGE sql AS $$
    SELECT pg_temp.refuse('the cut-over would lose data:', ARRAY(
        SELECT format('transaction %L is prepared; commit it or roll it back', gid)
        FROM pg_prepared_xacts WHERE database = current_database()
        UNION ALL
        SELECT format('subscription %I writes to the old database; disable it', subname)
        FROM pg_subscription WHERE subdbid = (SELECT oid FROM this_database) AND subenabled
        UNION ALL
        SELECT pg_temp.data_problems()
        UNION ALL
        SELECT format('table %s is not being replicated; run abort, and begin again', relation) FROM carried_tables
        WHERE relation NOT IN (TABLE published_tables)))
$$;
