--
-- Roles and ownership.
--

CREATE FUNCTION snowflake_catalog.role_name(role oid) RETURNS text
    STABLE LANGUAGE sql
    RETURN CASE role WHEN 0 THEN 'PUBLIC' ELSE quote_ident(pg_get_userbyid(role)) END;
COMMENT ON FUNCTION snowflake_catalog.role_name IS 'a grantee, as GRANT spells it';

CREATE FUNCTION snowflake_catalog.check_owner(relation regclass) RETURNS void
    STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    member regclass;
BEGIN
    FOR member IN SELECT snowflake_catalog.family(relation) LOOP
        IF NOT pg_has_role((SELECT relowner FROM pg_class WHERE oid = member), 'USAGE') THEN
            RAISE insufficient_privilege USING MESSAGE = format('must be owner of table %s', member);
        END IF;
    END LOOP;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.check_owner IS 'refuses a table unless it and its descendants are the caller''s';
