--
-- Finding the routines that a widening breaks.
--
-- The catalog does not record what a routine uses if its body is a string.  So we have the server check each routine
-- before the types change and again afterwards, and we report the new faults.  For an SQL routine, the language's
-- validator does the check.  PL/pgSQL's validator checks only syntax, so those routines need the extension
-- plpgsql_check.
--

CREATE FUNCTION snowflake_catalog.checker_schema() RETURNS regnamespace
    STABLE LANGUAGE sql
BEGIN ATOMIC
    SELECT extnamespace FROM pg_extension
    WHERE extname = 'plpgsql_check' AND has_schema_privilege(extnamespace, 'USAGE');
END;
COMMENT ON FUNCTION snowflake_catalog.checker_schema IS 'where plpgsql_check is, or null if we cannot use it';

-- The plain edition's own routines belong to no extension, so they are recognized by their names.
CREATE FUNCTION snowflake_catalog.is_users_routine(routine oid) RETURNS boolean
    STABLE LANGUAGE sql SET search_path = pg_catalog, pg_temp
BEGIN ATOMIC
    SELECT pronamespace::regnamespace::text !~ '^(pg_|information_schema$|snowflake_catalog$)'
           AND proname !~ '^(next_)?snowflake_'
           AND NOT EXISTS (SELECT FROM pg_depend WHERE (classid, objid, deptype) = (p.tableoid, p.oid, 'e'))
    FROM pg_proc p WHERE oid = routine;
END;
COMMENT ON FUNCTION snowflake_catalog.is_users_routine IS 'false for the routines of PostgreSQL and of extensions';

-- Returns a query that gives the routine's faults as one array.  A null element stands for a statement that the role
-- had no right to check.  The query runs under the routine's search_path, so it qualifies every name.
--
-- We ask plpgsql_check for performance warnings, because that is how it reports a bigint stored in an integer variable,
-- which is no error until the value is large.  We ignore XX000, which it reports for a statement that follows a faulty
-- statement.
CREATE FUNCTION snowflake_catalog.check_query(routine oid, trigger oid) RETURNS text
    STABLE LANGUAGE sql SET search_path = pg_catalog, pg_temp
