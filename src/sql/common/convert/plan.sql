--
-- Planning a conversion.
--
-- A dry run makes the same plan and the same checks as a real run, but it does not lock the tables or run the
-- statements.
--

CREATE FUNCTION snowflake_catalog.plan_default_undo(relation regclass, column_name name) RETURNS text[]
    STABLE LANGUAGE sql SET search_path = pg_catalog, pg_temp
BEGIN ATOMIC
    SELECT array_agg(snowflake_catalog.parsed_as_owner(relid, statement) ORDER BY relid <> relation, relid::text)
    FROM snowflake_catalog.family(relation) relid, snowflake_catalog.column_default(relid, column_name) expression,
         format('ALTER TABLE %s%s ALTER COLUMN %I %s', CASE WHEN relid <> relation THEN 'ONLY ' END, relid, column_name,
                coalesce('SET DEFAULT ' || expression, 'DROP DEFAULT')) statement
    WHERE relid = relation OR expression IS DISTINCT FROM snowflake_catalog.column_default(relation, column_name);
END;
COMMENT ON FUNCTION snowflake_catalog.plan_default_undo
    IS 'the statements that restore a column''s default, and any that its partitions override';

CREATE FUNCTION snowflake_catalog.check_column(relation regclass, column_name name, types regtype[]) RETURNS void
    STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    target record;
BEGIN
    SELECT c.relkind, c.relispartition, a.attgenerated, a.atttypid INTO target
    FROM pg_class c
    LEFT JOIN pg_attribute a ON a.attrelid = c.oid AND a.attname = column_name AND a.attnum > 0
    WHERE c.oid = relation;

    IF NOT FOUND OR target.relkind NOT IN ('r', 'p') THEN
        RAISE wrong_object_type USING MESSAGE = format('%s is not a table', relation);
    END IF;
    PERFORM snowflake_catalog.check_owner(relation);
    IF target.relispartition THEN
        RAISE wrong_object_type USING
            MESSAGE = format('%s is a partition', relation),
            HINT = format('Name %s instead.', pg_partition_root(relation));
    ELSIF target.atttypid IS NULL THEN
        RAISE undefined_column USING MESSAGE = format('column "%s" of table %s does not exist', column_name, relation);
    ELSIF target.attgenerated <> '' THEN
        RAISE wrong_object_type USING
            MESSAGE = format('column "%s" of table %s is a generated column', column_name, relation);
    ELSIF NOT snowflake_catalog.is_one_of(target.atttypid, VARIADIC types) THEN
        RAISE datatype_mismatch USING MESSAGE = format('column "%s" of table %s has type %s, not an integer type',
            column_name, relation, target.atttypid::regtype);
    END IF;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.check_column
    IS 'refuses a column that is not ours to alter, or has none of these types';

CREATE FUNCTION snowflake_catalog.new_default(shard integer, layout @extschema@.snowflake_layout) RETURNS text
    STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF layout OPERATOR(@extschema@.=) 'default' THEN
        RETURN format('%s.next_snowflake_id(%s)', '@extschema@', shard);
    END IF;
    RETURN format('%s.next_snowflake_id(%s, %L::%s)', '@extschema@',
                  coalesce(shard::text, '@extschema@.snowflake_local_shard()'), layout, pg_typeof(layout));
END
$$;
COMMENT ON FUNCTION snowflake_catalog.new_default IS 'the default that a conversion sets';

CREATE FUNCTION snowflake_catalog.is_converted(
    relation regclass, column_name name, shard integer, layout @extschema@.snowflake_layout) RETURNS boolean
    STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    minting record;
BEGIN
    FOR minting IN
        SELECT member, m.*
        FROM snowflake_catalog.family(relation) member, snowflake_catalog.column_minting(member, column_name) m
        WHERE m.mints AND (m.layout OPERATOR(@extschema@.=) is_converted.layout) IS NOT TRUE
    LOOP
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('column "%s" of table %s already mints another layout than "%s"', column_name,
                             minting.member, layout),
            DETAIL = 'Its IDs would change their meaning, and new ones could equal them.',
            HINT = coalesce('Pass layout => ' || quote_literal(minting.layout::text) || '.', 'Keep its default.');
    END LOOP;

    RETURN (snowflake_catalog.column_minting(relation, column_name)).shard
           IS NOT DISTINCT FROM coalesce(shard, snowflake_catalog.whichever_is_local());
END
$$;
COMMENT ON FUNCTION snowflake_catalog.is_converted
    IS 'whether a column mints this shard already; refuses one that mints another layout';

