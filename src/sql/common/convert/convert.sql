--
-- Converting a column, or all the keys of a schema.
--
-- The two public functions have no SET clause, so that they can pass on the caller's search_path.  That is safe because
-- their bodies are parsed when they are created, and so look up no name on that path.
--

-- The warnings are ordered from the most specific to the most general.
CREATE FUNCTION snowflake_catalog.convert_keys(
    keys regclass[], key_names name[], shard integer, layout @extschema@.snowflake_layout,
    widen boolean, whole_schema boolean, dry_run boolean, callers_path text,
    OUT statements text[], OUT undo text[], OUT warnings text[], OUT cutover_id bigint)
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    narrow CONSTANT record := snowflake_catalog.narrow_columns(keys, key_names);
    widens CONSTANT boolean := widen AND narrow.relations IS NOT NULL;
    triggers CONSTANT regprocedure[] := snowflake_catalog.trigger_functions(
        narrow.relations || snowflake_catalog.dependent_views(narrow.relations, narrow.column_names));
    old_faults text[];
    originals text[];
    checked regprocedure[];
    failed regprocedure[];
BEGIN
    -- Citus can resend a definition only if the transaction has run nothing in parallel.
    IF NOT dry_run AND EXISTS (SELECT FROM unnest(keys) r WHERE snowflake_catalog.is_distributed(r)) THEN
        SET LOCAL citus.multi_shard_modify_mode = sequential;
    END IF;
    IF layout IS NULL THEN
        PERFORM snowflake_catalog.check_column(r, c, '{int2, int4, int8}'),
                snowflake_catalog.check_default_layout_fits(r, c)
        FROM unnest(keys, key_names) k (r, c);
        layout := 'default';
    END IF;

    -- Note the faults that routines have already.  Do so before plan_conversion, which takes the locks.
    IF widens AND NOT dry_run THEN
        old_faults := ARRAY(SELECT f::text FROM snowflake_catalog.routine_faults(callers_path) f);
    END IF;
    SELECT * INTO statements, undo, warnings, cutover_id
    FROM snowflake_catalog.plan_conversion(keys, key_names, shard, layout, widen, whole_schema, dry_run);
    IF NOT dry_run THEN
        originals := snowflake_catalog.definitions(narrow.relations, narrow.column_names);
        PERFORM snowflake_catalog.run_plan(statements, callers_path, announce => whole_schema);
    END IF;

    IF widens AND NOT dry_run THEN
        undo := array_replace(undo, snowflake_catalog.undo_call(narrow.relations, narrow.column_names, narrow.types),
            snowflake_catalog.undo_call(narrow.relations, narrow.column_names, narrow.types, originals,
                                        snowflake_catalog.definitions(narrow.relations, narrow.column_names)));
        WITH faults AS MATERIALIZED (SELECT * FROM snowflake_catalog.routine_faults(callers_path))
        SELECT ARRAY(SELECT format('routine %s does not suit the wider columns: %s', routine,
                                   snowflake_catalog.brief_list(array_agg(fault), 2))
                     FROM faults f WHERE fault <> '' AND f::text <> ALL (old_faults) GROUP BY routine ORDER BY 1)
                   || warnings,
               ARRAY(SELECT routine FROM faults), ARRAY(SELECT routine FROM faults WHERE fault IS NULL)
        INTO warnings, checked, failed;
    END IF;
    IF widens THEN
        warnings := warnings
            || ARRAY(SELECT snowflake_catalog.routine_doubts(triggers, coalesce(checked, '{}'), failed));
    END IF;
    IF statements <> '{}' THEN
        warnings := warnings || snowflake_catalog.general_advice(widens, dry_run);
    END IF;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.convert_keys IS 'plans a conversion, runs it, and checks the routines';

CREATE FUNCTION snowflake_catalog.convert_column(
    relation regclass, column_name name, shard integer, layout @extschema@.snowflake_layout, widen boolean,
    dry_run boolean, callers_path text, OUT statements text[], OUT undo text[], OUT cutover_id bigint)
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    warnings text[];
    warning text;
BEGIN
    PERFORM snowflake_catalog.refuse_nulls('snowflake_convert_column',
        num_nulls(relation, column_name, widen, dry_run));
    SELECT * INTO statements, undo, warnings, cutover_id FROM snowflake_catalog.convert_keys(
        ARRAY[relation], ARRAY[column_name], shard, layout, widen, false, dry_run, callers_path);
    FOREACH warning IN ARRAY coalesce(warnings, '{}') LOOP
        RAISE WARNING '%', warning;
    END LOOP;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.convert_column IS 'the body of snowflake_convert_column';

