--
-- Refusing DDL that would read a column with the wrong layout, or change its layout.
--
-- src/ddl/event_trigger.c calls check_ddl as the table's owner.  Only what the command has just made is
-- checked, so that an older fault fails no other DDL.
--

-- The planner's guard is the judge.  Any other complaint about the expression is not our business.
CREATE FUNCTION snowflake_catalog.check_reader(relation regclass, expressions text) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET standard_conforming_strings = on AS $$
BEGIN
    EXECUTE format('EXPLAIN SELECT %s FROM ONLY %s', expressions, relation);
EXCEPTION
    WHEN invalid_parameter_value THEN
        RAISE;
    WHEN OTHERS THEN
        NULL;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.check_reader IS 'refuses expressions that leave out a layout which they need';

-- The command has just computed the column for every row, so to read them once more is in proportion.
CREATE FUNCTION snowflake_catalog.check_generated(relation regclass, expression pg_node_tree) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET standard_conforming_strings = on AS $$
BEGIN
    PERFORM snowflake_catalog.check_reader(relation, pg_get_expr(expression, relation));

    -- PostgreSQL's own functions, whose OIDs are shorter, read no ID.
    IF expression::text ~ ':funcid [0-9]{5}' THEN
        EXECUTE format('SELECT count(*) FROM (SELECT snowflake_catalog.as_stored(%s) FROM %s) rows',
                       pg_get_expr(expression, relation), relation);
    END IF;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.check_generated IS 'refuses a generated column that has stored a false time';

-- "held" is the former default's layout, and so that of the newest IDs.  Where it is null, their size may tell.
CREATE FUNCTION snowflake_catalog.check_default(relation regclass, column_name name, held @extschema@.snowflake_layout)
    RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    layout CONSTANT @extschema@.snowflake_layout := (snowflake_catalog.column_minting(relation, column_name)).layout;
    highest bigint;
BEGIN
    IF layout IS NULL OR layout OPERATOR(@extschema@.=) held THEN
        RETURN;
    END IF;
    BEGIN
        EXECUTE format('SELECT max(%I) FROM %s', column_name, relation) INTO highest;
    EXCEPTION WHEN OTHERS THEN
        RETURN;
    END;

    -- If they read as recent in the new layout, the former default was the mistake.
    held := CASE WHEN snowflake_catalog.is_recent(highest, layout) THEN layout
                 ELSE coalesce(held, snowflake_catalog.likeliest_layout(highest, layout)) END;
    IF held OPERATOR(@extschema@.<>) layout AND NOT snowflake_catalog.is_undated(highest, held) THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('the new default of column "%s" of table %s mints layout "%s", but its IDs have "%s"',
                             column_name, relation, layout, held),
            HINT = format('Pass %L as the last argument of next_snowflake_id.', held);
    END IF;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.check_default IS 'refuses a default of another layout than its column''s IDs';

CREATE FUNCTION snowflake_catalog.check_new_objects(relation regclass, former pg_attrdef[]) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM snowflake_catalog.check_reader(
        relation, concat_ws(', ', pg_get_expr(indexprs, indrelid), pg_get_expr(indpred, indrelid)))
    FROM pg_event_trigger_ddl_commands() JOIN pg_index ON indexrelid = objid
    WHERE command_tag = 'CREATE INDEX' AND indrelid = relation;

    PERFORM snowflake_catalog.check_reader(relation, pg_get_expr(partexprs, partrelid))
    FROM pg_event_trigger_ddl_commands() JOIN pg_partitioned_table ON partrelid = objid
    WHERE command_tag = 'CREATE TABLE' AND partrelid = relation AND partexprs IS NOT NULL;

    PERFORM CASE WHEN attgenerated <> '' THEN snowflake_catalog.check_generated(relation, d.adbin)
                 ELSE snowflake_catalog.check_default(relation, attname, (snowflake_catalog.minting_of(f.adbin)).layout)
            END
    FROM pg_attrdef d JOIN pg_attribute ON (attrelid, attnum) = (d.adrelid, d.adnum)
    LEFT JOIN unnest(former) f ON f.adnum = d.adnum
    WHERE d.adrelid = relation AND d.oid IS DISTINCT FROM f.oid AND (attgenerated = '' OR attinhcount = 0);
