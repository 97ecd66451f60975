--
-- Converting a column, or all the keys of a schema.
--
-- The two entry points have no SET clause, so that they can pass on the
-- caller's search_path.  Their bodies are parsed here, once and for all.
--

CREATE FUNCTION snowflake_catalog.run_plan(statements text[], callers_path text, announce boolean) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET standard_conforming_strings = on AS $$
DECLARE
    statement text;
    is_long boolean;
BEGIN
    FOR step IN 1 .. cardinality(statements) LOOP
        statement := statements[step];
        is_long := statement ~ '^(ALTER TABLE .* TYPE bigint$|ANALYZE |REFRESH )';
        IF announce AND (is_long OR statement LIKE 'ALTER TABLE %') THEN
            RAISE NOTICE 'step % of %: %', step, cardinality(statements), statement;
        END IF;

        -- The long ones run the functions in indexes and views, which may rely on the path.
        IF is_long THEN
            PERFORM set_config('search_path', callers_path, true);
        END IF;
        EXECUTE statement;
        SET LOCAL search_path = pg_catalog, pg_temp;
    END LOOP;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.run_plan IS 'runs the statements of a conversion';

CREATE FUNCTION snowflake_catalog.convert_column(
    relation regclass, column_name name, shard integer, layout @extschema@.snowflake_layout, widen boolean, dry_run boolean,
    callers_path text, OUT statements text[], OUT undo text[], OUT cutover_id bigint)
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    warnings text[];
    warning text;
BEGIN
    PERFORM snowflake_catalog.refuse_nulls('snowflake_convert_column', num_nulls(relation, column_name, layout, widen, dry_run));
    SELECT * INTO statements, undo, warnings, cutover_id
    FROM snowflake_catalog.plan_conversion(ARRAY[relation], ARRAY[column_name], shard, layout, widen, false, dry_run);
    IF NOT dry_run THEN
        PERFORM snowflake_catalog.run_plan(statements, callers_path, announce => false);
    END IF;
    FOREACH warning IN ARRAY coalesce(warnings, '{}') LOOP
        RAISE WARNING '%', warning;
    END LOOP;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.convert_column IS 'the body of snowflake_convert_column';

CREATE FUNCTION @extschema@.snowflake_convert_column(
    relation regclass, column_name name, shard integer DEFAULT NULL, layout @extschema@.snowflake_layout DEFAULT 'default',
    widen boolean DEFAULT false, dry_run boolean DEFAULT false,
    OUT statements text[], OUT undo text[], OUT cutover_id bigint)
    LANGUAGE sql
BEGIN ATOMIC
    SELECT * FROM snowflake_catalog.convert_column(relation, column_name, shard, layout, widen, dry_run, current_setting('search_path'));
END;
COMMENT ON FUNCTION @extschema@.snowflake_convert_column(
    regclass, name, integer, @extschema@.snowflake_layout, boolean, boolean)
    IS 'moves a column to Snowflake IDs';

-- A serial beside the primary key, such as an invoice number, is no key.
CREATE FUNCTION snowflake_catalog.sequence_fed_columns(tables regclass[])
    RETURNS TABLE (relation regclass, column_name name, is_key boolean)
    STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    type regtype;
BEGIN
    FOR relation, column_name, type IN
        SELECT attrelid, attname, atttypid FROM (SELECT DISTINCT unnest(tables)) t (relid) JOIN pg_attribute ON attrelid = relid
        WHERE attnum > 0 AND attinhcount = 0 AND NOT attisdropped ORDER BY relid::text, attnum
    LOOP
        CONTINUE WHEN NOT EXISTS (SELECT FROM snowflake_catalog.feeding_sequences(relation, column_name))
            OR (snowflake_catalog.column_minting(relation, column_name)).mints;
        SELECT snowflake_catalog.is_one_of(type, 'int2', 'int4', 'int8')
               AND coalesce(bool_or(attnum = ANY (conkey)) FILTER (WHERE contype = 'p'), bool_or(attnum = ANY (conkey)), false)
        INTO is_key
        FROM snowflake_catalog.family(relation) member JOIN pg_attribute ON (attrelid, attname) = (member, column_name)
        JOIN pg_constraint ON conrelid = member AND contype IN ('p', 'u');
        RETURN NEXT;
    END LOOP;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.sequence_fed_columns
    IS 'the columns that a sequence feeds, and which of them are integer keys';

CREATE FUNCTION snowflake_catalog.convert_schema(
    schema regnamespace, shard integer, layout @extschema@.snowflake_layout, widen boolean, dry_run boolean, tables regclass[],
    callers_path text, OUT statements text[], OUT undo text[], OUT warnings text[])
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
    candidates regclass[];
    stranger regclass;
    keys regclass[];
    key_names name[];
    passed_over text[];
BEGIN
    PERFORM snowflake_catalog.refuse_nulls('snowflake_convert_schema',
        num_nulls(schema, layout, widen, dry_run) + coalesce(num_nulls(VARIADIC tables), 0));
    candidates := ARRAY(SELECT oid FROM pg_class c WHERE relnamespace = schema AND relkind IN ('r', 'p') AND NOT relispartition
                        AND NOT EXISTS (SELECT FROM pg_depend WHERE (classid, objid, deptype) = (c.tableoid, c.oid, 'e')));
    FOR stranger IN SELECT unnest(tables) EXCEPT SELECT unnest(candidates) LOOP
        RAISE wrong_object_type USING
            MESSAGE = format('%s is not a table of schema %s', stranger, schema),
            DETAIL = 'Partitions, and the tables of extensions, cannot be named.';
    END LOOP;

    SELECT coalesce(array_agg(relation) FILTER (WHERE is_key), '{}'), coalesce(array_agg(column_name) FILTER (WHERE is_key), '{}'),
           array_agg(format('column %s.%I keeps its sequence, because it is not an integer key', relation, column_name)) FILTER (WHERE NOT is_key)
    INTO keys, key_names, passed_over
    FROM snowflake_catalog.sequence_fed_columns(coalesce(tables, candidates));

    SELECT p.statements, p.undo, coalesce(passed_over || p.warnings, '{}') INTO statements, undo, warnings
    FROM snowflake_catalog.plan_conversion(keys, key_names, shard, layout, widen, true, dry_run) p;
    IF NOT dry_run THEN
        PERFORM snowflake_catalog.run_plan(statements, callers_path, announce => true);
    END IF;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.convert_schema IS 'the body of snowflake_convert_schema';

CREATE FUNCTION @extschema@.snowflake_convert_schema(
    schema regnamespace, shard integer DEFAULT NULL, layout @extschema@.snowflake_layout DEFAULT 'default',
    widen boolean DEFAULT false, dry_run boolean DEFAULT false, tables regclass[] DEFAULT NULL,
    OUT statements text[], OUT undo text[], OUT warnings text[])
    LANGUAGE sql
BEGIN ATOMIC
    SELECT * FROM snowflake_catalog.convert_schema(schema, shard, layout, widen, dry_run, tables, current_setting('search_path'));
END;
COMMENT ON FUNCTION @extschema@.snowflake_convert_schema(
    regnamespace, integer, @extschema@.snowflake_layout, boolean, boolean, regclass[])
    IS 'moves the keys of a schema to Snowflake IDs';
