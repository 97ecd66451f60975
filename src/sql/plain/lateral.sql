--
-- Refusing a call of next_snowflake_ids in a lateral subquery, where the guard of plans.sql cannot protect it.
--
-- A plan may cache a lateral subquery's rows, and so return the same IDs for several rows.  SQL cannot see the plan.
-- So we look for such a subquery in the text of the statement, and of the definitions that the statement goes through.
--

-- Strings, comments and quoted names may hold stray parentheses, quotes or keywords.  We keep only a quoted name that
-- is one plain word.  Longer text in double quotes stays too, since that is how a call stack shows a statement.
CREATE FUNCTION snowflake_catalog.bare_code(source text) RETURNS text
    IMMUTABLE LANGUAGE sql
    RETURN regexp_replace(lower(source),
                          E'"(\\w+)"|"[^"()]{1,63}"|\'[^\']*\'|--[^\\n]*|/[*]([^*]|[*]+[^*/])*[*]+/', E' \\1 ', 'g');
COMMENT ON FUNCTION snowflake_catalog.bare_code IS 'SQL text in lower case, without its strings and comments';

-- An item of FROM is lateral if it begins with LATERAL, or if it is a function.  The usual way to mint in a function's
-- arguments is unnest(ARRAY(...)), so we look for that too.
CREATE FUNCTION snowflake_catalog.has_lateral_batch(source text) RETURNS boolean
    IMMUTABLE STRICT LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET standard_conforming_strings = on AS $$
DECLARE
    tokens CONSTANT text := '(\mlateral\M[\w\s.]*[(]|(,|\mjoin)\s*unnest\s*[(]|[()]|next_snowflake_ids)';
    depth integer := 0;
    token text;
BEGIN
    IF source !~* 'next_snowflake_ids' THEN
        RETURN false;
    END IF;
    FOR token IN
        SELECT parts[1] FROM regexp_matches(snowflake_catalog.bare_code(source), tokens, 'g') parts
    LOOP
        IF token LIKE '%(' AND (depth > 0 OR token <> '(') THEN
            depth := depth + 1;
        ELSIF depth > 0 AND token = ')' THEN
            depth := depth - 1;
        ELSIF depth > 0 THEN
            RETURN true;
        END IF;
    END LOOP;
    RETURN false;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.has_lateral_batch
    IS 'whether SQL text calls next_snowflake_ids inside the parentheses of a lateral item';

-- Returns the text of each stored object that the statement may be using.  "running" is the text of the statement and
-- of its call stack.  We include the views that this backend has locked, the routines and prepared statements that
-- "running" names, and all open cursors.
CREATE FUNCTION snowflake_catalog.definitions_in_use(running text) RETURNS TABLE (object text, source text)
    STABLE ROWS 1 LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off AS $$
BEGIN
    RETURN QUERY
    SELECT 'view ' || ev_class::regclass, pg_get_ruledef(r.oid)
    FROM pg_proc p JOIN pg_depend ON (refclassid, refobjid) = (p.tableoid, p.oid)
    JOIN pg_rewrite r ON (classid, objid) = (r.tableoid, r.oid)
    WHERE proname = 'next_snowflake_ids'
      AND ev_class = ANY (ARRAY(SELECT relation FROM pg_locks WHERE pid = pg_backend_pid()))
    UNION ALL
    SELECT 'routine ' || oid::regprocedure, coalesce(pg_get_function_sqlbody(oid), prosrc) FROM pg_proc
    WHERE oid >= 16384 AND strpos(running, lower(proname)) > 0 AND pronamespace <> 'snowflake_catalog'::regnamespace
    UNION ALL
    SELECT 'prepared statement ' || name, statement FROM pg_prepared_statements
    WHERE from_sql AND strpos(running, lower(name)) > 0
    UNION ALL
    SELECT 'cursor ' || name, statement FROM pg_cursors;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.definitions_in_use IS 'the stored SQL that the running statement may go through';

-- A statement may call next_snowflake_ids for each of its rows.  So we remember the last statement that has passed.
CREATE FUNCTION snowflake_catalog.refuse_lateral_batch(remedy text) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    callers text;
    this_statement text;
    culprit text;
BEGIN
    GET DIAGNOSTICS callers = PG_CONTEXT;
    this_statement := concat(extract(epoch FROM statement_timestamp()), ' ', hashtextextended(callers, 0));
    IF this_statement = current_setting('snowflake_id_plans.passed', true) THEN
        RETURN;
    END IF;
    SELECT object INTO culprit
    FROM (VALUES ('the statement', current_query()), ('the statement', callers)
          UNION ALL
          SELECT * FROM snowflake_catalog.definitions_in_use(lower(concat(current_query(), callers)))
         ) s (object, source)
    WHERE snowflake_catalog.has_lateral_batch(source) LIMIT 1;
    IF FOUND THEN
        RAISE feature_not_supported USING
            MESSAGE = 'in a lateral subquery, next_snowflake_ids could return the same IDs for several rows',
            DETAIL = format('The subquery is in %s.', culprit), HINT = remedy;
    END IF;
    PERFORM set_config('snowflake_id_plans.passed', this_statement, true);
END
$$;
COMMENT ON FUNCTION snowflake_catalog.refuse_lateral_batch
    IS 'refuses the running statement if it calls next_snowflake_ids in a lateral subquery';
