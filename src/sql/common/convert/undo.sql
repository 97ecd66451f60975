--
-- Making widened columns narrow again.
--
-- The undo is planned when it is run, not when the columns are widened.  So it keeps any later changes to views,
-- policies and privileges.
--
-- Expressions need more care, because a widening changes them: id % 1000 becomes id % (1000)::bigint, and an index on
-- that would match no query on an integer column.  So the undo is passed "originals", which maps each definition that
-- the conversion changed to its earlier text.  If a definition is still as the conversion left it, the undo restores
-- the earlier text.
--

-- The constraints of an inheritance parent are left out, for ALTER TABLE to rebuild, since a child may hold the same
-- constraint both from its parent and as its own.
CREATE FUNCTION snowflake_catalog.expression_parts(relations regclass[], column_names name[])
    RETURNS TABLE (removal text, definition text)
    STABLE LANGUAGE sql SET search_path = pg_catalog, pg_temp SET jit = off
BEGIN ATOMIC
    WITH rebuilt AS MATERIALIZED (SELECT * FROM snowflake_catalog.dependents(relations, column_names))
    (
        SELECT format('DROP INDEX %s', indexrelid::regclass), snowflake_catalog.parsed_as_owner(indrelid,
               CASE relkind WHEN 'I' THEN regexp_replace(pg_get_indexdef(indexrelid), ' ON ONLY ', ' ON ')
                            ELSE pg_get_indexdef(indexrelid) END)
        FROM rebuilt JOIN pg_class i ON (i.tableoid, i.oid) = (catalog, object) JOIN pg_index ON indexrelid = i.oid
        WHERE NOT relispartition AND (indexprs IS NOT NULL OR indpred IS NOT NULL) AND NOT indisexclusion
        UNION ALL
        SELECT format('ALTER TABLE %s DROP CONSTRAINT %I', conrelid::regclass, conname),
               snowflake_catalog.fenced(conrelid, format('ALTER TABLE %s ADD CONSTRAINT %I %s', conrelid::regclass,
                                                         conname, pg_get_constraintdef(k.oid)))
        FROM rebuilt JOIN pg_constraint k ON (k.tableoid, k.oid) = (catalog, object) JOIN pg_class t ON t.oid = conrelid
        WHERE contype IN ('c', 'x') AND coninhcount = 0 AND (relkind = 'p' OR NOT relhassubclass)
        UNION ALL
        SELECT format('DROP STATISTICS %s.%I', stxnamespace::regnamespace, stxname),
               snowflake_catalog.parsed_as_owner(stxrelid, pg_get_statisticsobjdef(s.oid))
        FROM rebuilt JOIN pg_statistic_ext s ON (s.tableoid, s.oid) = (catalog, object) WHERE stxexprs IS NOT NULL
    ) ORDER BY 1;
END;
COMMENT ON FUNCTION snowflake_catalog.expression_parts
    IS 'the indexes, constraints and statistics that compute something from these columns';

-- The order is the same before and after a widening, so undo_call can pair the two lists.
CREATE FUNCTION snowflake_catalog.definitions(relations regclass[], column_names name[]) RETURNS text[]
    STABLE STRICT LANGUAGE sql SET search_path = pg_catalog, pg_temp SET jit = off
    SET DateStyle = ISO SET IntervalStyle = postgres SET extra_float_digits = 3
    SET standard_conforming_strings = on SET quote_all_identifiers = off
BEGIN ATOMIC
    SELECT ARRAY(SELECT definition FROM snowflake_catalog.expression_parts(relations, column_names))
        || ARRAY(SELECT snowflake_catalog.fenced(view, snowflake_catalog.plan_view(view)) FROM unnest(views) view)
        || ARRAY(SELECT snowflake_catalog.fenced(relation, definition[1])
                 FROM snowflake_catalog.attachments(relations, column_names, views))
    FROM snowflake_catalog.dependent_views(relations, column_names) views;
END;
COMMENT ON FUNCTION snowflake_catalog.definitions IS 'the statements that would make again what uses these columns';

CREATE FUNCTION snowflake_catalog.plan_narrowing(
    relations regclass[], column_names name[], types text[], views regclass[], originals jsonb) RETURNS text[]
    STABLE LANGUAGE sql SET search_path = pg_catalog, pg_temp SET jit = off
    SET DateStyle = ISO SET IntervalStyle = postgres SET extra_float_digits = 3
    SET standard_conforming_strings = on SET quote_all_identifiers = off
BEGIN ATOMIC
    WITH changed AS MATERIALIZED (
        SELECT removal, originals ->> definition AS original
        FROM snowflake_catalog.expression_parts(relations, column_names) WHERE jsonb_exists(originals, definition))
    SELECT ARRAY(SELECT removal FROM changed) || ARRAY(
        SELECT coalesce(originals ->> statement, statement)
        FROM unnest(snowflake_catalog.plan_type_change(relations, column_names, types, views,
                                                       ARRAY(SELECT original FROM changed))) statement);
END;
COMMENT ON FUNCTION snowflake_catalog.plan_narrowing IS 'the statements that give widened columns their former types';

-- Users store calls of this function, so its name and arguments must stay as they are.
CREATE FUNCTION snowflake_catalog.undo_widening(
    relations regclass[], column_names name[], types text[], originals jsonb,
    callers_path text DEFAULT current_setting('search_path')) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    views regclass[] := snowflake_catalog.dependent_views(relations, column_names);
    obstacles text;
BEGIN
    PERFORM snowflake_catalog.lock_all(snowflake_catalog.locking_order('{}', relations, column_names, views));
    views := snowflake_catalog.dependent_views(relations, column_names);
    obstacles := snowflake_catalog.brief_list(snowflake_catalog.all_obstacles(relations, column_names, views), 10);
    IF obstacles IS NOT NULL THEN
        RAISE WARNING 'the columns stay bigint, because these stand in the way: %', obstacles;
        RETURN;
    END IF;
    PERFORM snowflake_catalog.run_plan(
        snowflake_catalog.plan_narrowing(relations, column_names, types, views, originals),
        callers_path, announce => false);
EXCEPTION WHEN numeric_value_out_of_range THEN
    RAISE NOTICE 'the columns hold large IDs, and stay bigint';
END
$$;
COMMENT ON FUNCTION snowflake_catalog.undo_widening IS 'gives widened columns their former types, if their values fit';