BEGIN ATOMIC
    SELECT CASE WHEN lanname = 'sql'
        THEN format('SELECT NULL::pg_catalog.text[] FROM pg_catalog.fmgr_sql_validator(%L)', routine)
        ELSE format('SELECT ARRAY(SELECT CASE WHEN sqlstate OPERATOR(pg_catalog.=) ''42501'' THEN NULL '
                    'WHEN level OPERATOR(pg_catalog.=) ''error'' THEN message ELSE detail END '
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

CREATE FUNCTION snowflake_catalog.words_in(source text) RETURNS text[]
    IMMUTABLE STRICT LANGUAGE sql RETURN regexp_split_to_array(lower(source COLLATE "default"), '[^[:alnum:]_]+');
COMMENT ON FUNCTION snowflake_catalog.words_in
    IS 'the words of a text in lower case, with an empty one for a sign at either end';

CREATE FUNCTION snowflake_catalog.path_of(routine pg_proc, callers_path text) RETURNS text
    STABLE LANGUAGE sql SET search_path = pg_catalog, pg_temp
    RETURN coalesce(
        (SELECT option_value FROM pg_options_to_table((routine).proconfig) WHERE option_name = 'search_path'),
        concat_ws(', ', nullif(callers_path, ''), (routine).pronamespace::regnamespace));
COMMENT ON FUNCTION snowflake_catalog.path_of IS 'the search_path under which a routine is checked';

-- Checking a routine can run the code of whatever the routine names.  So if one of the caller's routines names a table,
-- type or function of a lesser role (see fences.sql), the check must run as that role.  That holds even if the object
-- is reached through other routines and views.
--
-- The search is by words.  A routine names an object if its text has the first word of the object's name, and its text
-- or search_path has the first word of the schema's name.  An operator's name has no word, so only its schema needs to
-- appear.
CREATE FUNCTION snowflake_catalog.lesser_roles_named(callers_path text) RETURNS TABLE (routine oid, role oid)
    STABLE LANGUAGE sql SET search_path = pg_catalog, pg_temp SET jit = off
BEGIN ATOMIC
    WITH RECURSIVE objects (routine, name, schema, owner, source) AS (
        SELECT oid, proname, pronamespace, proowner, concat_ws(' ', prosrc, pg_get_function_sqlbody(oid),
            pg_get_function_arguments(oid), pg_get_function_result(oid), snowflake_catalog.path_of(p, callers_path),
            (SELECT string_agg(tgrelid::regclass::text, ' ') FROM pg_trigger WHERE tgfoid = p.oid))
        FROM pg_proc p WHERE oid >= 16384 AND snowflake_catalog.is_users_routine(oid)
        UNION ALL
        SELECT NULL, typname, typnamespace, typowner, pg_get_viewdef(typrelid) FROM pg_type WHERE oid >= 16384
        UNION ALL
        SELECT NULL, oprname, oprnamespace, oprowner, NULL FROM pg_operator
        WHERE oid >= 16384 AND oprleft <> '@extschema@.snowflake_layout'::regtype
    ), named AS MATERIALIZED (
        SELECT routine, owner, (snowflake_catalog.words_in(name))[1] AS word,
               (snowflake_catalog.words_in(nspname))[1] AS schema_word,
               CASE WHEN NOT snowflake_catalog.is_lesser(owner)
                    THEN snowflake_catalog.words_in(source || ';') END AS words
        FROM objects JOIN pg_namespace n ON n.oid = schema
    ), mentions AS MATERIALIZED (
        SELECT routine, word, schema_word, words, mentioned
        FROM named, LATERAL (SELECT DISTINCT unnest(words)) w (mentioned)
    ), reached (routine, word, schema_word, role) AS (
        SELECT NULL::oid, word, schema_word, owner FROM named WHERE snowflake_catalog.is_lesser(owner)
        UNION
        SELECT m.routine, m.word, m.schema_word, role
        FROM reached r JOIN mentions m ON mentioned = r.word AND r.schema_word = ANY (words))
    SELECT DISTINCT routine, role FROM reached WHERE routine IS NOT NULL;
END;
COMMENT ON FUNCTION snowflake_catalog.lesser_roles_named
    IS 'for each routine of the caller''s, the lesser roles that it uses';

-- Returns the routine's faults.  A routine with none gets one empty string, so that it still has a row in
-- routine_faults.  A null element means that the routine could not be checked in full.
CREATE FUNCTION snowflake_catalog.check_routine(routine pg_proc, trigger oid, role oid, callers_path text)
    RETURNS text[] LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    faults text[];
BEGIN
    -- PL/pgSQL resolves %TYPE only when it compiles a routine.  So force a new compilation with a harmless change,
    -- which is rolled back below.
    IF routine.prosrc ~* '%\s*type' THEN
        EXECUTE format('ALTER ROUTINE %s SET client_min_messages FROM CURRENT', routine.oid::regprocedure);
    END IF;
    faults := snowflake_catalog.ask_as(role, snowflake_catalog.check_query(routine.oid, trigger),
                                       snowflake_catalog.path_of(routine, callers_path));
    RAISE SQLSTATE 'SF000';
EXCEPTION
    WHEN SQLSTATE 'SF000' THEN
        RETURN faults || text '';
    WHEN insufficient_privilege THEN
        RETURN '{NULL}';
    WHEN OTHERS THEN
        RETURN ARRAY[SQLERRM];
END
$$;
COMMENT ON FUNCTION snowflake_catalog.check_routine
    IS 'what the server finds wrong with a routine, or with it as a trigger';

CREATE FUNCTION snowflake_catalog.routine_faults(callers_path text)
    RETURNS TABLE (routine regprocedure, relation regclass, fault text)
    LANGUAGE sql SET search_path = pg_catalog, pg_temp SET jit = off
BEGIN ATOMIC
    SELECT p.oid, tgrelid, unnest(CASE WHEN cardinality(roles) > 1 THEN '{NULL}'
        ELSE snowflake_catalog.check_routine(p, t.oid, coalesce(roles[1], proowner), callers_path) END)
    FROM pg_proc p JOIN pg_language l ON l.oid = prolang LEFT JOIN pg_trigger t ON tgfoid = p.oid AND tgparentid = 0
    LEFT JOIN (SELECT routine, array_agg(role) FROM snowflake_catalog.lesser_roles_named(callers_path)
               GROUP BY 1) n (routine, roles) ON n.routine = p.oid
    WHERE (lanname = 'sql' OR lanname = 'plpgsql' AND snowflake_catalog.checker_schema() IS NOT NULL)
      AND (t.oid IS NOT NULL OR prorettype NOT IN ('trigger'::regtype, 'event_trigger'::regtype))
      AND pronamespace <> 'pg_catalog'::regnamespace AND pg_has_role(proowner, 'USAGE')
      AND snowflake_catalog.is_users_routine(p.oid);
END;
COMMENT ON FUNCTION snowflake_catalog.routine_faults IS 'the faults of every routine that the caller may check';

CREATE FUNCTION snowflake_catalog.trigger_functions(relations regclass[]) RETURNS regprocedure[]
    STABLE LANGUAGE sql SET search_path = pg_catalog, pg_temp SET jit = off
    RETURN ARRAY(SELECT DISTINCT tgfoid FROM unnest(relations) r, snowflake_catalog.family(r) member
                 JOIN pg_trigger ON tgrelid = member WHERE tgfoid >= 16384);
COMMENT ON FUNCTION snowflake_catalog.trigger_functions IS 'the functions that these tables'' triggers run';

-- A check has blind spots.  It does not see into dynamic SQL, does not object to an explicit cast such as id::integer,
-- and does not know what value a function will return.  "triggers" has the trigger functions of the widened tables,
-- "checked" the routines that we tried to check, and "failed" those that could not be checked in full.
CREATE FUNCTION snowflake_catalog.routine_doubts(triggers regprocedure[], checked regprocedure[], failed regprocedure[])
    RETURNS SETOF text STABLE LANGUAGE sql SET search_path = pg_catalog, pg_temp SET jit = off
BEGIN ATOMIC
    WITH RECURSIVE routines AS MATERIALIZED (
        SELECT oid::regprocedure AS routine, lower(proname) AS name, pronamespace,
               coalesce(pg_get_function_sqlbody(oid), prosrc) AS source,
               prorettype NOT IN ('trigger'::regtype, 'event_trigger'::regtype) AND prolang NOT IN (
                   SELECT oid FROM pg_language WHERE lanname IN ('c', 'internal')) AS is_callable,
               (coalesce(proallargtypes, proargtypes::oid[]) || prorettype)
                   && '{int2, int4, _int2, _int4}'::regtype[]::oid[] AS is_narrow
        FROM pg_proc WHERE oid >= 16384 AND (oid = ANY (triggers::oid[]) OR snowflake_catalog.is_users_routine(oid))
    ), called AS (
        SELECT * FROM routines WHERE routine = ANY (triggers)
        UNION
        SELECT r.* FROM called c, regexp_matches(lower(c.source), '(\w+)"?\s*\(', 'g') m
        JOIN routines r ON r.name = m[1]
        WHERE r.pronamespace IN (c.pronamespace, to_regnamespace('public'))
           OR strpos(c.source, r.pronamespace::regnamespace::text) > 0
    ), doubts (rank, doubt, routine) AS (
        SELECT 1, 'these routines take or return a narrow integer, and a trigger of a widened table calls them', routine
        FROM called WHERE is_narrow
        UNION
        SELECT 2, 'these routines cast to a narrow integer, and a trigger of a widened table runs them', routine
        FROM called WHERE source ~* '(::|\mas\M)\s*(smallint|integer|int[24]*)\M'
        UNION
        SELECT 3, 'these routines were not checked in full, and may fail on bigint columns', routine FROM routines
        WHERE routine = ANY (failed)
           OR routine = ANY (triggers) AND (routine <> ALL (checked) OR source ~* '\mexecute\M')
        UNION
        SELECT 4, 'no trigger of a widened table runs these routines, but they were not checked in full', routine
        FROM routines
        WHERE is_callable AND routine <> ALL (triggers || failed)
          AND (routine <> ALL (checked) OR source ~* '\mexecute\M'))
    SELECT format('%s: %s', doubt, snowflake_catalog.brief_list(array_agg(routine::text),
                                                                CASE rank WHEN 4 THEN 5 ELSE count(*)::integer END))
    FROM doubts GROUP BY rank, doubt ORDER BY rank;
END;
COMMENT ON FUNCTION snowflake_catalog.routine_doubts IS 'warns of the routines that a check cannot vouch for';
