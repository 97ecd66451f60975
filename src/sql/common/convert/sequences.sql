--
-- Parting a column from the sequence that feeds it.
--

-- A default depends on any sequence that it passes to a function.  So this also finds the sequence of a generator other
-- than nextval, such as pgEdge's.
CREATE FUNCTION snowflake_catalog.feeding_sequences(relation regclass, column_name name) RETURNS SETOF regclass
    STABLE ROWS 1 LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN QUERY
    SELECT DISTINCT candidate::regclass
    FROM snowflake_catalog.family(relation) member
    JOIN pg_attribute a ON (attrelid, attname) = (member, column_name),
    LATERAL (
        SELECT d.refobjid FROM pg_attrdef f JOIN pg_depend d ON (d.classid, d.objid) = (f.tableoid, f.oid)
        WHERE (adrelid, adnum) = (attrelid, attnum) AND d.refclassid = 'pg_class'::regclass
        UNION ALL
        SELECT refobjid FROM pg_depend
        WHERE (classid, objid, refclassid) = ('pg_type'::regclass, atttypid, 'pg_class'::regclass) AND NOT atthasdef
        UNION ALL
        SELECT objid FROM pg_depend
        WHERE (refclassid, refobjid, refobjsubid, classid)
            = ('pg_class'::regclass, attrelid, attnum, 'pg_class'::regclass)
    ) c (candidate)
    -- OFFSET 0 keeps this a lookup for each candidate, where a join might read all of pg_sequence.
    WHERE EXISTS (SELECT FROM pg_sequence WHERE seqrelid = candidate OFFSET 0);
END
$$;
COMMENT ON FUNCTION snowflake_catalog.feeding_sequences IS 'the sequences that a column owns, or that its default uses';

CREATE FUNCTION snowflake_catalog.sequence_position(sequence regclass) RETURNS bigint
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    last_value bigint;
BEGIN
    IF has_sequence_privilege(sequence, 'USAGE') AND NOT has_sequence_privilege(sequence, 'SELECT') THEN
        RETURN pg_sequence_last_value(sequence);
    END IF;
    EXECUTE format('SELECT last_value FROM %s', sequence) INTO last_value;
    RETURN last_value;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.sequence_position IS 'the last value that a sequence may have handed out';

-- Citus does not send a change of identity to its workers.  So we make the change on the coordinator alone, and then
-- have Citus rebuild the workers' definitions from the coordinator's.  Citus's shard tables have no identity, and need
-- no change.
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

-- last_value and is_called are the sequence's position when the undo was planned, perhaps in a dry run.  The column may
-- have taken more numbers since then, and may also hold minted IDs.  For a rising sequence, a value counts as the
-- sequence's if it is less than 2^40 above last_value.
--
-- Users store calls of this function, so its name and arguments must stay as they are.
CREATE FUNCTION snowflake_catalog.resume_identity(
    relation regclass, column_name name, sequence regclass, last_value bigint, is_called boolean) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    options CONSTANT pg_sequence := (SELECT s FROM pg_sequence s WHERE seqrelid = sequence);
    rises CONSTANT boolean := options.seqincrement > 0;
    reach CONSTANT numeric := upper(snowflake_catalog.serial_numbers());
    lowest CONSTANT bigint := CASE WHEN rises THEN last_value ELSE options.seqmin END;
    highest CONSTANT bigint := CASE WHEN rises THEN least(last_value + reach - 1, options.seqmax) ELSE last_value END;
    furthest bigint;
BEGIN
    SELECT CASE WHEN rises THEN max(id::bigint) ELSE min(id::bigint) END INTO furthest
    FROM snowflake_catalog.read_table(
        relation, format('SELECT %s(%I) FROM', CASE WHEN rises THEN 'max' ELSE 'min' END, column_name),
        format('WHERE %I BETWEEN %L AND %L', column_name, lowest, highest)) id;
    PERFORM setval(sequence, coalesce(furthest, last_value), is_called OR furthest IS NOT NULL);
END
$$;
COMMENT ON FUNCTION snowflake_catalog.resume_identity IS 'sets an identity''s sequence past its column''s numbers';

