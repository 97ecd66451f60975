-- @always
-- ALTER DEFAULT PRIVILEGES applies to what this script creates.  A role that it
-- gave TRIGGER on a table could run code in a SECURITY DEFINER routine.  So
-- take back what it gave, but leave older objects with what users granted.
-- The topics' own GRANT and REVOKE statements run after this.
DO $$
DECLARE
    statement text;
BEGIN
    FOR statement IN
        SELECT DISTINCT format('REVOKE ALL ON %s %s FROM %s', kind, (pg_identify_object(classid, objid, 0)).identity,
                               CASE WHEN grantee = 0 THEN 'PUBLIC' ELSE grantee::regrole::text END)
        FROM pg_depend, LATERAL (
            SELECT 'SCHEMA', nspacl FROM pg_namespace WHERE (tableoid, oid) = (classid, objid)
            UNION ALL SELECT 'TABLE', relacl FROM pg_class WHERE (tableoid, oid) = (classid, objid)
            UNION ALL SELECT 'ROUTINE', proacl FROM pg_proc WHERE (tableoid, oid) = (classid, objid)
        ) o (kind, acl), aclexplode(acl)
        WHERE deptype = 'e' AND refobjid = (SELECT oid FROM pg_extension WHERE extname = 'snowflake_id')
          AND format('%s/%s', classid, objid) <> ALL (current_setting('snowflake_id_script.older_objects')::text[])
          AND grantee <> grantor AND (grantee <> 0 OR kind <> 'ROUTINE')
    LOOP
        EXECUTE statement;
    END LOOP;
END
$$;

-- @since 1.4
-- A dump of this database will hold the rows of our tables.  The database's owner may insert them, and so must any
-- other role that could install the extension, or it could not restore its own dump.
DO $$
DECLARE
    statement text;
BEGIN
    FOR statement IN
        SELECT format('GRANT INSERT ON %s TO %s', unnest(extconfig)::regclass, extowner::regrole) FROM pg_extension
        WHERE extname = 'snowflake_id' AND NOT pg_has_role(extowner, 'pg_database_owner', 'USAGE')
    LOOP
        EXECUTE statement;
    END LOOP;
END
$$;
