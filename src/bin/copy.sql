--
-- Making the converted copy in the new database, and finishing it.
--
-- Until the cut-over, only superusers can connect to the copy.  Our state is kept there, in the schema
-- snowflake_convert_online.
--

CREATE FUNCTION pg_temp.is_copy() RETURNS boolean LANGUAGE sql AS $$
    SELECT pg_temp.has_relation('snowflake_convert_online', 'state')
$$;

-- Wraps a CREATE EXTENSION so that it runs as the given role, or returns null if that role may not run it.  An
-- extension belongs to the role that creates it, and a dump does not say which role that was.  A role other than a
-- superuser needs the extension to be trusted, and needs CREATE on the database.
CREATE FUNCTION pg_temp.as_installer(role name, extension name, statement text) RETURNS text LANGUAGE sql AS $$
    SELECT format('SET LOCAL ROLE %I; %s SET LOCAL ROLE NONE;', role, statement) FROM pg_roles
    WHERE rolname = role AND (rolsuper OR has_database_privilege(oid, current_database(), 'CREATE') AND (
        SELECT trusted FROM pg_available_extensions e JOIN pg_available_extension_versions v USING (name)
        WHERE name = extension AND version = default_version))
$$;

-- Restores the dump of the schema, and returns warnings.  The line that sets transaction_timeout is removed, since
-- pg_dump may be newer than this server, which would not know that setting.
CREATE FUNCTION pg_temp.restore(old jsonb, dump text) RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
    script text := regexp_replace(pg_temp.statements_of(dump), '\nSET transaction_timeout = 0;', '');
    e record;
BEGIN
    FOR e IN
        SELECT *, pg_temp.as_installer(role, extname, creation) AS replacement
        FROM jsonb_to_recordset(old -> 'installers') i (extname name, schema text, role name),
             format('CREATE EXTENSION IF NOT EXISTS %I WITH SCHEMA %s;', extname, schema) creation
    LOOP
        IF e.replacement IS NOT NULL THEN
            script := replace(script, E'\n--\n\n' || e.creation, E'\n--\n\n' || e.replacement);
        ELSIF e.role <> old ->> 'user' THEN
            RETURN NEXT format('role %I may not create extension %I here, so %I owns it', e.role, e.extname, user);
        END IF;
    END LOOP;
    EXECUTE script;
    RESET ALL;
    EXECUTE 'EXECUTE settle';
END
$$;

-- Installs the plain edition as the role that installed it in the old database.  If the old database lacks it, the role
-- is the database's owner, or the current role if the owner may not create objects in the schema public.
CREATE FUNCTION pg_temp.install_plain(script text) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET role = none AS $$
BEGIN
    PERFORM set_config('role', pg_get_userbyid(role), true), set_config('search_path', schema::text, true)
    FROM (SELECT 1, typowner, typnamespace::regnamespace FROM pg_type
          WHERE oid = (SELECT proargtypes[0] FROM pg_proc
                       WHERE proname = 'layout_eq' AND pronamespace = to_regnamespace('snowflake_catalog'))
          UNION ALL
          SELECT 2, CASE WHEN has_schema_privilege(datdba, 'public', 'CREATE') THEN datdba
                         ELSE to_regrole(quote_ident(user)) END, 'public'
          FROM this_database ORDER BY 1 LIMIT 1) i (rank, role, schema);
    EXECUTE script;
END
$$;

-- Returns the tables that --table names, or null if it names none.  Each name is parsed as in SQL.  It is looked for in
-- the chosen schemas, or on the database's search_path if no schema was chosen.
CREATE FUNCTION pg_temp.wanted_tables() RETURNS regclass[] LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    names CONSTANT text[] := ARRAY(SELECT name FROM pg_temp.tables);
    path CONSTANT text := coalesce((SELECT string_agg(quote_ident(name), ', ') FROM wanted_schemas),
                                   pg_temp.usual_path());
    relations regclass[];
