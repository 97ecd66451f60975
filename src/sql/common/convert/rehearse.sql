--
-- Trying a widening on empty, temporary copies.
--
-- Whether an index, a view or a policy still makes sense with a bigint is for
-- the parser to say: date + integer exists, but date + bigint does not.  Asking
-- it this way blocks nobody, so a dry run can, and a real run finds out before
-- it has rewritten anything.  The copies are rolled back at once.
--
-- "changes" maps the OID of each widened table to an array of its widened
-- columns, and that of each view tried so far to its new columns, as text.
--

CREATE FUNCTION snowflake_catalog.copy_widened(relation regclass, column_names name[]) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    copy CONSTANT text := (SELECT format('pg_temp.%I', relname) FROM pg_class WHERE oid = relation);
BEGIN
    EXECUTE format('CREATE TABLE %s (LIKE %s INCLUDING CONSTRAINTS INCLUDING INDEXES INCLUDING STATISTICS)',
                   copy, relation);
    IF column_names <> '{}' THEN
        EXECUTE (SELECT format('ALTER TABLE %s %s', copy, string_agg(format('ALTER COLUMN %I TYPE bigint', c), ', '))
                 FROM unnest(column_names) c);
    END IF;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.copy_widened
    IS 'makes a temporary table of the same name, with these columns widened';

-- The statement may be null, since making the copies is a trial too.  If it
-- creates the view snowflake_rehearsal, that view's columns are returned.
CREATE FUNCTION snowflake_catalog.try_on_copies(
    statement text, sources regclass[], changes jsonb, OUT new_columns text, OUT failure text)
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    source record;
BEGIN
    FOR source IN
        SELECT oid::regclass AS relid, relname, changes -> oid::text AS change
        FROM pg_class WHERE oid = ANY (sources::oid[])
    LOOP
        IF jsonb_typeof(source.change) = 'string' THEN
            EXECUTE format('CREATE TABLE pg_temp.%I (%s)', source.relname, source.change ->> 0);
        ELSE
            PERFORM snowflake_catalog.copy_widened(source.relid,
                                                   ARRAY(SELECT jsonb_array_elements_text(source.change)));
        END IF;

        -- Point each whole occurrence of the qualified name at the copy.
        statement := regexp_replace(statement,
            '(?<![\w$"])' || regexp_replace(source.relid::text, '\W', '\\\&', 'g') || '(?![\w$"])',
            'pg_temp.' || replace(quote_ident(source.relname), '\', '\\'), 'g');
    END LOOP;
    EXECUTE coalesce(statement, 'SELECT');
    SELECT string_agg(format('%I %s', attname, format_type(atttypid, atttypmod)), ', ' ORDER BY attnum)
    INTO new_columns FROM pg_attribute WHERE attrelid = to_regclass('pg_temp.snowflake_rehearsal');

    -- PL/pgSQL rolls a block back only for an error, so we raise one that nothing else uses.
    RAISE SQLSTATE 'SF000';
EXCEPTION
    WHEN SQLSTATE 'SF000' THEN
        NULL;
    WHEN syntax_error_or_access_rule_violation OR feature_not_supported THEN
        failure := SQLERRM;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.try_on_copies IS 'runs a statement on changed copies, and takes it all back';

-- A plain index or key takes a bigint as it took an integer, and needs no trial.
CREATE FUNCTION snowflake_catalog.has_expressions(relation regclass) RETURNS boolean
    STABLE LANGUAGE sql SET search_path = pg_catalog, pg_temp
BEGIN ATOMIC
    SELECT EXISTS (SELECT FROM pg_constraint WHERE conrelid = relation AND contype IN ('c', 'x'))
        OR EXISTS (SELECT FROM pg_statistic_ext WHERE stxrelid = relation)
        OR EXISTS (SELECT FROM pg_index WHERE indrelid = relation AND (indexprs IS NOT NULL OR indpred IS NOT NULL))
        OR EXISTS (SELECT FROM pg_index JOIN pg_opclass o ON o.oid = ANY (indclass)
                   WHERE indrelid = relation AND NOT opcdefault);
END;
COMMENT ON FUNCTION snowflake_catalog.has_expressions IS 'whether a table has parts that may not suit a new type';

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
    SET search_path = pg_catalog, pg_temp SET client_min_messages = warning SET jit = off AS $$
DECLARE
    changes jsonb;
    subject record;
    sources regclass[];
    trial record;
BEGIN
    SELECT jsonb_object_agg(member::oid, names) INTO changes
    FROM (SELECT member, array_agg(DISTINCT c)
          FROM unnest(relations, column_names) k (r, c), snowflake_catalog.family(r) member
          GROUP BY 1) t (member, names);

    -- Tables, then views in the order of their creation, then what may read either.
    FOR subject IN
        SELECT 'pg_class'::regclass AS catalog, key::oid AS object, key::oid AS own_table, NULL AS statement,
               NULL::regclass AS view, 0 AS place
        FROM jsonb_object_keys(changes) key WHERE snowflake_catalog.has_expressions(key::oid)
        UNION ALL
        SELECT r.tableoid, r.oid, NULL, 'CREATE VIEW pg_temp.snowflake_rehearsal AS' || pg_get_viewdef(view),
               view, place
        FROM unnest(views) WITH ORDINALITY v (view, place) JOIN pg_rewrite r ON ev_class = view AND rulename = '_RETURN'
        UNION ALL
        SELECT catalog, object, relation, definition[1], NULL, NULL
        FROM snowflake_catalog.attachments(relations, column_names, views)
        ORDER BY place, object
    LOOP
        sources := snowflake_catalog.changed_sources(subject.catalog, subject.object, changes)
            || subject.own_table::regclass;
        trial := snowflake_catalog.try_on_copies(subject.statement, sources, changes);
        IF trial.new_columns IS NOT NULL THEN
            changes := changes || jsonb_build_object(subject.view::oid, trial.new_columns);

        -- A failure proves nothing if faithful copies fail too, as without the right to make them.
        ELSIF trial.failure IS NOT NULL THEN
            CONTINUE WHEN (snowflake_catalog.try_on_copies(subject.statement, sources, '{}')).failure IS NOT NULL;
            RETURN NEXT format('%s (%s)', coalesce(pg_describe_object('pg_class'::regclass, subject.view, 0),
                                                   pg_describe_object(subject.catalog, subject.object, 0)),
                                                   trial.failure);
        END IF;
    END LOOP;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.rehearse IS 'the definitions that would fail with these columns widened';
