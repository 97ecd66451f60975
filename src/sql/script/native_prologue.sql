-- complain if script is sourced in psql, rather than via CREATE EXTENSION
\echo Use "CREATE EXTENSION snowflake_id" to load this file. \quit

-- @always
-- The extension is trusted, so this script runs as a superuser, while someone else may own the target schema.  For that
-- reason the target schema is never on search_path, here or in any routine, and no SECURITY DEFINER routine uses it.  A
-- procedure that commits cannot have a SET clause, so it qualifies every name instead.
SET LOCAL search_path = pg_catalog, pg_temp;

-- @always
-- Note the extension's existing objects, so that the epilogue can tell which objects this script created.
SELECT set_config('snowflake_id_script.older_objects', coalesce(array_agg(format('%s/%s', classid, objid)), '{}')::text,
                  true)
FROM pg_depend JOIN pg_extension e ON (refclassid, refobjid) = (e.tableoid, e.oid)
WHERE deptype = 'e' AND extname = 'snowflake_id';

-- @since 1.3
-- An update from before 1.3 changes the functions for text formats from PL/pgSQL to C, and a statement that is calling
-- one just then would fail.  So lock the tables that use those functions, to make their writers wait for the update.
-- This comes first, because a writer that we wait for may need our own tables.
DO $$
DECLARE
    relation regclass;
BEGIN
    FOR relation IN
        SELECT DISTINCT c.oid FROM pg_proc p
        JOIN pg_language l ON l.oid = prolang
        JOIN pg_depend used ON (used.refclassid, used.refobjid) = (p.tableoid, p.oid)
        LEFT JOIN pg_depend part ON (part.classid, part.objid) = (used.classid, used.objid)
                                AND part.deptype IN ('a', 'i')
        JOIN pg_class c ON (c.tableoid, c.oid) IN ((used.classid, used.objid), (part.refclassid, part.refobjid))
        WHERE proname IN ('snowflake_to_text', 'snowflake_from_text') AND lanname = 'plpgsql'
          AND relkind IN ('r', 'p') AND relpersistence <> 't'
        ORDER BY 1
    LOOP
        EXECUTE format('LOCK TABLE %s IN SHARE MODE', relation);
    END LOOP;
END
$$;
