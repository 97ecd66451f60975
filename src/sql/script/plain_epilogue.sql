$script$;
    installed_in name;
    installed_version text := '1.1';
    theirs pg_catalog.pg_proc[];
    clash regprocedure;
    detail text;
    hint text;
BEGIN
    PERFORM pg_catalog.set_config('search_path', 'pg_catalog, pg_temp', true);
    PERFORM set_config('client_min_messages', 'warning', true);
    PERFORM set_config('standard_conforming_strings', 'on', true);
    SELECT nspname INTO installed_in
    FROM pg_proc p JOIN pg_type t ON t.oid = proargtypes[0] JOIN pg_namespace n ON n.oid = typnamespace
    WHERE proname = 'layout_eq' AND pronamespace = to_regnamespace('snowflake_catalog');

    -- Version 1.1 recorded none.
    IF to_regproc('snowflake_catalog.plain_version') IS NOT NULL THEN
        installed_version := snowflake_catalog.plain_version();
    END IF;

    IF to_regclass('snowflake_catalog.mark') IS NOT NULL THEN
        RAISE duplicate_schema USING
            MESSAGE = 'this database has the C edition of snowflake_id',
            HINT = 'Move between the editions by dump and restore.';
    ELSIF target IS NULL OR target = 'snowflake_catalog' OR target ~ E'["$''\\\\]' THEN
        RAISE invalid_schema_name USING
            MESSAGE = format('cannot install into schema "%s"', target),
            HINT = 'Begin search_path with a schema that exists, is not snowflake_catalog, '
                   'and has no quote, dollar sign or backslash in its name.';
    ELSIF installed_in <> target THEN
        RAISE invalid_schema_name USING
            MESSAGE = format('snowflake_id is already installed in schema "%s"', installed_in),
            HINT = 'Begin search_path with that schema.';
    ELSIF string_to_array(installed_version, '.')::integer[] > string_to_array('@version@', '.')::integer[] THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('snowflake_id %s is installed, and this file is of @version@', installed_version),
            HINT = 'Run the file of the installed version, or of a later one.';
    ELSIF '@plain@' = 'core' AND installed_version <> '@version@'
          AND to_regproc('snowflake_catalog.run_plan') IS NOT NULL THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = 'the core file would update only a part of this installation', HINT = 'Run the full file.';
    END IF;

    -- The script replaces routines, but must not take over a user's own of the same name.
    -- Each of ours, in any version, names our schema, our type or one of these two functions.
    theirs := ARRAY(
        SELECT p FROM pg_proc p WHERE pronamespace = to_regnamespace(quote_ident(target)) AND proname ~ 'snowflake_'
        AND concat(prosrc, pg_get_function_sqlbody(oid), pg_get_function_arguments(oid), prorettype::regtype)
            !~ 'snowflake_(catalog|layout|local_shard|to_text)');
    PERFORM set_config('snowflake_id_script.older_objects', ARRAY(
        SELECT oid FROM pg_proc WHERE proname ~ 'snowflake_'
        UNION ALL SELECT oid FROM pg_class WHERE relnamespace = to_regnamespace('snowflake_catalog')
        UNION ALL SELECT oid FROM pg_namespace WHERE nspname = 'snowflake_catalog')::text, true);

    -- The schema's placeholder is in two parts here, so that pg_tle does not replace it.
    script := replace(replace(script, '<q>', chr(63)), '<colon>', ':');
    EXECUTE replace(script, '@' || 'extschema@', quote_ident(target));

    SELECT oid INTO clash FROM unnest(theirs) t JOIN pg_proc p USING (oid)
    WHERE (p.prosrc, p.prosqlbody::text) IS DISTINCT FROM (t.prosrc, t.prosqlbody::text);
    IF FOUND THEN
        RAISE duplicate_function USING MESSAGE = format('function %s already exists, and is not ours', clash);
    END IF;
    PERFORM set_config('client_min_messages', callers_level, true);
    PERFORM set_config('standard_conforming_strings', callers_strings, true);
    PERFORM set_config('search_path', callers_path, true);
EXCEPTION WHEN OTHERS THEN
    -- The error's context would quote the whole script.
    GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL, hint = PG_EXCEPTION_HINT;
    RAISE USING ERRCODE = SQLSTATE, MESSAGE = SQLERRM, DETAIL = coalesce(nullif(detail, ''), 'Nothing was changed.'),
        HINT = coalesce(nullif(hint, ''),
                        'Run this as the role that is to own snowflake_id, in a schema where its names are free.');
END
$install$;