END
$$;
COMMENT ON FUNCTION snowflake_catalog.check_new_objects IS 'checks the indexes, keys and defaults that a command made';

-- Citus has each replica of a reference table compute a new column's default for itself.
CREATE FUNCTION snowflake_catalog.check_replicas(relation regclass, former_columns smallint[]) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    added name;
    has_rows boolean;
BEGIN
    IF NOT snowflake_catalog.is_distributed(relation) THEN
        RETURN;
    END IF;
    SELECT attname INTO added FROM pg_attribute JOIN pg_dist_partition ON logicalrelid = attrelid
    WHERE attrelid = relation AND attnum <> ALL (former_columns) AND (partmethod, repmodel) = ('n', 't')
      AND (snowflake_catalog.column_minting(relation, attname)).mints;
    IF added IS NULL THEN
        RETURN;
    END IF;

    -- Citus answers no query on a table that is being altered.  It tells the size, unless this transaction has written.
    BEGIN
        has_rows := citus_relation_size(relation) > 0;
    EXCEPTION WHEN active_sql_transaction THEN
        has_rows := true;
    END;
    IF has_rows THEN
        RAISE feature_not_supported USING
            MESSAGE = format('each replica of reference table %s would mint other IDs for column "%s"', relation,
                             added),
            HINT = 'Add the column with no default, update each row with an ID as a value, and then set the default.';
    END IF;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.check_replicas IS 'refuses a new minting column in a filled reference table';

-- Being STABLE, it has the command's own snapshot, and so sees the defaults as they were before.  It cannot see
-- a function as it was.  So if one has changed a column's layout, it is given that column's number and former layout.
CREATE FUNCTION snowflake_catalog.check_ddl(relation regclass, changed smallint, former text) RETURNS void
    STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
    hint text;
BEGIN
    PERFORM snowflake_catalog.check_default(relation, attname, nullif(former, '')::@extschema@.snowflake_layout)
    FROM pg_attribute WHERE (attrelid, attnum) = (relation, changed);
    PERFORM snowflake_catalog.check_new_objects(relation, ARRAY(SELECT d FROM pg_attrdef d WHERE adrelid = relation));
    PERFORM snowflake_catalog.check_replicas(relation,
                                             ARRAY(SELECT attnum FROM pg_attribute WHERE attrelid = relation));
EXCEPTION
    WHEN invalid_parameter_value OR feature_not_supported OR object_not_in_prerequisite_state THEN
        -- The error's context would quote our queries.
        GET STACKED DIAGNOSTICS hint = PG_EXCEPTION_HINT;
        RAISE USING ERRCODE = SQLSTATE, MESSAGE = SQLERRM, HINT = hint;
    WHEN insufficient_privilege THEN
        -- A role that is kept from the extension must still be able to run DDL.
        NULL;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.check_ddl IS 'checks what a command has done to a table';

CREATE FUNCTION snowflake_catalog.guard_ddl() RETURNS event_trigger
    LANGUAGE c AS 'MODULE_PATHNAME', 'snowflake_guard_ddl';
COMMENT ON FUNCTION snowflake_catalog.guard_ddl IS 'calls check_ddl if a command may need it';

-- @since 1.3
CREATE EVENT TRIGGER snowflake_id_layouts ON ddl_command_end
    WHEN TAG IN ('ALTER DOMAIN', 'ALTER TABLE', 'CREATE FUNCTION', 'CREATE INDEX', 'CREATE SCHEMA', 'CREATE TABLE')
    EXECUTE FUNCTION snowflake_catalog.guard_ddl();
COMMENT ON EVENT TRIGGER snowflake_id_layouts IS 'refuses DDL that would read or mint a column in the wrong layout';

-- @since 1.3
CREATE EVENT TRIGGER snowflake_id_wrappers ON ddl_command_start WHEN TAG IN ('ALTER DOMAIN', 'CREATE FUNCTION')
    EXECUTE FUNCTION snowflake_catalog.guard_ddl();
COMMENT ON EVENT TRIGGER snowflake_id_wrappers IS 'notes the layouts that a command may change';
