\pset format unaligned

CREATE TEMP VIEW members AS
SELECT classid, objid FROM pg_depend
WHERE refobjid = (SELECT oid FROM pg_extension WHERE extname = 'snowflake_id') AND deptype = 'e';

-- The interface, which later releases must keep.
SELECT format('%s(%s) %s', proname, pg_get_function_arguments(oid), pg_get_function_result(oid)) AS routine,
       provolatile, proparallel, has_function_privilege('public', oid, 'EXECUTE') AS public,
       has_function_privilege('pg_database_owner', oid, 'EXECUTE') AS owner
FROM pg_proc JOIN members ON objid = oid WHERE pronamespace = 'public'::regnamespace ORDER BY proname, pronargs;

SELECT pg_describe_object(classid, objid, 0) AS without_comment FROM members
WHERE obj_description(objid, classid::regclass::name) IS NULL
  AND NOT EXISTS (SELECT FROM pg_type WHERE oid = objid AND (typrelid <> 0 OR typelem <> 0));

SELECT proname AS security_definer FROM pg_proc JOIN members ON objid = oid WHERE prosecdef ORDER BY 1;

-- Only the procedures, which qualify every name, may lack a search_path.
SELECT proname AS without_search_path FROM pg_proc JOIN members ON objid = oid
WHERE prosrc ~ 'BEGIN' AND proconfig[1] IS DISTINCT FROM 'search_path=pg_catalog, pg_temp' ORDER BY 1;

SELECT relname AS not_dumped FROM pg_class JOIN members ON objid = oid
WHERE oid NOT IN (SELECT unnest(extconfig) FROM pg_extension WHERE extname = 'snowflake_id');
