--
-- What the catalog says about a column.
--
-- The columns of a partition or inheritance child are matched to its parent's by name, since their numbers can differ.
--
-- Where a routine takes the arrays "relations" and "column_names", here or in another file, they are parallel: element
-- n of each names one column.
--

CREATE FUNCTION snowflake_catalog.column_default(relation regclass, column_name name) RETURNS text
    STABLE LANGUAGE sql SET search_path = pg_catalog, pg_temp
BEGIN ATOMIC
    SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef JOIN pg_attribute ON (attrelid, attnum) = (adrelid, adnum)
    WHERE adrelid = relation AND attname = column_name;
END;
COMMENT ON FUNCTION snowflake_catalog.column_default IS 'a column''s default, fully qualified';

CREATE FUNCTION snowflake_catalog.check_layout(relation regclass, column_name name, layout @extschema@.snowflake_layout)
    RETURNS boolean STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    minted CONSTANT @extschema@.snowflake_layout := (snowflake_catalog.column_minting(relation, column_name)).layout;
BEGIN
    IF minted OPERATOR(@extschema@.<>) layout THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('layout "%s" disagrees with the default of column "%s" of table %s', layout, column_name,
                             relation),
            HINT = format('Pass layout => %L.', minted);
    END IF;
    RETURN minted IS NOT NULL;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.check_layout
    IS 'refuses a layout that a column''s default contradicts; true if the default confirms it';

CREATE FUNCTION snowflake_catalog.column_root(relation oid, column_name name) RETURNS oid
    STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN coalesce((SELECT snowflake_catalog.column_root(inhparent, column_name)
                     FROM pg_inherits JOIN pg_attribute ON attrelid = inhparent
                     WHERE inhrelid = relation AND attname = column_name ORDER BY inhseqno LIMIT 1), relation);
END
$$;
COMMENT ON FUNCTION snowflake_catalog.column_root IS 'the topmost table from which a column is inherited';

-- An inherited column is reported under the topmost table that has it, since ALTER TABLE can change its type only
-- there.
CREATE FUNCTION snowflake_catalog.linked_columns(relations regclass[], column_names name[])
    RETURNS TABLE (relid regclass, attname name, type_name text, narrow boolean, foreign_key name)
    STABLE ROWS 10 LANGUAGE sql SET search_path = pg_catalog, pg_temp SET jit = off
BEGIN ATOMIC
    WITH RECURSIVE edges (from_relid, from_name, to_relid, to_name, foreign_key) AS MATERIALIZED (
        SELECT snowflake_catalog.column_root(confrelid, from_name), from_name,
               snowflake_catalog.column_root(conrelid, to_name), to_name, conname
        FROM pg_constraint, unnest(confkey, conkey) k (referenced, referencing),
             LATERAL (SELECT (SELECT a.attname FROM pg_attribute a WHERE (attrelid, attnum) = (confrelid, referenced)),
                             (SELECT a.attname FROM pg_attribute a
                              WHERE (attrelid, attnum) = (conrelid, referencing))) n (from_name, to_name)
        WHERE contype = 'f' AND conparentid = 0
    ), linked (relid, attname, foreign_key) AS (
        SELECT snowflake_catalog.column_root(r, c), c COLLATE "C", NULL::name COLLATE "C"
        FROM unnest(relations, column_names) k (r, c)
        UNION
        SELECT to_relid, to_name, e.foreign_key
        FROM linked l JOIN edges e ON (from_relid, from_name) = (l.relid, l.attname)
    )
    SELECT l.relid::regclass, l.attname, format_type(a.atttypid, a.atttypmod),
           a.attlen IN (2, 4) OR snowflake_catalog.is_one_of(a.atttypid, '_int2', '_int4'), l.foreign_key
    FROM linked l JOIN pg_attribute a ON a.attrelid = l.relid AND a.attname = l.attname;
END;
COMMENT ON FUNCTION snowflake_catalog.linked_columns IS 'columns, and all that reference them through foreign keys';

CREATE FUNCTION snowflake_catalog.wide_type(relation regclass, column_name name) RETURNS text
    STABLE LANGUAGE sql SET search_path = pg_catalog, pg_temp
    RETURN (SELECT CASE typcategory WHEN 'A' THEN 'bigint[]' ELSE 'bigint' END
            FROM pg_attribute JOIN pg_type t ON t.oid = atttypid WHERE (attrelid, attname) = (relation, column_name));
COMMENT ON FUNCTION snowflake_catalog.wide_type IS 'the type that a narrow column has once it is widened';

CREATE FUNCTION snowflake_catalog.begins_an_index(relation regclass, column_name name) RETURNS boolean
    STABLE LANGUAGE sql SET search_path = pg_catalog, pg_temp
    RETURN EXISTS (SELECT FROM pg_index JOIN pg_attribute ON (attrelid, attnum) = (indrelid, indkey[0])
                   WHERE indrelid = relation AND attname = column_name AND indisvalid AND indpred IS NULL
                     AND pg_index_column_has_property(indexrelid, 1, 'orderable'));
COMMENT ON FUNCTION snowflake_catalog.begins_an_index IS 'whether an index can give a column''s highest value';

CREATE FUNCTION snowflake_catalog.is_distributed(relation regclass) RETURNS boolean
    STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF to_regclass('pg_catalog.pg_dist_partition') IS NULL THEN
        RETURN false;
    END IF;
    RETURN EXISTS (SELECT FROM pg_catalog.pg_dist_partition WHERE logicalrelid = relation);
END
$$;
COMMENT ON FUNCTION snowflake_catalog.is_distributed IS 'whether Citus manages a table';
