--
-- Finding the columns that mint, and reading them safely.
--

CREATE FUNCTION snowflake_catalog.family(relation regclass) RETURNS SETOF regclass
    STABLE ROWS 1 LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    child regclass;
BEGIN
    RETURN NEXT relation;
    FOR child IN SELECT inhrelid FROM pg_inherits WHERE inhparent = relation ORDER BY 1 LOOP
        RETURN QUERY SELECT snowflake_catalog.family(child);
    END LOOP;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.family IS 'a table and all its descendants';

CREATE FUNCTION snowflake_catalog.domain_chain(type regtype) RETURNS SETOF regtype
    STABLE ROWS 1 LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    WHILE type <> 0 LOOP
        RETURN NEXT type;
        SELECT typbasetype INTO type FROM pg_type WHERE oid = type;
    END LOOP;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.domain_chain IS 'a type, and if it is a domain, the types beneath it';

CREATE FUNCTION snowflake_catalog.is_one_of(type regtype, VARIADIC bases regtype[]) RETURNS boolean
    STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN ARRAY(SELECT snowflake_catalog.domain_chain(type)) && bases;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.is_one_of IS 'whether a type is one of these, or a domain over one';

CREATE FUNCTION snowflake_catalog.column_minting(
    relation regclass, column_name name, OUT mints boolean, OUT shard integer, OUT layout @extschema@.snowflake_layout)
    STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    SELECT m.* INTO mints, shard, layout
    FROM pg_attribute JOIN pg_type t ON t.oid = atttypid LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum),
         snowflake_catalog.minting_of(coalesce(adbin, typdefaultbin)) m
    WHERE attrelid = relation AND attname = column_name AND attidentity = '' AND attgenerated = '';
    mints := mints IS TRUE;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.column_minting IS 'what a column''s default mints, or else its domain''s';

CREATE FUNCTION snowflake_catalog.minting_columns()
    RETURNS TABLE (relid regclass, column_name name, shard integer, layout @extschema@.snowflake_layout)
    STABLE ROWS 10 LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off AS $$
BEGIN
    RETURN QUERY
    SELECT attrelid::regclass, attname, m.shard, m.layout
    FROM pg_attribute JOIN pg_class c ON c.oid = attrelid JOIN pg_type t ON t.oid = atttypid,
         snowflake_catalog.column_minting(attrelid, attname) m
    WHERE relkind IN ('r', 'p', 'f') AND (atthasdef OR typdefaultbin IS NOT NULL) AND m.mints;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.minting_columns IS 'the columns whose defaults mint';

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
