$script$;
    installed_in name;
    detail text;
    hint text;
BEGIN
    PERFORM pg_catalog.set_config('search_path', 'pg_catalog, pg_temp', true);
    PERFORM set_config('standard_conforming_strings', 'on', true);
    SELECT nspname INTO installed_in
    FROM pg_proc p JOIN pg_type t ON t.oid = proargtypes[0] JOIN pg_namespace n ON n.oid = typnamespace
    WHERE proname = 'layout_eq' AND pronamespace = to_regnamespace('snowflake_catalog');

    IF to_regclass('snowflake_catalog.mark') IS NOT NULL THEN
        RAISE duplicate_schema USING
            MESSAGE = 'this database has the C edition of snowflake_id', HINT = 'Move between the editions by dump and restore.';
    ELSIF target IS NULL OR target = 'snowflake_catalog' OR target ~ E'["$''\\\\]' THEN
        RAISE invalid_schema_name USING
            MESSAGE = format('cannot install into schema "%s"', target),
            HINT = 'Begin search_path with a schema that exists, is not snowflake_catalog, and has no quote, dollar sign or backslash in its name.';
    ELSIF installed_in <> target THEN
        RAISE invalid_schema_name USING
            MESSAGE = format('snowflake_id is already installed in schema "%s"', installed_in),
            HINT = 'Begin search_path with that schema.';
    END IF;

    -- A first run must not take over a user's own function of the same name.
    IF installed_in IS NOT NULL THEN
        script := regexp_replace(script, '^CREATE FUNCTION ', 'CREATE OR REPLACE FUNCTION ', 'gn');
    END IF;

    -- The placeholder is in two parts here, so that pg_tle does not replace it.
    PERFORM set_config('snowflake_id_script.is_new', (installed_in IS NULL)::text, true);
    EXECUTE replace(script, '@' || 'extschema@', quote_ident(target));
    PERFORM set_config('search_path', callers_path, true), set_config('standard_conforming_strings', callers_strings, true);
EXCEPTION WHEN OTHERS THEN
    -- The error's context would quote the whole script.
    GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL, hint = PG_EXCEPTION_HINT;
    RAISE USING ERRCODE = SQLSTATE, MESSAGE = SQLERRM, DETAIL = coalesce(nullif(detail, ''), 'Nothing was changed.'),
        HINT = coalesce(nullif(hint, ''), 'Run this as the role that is to own snowflake_id, in a schema where its names are free.');
END
$install$;
