--
-- Carrying privileges over to an object that is dropped and made again.
--

CREATE FUNCTION snowflake_catalog.plan_privileges(relation regclass) RETURNS SETOF text
    STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    original CONSTANT pg_class := (SELECT c FROM pg_class c WHERE oid = relation);

    -- ALTER DEFAULT PRIVILEGES may give these roles privileges on the new object that they lacked on the old object.
    favoured CONSTANT oid[] := ARRAY(SELECT grantee FROM pg_default_acl, aclexplode(defaclacl)
                                     WHERE defaclobjtype::text = CASE original.relkind WHEN 'S' THEN 'S' ELSE 'r' END
                                       AND defaclnamespace IN (0, original.relnamespace));
    acl aclitem[];
BEGIN
    IF original.relacl IS NOT NULL OR favoured <> '{}' THEN
        acl := coalesce(original.relacl,
                        acldefault(CASE original.relkind WHEN 'S' THEN 's' ELSE 'r' END::"char", original.relowner));
        RETURN QUERY SELECT format('REVOKE ALL ON %s FROM %s', relation,
                                   string_agg(DISTINCT snowflake_catalog.role_name(role), ', '))
        FROM unnest(favoured || original.relowner) role;
    END IF;
    RETURN QUERY
    SELECT format('GRANT %s ON %s TO %s%s',
                  string_agg(concat(privilege_type, ' (' || quote_ident(attname) || ')'), ', '), relation,
                  snowflake_catalog.role_name(grantee), CASE WHEN is_grantable THEN ' WITH GRANT OPTION' END)
    FROM (SELECT NULL::name, acl
          UNION ALL SELECT attname, attacl FROM pg_attribute WHERE attrelid = relation) a (attname, items),
         aclexplode(items) WITH ORDINALITY
    GROUP BY attname, grantee, is_grantable ORDER BY attname NULLS FIRST, min(ordinality);
END
$$;
COMMENT ON FUNCTION snowflake_catalog.plan_privileges
    IS 'the statements that give a new view or sequence the privileges of this one';