BEGIN
    PERFORM set_config('search_path', path, true);
    relations := ARRAY(SELECT pg_catalog.to_regclass(name) FROM pg_catalog.unnest(names) name);
    SET LOCAL search_path = pg_catalog, pg_temp;
    PERFORM pg_temp.refuse('nothing was changed, because of these problems:', ARRAY(
        SELECT format('the old database has no table %s%s', name,
                      CASE WHEN EXISTS (TABLE wanted_schemas) THEN ' in the chosen schemas' END)
        FROM unnest(names, relations) t (name, relation) LEFT JOIN pg_class c ON c.oid = relation
        WHERE relation IS NULL
           OR relnamespace NOT IN (SELECT to_regnamespace(quote_ident(s.name)) FROM wanted_schemas s)
              AND EXISTS (TABLE wanted_schemas)));
    RETURN nullif(relations, '{}');
END
$$;

CREATE FUNCTION pg_temp.convert(local_shard text) RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
    wanted CONSTANT regclass[] := pg_temp.wanted_tables();
    schema regnamespace;
    relations regclass[];
BEGIN
    PERFORM set_config('snowflake_id.shard', local_shard, true) WHERE local_shard IS NOT NULL;
    FOR schema, relations IN
        SELECT relnamespace, array_agg(oid) FROM pg_class WHERE oid = ANY (wanted) GROUP BY 1
        UNION ALL
        SELECT to_regnamespace(quote_ident(name)), NULL FROM wanted_schemas WHERE wanted IS NULL
    LOOP
        RETURN QUERY EXECUTE format(
            'SELECT unnest(warnings) FROM snowflake_catalog.convert_schema($1, $2, %L, widen => true, '
            'dry_run => false, tables => $3, callers_path => $4)', (SELECT layout FROM request))
        USING schema, (SELECT shard FROM request), relations, pg_temp.usual_path();
    END LOOP;
END
$$;

CREATE FUNCTION pg_temp.request_text() RETURNS text LANGUAGE sql AS $$
    SELECT concat_ws(' ', '--shard ' || shard, '--layout ' || quote_literal(layout),
                     (SELECT string_agg('--schema ' || quote_literal(name), ' ') FROM wanted_schemas),
                     (SELECT string_agg('--table ' || quote_literal(name), ' ' ORDER BY name) FROM pg_temp.tables),
                     CASE WHEN is_plain THEN '--plain FILE' END) FROM request
$$;

CREATE FUNCTION pg_temp.make_copy(old jsonb, conninfo text, plain_script text, dump text) RETURNS void
    LANGUAGE plpgsql AS $$
DECLARE
    minted_before text[];
    all_warnings text[];
BEGIN
    -- Create our schema before restoring the dump, whose default privileges could open the schema to other roles.
    CREATE SCHEMA snowflake_convert_online;
    CREATE TABLE snowflake_convert_online.keys (relation regclass, column_name name);
    CREATE TABLE snowflake_convert_online.state (
        old_identity text, request text, has_layout boolean, objects text[], stamps jsonb, carried jsonb,
        restorations text[], warnings text[], is_ready boolean);
    ALTER TABLE snowflake_convert_online.state REPLICA IDENTITY FULL;

    PERFORM pg_temp.carry_owner(old, '{}');
    all_warnings := ARRAY(SELECT pg_temp.restore(old, dump));
    PERFORM pg_temp.carry_settings(old -> 'settings', '[]');
    IF plain_script IS NOT NULL THEN
        PERFORM pg_temp.install_plain(plain_script);
    ELSIF pg_temp.edition() IS NULL THEN
        EXECUTE (SELECT pg_temp.as_installer(pg_get_userbyid(datdba), 'snowflake_id',
                                             'CREATE EXTENSION snowflake_id SCHEMA public;') FROM this_database);
    END IF;

    -- The tables are still empty, so the conversion can judge how high the keys are only by their sequences.
    PERFORM pg_temp.carry_sequences(old -> 'sequences');
    minted_before := ARRAY(SELECT (relid, column_name)::text FROM snowflake_catalog.columns_that_mint());
    all_warnings := all_warnings || ARRAY(SELECT pg_temp.convert(old ->> 'local_shard'));
    all_warnings := all_warnings || ARRAY(SELECT pg_temp.partition_warnings());
    INSERT INTO snowflake_convert_online.keys SELECT relid, column_name FROM snowflake_catalog.columns_that_mint()
    WHERE (relid, column_name)::text <> ALL (minted_before);
    IF NOT FOUND AND minted_before = '{}' THEN
        RAISE undefined_object USING
            MESSAGE = 'there is nothing to convert: no sequence feeds an integer key in the chosen schemas',
            HINT = 'Name the schemas with --schema.';
    END IF;

    -- Delete the rows that extensions put in their own tables, since replication brings the old database's rows.
    PERFORM pg_temp.run(format('DELETE FROM ONLY %s', relation)) FROM carried_tables WHERE extname IS NOT NULL;
    INSERT INTO snowflake_convert_online.state
    SELECT old ->> 'identity', pg_temp.request_text(), layout IS NOT NULL,
           ARRAY(SELECT pg_temp.objects_of(dump)), old -> 'stamps', old, pg_temp.set_aside(old), all_warnings, false
    FROM request;

    PERFORM set_config('client_min_messages', 'error', true);
    PERFORM pg_temp.carry_publications(old -> 'publications', '{}'), pg_temp.subscribe(conninfo, connect => false);
    EXECUTE format('ALTER DATABASE %I CONNECTION LIMIT 0', current_database());
