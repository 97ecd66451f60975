--
-- Widening keys, and the columns that reference them, to bigint.
--

-- ALTER TABLE builds a partition's share of an index afresh, under a name of
-- its own choosing, and forgets that it was the replica identity.
CREATE FUNCTION snowflake_catalog.plan_partition_indexes(relation regclass) RETURNS SETOF text
    STABLE LANGUAGE sql SET search_path = pg_catalog, pg_temp
BEGIN ATOMIC
    SELECT statement
    FROM pg_partition_tree(relation) JOIN pg_class t ON t.oid = relid JOIN pg_index ON indrelid = relid
    JOIN pg_class i ON i.oid = indexrelid, obj_description(indexrelid, 'pg_class') description, unnest(ARRAY[
        format('DO %L', format(
            'DECLARE i regclass := (SELECT relid FROM pg_partition_tree(%L) JOIN pg_index ON indexrelid = relid '
            'WHERE indrelid = %L::regclass); BEGIN IF i IS DISTINCT FROM to_regclass(%L) THEN '
            'EXECUTE format(''ALTER INDEX %%s RENAME TO %%I'', i, %L); END IF; END',
            pg_partition_root(indexrelid), relid, indexrelid::regclass, i.relname)),
        CASE WHEN indisreplident THEN format('ALTER TABLE %s REPLICA IDENTITY USING INDEX %I', relid, i.relname) END,
        CASE WHEN indisclustered THEN format('ALTER TABLE %s CLUSTER ON %I', relid, i.relname) END,
        format('COMMENT ON INDEX %s IS ', indexrelid::regclass) || quote_literal(description)
    ]) WITH ORDINALITY s (statement, step)
    WHERE i.relispartition AND statement IS NOT NULL
      AND (indisreplident OR indisclustered OR description IS NOT NULL
           OR NOT (starts_with(i.relname, t.relname) AND i.relname ~ '(key|idx)$'))
    ORDER BY indexrelid::regclass::text, step;
END;
COMMENT ON FUNCTION snowflake_catalog.plan_partition_indexes
    IS 'the statements that restore the names and roles of partitions'' indexes';

-- There is one ALTER TABLE for each table, so that it is rewritten once.  A
-- materialized view is filled last, when the policies that apply to it are back.
CREATE FUNCTION snowflake_catalog.plan_retyping(
    relations regclass[], column_names name[], types text[], views regclass[]) RETURNS text[]
    STABLE LANGUAGE sql SET search_path = pg_catalog, pg_temp SET jit = off
BEGIN ATOMIC
    WITH alterations AS (
        SELECT relation, format('ALTER TABLE %s %s', relation, string_agg(
            format('ALTER COLUMN %I TYPE %s', name, coalesce(type, 'bigint')), ', ' ORDER BY name)) AS statement
        FROM unnest(relations, column_names, types) c (relation, name, type) GROUP BY relation
    ), carried AS (
        SELECT view, place, relkind = 'm' AS is_materialized, relispopulated
        FROM unnest(views) WITH ORDINALITY v (view, place) JOIN pg_class c ON c.oid = view
    ), attached AS (
        SELECT * FROM snowflake_catalog.attachments(relations, column_names, views))
    SELECT ARRAY(SELECT removal FROM attached)
        || ARRAY(SELECT format('DROP %sVIEW %s', CASE WHEN is_materialized THEN 'MATERIALIZED ' END, view)
                 FROM carried ORDER BY place DESC)
        || ARRAY(SELECT statement FROM alterations ORDER BY relation::text)
        || ARRAY(SELECT snowflake_catalog.plan_partition_indexes(relation) FROM (TABLE alterations ORDER BY relation) a)
        || ARRAY(SELECT 'ANALYZE ' || relation::text FROM alterations ORDER BY relation::text)
        || ARRAY(SELECT snowflake_catalog.plan_view(view) FROM unnest(views) view)
        || ARRAY(SELECT unnest(definition) FROM attached)
        || ARRAY(SELECT unnest(ARRAY['REFRESH MATERIALIZED VIEW ' || view::text, 'ANALYZE ' || view::text])
                 FROM (SELECT view FROM carried WHERE is_materialized AND relispopulated ORDER BY place) m);
