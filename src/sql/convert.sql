--
-- Converting a column.
--

CREATE FUNCTION snowflake_catalog.column_default(relation regclass, column_name name) RETURNS text
    STABLE LANGUAGE sql SET search_path = pg_catalog, pg_temp
BEGIN ATOMIC
    SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef JOIN pg_attribute ON (attrelid, attnum) = (adrelid, adnum)
    WHERE adrelid = relation AND attname = column_name;
END;
COMMENT ON FUNCTION snowflake_catalog.column_default IS 'a column''s default, fully qualified';

-- A partition's column is reported as its root's, since ALTER TABLE changes a
-- type only there.  Columns are matched by name, as their numbers can differ.
CREATE FUNCTION snowflake_catalog.linked_columns(relation regclass, column_name name)
    RETURNS TABLE (relid regclass, attname name, type_name text, narrow boolean, foreign_key name)
    STABLE LANGUAGE sql SET search_path = pg_catalog, pg_temp
BEGIN ATOMIC
    WITH RECURSIVE linked (relid, attname, foreign_key) AS (
        SELECT relation::oid, column_name COLLATE "C", NULL::name COLLATE "C"
        UNION
        SELECT coalesce(pg_partition_root(k.conrelid)::oid, k.conrelid), referencing.attname, k.conname
        FROM linked l
        JOIN pg_constraint k ON k.contype = 'f' AND k.conparentid = 0
         AND coalesce(pg_partition_root(k.confrelid)::oid, k.confrelid) = l.relid
        JOIN pg_attribute referenced ON referenced.attrelid = k.confrelid AND referenced.attname = l.attname
        JOIN pg_attribute referencing ON referencing.attrelid = k.conrelid
         AND referencing.attnum = k.conkey[array_position(k.confkey, referenced.attnum)]
    )
    SELECT l.relid::regclass, l.attname, format_type(a.atttypid, a.atttypmod), a.attlen IN (2, 4), l.foreign_key
    FROM linked l JOIN pg_attribute a ON a.attrelid = l.relid AND a.attname = l.attname;
END;
COMMENT ON FUNCTION snowflake_catalog.linked_columns IS 'a column, and all that reference it through foreign keys';

CREATE FUNCTION snowflake_catalog.plan_widening(
    relation regclass, column_name name, widen boolean, OUT statements text[], OUT undo text[])
    STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    alter_type CONSTANT text := 'ALTER TABLE %s ALTER COLUMN %I TYPE %s';
    narrow_columns text;
    narrowing text;
    foreign_keys text;
    obstacles text;
