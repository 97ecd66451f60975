--
-- Widening one column that holds IDs, but that no foreign key ties to a converted key.
--

-- A serial's sequence has a type of its own, which ALTER TABLE changes only for an identity.
CREATE FUNCTION snowflake_catalog.plan_sequence_widening(relation regclass, column_name name) RETURNS SETOF text
    STABLE LANGUAGE sql SET search_path = pg_catalog, pg_temp
BEGIN ATOMIC
    SELECT format('ALTER SEQUENCE %s AS bigint', seqrelid::regclass)
    FROM snowflake_catalog.column_users(relation, ARRAY[column_name]) JOIN pg_sequence ON seqrelid = objid
    WHERE classid = 'pg_class'::regclass AND seqtypid <> 'int8'::regtype;
END;
COMMENT ON FUNCTION snowflake_catalog.plan_sequence_widening IS 'the statement that widens a column''s own sequence';

CREATE FUNCTION snowflake_catalog.widen_column(relation regclass, column_name name, dry_run boolean, callers_path text)
    RETURNS text[] LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off
    -- As in a dump, constants must be printed so that they read back the same.
    SET DateStyle = ISO SET IntervalStyle = postgres SET extra_float_digits = 3
    SET standard_conforming_strings = on SET quote_all_identifiers = off AS $$
DECLARE
    narrow record;
    widening record;
    statements text[];
    warning text;
BEGIN
    PERFORM snowflake_catalog.refuse_nulls('snowflake_widen_column', num_nulls(relation, column_name, dry_run));
    PERFORM snowflake_catalog.check_column(relation, column_name, '{int2, int4, int8, _int2, _int4, _int8}');
    narrow := snowflake_catalog.narrow_columns(ARRAY[relation], ARRAY[column_name]);
    IF narrow.relations IS NULL THEN
        RETURN '{}';
    ELSIF NOT dry_run THEN
        PERFORM snowflake_catalog.lock_all(snowflake_catalog.locking_order(
            ARRAY(SELECT relid FROM snowflake_catalog.linked_columns(ARRAY[relation], ARRAY[column_name])),
            narrow.relations, narrow.column_names,
            snowflake_catalog.dependent_views(narrow.relations, narrow.column_names)));
    END IF;

    widening := snowflake_catalog.plan_widening(ARRAY[relation], ARRAY[column_name],
                                                widen => true, carry_views => true);
    statements := widening.statements || ARRAY(SELECT snowflake_catalog.plan_sequence_widening(relation, column_name));
    FOR warning IN SELECT snowflake_catalog.widening_warnings(narrow.relations, widening.views) LOOP
        RAISE WARNING '%', warning;
    END LOOP;
    IF NOT dry_run THEN
        PERFORM snowflake_catalog.run_plan(statements, callers_path, announce => false);
    END IF;
    RETURN statements;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.widen_column IS 'the body of snowflake_widen_column';

-- This has no SET clause, so that it can pass on the caller's search_path.
CREATE FUNCTION @extschema@.snowflake_widen_column(
    relation regclass, column_name name, dry_run boolean DEFAULT false, OUT statements text[])
    LANGUAGE sql RETURN snowflake_catalog.widen_column(relation, column_name, dry_run, current_setting('search_path'));
COMMENT ON FUNCTION @extschema@.snowflake_widen_column(regclass, name, boolean)
    IS 'makes a narrow integer column bigint, and carries its views, triggers and policies';
