-- @always
-- Revoke whatever ALTER DEFAULT PRIVILEGES gave on the objects that this script created.  A role that got TRIGGER on
-- one of our tables could run its code inside a SECURITY DEFINER routine.  Older objects keep what users have granted.
-- The assembler puts the other files' GRANT and REVOKE statements after this block.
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
-- Give our objects to the superuser that initdb made, whose OID is 10.  PostgreSQL does the same when an ordinary role
-- installs a trusted extension.  If the objects belonged to the superuser who installed them, REASSIGN OWNED from that
-- role would fail on the event triggers, or else hand their code to a less privileged role.  Tables go first, since a
-- table's sequence cannot change its owner alone.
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
