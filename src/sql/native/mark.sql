--
-- Raising, lowering and repairing the mark.
--

CREATE FUNCTION @extschema@.snowflake_advance(not_before timestamptz, force boolean DEFAULT false) RETURNS void
    LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION @extschema@.snowflake_advance(timestamptz, boolean) IS 'keeps every later ID at or after a time';
-- @since 1.0
REVOKE EXECUTE ON FUNCTION @extschema@.snowflake_advance(timestamptz, boolean) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION @extschema@.snowflake_advance(timestamptz, boolean) TO pg_database_owner;

CREATE FUNCTION @extschema@.snowflake_reset_mark() RETURNS tstzrange
    LANGUAGE c AS 'MODULE_PATHNAME';
COMMENT ON FUNCTION @extschema@.snowflake_reset_mark()
    IS 'lowers the mark to the clock; returns the times at which IDs could now repeat';
-- @since 1.0
REVOKE EXECUTE ON FUNCTION @extschema@.snowflake_reset_mark() FROM PUBLIC;

CREATE FUNCTION snowflake_catalog.mark_damage() RETURNS text
    LANGUAGE c AS 'MODULE_PATHNAME', 'snowflake_mark_damage';
COMMENT ON FUNCTION snowflake_catalog.mark_damage IS 'what is wrong with the mark, or null';

CREATE FUNCTION @extschema@.snowflake_repair_mark(not_before timestamptz) RETURNS void
    SECURITY DEFINER LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    sound_columns CONSTANT text := 'incarnation bigint NOT NULL, ADD floor timestamp with time zone NOT NULL, '
        || 'ADD mark timestamp with time zone NOT NULL, ADD reserved_ms bigint NOT NULL';
    columns text;
    drop_columns text;
    readable timestamptz;
    statement text;
BEGIN
    PERFORM snowflake_catalog.refuse_nulls('snowflake_repair_mark', num_nulls(not_before));
    IF NOT isfinite(not_before) THEN
        RAISE invalid_parameter_value USING MESSAGE = 'not_before must be finite';
    END IF;
    IF snowflake_catalog.mark_damage() IS NULL THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = 'the mark is not damaged',
            HINT = 'To raise it, use snowflake_advance.';
    END IF;

    -- If the damaged table still has a readable mark, that mark may be later than the time that the caller gave.
    LOCK TABLE snowflake_catalog.mark;
    BEGIN
        EXECUTE 'SELECT max(mark) FROM snowflake_catalog.mark WHERE isfinite(mark)' INTO readable;
    EXCEPTION WHEN undefined_column OR undefined_function THEN
        NULL;
    END;
    not_before := greatest(not_before, readable);

    -- The table is mended rather than made anew, since only an extension's script can register a table with pg_dump.
    -- It is made unlogged meanwhile, so that no publication sends our changes.  The exception is a table that a
    -- publication lists by name: it cannot be unlogged, and the subscribers expect its changes.
    ALTER TABLE snowflake_catalog.mark DISABLE TRIGGER refuse_change;
    IF NOT EXISTS (SELECT FROM pg_publication_rel WHERE prrelid = 'snowflake_catalog.mark'::regclass) THEN
        ALTER TABLE snowflake_catalog.mark SET UNLOGGED;
    END IF;
    FOR statement IN
        SELECT coalesce('ALTER TABLE snowflake_catalog.mark DROP CONSTRAINT ' || quote_ident(conname),
                        'DROP INDEX ' || indexrelid::regclass)
        FROM pg_index LEFT JOIN pg_constraint ON (conrelid, conindid) = (indrelid, indexrelid)
        WHERE indrelid = 'snowflake_catalog.mark'::regclass
    LOOP
        EXECUTE statement;
    END LOOP;
    TRUNCATE snowflake_catalog.mark;
    SELECT string_agg(format('%I %s%s', attname, atttypid::regtype, CASE WHEN attnotnull THEN ' NOT NULL' END),
                      ', ADD ' ORDER BY attnum),
           string_agg(format('DROP %I, ', attname), '')
    INTO columns, drop_columns
    FROM pg_attribute WHERE attrelid = 'snowflake_catalog.mark'::regclass AND attnum > 0 AND NOT attisdropped;
    IF columns IS DISTINCT FROM sound_columns THEN
        EXECUTE format('ALTER TABLE snowflake_catalog.mark %s ADD %s', drop_columns, sound_columns);
    END IF;
    IF (SELECT amname <> 'heap' FROM pg_class JOIN pg_am ON pg_am.oid = relam
        WHERE pg_class.oid = 'snowflake_catalog.mark'::regclass) THEN
        EXECUTE 'ALTER TABLE snowflake_catalog.mark SET ACCESS METHOD heap';
    END IF;
    ALTER TABLE snowflake_catalog.mark ENABLE ALWAYS TRIGGER end_permits, ENABLE ALWAYS TRIGGER refuse_change;
    INSERT INTO snowflake_catalog.mark VALUES (0, not_before, not_before, 0);
    ALTER TABLE snowflake_catalog.mark SET LOGGED;
END
$$;
COMMENT ON FUNCTION @extschema@.snowflake_repair_mark(timestamptz)
    IS 'rebuilds a missing or damaged mark, at or after a time';
-- @since 1.0
REVOKE EXECUTE ON FUNCTION @extschema@.snowflake_repair_mark(timestamptz) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION @extschema@.snowflake_repair_mark(timestamptz) TO pg_database_owner;
