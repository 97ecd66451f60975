--
-- Privileges, whatever ALTER DEFAULT PRIVILEGES says.  Any role can mint, and can
-- read the state so as to make a dump, but cannot change it.  What was here before
-- this run keeps what users have granted on it, and a public routine what they revoked.
--

DO $$
DECLARE
    -- A restore that leaves out privileges applies the default ones anew.
    older CONSTANT oid[] := CASE WHEN has_schema_privilege('public', 'snowflake_catalog', 'USAGE')
                                 THEN current_setting('snowflake_id_script.older_objects')::oid[] ELSE '{}' END;
    statement text;
BEGIN
    FOR statement IN
        SELECT DISTINCT format('REVOKE ALL ON %s FROM %s', object,
                               CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END)
        FROM (SELECT oid, 'SCHEMA snowflake_catalog', nspacl FROM pg_namespace WHERE nspname = 'snowflake_catalog'
              UNION ALL
              SELECT oid, oid::regclass::text, relacl FROM pg_class
              WHERE relnamespace = 'snowflake_catalog'::regnamespace) o (oid, object, acl), aclexplode(acl)
        WHERE grantee <> grantor AND oid <> ALL (older)
        UNION ALL
        SELECT format('GRANT EXECUTE ON FUNCTION %s TO PUBLIC', signature) FROM unnest(ARRAY[
        @routines@]) signature
        WHERE to_regprocedure(signature)::oid <> ALL (older)
    LOOP
        EXECUTE statement;
    END LOOP;
    GRANT USAGE ON SCHEMA snowflake_catalog TO PUBLIC;
    GRANT USAGE ON TYPE snowflake_catalog.fields, @extschema@.snowflake_layout TO PUBLIC;
    GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA snowflake_catalog TO PUBLIC;
    GRANT SELECT ON ALL SEQUENCES IN SCHEMA snowflake_catalog TO PUBLIC;
    GRANT SELECT ON ALL TABLES IN SCHEMA snowflake_catalog TO PUBLIC;
END
$$;
