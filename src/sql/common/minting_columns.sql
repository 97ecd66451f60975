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

-- A function that a user or an extension added has an OID of five digits or more.  PostgreSQL's built-in functions have
-- at most four, and none of them mints or reads an ID.
CREATE FUNCTION snowflake_catalog.calls_added_function(expression pg_node_tree) RETURNS boolean
    IMMUTABLE LANGUAGE sql RETURN expression::text ~ ':funcid [0-9]{5}';
COMMENT ON FUNCTION snowflake_catalog.calls_added_function
    IS 'whether an expression calls a function that a user or an extension has added';

-- Working out what a default mints is slow, and most tables have the same default.  So we group the columns by their
-- defaults, and ask about one column of each group.
CREATE FUNCTION snowflake_catalog.columns_that_mint()
    RETURNS TABLE (relid regclass, column_name name, shard integer, layout @extschema@.snowflake_layout)
    STABLE ROWS 100 LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off AS $$
BEGIN
    RETURN QUERY
    WITH defaults AS MATERIALIZED (
        SELECT array_agg(attrelid) AS relids, array_agg(attname) AS names
        FROM pg_attribute JOIN pg_class c ON c.oid = attrelid JOIN pg_type t ON t.oid = atttypid
        LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
        WHERE attrelid >= 16384 AND (atthasdef OR typdefaultbin IS NOT NULL) AND attidentity = '' AND attgenerated = ''
          AND relkind IN ('r', 'p', 'f') AND NOT pg_is_other_temp_schema(relnamespace)
          AND snowflake_catalog.calls_added_function(coalesce(adbin, typdefaultbin))
        GROUP BY coalesce(adbin, typdefaultbin)::text
    ), mintings AS MATERIALIZED (
        SELECT relids, names, m.* FROM defaults, snowflake_catalog.column_minting(relids[1], names[1]) m WHERE m.mints)
    SELECT unnest(relids)::regclass, unnest(names), m.shard, m.layout FROM mintings m;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.columns_that_mint IS 'the columns whose defaults mint';
