--
-- Privileges, which a second run leaves as users have set them.
--

DO $$
DECLARE
    statement text;
BEGIN
    IF NOT current_setting('snowflake_id_script.is_new')::boolean THEN
        RETURN;
    END IF;

    -- ALTER DEFAULT PRIVILEGES may have let others change the state.
    FOR statement IN
        SELECT DISTINCT format('REVOKE ALL ON %s FROM %s', object, snowflake_catalog.role_name(grantee))
        FROM (SELECT 'SCHEMA snowflake_catalog', nspacl FROM pg_namespace WHERE nspname = 'snowflake_catalog'
              UNION ALL
              SELECT oid::regclass::text, relacl FROM pg_class WHERE relnamespace = 'snowflake_catalog'::regnamespace
              UNION ALL
              SELECT 'FUNCTION ' || oid::regprocedure::text, coalesce(proacl, acldefault('f', proowner)) FROM pg_proc
              WHERE oid IN ('@extschema@.snowflake_advance'::regproc, '@extschema@.snowflake_set_local_shard'::regproc)
             ) o (object, acl), aclexplode(acl)
        WHERE grantee <> grantor
    LOOP
        EXECUTE statement;
    END LOOP;
    GRANT USAGE ON SCHEMA snowflake_catalog TO PUBLIC;
    GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA snowflake_catalog TO PUBLIC;
    GRANT SELECT ON snowflake_catalog.last_position, snowflake_catalog.local_shard TO PUBLIC;
END
$$;