EXCEPTION WHEN out_of_memory THEN
    RAISE out_of_memory USING
        MESSAGE = 'nothing was changed, because the new server is ' || SQLERRM,
        HINT = 'Making the copy takes about 20 locks for each table. Raise max_locks_per_transaction there.';
END
$$;

CREATE FUNCTION pg_temp.show_warnings() RETURNS void LANGUAGE sql AS $$
    SELECT pg_temp.warn(ARRAY(
        SELECT w FROM snowflake_convert_online.state, unnest(warnings) WITH ORDINALITY u (w, n)
        GROUP BY w ORDER BY max(n)))
$$;

-- Raises an error unless this database is a copy of "old" that has reached a stage: 'made', 'begun' or 'ready'.
CREATE FUNCTION pg_temp.require_copy(old text, stage text) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    problem text := CASE WHEN EXISTS (TABLE subscription)
        THEN 'a cut-over failed in its last moment, and both databases are open; run abort, and begin again'
        ELSE 'no conversion to the new database is under way; run prepare' END;
BEGIN
    IF pg_temp.is_copy() THEN
        SELECT CASE WHEN old_identity <> old THEN 'the new database is a copy, but not of the one that --old names'
                    WHEN stage = 'begun' AND NOT pg_temp.has_begun() OR stage = 'ready' AND NOT is_ready
                        THEN 'prepare has not finished; run it again' END
        INTO problem FROM snowflake_convert_online.state;
    END IF;
    IF problem IS NOT NULL THEN
        RAISE object_not_in_prerequisite_state USING MESSAGE = problem;
    END IF;
END
$$;

CREATE FUNCTION pg_temp.check_request(old text) RETURNS void LANGUAGE sql AS $$
    SELECT pg_temp.require_copy(old, 'made'), pg_temp.refuse('the copy was made with other options:',
        ARRAY(SELECT request FROM snowflake_convert_online.state WHERE request <> pg_temp.request_text()),
        'Give those again. Or run abort, and prepare with an empty database.')
$$;

-- Makes the checks that a conversion makes of a column's rows.  The tables were empty when the copy was converted.
CREATE FUNCTION pg_temp.check_keys() RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    key record;
BEGIN
    FOR key IN
        SELECT *, snowflake_catalog.highest_id(relid, m.column_name) AS highest
        FROM snowflake_convert_online.state, snowflake_convert_online.keys k
        JOIN snowflake_catalog.columns_that_mint() m ON (relid, m.column_name) = (relation, k.column_name)
    LOOP
        IF NOT (key.has_layout OR snowflake_catalog.is_undated(key.highest, key.layout)
                OR snowflake_catalog.is_recent(key.highest, key.layout)) THEN
            RAISE invalid_parameter_value USING
                MESSAGE = format('the IDs in table %s may have a layout, and none was given', key.relid),
                DETAIL = format('The highest is %s.', key.highest),
                HINT = 'Run abort, and prepare again with an empty database and --layout.';
        END IF;
        PERFORM snowflake_catalog.first_id_above(key.relid, key.column_name, key.highest,
            coalesce(nullif(key.shard, snowflake_catalog.whichever_is_local()),
                     lower(snowflake_catalog.local_shards())::integer), key.layout);
    END LOOP;
