--
-- Widening keys, and the columns that reference them, to bigint.
--

CREATE FUNCTION snowflake_catalog.column_obstacles(relation regclass, column_name name, views regclass[]) RETURNS SETOF text
    STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    a record;
BEGIN
    FOR a IN
        SELECT attrelid::regclass, attnum, atttypid, attinhcount, relkind, reltype, reloftype
        FROM snowflake_catalog.family(relation) member JOIN pg_attribute ON (attrelid, attname) = (member, column_name)
        JOIN pg_class c ON c.oid = member
    LOOP
        -- ALTER TABLE rebuilds indexes, constraints, statistics and the column's own default.
        RETURN QUERY
        SELECT CASE WHEN r.rulename = '_RETURN' THEN pg_describe_object('pg_class'::regclass, r.ev_class, 0)
                    ELSE pg_describe_object(d.classid, d.objid, d.objsubid) END
        FROM pg_depend d LEFT JOIN pg_rewrite r ON d.classid = 'pg_rewrite'::regclass AND r.oid = d.objid
        WHERE (d.refclassid, d.refobjid, d.refobjsubid) = ('pg_class'::regclass, a.attrelid, a.attnum) AND CASE d.classid
            WHEN 'pg_class'::regclass THEN d.objsubid <> 0
            WHEN 'pg_attrdef'::regclass THEN (SELECT (adrelid, adnum) <> (a.attrelid, a.attnum) FROM pg_attrdef WHERE oid = d.objid)
            WHEN 'pg_rewrite'::regclass THEN NOT (r.rulename = '_RETURN' AND r.ev_class = ANY (views::oid[]))
            ELSE d.classid NOT IN ('pg_constraint'::regclass, 'pg_statistic_ext'::regclass) END
        UNION ALL
        SELECT format('the partition key of %s', a.attrelid) FROM pg_depend
        WHERE (classid, objid, objsubid, refobjid, deptype) = ('pg_class'::regclass, a.attrelid, a.attnum, a.attrelid, 'i')
        UNION ALL
        SELECT pg_describe_object(classid, objid, objsubid) FROM pg_depend JOIN pg_class c ON (c.tableoid, c.oid) = (classid, objid)
        WHERE refclassid = 'pg_type'::regclass AND objsubid <> 0 AND c.relkind IN ('r', 'p', 'm')
          AND refobjid IN (a.reltype, (SELECT typarray FROM pg_type WHERE oid = a.reltype))
        UNION ALL
        SELECT pg_describe_object(k.tableoid, k.oid, 0) FROM pg_constraint k JOIN pg_class i ON i.oid = conindid
        WHERE confrelid = a.attrelid AND a.attnum = ANY (confkey) AND conparentid = 0 AND i.relispartition
        UNION ALL
        SELECT format('domain %s (its constraints would be lost)', domain)
        FROM snowflake_catalog.domain_chain(a.atttypid) domain JOIN pg_type t ON t.oid = domain
        WHERE typnotnull OR typdefaultbin IS NOT NULL OR EXISTS (SELECT FROM pg_constraint WHERE contypid = domain)
        UNION ALL
        SELECT format('table %s (%s)', a.attrelid, reason) FROM (VALUES
            (a.attinhcount > 1, 'it inherits the column from two tables'),
            (a.reloftype <> 0, 'it is a typed table'),
            (a.relkind = 'f', 'it is a foreign table')) r (applies, reason)
        WHERE applies;
    END LOOP;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.column_obstacles
    IS 'what keeps a column''s type from changing, these views aside';

-- ALTER TABLE builds a partition's share of an index afresh, under a name of
-- its own choosing, and forgets that it was the replica identity.
CREATE FUNCTION snowflake_catalog.plan_partition_indexes(relation regclass) RETURNS SETOF text
    STABLE LANGUAGE sql SET search_path = pg_catalog, pg_temp
BEGIN ATOMIC
    SELECT statement
    FROM pg_partition_tree(relation) JOIN pg_class t ON t.oid = relid JOIN pg_index ON indrelid = relid
    JOIN pg_class i ON i.oid = indexrelid, obj_description(indexrelid, 'pg_class') description, unnest(ARRAY[
        format('DO %L', format(
            'DECLARE i regclass := (SELECT relid FROM pg_partition_tree(%L) JOIN pg_index ON indexrelid = relid WHERE indrelid = %L::regclass); '
            'BEGIN IF i IS DISTINCT FROM to_regclass(%L) THEN EXECUTE format(''ALTER INDEX %%s RENAME TO %%I'', i, %L); END IF; END',
            pg_partition_root(indexrelid), relid, indexrelid::regclass, i.relname)),
        CASE WHEN indisreplident THEN format('ALTER TABLE %s REPLICA IDENTITY USING INDEX %I', relid, i.relname) END,
        CASE WHEN indisclustered THEN format('ALTER TABLE %s CLUSTER ON %I', relid, i.relname) END,
        format('COMMENT ON INDEX %s IS ', indexrelid::regclass) || quote_literal(description)]) WITH ORDINALITY s (statement, step)
    WHERE i.relispartition AND statement IS NOT NULL
      AND (indisreplident OR indisclustered OR description IS NOT NULL OR NOT (starts_with(i.relname, t.relname) AND i.relname ~ '(key|idx)$'))
    ORDER BY indexrelid::regclass::text, step;