CREATE FUNCTION @extschema@.snowflake_convert_column(
    relation regclass, column_name name, shard integer DEFAULT NULL,
    layout @extschema@.snowflake_layout DEFAULT NULL, widen boolean DEFAULT false, dry_run boolean DEFAULT false,
    OUT statements text[], OUT undo text[], OUT cutover_id bigint)
    LANGUAGE sql
BEGIN ATOMIC
    SELECT * FROM snowflake_catalog.convert_column(
        relation, column_name, shard, layout, widen, dry_run, current_setting('search_path'));
END;
COMMENT ON FUNCTION @extschema@.snowflake_convert_column(
    regclass, name, integer, @extschema@.snowflake_layout, boolean, boolean)
    IS 'moves a column to Snowflake IDs';

-- fed_by says where a column's values come from: 'minting', 'sequence' or 'function'.  is_key is true for an integer
-- column in the primary key, or in a unique constraint if the table has no primary key.  So a serial beside the primary
-- key, such as an invoice number, is not a key.
CREATE FUNCTION snowflake_catalog.fed_columns(tables regclass[])
    RETURNS TABLE (relation regclass, column_name name, fed_by text, is_key boolean)
    STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    type regtype;
BEGIN
    FOR relation, column_name, type IN
        SELECT attrelid, attname, atttypid
        FROM (SELECT DISTINCT unnest(tables)) t (relid) JOIN pg_attribute ON attrelid = relid
        WHERE attnum > 0 AND attinhcount = 0 AND NOT attisdropped AND attgenerated = '' ORDER BY relid::text, attnum
    LOOP
        fed_by := CASE
            WHEN (snowflake_catalog.column_minting(relation, column_name)).mints THEN 'minting'
            WHEN EXISTS (SELECT FROM snowflake_catalog.feeding_sequences(relation, column_name)) THEN 'sequence'
            WHEN snowflake_catalog.column_default(relation, column_name) ~ '[\w"]\(' THEN 'function' END;
        CONTINUE WHEN fed_by IS NULL;
        SELECT snowflake_catalog.is_one_of(type, 'int2', 'int4', 'int8') AND coalesce(
                   bool_or(attnum = ANY (conkey)) FILTER (WHERE contype = 'p'), bool_or(attnum = ANY (conkey)), false)
        INTO is_key
        FROM snowflake_catalog.family(relation) member JOIN pg_attribute ON (attrelid, attname) = (member, column_name)
        JOIN pg_constraint ON conrelid = member AND contype IN ('p', 'u');
        RETURN NEXT;
    END LOOP;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.fed_columns IS 'the columns that something feeds, and which are integer keys';

-- Chooses the integer keys that a sequence feeds.  If the caller named the tables (are_named), each must have a key to
-- convert.  A named table's key is chosen even if it mints already, so that its shard and layout get checked.
CREATE FUNCTION snowflake_catalog.choose_keys(
    tables regclass[], are_named boolean, OUT keys regclass[], OUT key_names name[], OUT passed_over text[])
    STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
    keyless text;
BEGIN
    SELECT coalesce(array_agg(relation) FILTER (WHERE is_chosen), '{}'),
           coalesce(array_agg(column_name) FILTER (WHERE is_chosen), '{}'),
           array_agg(warning) FILTER (WHERE warning IS NOT NULL)
    INTO keys, key_names, passed_over
    FROM (SELECT relation, column_name,
                 is_key AND (fed_by = 'sequence' OR fed_by = 'minting' AND are_named) AS is_chosen,
                 CASE WHEN fed_by = 'sequence' AND NOT is_key THEN format(
                          'column %s.%I keeps its sequence, because it is not an integer key', relation, column_name)
                      WHEN fed_by = 'function' AND is_key THEN format(
                          'key %s.%I is passed over, because a function feeds it; snowflake_convert_column converts it',
                          relation, column_name) END AS warning
          FROM snowflake_catalog.fed_columns(tables)) c;

    keyless := snowflake_catalog.brief_list(
        ARRAY(SELECT t::text FROM unnest(tables) t WHERE are_named AND t <> ALL (keys)), 10);
    IF keyless IS NOT NULL THEN
        RAISE wrong_object_type USING
            MESSAGE = format('no sequence feeds an integer key of %s', keyless),
            HINT = 'To convert a column that a function or a client feeds, name it in snowflake_convert_column.';
    END IF;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.choose_keys IS 'the keys of these tables to convert, and warnings of the others';

