--
-- Refusing DDL that would read a column with the wrong layout, change its layout, or store a false time.
--
-- src/ddl/event_trigger.c calls check_ddl as the table's owner.  Only what the command has just made is checked, so
-- that an existing fault does not make unrelated DDL fail.
--

-- Plans the expressions, so that the planner's guard against a wrong layout can judge them.  The guard raises
-- invalid_parameter_value.  Any other error is not our business, and is ignored.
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

-- Plans a query for an expression that DDL stores in each row.  If the planner adds a call of check_time to it, we run
-- the query over all the rows.  That cost is acceptable, since the command computes the value for every row too.
CREATE FUNCTION snowflake_catalog.check_stored(relation regclass, expression text) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET standard_conforming_strings = on AS $$
DECLARE
    query CONSTANT text := format('SELECT snowflake_catalog.as_stored(%s) FROM ONLY %s', expression, relation);
    plan json;
BEGIN
    EXECUTE 'EXPLAIN (VERBOSE, FORMAT JSON) ' || query INTO plan;
    IF plan::text LIKE '%check\_time(%' AND (SELECT relkind <> 'f' FROM pg_class WHERE oid = relation) THEN
        EXECUTE format('SELECT count(*) FROM (%s) rows', query);
    END IF;
EXCEPTION
    WHEN invalid_parameter_value OR object_not_in_prerequisite_state THEN
        RAISE;
    WHEN OTHERS THEN
        NULL;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.check_stored IS 'refuses an expression that gives a false time for some row';

-- PostgreSQL refuses a generated column whose expression depends on a setting, but it does not check the implicit cast
-- to the column's type.  pg_get_expr prints the expression without that cast.  If that text has the type timestamptz
-- and the column does not, the cast depends on the time zone.
CREATE FUNCTION snowflake_catalog.check_time_zone(relation regclass, number smallint) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET standard_conforming_strings = on AS $$
DECLARE
    column_name name;
    expression text;
    given regtype;
BEGIN
    SELECT attname, source INTO column_name, expression
    FROM pg_attribute JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum), pg_get_expr(adbin, adrelid) source
    WHERE (attrelid, attnum) = (relation, number) AND attgenerated <> ''
      AND source ~ 'snowflake_(timestamp|decode)[(]' AND NOT snowflake_catalog.is_one_of(atttypid, 'timestamptz');
    IF FOUND THEN
        EXECUTE format('SELECT pg_typeof((SELECT %s FROM ONLY %s WHERE false))', expression, relation) INTO given;
    END IF;
    IF given = 'timestamptz'::regtype THEN
        RAISE invalid_object_definition USING
            MESSAGE = format('generated column "%s" of table %s would depend on the time zone of each writer',
                             column_name, relation),
            HINT = 'Give the column the type timestamptz, or add AT TIME ZONE ''UTC'' to its expression.';
    END IF;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.check_time_zone IS 'refuses a generated column that casts an ID''s time';

-- "held" is the layout of the former default, and so of the IDs that the column holds.  It is null if unknown.  The
-- table is locked while we look, so we look for just one ID, and use an index if there is one.
CREATE FUNCTION snowflake_catalog.check_default(relation regclass, column_name name, held @extschema@.snowflake_layout)
    RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
DECLARE
    layout CONSTANT @extschema@.snowflake_layout := (snowflake_catalog.column_minting(relation, column_name)).layout;
    has_ids boolean;
