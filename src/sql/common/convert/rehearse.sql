--
-- Trying a widening on empty, temporary copies.
--
-- Whether an index, a constraint or a view still makes sense with a bigint is
-- for the parser to say: date + integer exists, but date + bigint does not.
-- Asking it this way blocks nobody, so a dry run can, and a real run finds out
-- before it has rewritten anything.  The copies are rolled back at once.
--

CREATE FUNCTION snowflake_catalog.copy_widened(relation regclass, column_names name[]) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    copy CONSTANT text := (SELECT format('pg_temp.%I', relname) FROM pg_class WHERE oid = relation);
BEGIN
    EXECUTE format('CREATE TABLE %s (LIKE %s INCLUDING CONSTRAINTS INCLUDING INDEXES INCLUDING STATISTICS)', copy, relation);
    IF column_names <> '{}' THEN
        EXECUTE (SELECT format('ALTER TABLE %s %s', copy, string_agg(format('ALTER COLUMN %I TYPE bigint', c), ', '))
                 FROM unnest(column_names) c);
    END IF;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.copy_widened
    IS 'makes a temporary table of the same name, with these columns widened';

-- "changes" maps the OID of each widened table to an array of its widened
-- columns, and that of each view tried so far to its new columns, as text.
CREATE FUNCTION snowflake_catalog.copy_view(view regclass, changes jsonb) RETURNS text
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    query text := rtrim(pg_get_viewdef(view), ';');
    source record;
BEGIN
    FOR source IN
        SELECT DISTINCT c.oid::regclass AS relid, relname, changes -> c.oid::text AS change
        FROM pg_rewrite r JOIN pg_depend d ON (d.classid, d.objid) = (r.tableoid, r.oid)
        JOIN pg_class c ON (c.tableoid, c.oid) = (refclassid, refobjid)
        WHERE ev_class = view AND changes ? c.oid::text
    LOOP
        IF jsonb_typeof(source.change) = 'array' THEN
            PERFORM snowflake_catalog.copy_widened(source.relid, ARRAY(SELECT jsonb_array_elements_text(source.change)));
        ELSE
            EXECUTE format('CREATE TABLE pg_temp.%I (%s)', source.relname, source.change ->> 0);
        END IF;
        query := regexp_replace(query, '(?<![\w$"])' || regexp_replace(source.relid::text, '\W', '\\\&', 'g') || '(?![\w$"])',
                                'pg_temp.' || replace(quote_ident(source.relname), '\', '\\'), 'g');
    END LOOP;
    EXECUTE format('CREATE VIEW pg_temp.snowflake_rehearsal AS %s', query);
    RETURN (SELECT string_agg(format('%I %s', attname, format_type(atttypid, atttypmod)), ', ' ORDER BY attnum)
            FROM pg_attribute WHERE attrelid = to_regclass('pg_temp.snowflake_rehearsal'));
END
$$;
COMMENT ON FUNCTION snowflake_catalog.copy_view
    IS 'makes a temporary view over widened copies, and returns its columns';

CREATE FUNCTION snowflake_catalog.try_copy(subject regclass, changes jsonb, OUT new_columns text, OUT failure text)
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF (SELECT relkind IN ('v', 'm') FROM pg_class WHERE oid = subject) THEN
        new_columns := snowflake_catalog.copy_view(subject, changes);
    ELSE
        PERFORM snowflake_catalog.copy_widened(subject, ARRAY(SELECT jsonb_array_elements_text(changes -> subject::oid::text)));
    END IF;
    RAISE SQLSTATE 'SF000';
EXCEPTION
    WHEN SQLSTATE 'SF000' THEN
        NULL;
    WHEN syntax_error_or_access_rule_violation OR feature_not_supported THEN
        failure := SQLERRM;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.try_copy IS 'copies a table or view with these changes, and takes the copy back';

CREATE FUNCTION snowflake_catalog.rehearse(relations regclass[], column_names name[], views regclass[]) RETURNS SETOF text
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET client_min_messages = warning SET jit = off AS $$
DECLARE
    changes jsonb;
    at_risk regclass[];
    subject regclass;
    trial record;
BEGIN
    -- A plain index or key takes a bigint as it took an integer, and needs no trial.
    SELECT jsonb_object_agg(member::oid, names), array_agg(member) FILTER (WHERE
               EXISTS (SELECT FROM pg_constraint WHERE conrelid = member AND contype IN ('c', 'x') OFFSET 0)
               OR EXISTS (SELECT FROM pg_statistic_ext WHERE stxrelid = member OFFSET 0)
               OR EXISTS (SELECT FROM pg_index WHERE indrelid = member AND (indexprs IS NOT NULL OR indpred IS NOT NULL
                          OR EXISTS (SELECT FROM pg_opclass WHERE oid = ANY (indclass) AND NOT opcdefault)) OFFSET 0))
    INTO changes, at_risk
    FROM (SELECT member, array_agg(DISTINCT c) FROM unnest(relations, column_names) k (r, c), snowflake_catalog.family(r) member
          GROUP BY 1) t (member, names);

    FOREACH subject IN ARRAY coalesce(at_risk || views, '{}') LOOP
        trial := snowflake_catalog.try_copy(subject, changes);
        IF trial.new_columns IS NOT NULL THEN
            changes := changes || jsonb_build_object(subject::oid, trial.new_columns);

        -- A failure proves nothing if a faithful copy fails too, as without the right to make one.
        ELSIF trial.failure IS NOT NULL THEN
            CONTINUE WHEN (snowflake_catalog.try_copy(subject, (SELECT jsonb_object_agg(key, '[]'::jsonb) FROM jsonb_object_keys(changes) key))).failure IS NOT NULL;
            RETURN NEXT format('%s (%s)', pg_describe_object('pg_class'::regclass, subject, 0), trial.failure);
        END IF;
    END LOOP;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.rehearse
    IS 'the tables and views whose definitions would fail with these columns widened';
