-- complain if script is sourced in psql, rather than via CREATE EXTENSION
\echo Use "CREATE EXTENSION snowflake_id" to load this file. \quit

-- @always
-- The extension is trusted: a superuser runs this script, and someone else may
-- own its target schema.  So that schema is never searched, here or in any
-- routine, and no SECURITY DEFINER routine uses it.  Procedures that COMMIT
-- cannot have a SET clause, and qualify every name instead.
SET LOCAL search_path = pg_catalog, pg_temp;

-- @always
-- The epilogue must tell the objects that this script creates from older ones.
SELECT set_config('snowflake_id_script.older_objects', coalesce(array_agg(format('%s/%s', classid, objid)), '{}')::text,
                  true)
FROM pg_depend JOIN pg_extension e ON (refclassid, refobjid) = (e.tableoid, e.oid)
WHERE deptype = 'e' AND extname = 'snowflake_id';
