--
-- Restoring what ALTER TABLE forgets of the indexes, constraints and statistics that it rebuilds.
--
-- A "share" is a partition's copy of its parent's index or foreign key.  ALTER TABLE makes each share afresh from the
-- parent's definition, under a name of PostgreSQL's choosing.
--

-- PostgreSQL may have given the wanted name to another partition's share.  That share gets a temporary name here, until
-- a later call restores its own.
CREATE FUNCTION snowflake_catalog.name_share(root_index regclass, partition regclass, name name) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    share CONSTANT pg_class := (SELECT c FROM pg_partition_tree(root_index) JOIN pg_index ON indexrelid = relid
                                JOIN pg_class c ON c.oid = relid WHERE indrelid = partition);
    holder CONSTANT regclass := to_regclass(format('%s.%I', share.relnamespace::regnamespace, name));
BEGIN
    IF holder <> share.oid THEN
        EXECUTE format('ALTER INDEX %s RENAME TO snowflake_%s', holder, holder::oid);
    END IF;
    IF share.relname <> name THEN
        EXECUTE format('ALTER INDEX %s RENAME TO %I', share.oid::regclass, name);
    END IF;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.name_share IS 'gives a name to a partition''s share of an index';

-- "root" is the partitioned index of which this index is a share.  For any other index, it is the index itself.
CREATE FUNCTION snowflake_catalog.index_properties(index regclass) RETURNS SETOF text
    STABLE LANGUAGE sql SET search_path = pg_catalog, pg_temp
BEGIN ATOMIC
    SELECT statement
    FROM pg_index JOIN pg_class i ON i.oid = indexrelid
    JOIN pg_class root ON root.oid = coalesce(pg_partition_root(index), index), unnest(ARRAY[
        CASE WHEN i.relispartition THEN
            format('SELECT snowflake_catalog.name_share(%L, %L, %L)', root.oid::regclass, indrelid::regclass, i.relname)
        END,
        CASE WHEN i.relkind = 'i' AND i.reloptions IS DISTINCT FROM root.reloptions THEN
            format('ALTER INDEX %s ', index) || concat_ws(', ',
                (SELECT 'RESET (' || string_agg(option_name, ', ') || ')' FROM pg_options_to_table(root.reloptions)),
                (SELECT 'SET (' || string_agg(format('%I = %L', option_name, option_value), ', ') || ')'
                 FROM pg_options_to_table(i.reloptions))) END,
        (SELECT format('ALTER INDEX %s SET TABLESPACE %I', index, spcname)
         FROM pg_tablespace t JOIN pg_database ON datname = current_database()
         WHERE t.oid = coalesce(nullif(i.reltablespace, 0), dattablespace)
           AND (i.reltablespace, root.reltablespace) <> (0, 0)),
        CASE WHEN indisreplident AND i.relispartition THEN
            format('ALTER TABLE %s REPLICA IDENTITY USING INDEX %I', indrelid::regclass, i.relname) END,
        CASE WHEN indisclustered THEN format('ALTER TABLE %s CLUSTER ON %I', indrelid::regclass, i.relname) END,
        (SELECT format('ALTER INDEX %s ', index)
                || string_agg(format('ALTER COLUMN %s SET STATISTICS %s', attnum, attstattarget), ', ')
         FROM pg_attribute WHERE attrelid = index AND attstattarget >= 0),
        format('COMMENT ON INDEX %s IS ', index) || quote_literal(obj_description(index, 'pg_class'))]) statement
    WHERE indexrelid = index AND statement IS NOT NULL;
END;
COMMENT ON FUNCTION snowflake_catalog.index_properties
    IS 'the statements that restore what an index''s definition omits';

-- This returns an OID rather than a row of pg_constraint, so that a dump of its callers restores on another version of
-- PostgreSQL.  A dump lists the columns of a function in FROM by position, and a catalog's columns change between
-- versions.
CREATE FUNCTION snowflake_catalog.root_constraint(share oid) RETURNS oid
    STABLE STRICT LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN (SELECT CASE conparentid WHEN 0 THEN oid ELSE snowflake_catalog.root_constraint(conparentid) END
            FROM pg_constraint WHERE oid = share);
END
$$;
COMMENT ON FUNCTION snowflake_catalog.root_constraint
    IS 'the constraint of which this is a partition''s share, or itself';

-- The names of these triggers contain OIDs, which change when a key is rebuilt.  So "purpose" identifies a trigger by
-- its function, its constraint and the constraint's table.
CREATE FUNCTION snowflake_catalog.key_triggers(relation regclass)
    RETURNS TABLE (name name, state "char", purpose text) STABLE LANGUAGE sql SET search_path = pg_catalog, pg_temp
BEGIN ATOMIC
    SELECT tgname, tgenabled, format('%s for %I on %s', tgfoid::regproc, conname, conrelid::regclass)
    FROM pg_trigger JOIN pg_constraint k ON k.oid = snowflake_catalog.root_constraint(tgconstraint)
    WHERE tgrelid = relation AND tgisinternal AND contype IN ('f', 'p', 'u', 'x');