END
$$;

-- Fills the materialized views that are filled in the old database.  They go in order of OID, since each was created
-- after the views that it reads.  A view that reads another through a function may still come too early, and then goes
-- to the back of the queue.
--
-- FORCE ROW LEVEL SECURITY, which set_aside.sql has lifted, is put back meanwhile, so that policies hide from each view
-- the rows that they should.
CREATE FUNCTION pg_temp.refresh_views(old jsonb) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    queue text[] := ARRAY(SELECT name FROM pg_temp.items(old, 'filled_views') name
                          WHERE to_regclass(name) IS NOT NULL ORDER BY to_regclass(name)::oid);
    forcing CONSTANT text[] := ARRAY(SELECT r FROM snowflake_convert_online.state, unnest(restorations) r
                                     WHERE r LIKE '% FORCE ROW LEVEL SECURITY' AND queue <> '{}');
    failures integer := 0;
BEGIN
    PERFORM pg_temp.run(VARIADIC forcing);
    WHILE queue <> '{}' LOOP
        BEGIN
            PERFORM pg_temp.run(format('SELECT set_config(''search_path'', %L, true)', pg_temp.usual_path()),
                                format('REFRESH MATERIALIZED VIEW %1$s; ANALYZE %1$s', queue[1]),
                                'SET LOCAL search_path TO DEFAULT');
            queue := queue[2:];
            failures := 0;
        EXCEPTION WHEN object_not_in_prerequisite_state THEN
            queue := queue[2:] || queue[1];
            failures := failures + 1;
            IF failures = cardinality(queue) THEN
                RAISE;
            END IF;
        END;
    END LOOP;
    PERFORM pg_temp.run(regexp_replace(r, '(FORCE ROW LEVEL SECURITY)$', 'NO \1')) FROM unnest(forcing) r;
END
$$;

-- The subscription is only disabled here, and is dropped once this transaction has committed.  DROP SUBSCRIPTION
-- forgets how far replication has come even if it is rolled back, and changes would then be applied twice.
CREATE FUNCTION pg_temp.drop_state() RETURNS void LANGUAGE sql AS $$
    SELECT pg_temp.run('ALTER SUBSCRIPTION snowflake_convert_online DISABLE') FROM subscription;
    DROP SCHEMA snowflake_convert_online CASCADE
$$;

-- The subscription is parted from its slot first, so that it can be dropped even if the old database is out of reach.
CREATE FUNCTION pg_temp.unsubscribe() RETURNS void LANGUAGE sql AS $$
    SELECT pg_temp.run('ALTER SUBSCRIPTION snowflake_convert_online SET (slot_name = NONE)',
                       'DROP SUBSCRIPTION snowflake_convert_online') FROM subscription
$$;

CREATE FUNCTION pg_temp.finish_copy(old jsonb) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_temp.check_subscribed(old), pg_temp.carry_sequences(old -> 'sequences');
    PERFORM pg_temp.carry_jobs(old -> 'jobs');
    PERFORM pg_temp.run(VARIADIC (SELECT restorations FROM snowflake_convert_online.state));
    EXECUTE format('ALTER DATABASE %I CONNECTION LIMIT %s', current_database(), (old ->> 'limit')::integer);
    PERFORM pg_temp.drop_state();
END
$$;

CREATE FUNCTION pg_temp.abandon_copy(old text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    IF pg_temp.is_copy() THEN
        PERFORM pg_temp.require_copy(old, 'made'), pg_temp.drop_state();
        RAISE INFO 'The copy is unfinished, and stays closed. Drop it before you prepare again.';
    END IF;
END
$$;
