--
-- Privileges.  A second run leaves them as users have set them, unless a restore
-- has left them out.
--

DO $$
DECLARE
    statement text;
BEGIN
    IF NOT current_setting('snowflake_id_script.is_new')::boolean AND has_schema_privilege('public', 'snowflake_catalog', 'USAGE') THEN
        RETURN;
    END IF;

    -- ALTER DEFAULT PRIVILEGES may have let others change the state.
    FOR statement IN
        SELECT DISTINCT format('REVOKE ALL ON %s FROM %s', object, snowflake_catalog.role_name(grantee))
        FROM (SELECT 'SCHEMA snowflake_catalog', nspacl FROM pg_namespace WHERE nspname = 'snowflake_catalog'
              UNION ALL
              SELECT oid::regclass::text, relacl FROM pg_class WHERE relnamespace = 'snowflake_catalog'::regnamespace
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
