--
-- Finding the columns that mint.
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

CREATE FUNCTION snowflake_catalog.minting_columns(relations oid[] DEFAULT NULL)
    RETURNS TABLE (relid regclass, column_name name, shard integer, layout @extschema@.snowflake_layout)
    STABLE ROWS 10 LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off AS $$
BEGIN
    RETURN QUERY
    SELECT attrelid::regclass, attname, m.shard, m.layout
    FROM pg_attribute JOIN pg_class c ON c.oid = attrelid JOIN pg_type t ON t.oid = atttypid,
         snowflake_catalog.column_minting(attrelid, attname) m
    WHERE relkind IN ('r', 'p', 'f') AND (atthasdef OR typdefaultbin IS NOT NULL) AND m.mints
      AND NOT pg_is_other_temp_schema(relnamespace) AND (relations IS NULL OR c.oid = ANY (relations));
END
$$;
COMMENT ON FUNCTION snowflake_catalog.minting_columns IS 'the columns whose defaults mint, in these tables or in all';
