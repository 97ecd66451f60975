--
-- Making sure that a table will take a row with a new ID.
--

CREATE FUNCTION snowflake_catalog.column_users(relation regclass, column_names name[])
    RETURNS TABLE (classid oid, objid oid, objsubid integer)
    STABLE ROWS 10 LANGUAGE sql SET search_path = pg_catalog, pg_temp
BEGIN ATOMIC
    SELECT d.classid, d.objid, d.objsubid
    FROM pg_attribute JOIN pg_depend d ON (refclassid, refobjid, refobjsubid) = ('pg_class'::regclass, attrelid, attnum)
    WHERE attrelid = relation AND attname = ANY (column_names);
END;
COMMENT ON FUNCTION snowflake_catalog.column_users IS 'the objects that depend on these columns of one table';

-- Returns a test for each check constraint, index with an expression or predicate, generated column and partition key
-- that could refuse the column's value.  A test is an SQL expression on the table's columns, which is false or raises
-- an error if the row would be refused.  is_alone is true if the test is known to read no other column.
--
-- A generated string is compared with and without its length limit.  A cast alone would silently cut a value that is
-- too long, whereas storing that value fails.
CREATE FUNCTION snowflake_catalog.row_tests(relation regclass, column_name name)
    RETURNS TABLE (object text, test text, is_alone boolean)
    STABLE LANGUAGE sql SET search_path = pg_catalog, pg_temp SET jit = off
BEGIN ATOMIC
    WITH direct AS MATERIALIZED (
        SELECT * FROM snowflake_catalog.column_users(relation, ARRAY[column_name])
    ), generated AS MATERIALIZED (
        SELECT attname, atttypid, atttypmod, attinhcount, pg_get_expr(adbin, adrelid) AS expression,
               (SELECT count(DISTINCT v) FROM regexp_matches(adbin::text, ':varattno [0-9]+', 'g') v) = 1 AS is_alone
        FROM pg_attrdef d JOIN pg_attribute ON (attrelid, attnum) = (adrelid, adnum)
        WHERE adrelid = relation AND attgenerated <> '' AND EXISTS (
            SELECT FROM direct
            WHERE (classid, objid, objsubid) IN ((d.tableoid, d.oid, 0), ('pg_class'::regclass, adrelid, adnum)))
    ), users AS MATERIALIZED (
        SELECT * FROM snowflake_catalog.column_users(relation, column_name || ARRAY(SELECT attname FROM generated)))
    SELECT format('constraint "%s"', conname), pg_get_expr(conbin, conrelid),
           cardinality(conkey) = 1 AND (k.tableoid, k.oid) IN (SELECT classid, objid FROM direct)
    FROM pg_constraint k WHERE conrelid = relation AND (k.tableoid, k.oid) IN (SELECT classid, objid FROM users)
      AND contype = 'c' AND conislocal AND (to_jsonb(k) ->> 'conenforced')::boolean IS NOT FALSE
    UNION ALL
    SELECT format('constraint "%s"', conname),
           format('(SELECT %s FROM (SELECT %I) v (value))', pg_get_expr(conbin, 0), column_name), true
    FROM pg_attribute, snowflake_catalog.domain_chain(atttypid) domain JOIN pg_constraint ON contypid = domain
    WHERE (attrelid, attname) = (relation, column_name) AND contype = 'c' AND attinhcount = 0
    UNION ALL
    SELECT format('index %s', indexrelid::regclass),
           format('CASE WHEN %s THEN num_nulls(%s) >= 0 END', coalesce(pg_get_expr(indpred, indrelid), 'true'),
                  coalesce(pg_get_expr(indexprs, indrelid), '0')), false
    FROM pg_index JOIN pg_class i ON i.oid = indexrelid
    WHERE indrelid = relation AND NOT relispartition AND (indexprs IS NOT NULL OR indpred IS NOT NULL)
      AND (i.tableoid, i.oid) IN (SELECT classid, objid FROM users)
    UNION ALL
    SELECT format('generated column "%s"', attname),
           format(CASE typcategory WHEN 'S' THEN '(%1$s)::%2$s::text = (%1$s)::%3$s::text'
                                   ELSE 'num_nulls((%1$s)::%2$s) >= 0' END,
                  expression, format_type(atttypid, atttypmod), format_type(atttypid, -1)), is_alone
    FROM generated JOIN pg_type t ON t.oid = atttypid WHERE attinhcount = 0
    UNION ALL
    SELECT 'the partition key', format('num_nulls(%s) >= 0', pg_get_expr(partexprs, partrelid)), false
    FROM pg_partitioned_table WHERE partrelid = relation AND partexprs IS NOT NULL;
