--
-- Widening keys, and the columns that reference them, to bigint.
--

CREATE FUNCTION snowflake_catalog.run_plan(statements text[], callers_path text, announce boolean) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET standard_conforming_strings = on
    -- The plan has been checked already.  Like a dump, it makes existing objects again, in the tablespaces that they
    -- had.
    SET check_function_bodies = off SET default_tablespace = '' AS $$
DECLARE
    statement text;
    is_long boolean;
BEGIN
    FOR step IN 1 .. cardinality(statements) LOOP
        statement := statements[step];
        is_long := statement ~ '^(SELECT \S+run_as.*'')?ALTER TABLE .* ALTER COLUMN .* TYPE |^(ANALYZE|REFRESH) ';
        IF announce AND (is_long OR statement LIKE 'ALTER TABLE %') THEN
            RAISE NOTICE 'step % of %: %', step, cardinality(statements), statement;
        END IF;

        -- A long statement runs the functions in indexes and views, and those may rely on the caller's search_path.
        PERFORM snowflake_catalog.run_under(
            statement, CASE WHEN is_long THEN callers_path ELSE current_setting('search_path') END);
    END LOOP;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.run_plan IS 'runs the statements of a conversion, or of its undo';

-- Each table gets a single ALTER TABLE, so that it is rewritten only once.
CREATE FUNCTION snowflake_catalog.plan_alterations(relations regclass[], column_names name[], types text[])
    RETURNS text[] STABLE LANGUAGE sql SET search_path = pg_catalog, pg_temp SET jit = off
BEGIN ATOMIC
    SELECT array_agg(snowflake_catalog.fenced(relation, format('ALTER TABLE %s %s', relation, clauses))
                     ORDER BY relation::text)
    FROM (SELECT relation,
                 string_agg(format('ALTER COLUMN %I TYPE %s', name,
                                   coalesce(type, snowflake_catalog.wide_type(relation, name))), ', ' ORDER BY name)
          FROM unnest(relations, column_names, types) c (relation, name, type)
          GROUP BY relation) t (relation, clauses);
END;
COMMENT ON FUNCTION snowflake_catalog.plan_alterations IS 'the statements that give columns these types, or bigint';

-- straight_after has statements to run as soon as the types have changed, with which the undo restores the original
-- expressions.  Materialized views are filled last, once the policies that apply to their queries are back.
CREATE FUNCTION snowflake_catalog.plan_type_change(
    relations regclass[], column_names name[], types text[], views regclass[], straight_after text[]) RETURNS text[]
    STABLE LANGUAGE sql SET search_path = pg_catalog, pg_temp SET jit = off
BEGIN ATOMIC
    WITH carried AS (
        SELECT view, place, relkind = 'm' AS is_materialized, relispopulated
        FROM unnest(views) WITH ORDINALITY v (view, place) JOIN pg_class c ON c.oid = view
    ), attached AS (
        SELECT * FROM snowflake_catalog.attachments(relations, column_names, views))
    SELECT ARRAY(SELECT removal FROM attached)
        || ARRAY(SELECT format('DROP %sVIEW %s', CASE WHEN is_materialized THEN 'MATERIALIZED ' END, view)
                 FROM carried ORDER BY place DESC)
        || snowflake_catalog.plan_alterations(relations, column_names, types)
        || straight_after
        || snowflake_catalog.plan_properties(relations, column_names)
        || ARRAY(SELECT DISTINCT 'ANALYZE ' || unnest(relations)::text ORDER BY 1)
        || ARRAY(SELECT snowflake_catalog.fenced(view, snowflake_catalog.plan_view(view)) FROM unnest(views) view)
        || ARRAY(SELECT unnest(snowflake_catalog.fenced(relation, definition[1]) || definition[2:]) FROM attached)
        || ARRAY(SELECT unnest(ARRAY['REFRESH MATERIALIZED VIEW ' || view::text, 'ANALYZE ' || view::text])
                 FROM (SELECT view FROM carried WHERE is_materialized AND relispopulated ORDER BY place) m);
END;
COMMENT ON FUNCTION snowflake_catalog.plan_type_change
    IS 'the statements that change the types of columns, and keep what depends on them';

-- The arrays are null if no column is narrow.
CREATE FUNCTION snowflake_catalog.narrow_columns(
    keys regclass[], key_names name[], OUT relations regclass[], OUT column_names name[], OUT types text[])
    STABLE LANGUAGE sql SET search_path = pg_catalog, pg_temp SET jit = off
BEGIN ATOMIC
    SELECT array_agg(relid), array_agg(attname), array_agg(type_name)
    FROM (SELECT relid, attname, type_name FROM snowflake_catalog.linked_columns(keys, key_names)
          WHERE narrow GROUP BY 1, 2, 3 ORDER BY relid::text, attname) c;
END;
COMMENT ON FUNCTION snowflake_catalog.narrow_columns IS 'the columns that must be widened for these keys';

-- "before" and "after" list the definitions before and after the widening, which only a real run knows.  undo.sql
-- explains why the undo needs them.
CREATE FUNCTION snowflake_catalog.undo_call(
    relations regclass[], column_names name[], types text[], before text[] DEFAULT NULL, after text[] DEFAULT NULL)
    RETURNS text STABLE LANGUAGE sql SET search_path = pg_catalog, pg_temp
BEGIN ATOMIC
    SELECT format('SELECT snowflake_catalog.undo_widening(%L, %L, %L, %L)', relations, column_names, types,
                  coalesce(jsonb_object_agg(widened, original), '{}'))
    FROM unnest(before, after) d (original, widened)
    WHERE original <> widened AND cardinality(before) = cardinality(after);
END;
COMMENT ON FUNCTION snowflake_catalog.undo_call IS 'the statement that undoes a widening';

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
    obstacles := snowflake_catalog.all_obstacles(relations, column_names, views);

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
                THEN 'Save their definitions, remove them, try again, and restore them, all in one transaction.'
                ELSE 'snowflake_convert_schema carries views over. '
                     'Remove and restore anything else in the same transaction.' END;
    END IF;

    statements := snowflake_catalog.plan_type_change(relations, column_names, NULL, views, '{}');
    undo := ARRAY[snowflake_catalog.undo_call(relations, column_names, types)];
END
$$;
COMMENT ON FUNCTION snowflake_catalog.plan_widening IS 'the statements that make keys and their references bigint';