BEGIN
    IF (layout OPERATOR(@extschema@.<>) held) IS NOT TRUE THEN
        RETURN;
    END IF;
    BEGIN
        EXECUTE format('SELECT EXISTS (SELECT FROM ONLY %s WHERE %I >= %s)', relation, column_name,
                       CASE WHEN snowflake_catalog.is_undated(0, held) THEN upper(snowflake_catalog.serial_numbers())
                            ELSE 0 END) INTO has_ids;
    EXCEPTION WHEN OTHERS THEN
        -- The column is not a number, or Citus will not query a table that is being altered.
        RETURN;
    END;
    IF has_ids THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('the new default of column "%s" of table %s mints layout "%s", but its IDs have "%s"',
                             column_name, relation, layout, held),
            HINT = format('Pass %L as the last argument of next_snowflake_id. If the former default was a mistake, '
                          'and no ID in the column has its layout, drop that default in a statement of its own.', held);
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

    PERFORM CASE WHEN attgenerated <> '' THEN snowflake_catalog.check_stored(relation, pg_get_expr(d.adbin, relation))
                 ELSE snowflake_catalog.check_default(relation, attname, (snowflake_catalog.minting_of(f.adbin)).layout)
            END, snowflake_catalog.check_time_zone(relation, attnum)
    FROM pg_attrdef d JOIN pg_attribute ON (attrelid, attnum) = (d.adrelid, d.adnum)
    LEFT JOIN unnest(former) f ON f.adnum = d.adnum
    WHERE d.adrelid = relation AND d.oid IS DISTINCT FROM f.oid;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.check_new_objects IS 'checks the indexes and defaults that a command made';

CREATE FUNCTION snowflake_catalog.check_part(relation regclass, part smallint, held @extschema@.snowflake_layout)
    RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM snowflake_catalog.check_reader(relation, pg_get_expr(partexprs, partrelid))
    FROM pg_partitioned_table WHERE partrelid = relation AND part < 0;

    PERFORM CASE WHEN attgenerated <> '' THEN snowflake_catalog.check_reader(relation, pg_get_expr(adbin, relation))
                 ELSE snowflake_catalog.check_default(relation, attname, held) END,
            snowflake_catalog.check_time_zone(relation, attnum)
    FROM pg_attribute LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
    WHERE (attrelid, attnum) = (relation, part) AND part > 0;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.check_part IS 'checks one column of a table, or its partition key';

-- "changed" says what to check: a column's number, -1 for the partition key, or 0 for all that the command has added to
-- the table.
--
-- This function is STABLE so that it has the command's own snapshot, and sees the defaults as they were before the
-- command.  It cannot see a replaced function's earlier body in that way.  So if a function has changed a column's
-- layout, "former" gives the earlier layout.
CREATE FUNCTION snowflake_catalog.check_ddl(relation regclass, changed smallint, former text) RETURNS void
    STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
    hint text;
BEGIN
    IF changed <> 0 THEN
        PERFORM snowflake_catalog.check_part(relation, changed, nullif(former, '')::@extschema@.snowflake_layout);
        RETURN;
    END IF;
    PERFORM snowflake_catalog.check_new_objects(relation, ARRAY(SELECT d FROM pg_attrdef d WHERE adrelid = relation));
    PERFORM snowflake_catalog.check_replicas(relation,
                                             ARRAY(SELECT attnum FROM pg_attribute WHERE attrelid = relation));
EXCEPTION
    WHEN invalid_parameter_value OR feature_not_supported OR object_not_in_prerequisite_state
         OR invalid_object_definition THEN
        -- Raise the error afresh, since its context would quote our own queries.
        GET STACKED DIAGNOSTICS hint = PG_EXCEPTION_HINT;
        RAISE USING ERRCODE = SQLSTATE, MESSAGE = SQLERRM, HINT = hint;
    WHEN insufficient_privilege THEN
        -- A role that has no access to the extension must still be able to run DDL.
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

-- @since 1.4
CREATE EVENT TRIGGER snowflake_id_expressions ON ddl_command_start
    WHEN TAG IN ('ALTER TABLE', 'CREATE INDEX', 'CREATE TABLE AS', 'SELECT INTO')
    EXECUTE FUNCTION snowflake_catalog.guard_ddl();
COMMENT ON EVENT TRIGGER snowflake_id_expressions IS 'checks the expressions that cannot wait for the command''s end';