END;
COMMENT ON FUNCTION snowflake_catalog.row_tests IS 'what a table computes from a column when a row is stored';

-- Tries one of row_tests' expressions with the ID in the column.  A test that reads only this column is simply run.
-- Any other test also depends on columns that could hold anything, so we only EXPLAIN it, and see whether the planner
-- reduces it to false or raises an error.  Subqueries stand in for the other columns, so that the planner cannot know
-- their values.
CREATE FUNCTION snowflake_catalog.passes(relation regclass, column_name name, id bigint, test text, is_alone boolean)
    RETURNS boolean LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    query CONSTANT text := (
        SELECT format('SELECT %s FROM (SELECT %s FROM (SELECT %s) t) t', test,
            string_agg(concat(CASE WHEN attgenerated <> '' THEN format(
                '(%s)::%s AS ', snowflake_catalog.column_default(relation, attname), type) END,
                quote_ident(attname)), ', '),
            string_agg(format(CASE WHEN attname = column_name THEN '%3$L::bigint AS %1$I'
                                   ELSE '(SELECT NULL::%2$s FROM pg_am LIMIT 0) AS %1$I' END, attname, type, id), ', '))
        FROM pg_attribute, format_type(atttypid, atttypmod) type
        WHERE attrelid = relation AND attnum <> 0 AND NOT attisdropped);
    answer json;
BEGIN
    IF is_alone THEN
        EXECUTE format('SELECT to_json((%s))', query) INTO answer;
        RETURN answer::text IS DISTINCT FROM 'false';
    END IF;
    EXECUTE 'EXPLAIN (VERBOSE, FORMAT JSON) ' || query INTO answer;
    RETURN answer #>> '{0, Plan, Output, 0}' <> 'false';
EXCEPTION WHEN data_exception OR check_violation OR undefined_function THEN
    RETURN false;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.passes IS 'false if a test is sure to refuse an ID, or may fail on it';

-- A failed test does not count in a table that would never be sent the ID.  That is true of a partition whose bounds
-- exclude the ID.  It is also true of an inheritance child where the same test would refuse the sequence's next number.
CREATE FUNCTION snowflake_catalog.refuser(root regclass, relation regclass, column_name name, id bigint) RETURNS text
    LANGUAGE sql SET search_path = pg_catalog, pg_temp SET jit = off
BEGIN ATOMIC
    SELECT min(object) FROM snowflake_catalog.row_tests(relation, column_name), pg_class c
    WHERE c.oid = relation AND CASE
        WHEN snowflake_catalog.passes(relation, column_name, id, test, is_alone) THEN false
        WHEN relispartition THEN snowflake_catalog.passes(
            relation, column_name, id, coalesce(pg_get_partition_constraintdef(relation), 'true'), false)
        ELSE relation = root OR snowflake_catalog.passes(
            relation, column_name, coalesce(snowflake_catalog.highest_id(root, column_name), 0) + 1,
            test, is_alone) END;
END;
COMMENT ON FUNCTION snowflake_catalog.refuser IS 'the constraint, index or generated column that would refuse an ID';

CREATE FUNCTION snowflake_catalog.check_admission(relations regclass[], column_names name[], id bigint)
    RETURNS SETOF text LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
    target record;
    refuser text;
    unchecked text[];
BEGIN
    FOR target IN
        SELECT DISTINCT r AS root, member, c AS name, relowner
        FROM unnest(relations, column_names) k (r, c), snowflake_catalog.family(r) member
        JOIN pg_class t ON t.oid = member
        WHERE EXISTS (SELECT FROM snowflake_catalog.row_tests(member, c)) ORDER BY 1, 2, 3
    LOOP
        BEGIN
            refuser := snowflake_catalog.ask_as(target.relowner, format(
                'SELECT snowflake_catalog.refuser(%L::oid, %L::oid, %L, %L)', target.root::oid, target.member::oid,
                target.name, id));
        EXCEPTION WHEN insufficient_privilege THEN
            unchecked := unchecked || target.member::text;
        END;
        IF refuser IS NOT NULL THEN
            RAISE check_violation USING
                MESSAGE = format('%s would refuse new IDs in column "%s" of table %s', refuser, target.name,
                                 target.member),
                DETAIL = format('The next ID is %s.', id), HINT = 'Change it so that it takes any bigint, or drop it.';
        END IF;
    END LOOP;
    RETURN QUERY
    SELECT format('the constraints of these tables were not checked, as only their owners may run them: %s',
                  snowflake_catalog.brief_list(unchecked, cardinality(unchecked)))
    WHERE unchecked IS NOT NULL;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.check_admission
    IS 'refuses columns whose tables would refuse an ID, and warns of those that it cannot try';
