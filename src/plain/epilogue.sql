$script$;
    installed_in name;
BEGIN
    PERFORM pg_catalog.set_config('search_path', 'pg_catalog, pg_temp', true);
    SELECT nspname INTO installed_in FROM pg_type JOIN pg_namespace n ON n.oid = typnamespace WHERE typname = 'snowflake_layout';

    IF to_regclass('snowflake_catalog.mark') IS NOT NULL THEN
        RAISE duplicate_schema USING
            MESSAGE = 'this database has the C edition of snowflake_id', HINT = 'Move between the editions by dump and restore.';
    ELSIF target IS NULL OR target = 'snowflake_catalog' OR target ~ '["$''\\]' THEN
        RAISE invalid_schema_name USING
            MESSAGE = format('cannot install into schema "%s"', target),
            HINT = 'Begin search_path with a schema that exists, is not snowflake_catalog, and has no quote, $ or \ in its name.';
    ELSIF installed_in <> target THEN
        RAISE invalid_schema_name USING
            MESSAGE = format('snowflake_id is already installed in schema "%s"', installed_in),
            HINT = 'Begin search_path with that schema.';
    END IF;

    -- The placeholder is in two parts here, so that pg_tle does not replace it.
    PERFORM set_config('snowflake_id_script.is_new', (installed_in IS NULL)::text, true);
    EXECUTE replace(script, '@' || 'extschema@', quote_ident(target));
    PERFORM set_config('search_path', callers_path, true);
END
$install$;