BEGIN
    SELECT array_agg(format(alter_type, relid, attname, 'bigint') ORDER BY relid::text, attname),
           string_agg(format(alter_type, relid, attname, type_name), '; ' ORDER BY relid::text, attname),
           string_agg(format('%s.%I', relid, attname), ', ' ORDER BY relid::text, attname)
    INTO statements, narrowing, narrow_columns
    FROM (SELECT DISTINCT relid, attname, type_name
          FROM snowflake_catalog.linked_columns(relation, column_name) WHERE narrow) c;
    IF statements IS NULL THEN
        RETURN;
    END IF;

    -- Views, rules, policies, triggers and partition keys all pin a type.
    SELECT string_agg(DISTINCT what, ', ' ORDER BY what) INTO obstacles
    FROM snowflake_catalog.linked_columns(relation, column_name) c
    JOIN pg_attribute a ON a.attrelid = c.relid AND a.attname = c.attname,
    LATERAL (
        SELECT CASE WHEN r.rulename = '_RETURN' THEN pg_describe_object('pg_class'::regclass, r.ev_class, 0)
                    ELSE pg_describe_object(d.classid, d.objid, 0) END
        FROM pg_depend d LEFT JOIN pg_rewrite r ON d.classid = 'pg_rewrite'::regclass AND r.oid = d.objid
        WHERE (d.refclassid, d.refobjid, d.refobjsubid) = ('pg_class'::regclass, a.attrelid, a.attnum)
          AND d.classid::regclass::text IN ('pg_rewrite', 'pg_policy', 'pg_trigger', 'pg_proc')
        UNION ALL
        SELECT format('the partition key of %s', c.relid) FROM pg_partitioned_table
        WHERE partrelid = a.attrelid AND a.attnum = ANY (partattrs)) o (what)
    WHERE c.narrow;

    IF NOT widen THEN
        SELECT string_agg(format('%I on %s', foreign_key, relid), ', ' ORDER BY foreign_key) INTO foreign_keys
        FROM snowflake_catalog.linked_columns(relation, column_name) WHERE foreign_key IS NOT NULL;
        RAISE datatype_mismatch USING
            MESSAGE = format('IDs need bigint, and these columns are narrower: %s', narrow_columns),
            DETAIL = format('Foreign keys: %s. Views and other dependents: %s.',
                coalesce(foreign_keys, 'none'), coalesce(obstacles, 'none')),
            HINT = 'Drop the views, and pass widen => true. That rewrites the tables under an exclusive lock.';
    ELSIF obstacles IS NOT NULL THEN
        RAISE dependent_objects_still_exist USING
            MESSAGE = format('cannot widen %s', narrow_columns),
            DETAIL = format('These depend on the type: %s.', obstacles),
            HINT = 'Drop them, convert the column, and create them again.';
    END IF;

    -- Once a new ID is stored, the old types no longer fit.
    undo := ARRAY[format('DO %L', format(
        'BEGIN %s; EXCEPTION WHEN numeric_value_out_of_range THEN RAISE NOTICE %L; END',
        narrowing, 'the columns hold large IDs, and stay bigint'))];
END
$$;
COMMENT ON FUNCTION snowflake_catalog.plan_widening IS 'the statements that make a column and its references bigint';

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

-- Citus will not send a change of identity to the workers.  But its shards have no
-- identity, and it can rebuild the workers' definitions from the coordinator's.
CREATE FUNCTION snowflake_catalog.on_every_node(relation regclass, statements text[]) RETURNS text[]
    STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF NOT snowflake_catalog.is_distributed(relation) THEN
        RETURN statements;
    ELSIF NOT current_setting('is_superuser')::boolean THEN
        RAISE insufficient_privilege USING
            MESSAGE = format('must be superuser to convert an identity column of %s', relation),
            DETAIL = 'Citus must send the table''s definition to its workers again.';
    END IF;
    RETURN ARRAY[format('DO %L', format(
        'BEGIN SET LOCAL citus.enable_ddl_propagation = off; %s; SET LOCAL citus.enable_ddl_propagation = on; '
        || 'PERFORM pg_catalog.start_metadata_sync_to_all_nodes(); END', array_to_string(statements, '; ')))];
END
$$;
COMMENT ON FUNCTION snowflake_catalog.on_every_node IS 'statements that change an identity, made to work under Citus';

CREATE FUNCTION snowflake_catalog.plan_sequence_release(
    relation regclass, column_name name, OUT statements text[], OUT undo text[])
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    alter_column CONSTANT text := format('ALTER TABLE %s ALTER COLUMN %I', relation, column_name);
    owned record;
    state record;