CREATE FUNCTION snowflake_catalog.check_key(
    relation regclass, column_name name, shard integer, layout @extschema@.snowflake_layout, locked boolean,
    OUT cutover_id bigint, OUT warnings text[])
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    highest_id CONSTANT bigint := snowflake_catalog.highest_id(relation, column_name);
BEGIN
    IF shard IS NOT NULL AND snowflake_catalog.is_distributed(relation) THEN
        warnings := ARRAY[format('workers will refuse to mint the constant shard %s for %s; leave the shard out', shard,
                                 relation)];
    END IF;
    shard := coalesce(shard, @extschema@.snowflake_local_shard());

    cutover_id := snowflake_catalog.first_id_above(relation, column_name, highest_id, shard, layout);
    IF locked THEN
        PERFORM snowflake_catalog.check_unseen_rows(relation, column_name, cutover_id);
    END IF;

    IF NOT (snowflake_catalog.column_minting(relation, column_name)).mints THEN
        PERFORM snowflake_catalog.check_layout_age(highest_id, layout);
        warnings := warnings
            || ARRAY(SELECT snowflake_catalog.old_id_warnings(relation, column_name, highest_id, shard, layout));
    END IF;
    warnings := warnings || ARRAY(
        SELECT format('table %s needs attention: %s', member, problem) FROM snowflake_catalog.family(relation) member,
            snowflake_catalog.partition_outlook(member, column_name, layout) WHERE problem IS NOT NULL);
END
$$;
COMMENT ON FUNCTION snowflake_catalog.check_key IS 'checks that a column can take new IDs, and mints the first';

CREATE FUNCTION snowflake_catalog.plan_conversion(
    keys regclass[], key_names name[], shard integer, layout @extschema@.snowflake_layout,
    widen boolean, carry_views boolean, dry_run boolean,
    OUT statements text[], OUT undo text[], OUT warnings text[], OUT cutover_id bigint)
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off
    -- As in a dump, constants must be printed so that they read back the same.
    SET DateStyle = ISO SET IntervalStyle = postgres SET extra_float_digits = 3
    SET standard_conforming_strings = on SET quote_all_identifiers = off AS $$
DECLARE
    widening record;
    narrow record;
    key record;
    plan record;
    releases text[];
    defaults text[];
    old_defaults text[];
    old_sequences text[];
BEGIN
    PERFORM snowflake_catalog.check_column(r, c, '{int2, int4, int8}') FROM unnest(keys, key_names) k (r, c);
    IF NOT dry_run THEN
        narrow := snowflake_catalog.narrow_columns(CASE WHEN widen THEN keys END, CASE WHEN widen THEN key_names END);
        PERFORM snowflake_catalog.lock_all(snowflake_catalog.locking_order(
            keys || ARRAY(SELECT relid FROM snowflake_catalog.linked_columns(keys, key_names)
                          WHERE narrow.relations IS NOT NULL),
            narrow.relations, narrow.column_names,
            snowflake_catalog.dependent_views(CASE WHEN carry_views THEN narrow.relations END, narrow.column_names)));
    END IF;

    widening := snowflake_catalog.plan_widening(keys, key_names, widen, carry_views);
    FOR key IN SELECT * FROM unnest(keys, key_names) k (relation, name) LOOP
        CONTINUE WHEN snowflake_catalog.is_converted(key.relation, key.name, shard, layout)
            AND widening.statements IS NULL;

        plan := snowflake_catalog.check_key(key.relation, key.name, shard, layout, NOT dry_run);
        cutover_id := plan.cutover_id;
        warnings := warnings || plan.warnings;

        -- A partition or child may have a sequence of its own.
        FOR plan IN SELECT p.* FROM snowflake_catalog.family(key.relation) member,
                                    snowflake_catalog.plan_sequence_release(member, key.name) p LOOP
            releases := releases || plan.statements;
            old_sequences := old_sequences || plan.undo;
        END LOOP;
        defaults := defaults || format('ALTER TABLE %s ALTER COLUMN %I SET DEFAULT %s',
                                       key.relation, key.name, snowflake_catalog.new_default(shard, layout));
        old_defaults := old_defaults || snowflake_catalog.plan_default_undo(key.relation, key.name);
    END LOOP;
    statements := coalesce(releases || widening.statements || defaults, '{}');
    undo := coalesce(old_defaults || widening.undo || old_sequences, '{}');

    IF defaults IS NOT NULL THEN
        SELECT warnings || ARRAY(SELECT snowflake_catalog.check_admission(relations, names, cutover_id)) INTO warnings
        FROM (SELECT array_agg(relid), array_agg(attname) FROM snowflake_catalog.linked_columns(keys, key_names)
             ) c (relations, names);
        narrow := snowflake_catalog.narrow_columns(keys, key_names);
        IF dry_run THEN
            warnings := warnings || ARRAY(SELECT snowflake_catalog.lock_table_warning(narrow.relations))
                || ARRAY(SELECT snowflake_catalog.long_lock_warnings(keys, key_names, narrow.relations,
                                                                     narrow.column_names));
        END IF;
        warnings := warnings || ARRAY(SELECT snowflake_catalog.widening_warnings(narrow.relations, widening.views))
            || ARRAY(SELECT snowflake_catalog.generator_users(keys, key_names))
            || ARRAY(SELECT snowflake_catalog.unlinked_namesakes(keys, key_names));
    END IF;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.plan_conversion
    IS 'locks what converting these keys would change, checks it, and plans the statements';
