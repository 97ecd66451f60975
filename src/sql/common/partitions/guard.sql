--
-- Giving a partition the protection that its table has.
--
-- A query can name a partition directly.  Then the partition's own privileges and row-level security apply, and its
-- parent's do not.
--

CREATE FUNCTION snowflake_catalog.guard_partition(parent regclass, partition regclass) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    original CONSTANT pg_class := (SELECT c FROM pg_class c WHERE oid = parent);
    excess record;
BEGIN
    -- Revoke whatever ALTER DEFAULT PRIVILEGES gave beyond what the parent allows.  The rest stays, since a role that
    -- makes dumps needs its privileges on each partition.
    FOR excess IN
        SELECT privilege_type, grantee FROM pg_class, aclexplode(relacl)
        WHERE oid = partition AND grantee <> relowner AND NOT has_table_privilege(
            CASE grantee WHEN 0 THEN 'public' ELSE pg_get_userbyid(grantee) END, parent,
            privilege_type || CASE WHEN is_grantable THEN ' WITH GRANT OPTION' ELSE '' END)
    LOOP
        EXECUTE format('REVOKE %s ON %s FROM %s',
                       excess.privilege_type, partition, snowflake_catalog.role_name(excess.grantee));
    END LOOP;

    -- The partition gets no policies, so a direct query sees no rows.  Copies of the parent's policies would go out of
    -- date.
    IF original.relrowsecurity THEN
        EXECUTE format('ALTER TABLE %s ENABLE ROW LEVEL SECURITY', partition);
    END IF;
    IF original.relforcerowsecurity THEN
        EXECUTE format('ALTER TABLE %s FORCE ROW LEVEL SECURITY', partition);
    END IF;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.guard_partition IS 'closes a new partition to those whom its parent keeps out';

CREATE FUNCTION snowflake_catalog.force_row_security(relations regclass[], is_forced boolean) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    relation regclass;
BEGIN
    FOR relation IN SELECT oid FROM pg_class WHERE oid = ANY (relations::oid[]) LOOP
        EXECUTE format('ALTER TABLE %s %s FORCE ROW LEVEL SECURITY', relation, CASE WHEN NOT is_forced THEN 'NO' END);
    END LOOP;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.force_row_security
    IS 'sets whether policies apply to the owners of those of these tables that still exist';

-- Call this only for a parent that has row-level security.  Returns null if no partition is exposed.
CREATE FUNCTION snowflake_catalog.unguarded_partitions(parent regclass) RETURNS text
    STABLE LANGUAGE sql SET search_path = pg_catalog, pg_temp
BEGIN ATOMIC
    SELECT format('row-level security does not cover %s of the partitions that other roles can use, such as %s',
                  count(*), min(member::text))
    FROM snowflake_catalog.family(parent) member JOIN pg_class c ON c.oid = member
    WHERE NOT c.relrowsecurity AND EXISTS (
        SELECT FROM (SELECT c.relacl UNION ALL SELECT attacl FROM pg_attribute WHERE attrelid = member) a (acl),
                    aclexplode(acl)
        WHERE grantee <> c.relowner)
    HAVING count(*) > 0;
END;
COMMENT ON FUNCTION snowflake_catalog.unguarded_partitions
    IS 'says so if partitions can be used directly, past their table''s policies';
