--
-- Refusing a minting call in a lateral subquery, where the guard of plans.sql cannot protect it.
--
-- A plan may cache a lateral subquery's rows, and so return the same IDs for several rows.  SQL cannot see the plan.
-- So we look for such a subquery in the text of the statement, and of the views and routines that it goes through.
--

-- Returns true if "function_name" stands inside the parentheses of a lateral item.  Such an item begins with LATERAL,
-- or is a call of unnest after another item.  We skip strings and comments, since they may hold stray parentheses.
CREATE FUNCTION snowflake_catalog.is_in_lateral_item(source text, function_name text) RETURNS boolean
    IMMUTABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET standard_conforming_strings = on AS $$
DECLARE
    depth integer := 0;
    token text;
BEGIN
    IF source !~* 'lateral|unnest' THEN
        RETURN false;
    END IF;
    FOR token IN
        SELECT parts[1] FROM regexp_matches(lower(source),
            '(''[^'']*''|--[^\n]*|/[*]([^*]|[*]+[^*/])*[*]+/|(\mlateral\M[\w\s."]*|(,|\mjoin)\s*unnest\s*)[(]|[()]|'
            || function_name || ')', 'g') parts
    LOOP
        IF token LIKE '%(' AND token NOT LIKE '--%' AND (depth > 0 OR token <> '(') THEN
            depth := depth + 1;
        ELSIF depth > 0 AND token = ')' THEN
            depth := depth - 1;
        ELSIF depth > 0 AND token = function_name THEN
            RETURN true;
        END IF;
    END LOOP;
    RETURN false;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.is_in_lateral_item IS 'whether SQL text calls a function in a lateral item';

-- A view that the statement uses is among the relations that we have locked.  The routines that are running are named
-- in "callers", which is the call stack.
CREATE FUNCTION snowflake_catalog.definitions_in_use(callers text) RETURNS SETOF text
    STABLE ROWS 1 LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off AS $$
BEGIN
    RETURN QUERY
    SELECT pg_get_ruledef(r.oid)
    FROM pg_proc p JOIN pg_depend ON (refclassid, refobjid) = (p.tableoid, p.oid)
    JOIN pg_rewrite r ON (classid, objid) = (r.tableoid, r.oid)
    WHERE proname IN ('next_snowflake_id', 'next_snowflake_ids')
      AND ev_class = ANY (ARRAY(SELECT relation FROM pg_locks WHERE pid = pg_backend_pid()))
    UNION ALL
    SELECT coalesce(pg_get_function_sqlbody(oid), prosrc) FROM pg_proc
    WHERE proname = ANY (ARRAY(SELECT parts[2]::name
                               FROM regexp_matches(callers, ' function ([^ (]*[.])*"*([^"(]+)', 'g') parts));
END
$$;
COMMENT ON FUNCTION snowflake_catalog.definitions_in_use IS 'the text of the views and routines that may be minting';

CREATE FUNCTION snowflake_catalog.refuse_lateral_call(function_name text, hint text) RETURNS integer
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    callers text;
BEGIN
    GET DIAGNOSTICS callers = PG_CONTEXT;
    IF EXISTS (SELECT FROM (VALUES (current_query()), (callers)
                            UNION ALL SELECT snowflake_catalog.definitions_in_use(callers)) s (source)
               WHERE snowflake_catalog.is_in_lateral_item(source, function_name)) THEN
        RAISE feature_not_supported USING
            MESSAGE = 'a minting call in a lateral subquery could return the same IDs for several rows', HINT = hint;
    END IF;
    RETURN 0;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.refuse_lateral_call
    IS 'refuses the running statement if it calls a function in a lateral subquery; or else returns 0';
