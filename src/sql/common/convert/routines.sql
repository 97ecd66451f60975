--
-- Finding the routines that a widening breaks.
--
-- The catalog records nothing of what a body that is a string uses.  So we have
-- the server check each routine before the types change and again after, and
-- report what is new.  SQL has a validator for that.  PL/pgSQL's checks only
-- syntax, so there we need the extension plpgsql_check.
--

CREATE FUNCTION snowflake_catalog.checker_schema() RETURNS regnamespace
    STABLE LANGUAGE sql
BEGIN ATOMIC
    SELECT extnamespace FROM pg_extension
    WHERE extname = 'plpgsql_check' AND has_schema_privilege(extnamespace, 'USAGE');
END;
COMMENT ON FUNCTION snowflake_catalog.checker_schema IS 'where plpgsql_check is, or null if we cannot use it';

-- The plain edition's own routines belong to no extension, and are known by their names.
CREATE FUNCTION snowflake_catalog.is_users_routine(routine oid) RETURNS boolean
    STABLE LANGUAGE sql SET search_path = pg_catalog, pg_temp
BEGIN ATOMIC
    SELECT pronamespace::regnamespace::text !~ '^(pg_|information_schema$|snowflake_catalog$)'
           AND proname !~ '^(next_)?snowflake_'
           AND NOT EXISTS (SELECT FROM pg_depend WHERE (classid, objid, deptype) = (p.tableoid, p.oid, 'e'))
    FROM pg_proc p WHERE oid = routine;
END;
COMMENT ON FUNCTION snowflake_catalog.is_users_routine IS 'false for the routines of PostgreSQL and of extensions';

-- Returns a query for the routine's faults, as one array.  It runs under the
-- routine's search_path, so it qualifies every name.  Storing a bigint in an integer
-- variable is no error until the value is large, so it is among the lesser findings.
-- XX000 is what the checker says of a statement that follows a faulty one.
CREATE FUNCTION snowflake_catalog.check_query(routine oid, trigger oid) RETURNS text
    STABLE LANGUAGE sql SET search_path = pg_catalog, pg_temp
BEGIN ATOMIC
    SELECT CASE WHEN lanname = 'sql'
        THEN format('SELECT NULL::pg_catalog.text[] FROM pg_catalog.fmgr_sql_validator(%L)', routine)
        ELSE format('SELECT ARRAY(SELECT CASE WHEN level OPERATOR(pg_catalog.=) ''error'' THEN message ELSE detail END '
                    'FROM %s.plpgsql_check_function_tb(%L::pg_catalog.regprocedure, %L::pg_catalog.regclass, '
                    'fatal_errors => false, performance_warnings => true, oldtable => %L, newtable => %L) '
                    'WHERE level OPERATOR(pg_catalog.=) ''error'' AND sqlstate OPERATOR(pg_catalog.<>) ''XX000'' '
                    'OR detail OPERATOR(pg_catalog.~) %L)',
                    snowflake_catalog.checker_schema(), routine, coalesce(tgrelid, 0), tgoldtable, tgnewtable,
                    '"bigint(\[\])*" value to "(integer|smallint)(\[\])*" type') END
    FROM pg_proc p JOIN pg_language l ON l.oid = prolang LEFT JOIN pg_trigger t ON t.oid = trigger
    WHERE p.oid = routine;
END;
COMMENT ON FUNCTION snowflake_catalog.check_query IS 'the query that has the server check a routine';

CREATE FUNCTION snowflake_catalog.faults_of(routine oid, trigger oid, callers_path text) RETURNS text[]
    LANGUAGE plpgsql
    SET search_path = pg_catalog, pg_temp SET check_function_bodies = on SET client_min_messages = error AS $$
DECLARE
    original CONSTANT pg_proc := (SELECT p FROM pg_proc p WHERE oid = routine);
    query CONSTANT text := snowflake_catalog.check_query(routine, trigger);
    path CONSTANT text := coalesce(
        (SELECT option_value FROM pg_options_to_table(original.proconfig) WHERE option_name = 'search_path'),
        concat_ws(', ', nullif(callers_path, ''), original.pronamespace::regnamespace));
    faults text[];
