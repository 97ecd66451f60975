-- Removes the plain SQL edition of snowflake_id @version@, or what is left of it.
--
-- Nothing here cascades.  So if anything of yours depends on it, such as a column,
-- a default or a view, PostgreSQL refuses, and nothing is changed.

DO $uninstall$
DECLARE
    callers_path CONSTANT pg_catalog.text := pg_catalog.current_setting('search_path');
    callers_level CONSTANT pg_catalog.text := pg_catalog.current_setting('client_min_messages');
    target pg_catalog.text := pg_catalog.quote_ident(pg_catalog.current_schema());
    signatures CONSTANT pg_catalog.text[] := ARRAY[
        @routines@];
    layout pg_catalog.regtype;
    routines pg_catalog.text;
    detail pg_catalog.text;
BEGIN
    PERFORM pg_catalog.set_config('search_path', 'pg_catalog, pg_temp', true);
    PERFORM set_config('client_min_messages', 'warning', true);
    IF EXISTS (SELECT FROM pg_depend WHERE (classid, deptype) = ('pg_namespace'::regclass, 'e')
               AND objid = to_regnamespace('snowflake_catalog')) THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = 'snowflake_id is installed as an extension here', HINT = 'Use DROP EXTENSION.';
    END IF;
    target := coalesce((SELECT typnamespace::regnamespace::text FROM pg_proc JOIN pg_type t ON t.oid = proargtypes[0]
                        WHERE proname = 'layout_eq' AND pronamespace = to_regnamespace('snowflake_catalog')), target);
    layout := to_regtype(target || '.snowflake_layout');

    -- As in the installer, this pattern tells our routines from a user's of the same name.
    SELECT string_agg(oid::regprocedure::text, ', ') INTO routines FROM pg_proc
    WHERE pronamespace = to_regnamespace('snowflake_catalog')
          AND to_regclass('snowflake_catalog.last_position') IS NOT NULL
       OR oid IN (SELECT to_regprocedure(replace(signature, '@extschema@', target)) FROM unnest(signatures) signature
                  WHERE layout IS NOT NULL OR signature NOT LIKE '%(%@extschema@%')
          AND concat(prosrc, pg_get_function_sqlbody(oid), pg_get_function_arguments(oid), prorettype::regtype)
              ~ 'snowflake_(catalog|layout|local_shard|to_text)';

    IF layout IS NOT NULL THEN
        EXECUTE format('ALTER DOMAIN %s DROP CONSTRAINT IF EXISTS parses', layout);
        EXECUTE format('DROP OPERATOR IF EXISTS %1$s.= (%2$s, %2$s), %1$s.<> (%2$s, %2$s)', target, layout);
    END IF;
    EXECUTE coalesce('DROP FUNCTION ' || routines, 'SELECT');
    EXECUTE coalesce('DROP DOMAIN ' || layout::text, 'SELECT');
    DROP TABLE IF EXISTS snowflake_catalog.backdated;
    DROP SEQUENCE IF EXISTS snowflake_catalog.last_position, snowflake_catalog.unread_tables,
        snowflake_catalog.local_shard;
    DROP TYPE IF EXISTS snowflake_catalog.fields, snowflake_catalog.writable_table;
    DROP SCHEMA IF EXISTS snowflake_catalog;
    PERFORM set_config('client_min_messages', callers_level, true);
    PERFORM set_config('search_path', callers_path, true);
EXCEPTION WHEN dependent_objects_still_exist THEN
    -- Replace PostgreSQL's own hint, which is to cascade.  That would drop the user's columns.
    GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL;
    RAISE dependent_objects_still_exist USING
        MESSAGE = 'cannot uninstall snowflake_id, because other objects depend on it', DETAIL = detail,
        HINT = 'Nothing was changed. Drop or change those first.';
END
$uninstall$;