END;
COMMENT ON FUNCTION snowflake_catalog.key_triggers IS 'the triggers with which PostgreSQL enforces a table''s keys';

CREATE FUNCTION snowflake_catalog.set_key_trigger(relation regclass, purpose text, state "char") RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    trigger name;
BEGIN
    FOR trigger IN SELECT name FROM snowflake_catalog.key_triggers(relation) t
                   WHERE t.purpose = set_key_trigger.purpose AND t.state <> set_key_trigger.state LOOP
        EXECUTE snowflake_catalog.trigger_switch(relation, trigger, state);
    END LOOP;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.set_key_trigger IS 'disables a trigger of a key, or sets when it fires';

CREATE FUNCTION snowflake_catalog.trigger_switch(relation regclass, trigger name, state "char") RETURNS text
    STABLE LANGUAGE sql SET search_path = pg_catalog, pg_temp
    RETURN format('ALTER TABLE ONLY %s ', relation)
        || CASE state WHEN 'D' THEN 'DISABLE' WHEN 'A' THEN 'ENABLE ALWAYS' WHEN 'R' THEN 'ENABLE REPLICA' END
        || format(' TRIGGER %I', trigger);
COMMENT ON FUNCTION snowflake_catalog.trigger_switch
    IS 'the statement that puts a new trigger in a state, if it needs one';

-- This includes the foreign keys that refer to the columns, since a key is rebuilt if the column at either end changes.
CREATE FUNCTION snowflake_catalog.dependents(relations regclass[], column_names name[])
    RETURNS TABLE (catalog regclass, object oid)
    STABLE ROWS 10 LANGUAGE sql SET search_path = pg_catalog, pg_temp SET jit = off
BEGIN ATOMIC
    SELECT DISTINCT classid, objid
    FROM unnest(relations, column_names) k (r, c), snowflake_catalog.family(r) member, pg_attribute, pg_depend
    WHERE (attrelid, attname) = (member, c)
      AND (refclassid, refobjid, refobjsubid) = ('pg_class'::regclass, attrelid, attnum);
END;
COMMENT ON FUNCTION snowflake_catalog.dependents IS 'the objects that depend on these columns, in any partition';

CREATE FUNCTION snowflake_catalog.plan_properties(relations regclass[], column_names name[]) RETURNS text[]
    STABLE LANGUAGE sql SET search_path = pg_catalog, pg_temp SET jit = off
BEGIN ATOMIC
    WITH rebuilt AS MATERIALIZED (
        SELECT * FROM snowflake_catalog.dependents(relations, column_names)
    ), constraints AS MATERIALIZED (
        SELECT k.oid, k.conrelid::regclass, k.confrelid, k.conname, k.contype, k.conindid, root.conname AS root_name,
               k.conrelid <> root.conrelid AS is_share, k.conparentid
        FROM rebuilt JOIN pg_constraint k ON (k.tableoid, k.oid) = (catalog, object)
        JOIN pg_constraint root ON root.oid = snowflake_catalog.root_constraint(k.oid))
    SELECT ARRAY(SELECT snowflake_catalog.index_properties(index) FROM (
                     SELECT oid::regclass FROM pg_class WHERE relkind IN ('i', 'I') AND oid IN (
                         SELECT object FROM rebuilt WHERE catalog = 'pg_class'::regclass
                         UNION SELECT conindid FROM constraints WHERE contype <> 'f')
                     ORDER BY relispartition, oid::regclass::text) i (index))
        || ARRAY(SELECT format('ALTER TABLE %s RENAME CONSTRAINT %I TO %I', conrelid, root_name, conname)
                 FROM constraints WHERE contype = 'f' AND is_share AND conname <> root_name ORDER BY 1)
        || ARRAY(SELECT format('COMMENT ON CONSTRAINT %I ON %s IS %L', conname, conrelid, description)
                 FROM constraints, obj_description(oid, 'pg_constraint') description
                 WHERE description IS NOT NULL AND (is_share OR conparentid = 0) ORDER BY 1)
        || ARRAY(SELECT format('SELECT snowflake_catalog.set_key_trigger(%L, %L, %L)', relid, purpose, state)
                 FROM (SELECT DISTINCT unnest(ARRAY[conrelid, confrelid::regclass]) FROM constraints) t (relid),
                      snowflake_catalog.key_triggers(relid) WHERE state <> 'O' ORDER BY 1)
        || ARRAY(SELECT statement FROM rebuilt JOIN pg_statistic_ext s ON (s.tableoid, s.oid) = (catalog, object),
                     format('STATISTICS %s.%I', stxnamespace::regnamespace, stxname) target, unnest(ARRAY[
                     'ALTER ' || target || ' SET STATISTICS ' || nullif(stxstattarget, -1),
                     'COMMENT ON ' || target || ' IS ' || quote_literal(obj_description(s.oid, 'pg_statistic_ext')),
                     'ALTER ' || target || ' OWNER TO ' || snowflake_catalog.role_name(stxowner)]) statement
                 WHERE statement IS NOT NULL ORDER BY 1);
END;
COMMENT ON FUNCTION snowflake_catalog.plan_properties
    IS 'the statements that restore what changing the types of these columns loses';