BEGIN
    FOR owned IN
        SELECT s.*, s.seqrelid::regclass AS sequence, d.deptype, a.attidentity
        FROM pg_attribute a
        JOIN pg_depend d ON (d.refclassid, d.refobjid, d.refobjsubid) = ('pg_class'::regclass, a.attrelid, a.attnum)
        JOIN pg_sequence s ON d.classid = 'pg_class'::regclass AND s.seqrelid = d.objid
        WHERE a.attrelid = relation AND a.attname = column_name
    LOOP
        IF owned.deptype = 'a' THEN
            -- Citus allows no change to such a sequence, which then simply stays with its column.
            CONTINUE WHEN snowflake_catalog.is_distributed(relation);
            statements := statements || format('ALTER SEQUENCE %s OWNED BY NONE', owned.sequence);
            undo := undo || format('ALTER SEQUENCE %s OWNED BY %s.%I', owned.sequence, relation, column_name);
            CONTINUE;
        END IF;

        -- An identity's sequence cannot be kept, so the undo rebuilds it.
        EXECUTE format('SELECT last_value, is_called FROM %s', owned.sequence) INTO state;
        statements := statements || snowflake_catalog.on_every_node(relation, ARRAY[alter_column || ' DROP IDENTITY']);
        undo := undo || snowflake_catalog.on_every_node(relation, ARRAY[
            format('%s ADD GENERATED %s AS IDENTITY (SEQUENCE NAME %s START %s INCREMENT %s MINVALUE %s MAXVALUE %s CACHE %s %s)',
                alter_column, CASE owned.attidentity WHEN 'a' THEN 'ALWAYS' ELSE 'BY DEFAULT' END, owned.sequence,
                owned.seqstart, owned.seqincrement, owned.seqmin, owned.seqmax, owned.seqcache,
                CASE WHEN owned.seqcycle THEN 'CYCLE' ELSE 'NO CYCLE' END)])
            || format('SELECT pg_catalog.setval(%L, %s, %s)', owned.sequence, state.last_value, state.is_called::text);
    END LOOP;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.plan_sequence_release IS 'the statements that part a column from its sequence';

CREATE FUNCTION snowflake_catalog.plan_default_undo(relation regclass, column_name name) RETURNS text[]
    STABLE LANGUAGE sql SET search_path = pg_catalog, pg_temp
BEGIN ATOMIC
    WITH RECURSIVE tree (relid) AS (
        SELECT relation UNION SELECT inhrelid::regclass FROM tree JOIN pg_inherits ON inhparent = relid
    )
    SELECT array_agg(format('ALTER TABLE %s%s ALTER COLUMN %I %s', CASE WHEN relid <> relation THEN 'ONLY ' END,
                            relid, column_name, coalesce('SET DEFAULT ' || expression, 'DROP DEFAULT'))
                     ORDER BY relid <> relation, relid::text)
    FROM tree, snowflake_catalog.column_default(relid, column_name) expression
    WHERE relid = relation OR expression IS DISTINCT FROM snowflake_catalog.column_default(relation, column_name);
END;
COMMENT ON FUNCTION snowflake_catalog.plan_default_undo IS 'the statements that restore a column''s default, and any that its partitions override';

CREATE FUNCTION snowflake_catalog.check_convertible(relation regclass, column_name name) RETURNS void
    STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    target record;
BEGIN
    SELECT c.relkind, c.relowner, c.relispartition, a.attgenerated, a.atttypid,
           coalesce(nullif(t.typbasetype, 0), t.oid) AS base_type
    INTO target
    FROM pg_class c
    LEFT JOIN pg_attribute a ON a.attrelid = c.oid AND a.attname = column_name AND a.attnum > 0
    LEFT JOIN pg_type t ON t.oid = a.atttypid
    WHERE c.oid = relation;

    IF NOT FOUND OR target.relkind NOT IN ('r', 'p') THEN
        RAISE wrong_object_type USING MESSAGE = format('%s is not a table', relation);
    ELSIF NOT pg_has_role(target.relowner, 'USAGE') THEN
        RAISE insufficient_privilege USING MESSAGE = format('must be owner of table %s', relation);
    ELSIF target.relispartition THEN
        RAISE wrong_object_type USING
            MESSAGE = format('%s is a partition', relation), HINT = format('Convert %s.', pg_partition_root(relation));
    ELSIF target.base_type IS NULL THEN
        RAISE undefined_column USING MESSAGE = format('column "%s" of table %s does not exist', column_name, relation);
    ELSIF target.attgenerated <> '' THEN
        RAISE wrong_object_type USING MESSAGE = format('column "%s" of table %s is a generated column', column_name, relation);
    ELSIF target.base_type NOT IN ('int2'::regtype, 'int4'::regtype, 'int8'::regtype) THEN
        RAISE datatype_mismatch USING MESSAGE = format('column "%s" of table %s has type %s, not an integer type',
            column_name, relation, target.atttypid::regtype);
    END IF;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.check_convertible IS 'refuses a column that cannot take IDs';