CREATE FUNCTION snowflake_catalog.plan_sequence_release(
    relation regclass, column_name name, OUT statements text[], OUT undo text[])
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    alter_column CONSTANT text := format('ALTER TABLE %s ALTER COLUMN %I', relation, column_name);
    owned record;
    state record;
    dependents text;
BEGIN
    FOR owned IN
        SELECT s.*, s.seqrelid::regclass AS sequence, d.deptype, a.attidentity
        FROM pg_attribute a
        JOIN pg_depend d ON (d.refclassid, d.refobjid, d.refobjsubid) = ('pg_class'::regclass, a.attrelid, a.attnum)
        JOIN pg_sequence s ON d.classid = 'pg_class'::regclass AND s.seqrelid = d.objid
        WHERE a.attrelid = relation AND a.attname = column_name
    LOOP
        IF owned.deptype = 'a' THEN
            -- Citus allows no change to a distributed table's sequence, so the column goes on owning it.
            CONTINUE WHEN snowflake_catalog.is_distributed(relation);
            statements := statements || format('ALTER SEQUENCE %s OWNED BY NONE', owned.sequence);
            undo := undo || format('ALTER SEQUENCE %s OWNED BY %s.%I', owned.sequence, relation, column_name);
            CONTINUE;
        END IF;

        -- An identity's sequence is dropped with the identity, so the undo makes it again, with its privileges.  Nobody
        -- can revoke those while the sequence is gone.  So the undo revokes them from any role that has lost its
        -- privileges on the table in the meantime.
        SELECT string_agg(pg_describe_object(classid, objid, objsubid), ', ') INTO dependents
        FROM pg_depend WHERE (refclassid, refobjid, deptype) = ('pg_class'::regclass, owned.sequence, 'n');
        IF dependents IS NOT NULL THEN
            RAISE dependent_objects_still_exist USING
                MESSAGE = format('cannot drop the identity of column "%s" of table %s', column_name, relation),
                DETAIL = format('These depend on its sequence: %s.', dependents);
        END IF;
        EXECUTE format('SELECT last_value, is_called FROM %s', owned.sequence) INTO state;
        statements := statements || snowflake_catalog.on_every_node(relation, ARRAY[alter_column || ' DROP IDENTITY']);
        undo := undo || snowflake_catalog.on_every_node(relation, ARRAY[
            format('%s ADD GENERATED %s AS IDENTITY '
                   '(SEQUENCE NAME %s START %s INCREMENT %s MINVALUE %s MAXVALUE %s CACHE %s %s)',
                alter_column, CASE owned.attidentity WHEN 'a' THEN 'ALWAYS' ELSE 'BY DEFAULT' END, owned.sequence,
                owned.seqstart, owned.seqincrement, owned.seqmin, owned.seqmax, owned.seqcache,
                CASE WHEN owned.seqcycle THEN 'CYCLE' ELSE 'NO CYCLE' END)])
            || format('SELECT snowflake_catalog.resume_identity(%L, %L, %L, %L, %s)', relation, column_name,
                      owned.sequence, state.last_value, state.is_called::text)
            || ARRAY(SELECT snowflake_catalog.plan_privileges(owned.sequence))
            || ARRAY(SELECT format('DO %L', format(
                         'BEGIN IF NOT pg_catalog.has_any_column_privilege(%L, %L, ''SELECT, INSERT, UPDATE'') '
                         'THEN REVOKE ALL ON %s FROM %s; END IF; END',
                         role, relation, owned.sequence, snowflake_catalog.role_name(grantee)))
                     FROM pg_class, aclexplode(relacl),
                          coalesce(pg_get_userbyid(nullif(grantee, 0)), 'public') role
                     WHERE oid = owned.sequence AND grantee <> relowner
                       AND has_any_column_privilege(role, relation, 'SELECT, INSERT, UPDATE') GROUP BY role, grantee)
            || ARRAY(SELECT format('COMMENT ON SEQUENCE %s IS %L', owned.sequence, description)
                     FROM obj_description(owned.sequence, 'pg_class') description WHERE description IS NOT NULL);
    END LOOP;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.plan_sequence_release IS 'the statements that part a column from its sequence';
