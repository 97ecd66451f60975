--
-- Roles and ownership.
--

-- From PostgreSQL 16, membership of a role need not give any of its rights.  So we ask whether the member inherits
-- them, can SET ROLE, or can grant itself either.
CREATE FUNCTION snowflake_catalog.can_act_as(role oid, other oid) RETURNS boolean
    STABLE LANGUAGE sql
    RETURN pg_has_role(role, other, CASE WHEN current_setting('server_version_num')::integer < 160000
                                         THEN 'MEMBER' ELSE 'USAGE, SET, MEMBER WITH ADMIN OPTION' END);
COMMENT ON FUNCTION snowflake_catalog.can_act_as IS 'whether a role has another''s rights, or can take them';

CREATE FUNCTION snowflake_catalog.is_lesser(role oid) RETURNS boolean
    STABLE LANGUAGE sql RETURN NOT snowflake_catalog.can_act_as(role, to_regrole(quote_ident(current_user)));
COMMENT ON FUNCTION snowflake_catalog.is_lesser IS 'whether a role is unable to act as the current one';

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
