--
-- What a conversion cannot fix.
--

-- With no foreign key, only a name tells that a column holds IDs: creator_id, memberIds,
-- or just the name of a converted table.  Other schemas may be other applications.
CREATE FUNCTION snowflake_catalog.unlinked_columns(keys regclass[]) RETURNS SETOF text
    STABLE LANGUAGE sql SET search_path = pg_catalog, pg_temp SET jit = off
BEGIN ATOMIC
    WITH converted AS MATERIALIZED (
        SELECT relnamespace, relname FROM pg_class WHERE oid = ANY (keys::oid[])
    ), named AS MATERIALIZED (
        SELECT attrelid::regclass, attname, atttypid
        FROM pg_attribute JOIN pg_class c ON c.oid = attrelid
        WHERE relnamespace IN (SELECT relnamespace FROM converted) AND relkind IN ('r', 'p', 'f')
          AND attnum > 0 AND attinhcount = 0 AND NOT attisdropped
          AND (attname ~* '_ids*$' OR attname ~ '[a-z]I[dD]s*$'
               OR attname IN (SELECT relname FROM converted) AND attname <> c.relname)
          AND NOT EXISTS (SELECT FROM pg_depend WHERE (classid, objid, deptype) = (c.tableoid, c.oid, 'e')))
    SELECT format('column %1$s.%2$I is %3$s and has no foreign key; if it holds new IDs, run: '
                  'ALTER TABLE %1$s ALTER COLUMN %2$I TYPE %4$s', attrelid, attname, atttypid::regtype, wide)
    FROM named, LATERAL (SELECT CASE WHEN snowflake_catalog.is_one_of(atttypid, 'int2', 'int4') THEN 'bigint'
                                     WHEN snowflake_catalog.is_one_of(atttypid, '_int2', '_int4')
                                         THEN 'bigint[]' END) w (wide)
    WHERE wide IS NOT NULL
      AND NOT EXISTS (SELECT FROM snowflake_catalog.feeding_sequences(attrelid, attname))
      AND NOT EXISTS (
          SELECT FROM snowflake_catalog.family(attrelid) member
          JOIN pg_attribute a ON a.attrelid = member AND a.attname = named.attname
          JOIN pg_constraint ON conrelid = member AND contype = 'f' AND a.attnum = ANY (conkey))
    ORDER BY 1;
END;
COMMENT ON FUNCTION snowflake_catalog.unlinked_columns
    IS 'warnings of narrow columns that may be given these keys'' IDs';

CREATE FUNCTION snowflake_catalog.widening_warnings(relations regclass[], views regclass[]) RETURNS SETOF text
    STABLE LANGUAGE sql SET search_path = pg_catalog, pg_temp SET jit = off
BEGIN ATOMIC
    (SELECT format('publication %I sends %s; widen them on each subscriber first, or it will halt at the first new ID',
                   pubname, snowflake_catalog.brief_list(array_agg(member::text), 10))
     FROM (SELECT DISTINCT snowflake_catalog.family(unnest(relations))) t (member)
     JOIN pg_publication_tables ON format('%I.%I', schemaname, tablename) = member::text
     GROUP BY pubname ORDER BY pubname)
    UNION ALL
    SELECT format('materialized view %s is refreshed, so its rows may change', oid::regclass)
    FROM pg_class WHERE oid = ANY (views::oid[]) AND relkind = 'm' AND relispopulated;
END;
COMMENT ON FUNCTION snowflake_catalog.widening_warnings IS 'warnings of what widening these tables does elsewhere';

CREATE FUNCTION snowflake_catalog.general_advice(widened boolean, dry_run boolean) RETURNS text
    STABLE LANGUAGE sql
    RETURN concat_ws('; ',
        'clients must get new IDs from RETURNING, not currval or lastval',
        'change any ORM''s model to match, or its next migration may undo the new default',
        CASE WHEN widened THEN 'have clients reconnect, or their prepared statements will fail' END,
        CASE WHEN widened THEN 'widen any routine that is passed an ID as an integer, or returns one so' END,
        CASE WHEN widened AND (dry_run OR snowflake_catalog.checker_schema() IS NULL)
             THEN 'to have all routines checked, convert a schema-only copy that has the extension plpgsql_check' END);
COMMENT ON FUNCTION snowflake_catalog.general_advice IS 'the one warning that every conversion ends with';
