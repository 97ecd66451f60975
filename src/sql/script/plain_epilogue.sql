$script$;
    installed_in pg_catalog.name;
    installed_version pg_catalog.text := '1.1';
    theirs pg_catalog.pg_proc[];
    clash pg_catalog.regprocedure;
    detail pg_catalog.text;
    hint pg_catalog.text;

    -- This block refuses to go on if part of an existing installation belongs to a role that cannot act as the current
    -- role.  That owner could have put any code there, and could change it later.  The block runs before we use any
    -- part, and again at the end, in case a part was created meanwhile.  An empty snowflake_catalog passes, since it is
    -- replaced.
    check_owners CONSTANT pg_catalog.text := $check$
    DECLARE
        ours CONSTANT text[] := ARRAY[
        @routines@];
        part record;
    BEGIN
        FOR part IN
            SELECT pg_describe_object(catalog, oid, 0) AS name, owner::regrole FROM (
                SELECT tableoid, oid, nspowner FROM pg_namespace n WHERE nspname = 'snowflake_catalog'
                    AND EXISTS (SELECT FROM pg_depend WHERE (refclassid, refobjid) = (n.tableoid, n.oid))
                UNION ALL
                SELECT tableoid, oid, relowner FROM pg_class WHERE relnamespace = to_regnamespace('snowflake_catalog')
                UNION ALL
                SELECT tableoid, oid, typowner FROM pg_type WHERE typnamespace = to_regnamespace('snowflake_catalog')
                    OR typname = 'snowflake_layout' AND typnamespace = to_regnamespace('<target>')
                UNION ALL
                SELECT tableoid, oid, proowner FROM pg_proc WHERE pronamespace = to_regnamespace('snowflake_catalog')
                    OR pronamespace = to_regnamespace('<target>') AND strpos(ours::text, format('.%s(', proname)) > 0
                UNION ALL
                SELECT tableoid, oid, oprowner FROM pg_operator WHERE oprnamespace = to_regnamespace('<target>')
                    AND to_regtype('<target>.snowflake_layout') IN (oprleft, oprright)
            ) p (catalog, oid, owner)
            WHERE NOT pg_has_role(owner, current_user, CASE WHEN current_setting('server_version_num')::integer < 160000
                                  THEN 'MEMBER' ELSE 'USAGE, SET, MEMBER WITH ADMIN OPTION' END)
        LOOP
            RAISE insufficient_privilege USING
                MESSAGE = format('%s belongs to role %s, whose code would run with your rights', part.name, part.owner),
                HINT = 'To update that role''s installation, connect as that role. Otherwise rename the object.';
        END LOOP;
    END
    $check$;
BEGIN
    PERFORM pg_catalog.set_config('search_path', 'pg_catalog, pg_temp', true);
    PERFORM set_config('client_min_messages', 'warning', true);
    PERFORM set_config('standard_conforming_strings', 'on', true);
    SELECT nspname INTO installed_in
    FROM pg_proc p JOIN pg_type t ON t.oid = proargtypes[0] JOIN pg_namespace n ON n.oid = typnamespace
    WHERE proname = 'layout_eq' AND pronamespace = to_regnamespace('snowflake_catalog');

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
    END IF;
    EXECUTE format('DO %L', replace(check_owners, '<target>', quote_ident(target)));

    -- Version 1.1 has no plain_version, which is why installed_version starts as 1.1.
    IF to_regproc('snowflake_catalog.plain_version') IS NOT NULL THEN
        installed_version := snowflake_catalog.plain_version();
    END IF;
    IF string_to_array(installed_version, '.')::integer[] > string_to_array('@version@', '.')::integer[] THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('snowflake_id %s is installed, and this file is of @version@', installed_version),
            HINT = 'Run the file of the installed version, or of a later one.';
    ELSIF '@plain@' = 'core' AND installed_version <> '@version@'
          AND to_regproc('snowflake_catalog.run_plan') IS NOT NULL THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = 'the core file would update only a part of this installation', HINT = 'Run the full file.';
    END IF;

    -- The script replaces routines, but must not take over a user's routine of the same name.  So note the user's
    -- routines now, and check below that none has changed.  Each of our routines, in any version, mentions a name that
    -- the pattern matches.
    theirs := ARRAY(
        SELECT p FROM pg_proc p WHERE pronamespace = to_regnamespace(quote_ident(target)) AND proname ~ 'snowflake_'
        AND concat(prosrc, pg_get_function_sqlbody(oid), pg_get_function_arguments(oid), prorettype::regtype)
            !~ 'snowflake_(catalog|layout|local_shard|to_text)');
    PERFORM set_config('snowflake_id_script.older_objects', ARRAY(
        SELECT oid FROM pg_proc WHERE proname ~ 'snowflake_'
        UNION ALL SELECT oid FROM pg_class WHERE relnamespace = to_regnamespace('snowflake_catalog')
        UNION ALL SELECT oid FROM pg_namespace WHERE nspname = 'snowflake_catalog')::text, true);

    -- The schema's placeholder is written in two parts below, so that pg_tle does not replace it.
    script := replace(replace(script, '<q>', chr(63)), '<colon>', ':');
    EXECUTE replace(script, '@' || 'extschema@', quote_ident(target));
    EXECUTE format('DO %L', replace(check_owners, '<target>', quote_ident(target)));

    SELECT oid INTO clash FROM unnest(theirs) t JOIN pg_proc p USING (oid)
    WHERE (p.prosrc, p.prosqlbody::text) IS DISTINCT FROM (t.prosrc, t.prosqlbody::text);
    IF FOUND THEN
        RAISE duplicate_function USING MESSAGE = format('function %s already exists, and is not ours', clash);
    END IF;
    PERFORM set_config('client_min_messages', callers_level, true);
    PERFORM set_config('standard_conforming_strings', callers_strings, true);
    PERFORM set_config('search_path', callers_path, true);
EXCEPTION WHEN OTHERS THEN
    -- Raise the error afresh, since its context would quote the whole script.  The rollback has brought back the
    -- caller's search_path, so set ours again first.
    PERFORM pg_catalog.set_config('search_path', 'pg_catalog, pg_temp', true);
    GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL, hint = PG_EXCEPTION_HINT;
    RAISE USING ERRCODE = SQLSTATE, MESSAGE = SQLERRM, DETAIL = coalesce(nullif(detail, ''), 'Nothing was changed.'),
        HINT = coalesce(nullif(hint, ''),
                        'Run this as the role that is to own snowflake_id, in a schema where its names are free.');
END
$install$;