-- Django takes a key's range from the model, not from the database.  If the model says integer, a search for a larger
-- number finds no row.
CREATE FUNCTION snowflake_catalog.refuse_narrow_django_keys(keys regclass[], key_names name[]) RETURNS void
    STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    narrow text[];
    wide regclass[];
BEGIN
    SELECT array_agg(format('%s.%I', r, c)) FILTER (WHERE attlen < 8), array_agg(r) FILTER (WHERE attlen = 8)
    INTO narrow, wide
    FROM unnest(keys, key_names) k (r, c) JOIN pg_attribute ON (attrelid, attname) = (r, c);
    IF narrow IS NOT NULL THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('Django''s models take these keys to be narrower than bigint: %s',
                             snowflake_catalog.brief_list(narrow, 20)),
            DETAIL = 'Django would save a row with a new ID, but find nothing when it looks for that ID.',
            HINT = concat('Pass tables => ' || quote_literal(wide) || ' to convert the other keys. ',
                          'To convert one of these, first change its model''s key to a BigAutoField, and migrate.');
    END IF;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.refuse_narrow_django_keys IS 'refuses to widen keys behind Django''s back';

CREATE FUNCTION snowflake_catalog.convert_schema(
    schema regnamespace, shard integer, layout @extschema@.snowflake_layout, widen boolean, dry_run boolean,
    tables regclass[], callers_path text, OUT statements text[], OUT undo text[], OUT warnings text[])
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
    candidates regclass[];
    stranger regclass;
    chosen record;
BEGIN
    PERFORM snowflake_catalog.refuse_nulls('snowflake_convert_schema',
        num_nulls(schema, widen, dry_run) + coalesce(num_nulls(VARIADIC tables), 0));
    candidates := ARRAY(
        SELECT oid FROM pg_class c WHERE relnamespace = schema AND relkind IN ('r', 'p') AND NOT relispartition
        AND NOT EXISTS (SELECT FROM pg_depend WHERE (classid, objid, deptype) = (c.tableoid, c.oid, 'e')));
    FOR stranger IN SELECT unnest(tables) EXCEPT SELECT unnest(candidates) LOOP
        RAISE wrong_object_type USING
            MESSAGE = format('%s is not a table of schema %s', stranger, schema),
            DETAIL = 'Partitions, and the tables of extensions, cannot be named.';
    END LOOP;

    chosen := snowflake_catalog.choose_keys(coalesce(tables, candidates), tables IS NOT NULL);
    IF widen AND tables IS NULL AND to_regclass(format('%s.django_migrations', schema)) IS NOT NULL THEN
        PERFORM snowflake_catalog.refuse_narrow_django_keys(chosen.keys, chosen.key_names);
    END IF;
    SELECT c.statements, c.undo, coalesce(chosen.passed_over || c.warnings, '{}') INTO statements, undo, warnings
    FROM snowflake_catalog.convert_keys(
        chosen.keys, chosen.key_names, shard, layout, widen, true, dry_run, callers_path) c;
    IF statements = '{}' THEN
        warnings := warnings || format('schema %s has nothing to convert: no sequence feeds an integer key%s', schema,
                                       CASE WHEN tables IS NOT NULL THEN ' of these tables' END);
    END IF;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.convert_schema IS 'the body of snowflake_convert_schema';

CREATE FUNCTION @extschema@.snowflake_convert_schema(
    schema regnamespace, shard integer DEFAULT NULL, layout @extschema@.snowflake_layout DEFAULT NULL,
    widen boolean DEFAULT false, dry_run boolean DEFAULT false, tables regclass[] DEFAULT NULL,
    OUT statements text[], OUT undo text[], OUT warnings text[])
    LANGUAGE sql
BEGIN ATOMIC
    SELECT * FROM snowflake_catalog.convert_schema(
        schema, shard, layout, widen, dry_run, tables, current_setting('search_path'));
END;
COMMENT ON FUNCTION @extschema@.snowflake_convert_schema(
    regnamespace, integer, @extschema@.snowflake_layout, boolean, boolean, regclass[])
    IS 'moves the keys of a schema to Snowflake IDs';