CREATE FUNCTION @extschema@.snowflake_convert_column(
    relation regclass, column_name name, shard integer DEFAULT NULL, layout @extschema@.snowflake_layout DEFAULT 'default',
    widen boolean DEFAULT false, dry_run boolean DEFAULT false,
    OUT statements text[], OUT undo text[], OUT cutover_id bigint)
    -- A policy that hid rows would hide the highest ID.
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET row_security = off AS $$
DECLARE
    new_default CONSTANT text := format('%s.next_snowflake_id(%s%s)', '@extschema@',
        coalesce(shard::text, CASE WHEN layout::text <> 'default' THEN '@extschema@.snowflake_local_shard()' END),
        CASE WHEN layout::text <> 'default' THEN format(', %L::%s', layout, pg_typeof(layout)) END);
    widening record;
    sequences record;
    highest_id bigint;
    fitting text;
    statement text;
BEGIN
    PERFORM snowflake_catalog.refuse_nulls('snowflake_convert_column',
        num_nulls(relation, column_name, layout, widen, dry_run));
    PERFORM snowflake_catalog.check_convertible(relation, column_name);

    -- Citus can resend a definition only if the transaction has run nothing in parallel.
    IF snowflake_catalog.is_distributed(relation) AND NOT dry_run THEN
        SET LOCAL citus.multi_shard_modify_mode = sequential;
    END IF;
    IF NOT dry_run THEN
        EXECUTE format('LOCK TABLE %s', relation);
    END IF;

    widening := snowflake_catalog.plan_widening(relation, column_name, widen);
    IF widening.statements IS NULL AND snowflake_catalog.column_default(relation, column_name) = new_default THEN
        statements := '{}';
        undo := '{}';
        RETURN;
    END IF;

    IF shard IS NOT NULL AND snowflake_catalog.is_distributed(relation) THEN
        RAISE WARNING 'workers will refuse to mint the constant shard % for %', shard, relation
            USING HINT = 'Leave out the shard, so that each Citus node uses its own.';
    END IF;
    shard := coalesce(shard, @extschema@.snowflake_local_shard());

    EXECUTE format('SELECT max(%I) FROM %s', column_name, relation) INTO highest_id;
    IF dry_run THEN
        SELECT @extschema@.snowflake_encode(greatest(clock, floor), shard, 0, layout) INTO cutover_id
        FROM @extschema@.snowflake_status(layout);
    ELSE
        cutover_id := @extschema@.next_snowflake_id(shard, layout);
    END IF;
    IF highest_id >= cutover_id THEN
        SELECT preset INTO fitting
        FROM @extschema@.snowflake_layout_presets() preset, @extschema@.snowflake_layout_info(preset) info,
             @extschema@.snowflake_lower_bound(clock_timestamp(), preset) next_id
        WHERE next_id > highest_id AND shard < info.shard_count AND clock_timestamp() < info.horizon
        ORDER BY next_id LIMIT 1;
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('new IDs would not sort above those in column "%s" of table %s', column_name, relation),
            DETAIL = format('The highest is %s, and the next in layout "%s" is %s.', highest_id, layout, cutover_id),
            HINT = CASE WHEN fitting IS NOT NULL THEN format('The preset %L fits.', fitting)
                        ELSE 'No preset fits; give a layout with an earlier epoch or fewer time bits.' END;
    END IF;

    sequences := snowflake_catalog.plan_sequence_release(relation, column_name);
    statements := sequences.statements || widening.statements
        || format('ALTER TABLE %s ALTER COLUMN %I SET DEFAULT %s', relation, column_name, new_default);
    undo := snowflake_catalog.plan_default_undo(relation, column_name) || widening.undo || sequences.undo;
    IF NOT dry_run THEN
        FOREACH statement IN ARRAY statements LOOP
            EXECUTE statement;
        END LOOP;
    END IF;
END
$$;
COMMENT ON FUNCTION @extschema@.snowflake_convert_column(regclass, name, integer, @extschema@.snowflake_layout, boolean, boolean) IS 'moves a column to Snowflake IDs';