END;
COMMENT ON FUNCTION snowflake_catalog.plan_retyping
    IS 'the statements that give columns these types, or bigint, and keep what depends on them';

-- Both arrays are null if nothing is narrow.
CREATE FUNCTION snowflake_catalog.narrow_columns(
    keys regclass[], key_names name[], OUT relations regclass[], OUT column_names name[], OUT types text[])
    STABLE LANGUAGE sql SET search_path = pg_catalog, pg_temp SET jit = off
BEGIN ATOMIC
    SELECT array_agg(relid), array_agg(attname), array_agg(type_name)
    FROM (SELECT relid, attname, type_name FROM snowflake_catalog.linked_columns(keys, key_names)
          WHERE narrow GROUP BY 1, 2, 3 ORDER BY relid::text, attname) c;
END;
COMMENT ON FUNCTION snowflake_catalog.narrow_columns IS 'the columns that must be widened for these keys';

CREATE FUNCTION snowflake_catalog.plan_widening(
    keys regclass[], key_names name[], widen boolean, carry_views boolean,
    OUT statements text[], OUT undo text[], OUT views regclass[])
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
    relations regclass[];
    column_names name[];
    types text[];
    listed text;
    obstacles text[];
BEGIN
    SELECT * INTO relations, column_names, types FROM snowflake_catalog.narrow_columns(keys, key_names);
    IF relations IS NULL THEN
        RETURN;
    END IF;
    listed := snowflake_catalog.brief_list(
        ARRAY(SELECT format('%s.%I', r, c) FROM unnest(relations, column_names) k (r, c)), 10);
    views := CASE WHEN carry_views THEN snowflake_catalog.dependent_views(relations, column_names) ELSE '{}' END;
    obstacles := ARRAY(SELECT snowflake_catalog.column_obstacles(r, c, views)
                       FROM unnest(relations, column_names) k (r, c))
        || ARRAY(SELECT snowflake_catalog.view_obstacles(view, views) FROM unnest(views) view);

    IF NOT widen THEN
        RAISE datatype_mismatch USING
            MESSAGE = format('IDs need bigint, and these columns are narrower: %s', listed),
            DETAIL = format('Foreign keys: %s. Views and other dependents: %s.',
                coalesce(snowflake_catalog.brief_list(ARRAY(
                    SELECT format('%I on %s', foreign_key, relid) FROM snowflake_catalog.linked_columns(keys, key_names)
                    WHERE foreign_key IS NOT NULL), 10), 'none'),
                coalesce(snowflake_catalog.brief_list(obstacles, 10), 'none')),
            HINT = 'Pass widen => true. That rewrites the tables under an exclusive lock.';
    END IF;

    PERFORM snowflake_catalog.check_owner(relation) FROM (
        SELECT unnest(relations)
        UNION SELECT relation FROM snowflake_catalog.attachments(relations, column_names, views)
        WHERE relation <> ALL (views)) t (relation);
    IF obstacles = '{}' THEN
        obstacles := ARRAY(SELECT snowflake_catalog.rehearse(relations, column_names, views));
    END IF;
    IF obstacles <> '{}' THEN
        RAISE dependent_objects_still_exist USING
            MESSAGE = format('these stand in the way of widening: %s', snowflake_catalog.brief_list(obstacles, 20)),
            DETAIL = format('The columns to widen are %s.', listed),
            HINT = CASE WHEN carry_views
                THEN 'Save their definitions, remove them, convert, and restore them, all in one transaction.'
                ELSE 'snowflake_convert_schema carries views over. '
                     'Remove and restore anything else in the same transaction.' END;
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