BEGIN
    -- PL/pgSQL looks up a %TYPE only when it compiles a routine, which any change forces.
    IF original.prosrc ~* '%\s*type' THEN
        EXECUTE format('ALTER ROUTINE %s SET client_min_messages FROM CURRENT', routine::regprocedure);
    END IF;
    PERFORM set_config('search_path', path, true);
    EXECUTE query INTO faults;

    -- This takes back both of those changes, and lets go of the locks that the check took.
    RAISE SQLSTATE 'SF000';
EXCEPTION
    WHEN SQLSTATE 'SF000' THEN
        RETURN faults;
    WHEN OTHERS THEN
        RETURN ARRAY[SQLERRM];
END
$$;
COMMENT ON FUNCTION snowflake_catalog.faults_of
    IS 'what the server finds wrong with a routine, or with it as a trigger';

-- A check can run functions that the routine calls, so we leave out routines that are not the caller's.
CREATE FUNCTION snowflake_catalog.routine_faults(callers_path text)
    RETURNS TABLE (routine regprocedure, relation regclass, fault text)
    LANGUAGE sql SET search_path = pg_catalog, pg_temp SET jit = off
BEGIN ATOMIC
    SELECT p.oid, tgrelid, unnest(snowflake_catalog.faults_of(p.oid, t.oid, callers_path))
    FROM pg_proc p JOIN pg_language l ON l.oid = prolang LEFT JOIN pg_trigger t ON tgfoid = p.oid AND tgparentid = 0
    WHERE (lanname = 'sql' OR lanname = 'plpgsql' AND snowflake_catalog.checker_schema() IS NOT NULL)
      AND (t.oid IS NOT NULL OR prorettype NOT IN ('trigger'::regtype, 'event_trigger'::regtype))
      AND pronamespace <> 'pg_catalog'::regnamespace AND pg_has_role(proowner, 'USAGE')
      AND snowflake_catalog.is_users_routine(p.oid);
END;
COMMENT ON FUNCTION snowflake_catalog.routine_faults IS 'the faults of every routine that can be checked';

-- No check sees into dynamic SQL, or objects to a cast that is written out.
CREATE FUNCTION snowflake_catalog.unchecked_triggers(relations regclass[], dry_run boolean) RETURNS SETOF text
    STABLE LANGUAGE sql SET search_path = pg_catalog, pg_temp SET jit = off
BEGIN ATOMIC
    SELECT format('trigger function %s %s, and may fail on the bigint columns of %s', tgfoid::regprocedure, gap,
                  snowflake_catalog.brief_list(array_agg(tgrelid::regclass::text), 3))
    FROM (SELECT DISTINCT snowflake_catalog.family(unnest(relations))) t (member)
    JOIN pg_trigger ON tgrelid = member JOIN pg_proc p ON p.oid = tgfoid JOIN pg_language l ON l.oid = prolang,
    LATERAL (SELECT CASE
        WHEN dry_run OR snowflake_catalog.checker_schema() IS NULL OR lanname <> 'plpgsql'
             OR NOT pg_has_role(proowner, 'USAGE') OR NOT snowflake_catalog.is_users_routine(p.oid)
            THEN 'was not checked'
        WHEN prosrc ~* '\mexecute\M' THEN 'has dynamic SQL that was not checked'
        WHEN prosrc ~* '(::|\mas\M)\s*(smallint|integer|int[24]*)\M' THEN 'casts to an integer' END) g (gap)
    WHERE tgparentid = 0 AND lanname <> 'internal' AND gap IS NOT NULL
    GROUP BY tgfoid, gap ORDER BY 1;
END;
COMMENT ON FUNCTION snowflake_catalog.unchecked_triggers
    IS 'warns of these tables'' trigger functions that go unchecked';
