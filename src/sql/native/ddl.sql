--
-- Refusing DDL that would change a column's layout, and the event triggers of all the checks on DDL.
--
-- src/ddl/event_trigger.c calls check_ddl as the table's owner.
--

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

CREATE FUNCTION snowflake_catalog.check_new_defaults(relation regclass, former pg_attrdef[]) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM snowflake_catalog.check_default(relation, attname, (snowflake_catalog.minting_of(f.adbin)).layout)
    FROM pg_attrdef d JOIN pg_attribute ON (attrelid, attnum) = (d.adrelid, d.adnum)
    JOIN unnest(former) f ON f.adnum = d.adnum
    WHERE d.adrelid = relation AND d.oid <> f.oid AND attgenerated = '';
END
$$;
COMMENT ON FUNCTION snowflake_catalog.check_new_defaults IS 'checks the defaults that a command has replaced';

-- "changed" is the number of the column to check, or 0 for all the defaults that the command has set.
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
        PERFORM snowflake_catalog.check_default(relation, attname, former::@extschema@.snowflake_layout)
        FROM pg_attribute WHERE (attrelid, attnum) = (relation, changed);
        RETURN;
    END IF;
    PERFORM snowflake_catalog.check_new_defaults(relation, ARRAY(SELECT d FROM pg_attrdef d WHERE adrelid = relation));
    PERFORM snowflake_catalog.check_replicas(relation,
                                             ARRAY(SELECT attnum FROM pg_attribute WHERE attrelid = relation));
EXCEPTION
    WHEN invalid_parameter_value OR feature_not_supported THEN
        -- Raise the error afresh, since its context would quote our own queries.
        GET STACKED DIAGNOSTICS hint = PG_EXCEPTION_HINT;
        RAISE USING ERRCODE = SQLSTATE, MESSAGE = SQLERRM, HINT = hint;
    WHEN insufficient_privilege THEN
        -- A role that has no access to the extension must still be able to run DDL.
        NULL;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.check_ddl IS 'checks what a command has done to a table''s defaults';

CREATE FUNCTION snowflake_catalog.guard_ddl() RETURNS event_trigger
    LANGUAGE c AS 'MODULE_PATHNAME', 'snowflake_guard_ddl';
COMMENT ON FUNCTION snowflake_catalog.guard_ddl IS 'checks how a command reads and mints IDs';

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
