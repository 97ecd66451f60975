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
-- If our objects belonged to the superuser who installed them, REASSIGN OWNED from that role would fail on the event
-- triggers, or else hand their code to a lesser role.  So they go to the role that initdb made, whose OID is 10.  That
-- is what PostgreSQL does when any other role installs a trusted extension.  A table goes before its sequence.
DO $$
DECLARE
    statement text;
BEGIN
    FOR statement IN
        SELECT format('ALTER %s %s OWNER TO %s', replace(o.type, 'composite ', ''), o.identity, 10::regrole)
        FROM pg_depend d JOIN pg_shdepend s USING (classid, objid), pg_identify_object(classid, objid, 0) o
        WHERE (d.deptype, d.refobjid) = ('e', (SELECT oid FROM pg_extension WHERE extname = 'snowflake_id'))
          AND (s.deptype, dbid) = ('o', (SELECT oid FROM pg_database WHERE datname = current_database()))
        ORDER BY o.type <> 'table'
    LOOP
        EXECUTE statement;
    END LOOP;
END
$$;
