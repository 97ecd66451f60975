--
-- Dropping views and making them again, since ALTER TABLE cannot change the type of a column that a view reads.
--

-- Each view comes after the views that it reads, so they can be created in this order.
CREATE FUNCTION snowflake_catalog.dependent_views(relations regclass[], column_names name[]) RETURNS regclass[]
    STABLE LANGUAGE sql SET search_path = pg_catalog, pg_temp SET jit = off
BEGIN ATOMIC
    WITH RECURSIVE reads AS MATERIALIZED (
        SELECT ev_class AS view, refobjid AS source, refobjsubid AS source_column
        FROM pg_rewrite r JOIN pg_depend d ON (d.classid, d.objid) = (r.tableoid, r.oid)
        WHERE rulename = '_RETURN' AND refclassid = 'pg_class'::regclass AND refobjid <> ev_class
    ), views (view, depth) AS (
        SELECT view, 1
        FROM unnest(relations, column_names) k (r, c), snowflake_catalog.family(r) member, pg_attribute, reads
        WHERE (attrelid, attname) = (member, c) AND (source, source_column) = (attrelid, attnum)
        UNION
        -- The limit on depth ends a cycle of views, which CREATE OR REPLACE VIEW can make.
        SELECT reads.view, depth + 1 FROM views JOIN reads ON source = views.view WHERE depth < 100
    )
    SELECT ARRAY(SELECT view::regclass FROM views GROUP BY view ORDER BY max(depth), view::regclass::text);
END;
COMMENT ON FUNCTION snowflake_catalog.dependent_views
    IS 'the views and materialized views that read these columns, at any remove';

CREATE FUNCTION snowflake_catalog.plan_view(view regclass) RETURNS SETOF text
    STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    original CONSTANT pg_class := (SELECT c FROM pg_class c WHERE oid = view);
    materialized CONSTANT boolean := original.relkind = 'm';
    target CONSTANT text := CASE WHEN materialized THEN 'MATERIALIZED ' ELSE '' END || 'VIEW ' || view::text;
    options CONSTANT text[] := original.reloptions
        || ARRAY(SELECT 'toast.' || unnest(reloptions) FROM pg_class WHERE oid = original.reltoastrelid);
BEGIN
    RETURN NEXT concat(
        'CREATE ', target, (SELECT ' USING ' || quote_ident(amname) FROM pg_am WHERE oid = original.relam),
        ' WITH (' || nullif(array_to_string(options, ', '), '') || ')',
        (SELECT ' TABLESPACE ' || quote_ident(spcname) FROM pg_tablespace WHERE oid = original.reltablespace),
        ' AS', rtrim(pg_get_viewdef(view), ';'), CASE WHEN materialized THEN ' WITH NO DATA' END);
    RETURN NEXT format('ALTER %s OWNER TO %s', target, snowflake_catalog.role_name(original.relowner));
    RETURN QUERY SELECT snowflake_catalog.plan_privileges(view);

    -- Of a column's options, only those for n_distinct are carried.  Some builds of PostgreSQL add options of their
    -- own, which users cannot set.
    RETURN QUERY
    SELECT format('ALTER %s ALTER COLUMN %I SET %s', target, attname, setting)
    FROM pg_attribute JOIN pg_type t ON t.oid = atttypid, unnest(ARRAY[
        'DEFAULT ' || snowflake_catalog.column_default(view, attname),
        'STATISTICS ' || nullif(attstattarget, -1),
        'STORAGE ' || CASE nullif(attstorage, typstorage) WHEN 'p' THEN 'PLAIN' WHEN 'e' THEN 'EXTERNAL'
                                                        WHEN 'm' THEN 'MAIN' END,
        'COMPRESSION ' || CASE attcompression WHEN 'p' THEN 'pglz' WHEN 'l' THEN 'lz4' END,
        '(' || (SELECT string_agg(option, ', ') FROM unnest(attoptions) option WHERE option LIKE 'n\_distinct%')
            || ')']) setting
    WHERE attrelid = view AND attnum > 0 AND setting IS NOT NULL ORDER BY attnum;

    RETURN QUERY
    SELECT unnest(pg_get_indexdef(indexrelid) || ARRAY(SELECT snowflake_catalog.index_properties(indexrelid)))
    FROM (SELECT indexrelid FROM pg_index WHERE indrelid = view ORDER BY indexrelid::regclass::text) i;

    RETURN QUERY
    SELECT format('COMMENT ON %s IS %L', coalesce('COLUMN ' || view::text || '.' || quote_ident(attname), target),
                  description)
    FROM pg_description LEFT JOIN pg_attribute ON (attrelid, attnum) = (objoid, objsubid)
    WHERE (classoid, objoid) = ('pg_class'::regclass, view) ORDER BY objsubid;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.plan_view
    IS 'the statements that make a view again, or a materialized one with no rows';
