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

-- Dumps and users' queries rely on the tables' shapes.
SELECT relname, string_agg(format('%s %s%s', attname, atttypid::regtype, CASE WHEN attnotnull THEN ' NOT NULL' END), ', ' ORDER BY attnum)
FROM pg_class JOIN members ON objid = oid JOIN pg_attribute ON attrelid = oid AND attnum > 0 GROUP BY 1 ORDER BY 1;
SELECT conname, pg_get_constraintdef(oid) FROM pg_constraint JOIN members ON objid = conrelid WHERE contype <> 'n' ORDER BY 1;

-- Members of any release call these on a coordinator.
SELECT format('%s(%s) %s', oid::regproc, pg_get_function_arguments(oid), pg_get_function_result(oid)) AS protocol,
       has_function_privilege('public', oid, 'EXECUTE') AS public
FROM pg_proc JOIN members ON objid = oid WHERE proname IN ('assign_shards', 'return_shards') ORDER BY 1;

-- Drivers send parameters without types.  A new overload could make such a
-- call ambiguous, or change what a parameter is read as.
CREATE FUNCTION pg_temp.parameter_types(function name, count integer) RETURNS regtype[] LANGUAGE plpgsql AS $$
DECLARE
    types regtype[];
BEGIN
    EXECUTE format('PREPARE untyped AS SELECT %I(%s)', function,
                   (SELECT string_agg('$' || n, ', ') FROM generate_series(1, count) n));
    SELECT parameter_types INTO types FROM pg_prepared_statements WHERE name = 'untyped';
    DEALLOCATE untyped;
    RETURN types;
END
$$;
SELECT proname, pg_temp.parameter_types(proname, count)
FROM pg_proc JOIN members ON objid = oid, generate_series(greatest(pronargs - pronargdefaults, 1), pronargs) count
WHERE pronamespace = 'public'::regnamespace AND prokind = 'f' ORDER BY proname, count;
