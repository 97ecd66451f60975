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

-- The planner calls the immutable functions in a table's indexes, statistics and constraints, with the caller's rights.
CREATE FUNCTION snowflake_catalog.is_safe_to_read(relation regclass) RETURNS boolean
    STABLE LANGUAGE sql SET search_path = pg_catalog, pg_temp SET jit = off
BEGIN ATOMIC
    SELECT NOT EXISTS (
        SELECT FROM snowflake_catalog.family(relation) member JOIN pg_class c ON c.oid = member,
            LATERAL (SELECT classid, objid FROM pg_depend
                     WHERE (refclassid, refobjid) = ('pg_class'::regclass, member)
                       AND classid IN ('pg_class'::regclass, 'pg_constraint'::regclass, 'pg_statistic_ext'::regclass)
                     UNION SELECT 'pg_class'::regclass, member) part
            JOIN pg_depend used USING (classid, objid)
            LEFT JOIN pg_proc p ON (used.refclassid, used.refobjid) = ('pg_proc'::regclass, p.oid)
            LEFT JOIN pg_operator o ON (used.refclassid, used.refobjid) = ('pg_operator'::regclass, o.oid)
        WHERE NOT pg_has_role(relowner, current_user, 'MEMBER')
          AND NOT pg_has_role(coalesce(proowner, oprowner), current_user, 'MEMBER'));
END;
COMMENT ON FUNCTION snowflake_catalog.is_safe_to_read IS 'whether a query on a table runs no lesser role''s code';
