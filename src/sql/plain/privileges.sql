--
-- Setting privileges, whatever ALTER DEFAULT PRIVILEGES says.
--
-- Any role can mint.  Any role can also read the state, so that it can make a dump, but cannot change the state.  An
-- object that existed before this run keeps what users have granted on it.  A public routine that existed also keeps
-- what users have revoked.
--

DO $$
DECLARE
    -- If PUBLIC cannot use the schema, treat every object as new.  That is the state after a restore that left out
    -- privileges, which has applied the default privileges afresh.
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
