--
-- Trying a widening on empty, temporary copies.
--
-- Only the parser can say whether an index, a view or a policy still makes sense with a bigint.  For example, the
-- operator date + integer exists, but date + bigint does not.  A trial on copies blocks nobody, so a dry run can make
-- it too, and a real run finds a problem before it has rewritten anything.  The copies are rolled back at once.
--
-- The argument "changes" is a JSON object whose keys are OIDs.  For a widened table, the value is an array of the names
-- of its widened columns.  For a view that has been tried, the value is a string that lists its new columns and types.
--

-- Copies the source tables, applies the changes to the copies, and runs the statement on them.  If the statement
-- creates the view snowflake_rehearsal, this returns that view's columns and types.
--
-- With a null statement, there is one source, and the trial is to widen a copy that has its constraints, indexes and
-- statistics.  Otherwise the sources may belong to other roles, so the copies get no expressions.  They get only the
-- primary key, on which GROUP BY may rely.
CREATE FUNCTION snowflake_catalog.run_on_copies(statement text, sources regclass[], changes jsonb) RETURNS text
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    source record;
BEGIN
    FOR source IN
        SELECT c.oid::regclass AS relid, format('pg_temp.%I', relname) AS copy, changes -> c.oid::text AS change,
               pg_get_constraintdef(k.oid) AS key
        FROM pg_class c LEFT JOIN pg_constraint k ON conrelid = c.oid AND contype = 'p'
        WHERE c.oid = ANY (sources::oid[])
    LOOP
        EXECUTE format('CREATE TABLE %s (%s)', source.copy, CASE
            WHEN jsonb_typeof(source.change) = 'string' THEN source.change ->> 0
            WHEN statement IS NULL
                THEN format('LIKE %s INCLUDING CONSTRAINTS INCLUDING INDEXES INCLUDING STATISTICS', source.relid)
            ELSE concat_ws(', ', 'LIKE ' || source.relid::text, source.key) END);
        IF jsonb_typeof(source.change) = 'array' THEN
            EXECUTE (SELECT format('ALTER TABLE %s %s', source.copy, string_agg(
                                format('ALTER COLUMN %I TYPE %s', c,
                                       snowflake_catalog.wide_type(source.relid, c)), ', '))
                     FROM jsonb_array_elements_text(source.change) c);
        END IF;

        -- Point each whole occurrence of the qualified name at the copy.
        statement := regexp_replace(statement,
            '(?<![\w$"])' || regexp_replace(source.relid::text, '\W', '\\\&', 'g') || '(?![\w$"])',
            replace(source.copy, '\', '\\'), 'g');
    END LOOP;
    EXECUTE coalesce(statement, 'SELECT');

    -- The result goes into later trials, so the code that has just run must not influence it through search_path.
    SET LOCAL search_path = pg_catalog, pg_temp;
    RETURN (SELECT string_agg(format('%I %s', attname, format_type(atttypid, atttypmod)), ', ' ORDER BY attnum)
            FROM pg_attribute WHERE attrelid = to_regclass('pg_temp.snowflake_rehearsal'));
END
$$;
COMMENT ON FUNCTION snowflake_catalog.run_on_copies IS 'runs a statement on changed copies of these tables';

CREATE FUNCTION snowflake_catalog.try_as_owner(
    relation regclass, statement text, sources regclass[], changes jsonb, OUT new_columns text, OUT failure text)
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    new_columns := snowflake_catalog.ask_as(
        (SELECT relowner FROM pg_class WHERE oid = relation),
        format('SELECT snowflake_catalog.run_on_copies(%L, %L, %L)', statement, sources, changes));
EXCEPTION WHEN syntax_error_or_access_rule_violation OR feature_not_supported THEN
    failure := SQLERRM;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.try_as_owner IS 'makes a trial for a table or view, and takes it all back';

CREATE FUNCTION snowflake_catalog.changed_sources(catalog regclass, object oid, changes jsonb) RETURNS regclass[]
    STABLE LANGUAGE sql SET search_path = pg_catalog, pg_temp
BEGIN ATOMIC
    SELECT ARRAY(SELECT refobjid::regclass FROM pg_depend
                 WHERE (classid, objid, refclassid) = (catalog, object, 'pg_class'::regclass)
                   AND jsonb_exists(changes, refobjid::text));
END;
COMMENT ON FUNCTION snowflake_catalog.changed_sources IS 'the changed tables and views on which an object depends';

CREATE FUNCTION snowflake_catalog.rehearse(relations regclass[], column_names name[], views regclass[])
    RETURNS SETOF text LANGUAGE plpgsql
    SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
    changes jsonb;
    subject record;
    relation regclass;
    sources regclass[];
    trial record;
BEGIN
    SELECT jsonb_object_agg(member::oid, names) INTO changes
    FROM (SELECT member, array_agg(DISTINCT c)
          FROM unnest(relations, column_names) k (r, c), snowflake_catalog.family(r) member
          GROUP BY 1) t (member, names);

    -- Try the tables first, then the views in the order of their creation, then the triggers and policies, which may
    -- read either.  A table with only plain indexes and keys needs no trial, since those work for any integer type.
    FOR subject IN
        SELECT 'pg_class'::regclass AS catalog, key::oid AS object, key::oid AS own_table, NULL AS statement,
               NULL::regclass AS view, 0 AS place
        FROM jsonb_object_keys(changes) key WHERE snowflake_catalog.has_expressions(key::oid)
        UNION ALL
        SELECT r.tableoid, r.oid, NULL, 'CREATE VIEW pg_temp.snowflake_rehearsal AS' || pg_get_viewdef(view),
               view, place
        FROM unnest(views) WITH ORDINALITY v (view, place) JOIN pg_rewrite r ON ev_class = view AND rulename = '_RETURN'
        UNION ALL
        SELECT catalog, object, a.relation, definition[1], NULL, NULL
        FROM snowflake_catalog.attachments(relations, column_names, views) a
        ORDER BY place, object
    LOOP
        sources := CASE WHEN subject.statement IS NOT NULL
            THEN snowflake_catalog.changed_sources(subject.catalog, subject.object, changes) END
            || subject.own_table::regclass;
        relation := coalesce(subject.view, subject.own_table);
        trial := snowflake_catalog.try_as_owner(relation, subject.statement, sources, changes);
        IF trial.new_columns IS NOT NULL THEN
            changes := changes || jsonb_build_object(subject.view::oid, trial.new_columns);

        -- Ignore a failure that also happens on unchanged copies, as when the owner has no right to create them.
        ELSIF trial.failure IS NOT NULL THEN
            CONTINUE WHEN (snowflake_catalog.try_as_owner(relation, subject.statement, sources, '{}')).failure
                IS NOT NULL;
            RETURN NEXT format('%s (%s)', coalesce(pg_describe_object('pg_class'::regclass, subject.view, 0),
                                                   pg_describe_object(subject.catalog, subject.object, 0)),
                                                   trial.failure);
        END IF;
    END LOOP;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.rehearse IS 'the definitions that would fail with these columns widened';