END;
COMMENT ON FUNCTION snowflake_catalog.plan_partition_indexes
    IS 'the statements that restore the names and roles of partitions'' indexes';

-- One ALTER TABLE for each table, so that it is rewritten once.
CREATE FUNCTION snowflake_catalog.plan_retyping(relations regclass[], column_names name[], types text[], views regclass[]) RETURNS text[]
    STABLE LANGUAGE sql SET search_path = pg_catalog, pg_temp SET jit = off
BEGIN ATOMIC
    WITH alterations AS (
        SELECT relation, format('ALTER TABLE %s %s', relation,
                                string_agg(format('ALTER COLUMN %I TYPE %s', name, coalesce(type, 'bigint')), ', ' ORDER BY name)) AS statement
        FROM unnest(relations, column_names, types) c (relation, name, type) GROUP BY relation)
    SELECT ARRAY(SELECT format('DROP %sVIEW %s', CASE relkind WHEN 'm' THEN 'MATERIALIZED ' END, view)
                 FROM unnest(views) WITH ORDINALITY v (view, place) JOIN pg_class c ON c.oid = view ORDER BY place DESC)
        || ARRAY(SELECT statement FROM alterations ORDER BY relation::text)
        || ARRAY(SELECT snowflake_catalog.plan_partition_indexes(relation) FROM (TABLE alterations ORDER BY relation) a)
        || ARRAY(SELECT 'ANALYZE ' || relation::text FROM alterations ORDER BY relation::text)
        || ARRAY(SELECT snowflake_catalog.plan_view(view) FROM unnest(views) view);
END;
COMMENT ON FUNCTION snowflake_catalog.plan_retyping
    IS 'the statements that give columns these types, or bigint, under their views';

CREATE FUNCTION snowflake_catalog.plan_widening(
    keys regclass[], key_names name[], widen boolean, carry_views boolean,
    OUT statements text[], OUT undo text[], OUT views regclass[])
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
    relations regclass[];
    column_names name[];
    types text[];
    listed text;
    obstacles text;
BEGIN
    SELECT array_agg(relid), array_agg(attname), array_agg(type_name), string_agg(format('%s.%I', relid, attname), ', ')
    INTO relations, column_names, types, listed
    FROM (SELECT relid, attname, type_name FROM snowflake_catalog.linked_columns(keys, key_names)
          WHERE narrow GROUP BY 1, 2, 3 ORDER BY relid::text, attname) c;
    IF relations IS NULL THEN
        RETURN;
    END IF;

    views := CASE WHEN carry_views THEN snowflake_catalog.dependent_views(relations, column_names) ELSE '{}' END;
    SELECT string_agg(DISTINCT what, ', ' ORDER BY what) INTO obstacles FROM (
        SELECT snowflake_catalog.column_obstacles(r, c, views) FROM unnest(relations, column_names) k (r, c)
        UNION ALL
        SELECT snowflake_catalog.view_obstacles(view, views) FROM unnest(views) view) o (what);
    IF NOT widen THEN
        RAISE datatype_mismatch USING
            MESSAGE = format('IDs need bigint, and these columns are narrower: %s', listed),
            DETAIL = format('Foreign keys: %s. Views and other dependents: %s.',
                coalesce((SELECT string_agg(format('%I on %s', foreign_key, relid), ', ' ORDER BY foreign_key)
                          FROM snowflake_catalog.linked_columns(keys, key_names) WHERE foreign_key IS NOT NULL), 'none'),
                coalesce(obstacles, 'none')),
            HINT = 'Pass widen => true. That rewrites the tables under an exclusive lock.';
    END IF;

    PERFORM snowflake_catalog.check_owner(relation) FROM unnest(relations) relation;
    IF obstacles IS NULL THEN
        SELECT string_agg(what, ', ') INTO obstacles FROM snowflake_catalog.rehearse(relations, column_names, views) what;
    END IF;
    IF obstacles IS NOT NULL THEN
        RAISE dependent_objects_still_exist USING
            MESSAGE = format('cannot widen %s', listed),
            DETAIL = format('These depend on the type: %s.', obstacles),
            HINT = CASE WHEN carry_views THEN 'Save their definitions, remove them, convert, and restore them, all in one transaction.'
                        ELSE 'snowflake_convert_schema carries views over. Remove and restore anything else in the same transaction.' END;
    END IF;

    statements := snowflake_catalog.plan_retyping(relations, column_names, NULL, views);

    -- Once a new ID is stored, the old types no longer fit.  EXECUTE keeps
    -- PL/pgSQL from taking a view's column for a variable of its own.
    undo := ARRAY[format('DO %L', format(
        'BEGIN %s; EXCEPTION WHEN numeric_value_out_of_range THEN RAISE NOTICE %L; END',
        (SELECT string_agg(CASE WHEN s LIKE 'CREATE %' THEN format('EXECUTE %L', s) ELSE s END, '; ')
         FROM unnest(snowflake_catalog.plan_retyping(relations, column_names, types, views)) s),
        'the columns hold large IDs, and stay bigint'))];
END
$$;
COMMENT ON FUNCTION snowflake_catalog.plan_widening IS 'the statements that make keys and their references bigint';
