--
-- Warnings about what a conversion cannot fix.
--

-- Without a foreign key, only its name suggests that a column holds IDs.  We look for names such as creator_id and
-- memberIds, and for the name of a converted table or key.  A table's own primary key called "id" does not count.  Only
-- the converted tables' schemas are searched, since other schemas may belong to other applications.
CREATE FUNCTION snowflake_catalog.unlinked_namesakes(keys regclass[], key_names name[]) RETURNS SETOF text
    STABLE LANGUAGE sql SET search_path = pg_catalog, pg_temp SET jit = off
BEGIN ATOMIC
    WITH converted AS MATERIALIZED (
        SELECT relnamespace, relname FROM pg_class WHERE oid = ANY (keys::oid[])
    ), named AS MATERIALIZED (
        SELECT attrelid::regclass, attname, atttypid, relkind = 'f' OR attgenerated <> '' AS is_special
        FROM pg_attribute JOIN pg_class c ON c.oid = attrelid
        WHERE relnamespace IN (SELECT relnamespace FROM converted) AND relkind IN ('r', 'p', 'f')
          AND attnum > 0 AND attinhcount = 0 AND NOT attisdropped
          AND (attname ~* '_ids*$' OR attname ~ '[a-z]I[dD]s*$'
               OR attname IN (SELECT relname FROM converted) AND attname <> c.relname
               OR lower(attname) IN (SELECT lower(unnest(key_names))) AND NOT (lower(attname) = 'id' AND EXISTS (
                   SELECT FROM pg_constraint WHERE (conrelid, contype, conkey) = (attrelid, 'p', ARRAY[attnum]))))
          AND (attrelid, attname) NOT IN (SELECT * FROM unnest(keys, key_names))
          AND NOT EXISTS (SELECT FROM pg_depend WHERE (classid, objid, deptype) = (c.tableoid, c.oid, 'e')))
    SELECT format('column %s.%I is %s and has no foreign key; if it holds new IDs, run: %s', attrelid, attname,
                  atttypid::regtype, CASE
        WHEN is_special THEN format('ALTER TABLE %s ALTER COLUMN %I TYPE %s', attrelid, attname,
                                    snowflake_catalog.wide_type(attrelid, attname))
        ELSE format('SELECT %s.snowflake_widen_column(%L, %L)', '@extschema@', attrelid, attname) END)
    FROM named
    WHERE snowflake_catalog.is_one_of(atttypid, 'int2', 'int4', '_int2', '_int4')
      AND NOT EXISTS (SELECT FROM snowflake_catalog.feeding_sequences(attrelid, attname))
      AND NOT EXISTS (
          SELECT FROM snowflake_catalog.family(attrelid) member
          JOIN pg_attribute a ON a.attrelid = member AND a.attname = named.attname
          JOIN pg_constraint ON conrelid = member AND contype = 'f' AND a.attnum = ANY (conkey))
    ORDER BY 1;
END;
COMMENT ON FUNCTION snowflake_catalog.unlinked_namesakes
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

-- This estimates the number of locks.  Each rewritten table locks its old and new storage, and each index, constraint
-- and trigger that is made again locks the object that it replaces.  The weights come from counting pg_locks after
-- conversions of publicly available schemas, and they err on the high side.
CREATE FUNCTION snowflake_catalog.lock_table_warning(relations regclass[]) RETURNS SETOF text
    STABLE LANGUAGE sql SET search_path = pg_catalog, pg_temp SET jit = off
BEGIN ATOMIC
    SELECT format('the conversion takes about %s locks, and may run out of shared memory; '
                  'first raise max_locks_per_transaction to %s', needed, needed / slots + 1)
    FROM (SELECT sum(5 + CASE WHEN reltoastrelid <> 0 THEN 4 ELSE 0 END
                     + 5 * (SELECT count(*) FROM pg_index WHERE indrelid = member)
                     + 14 * (SELECT count(*) FROM pg_constraint WHERE conrelid = member AND contype = 'f'))::bigint
          FROM (SELECT DISTINCT snowflake_catalog.family(unnest(relations))) t (member)
          JOIN pg_class c ON c.oid = member) n (needed),
         (SELECT current_setting('max_connections')::integer
                 + current_setting('max_prepared_transactions')::integer) s (slots)
    WHERE needed > slots * current_setting('max_locks_per_transaction')::integer;
END;
COMMENT ON FUNCTION snowflake_catalog.lock_table_warning IS 'warns if rewriting these tables may fill the lock table';

-- A table is read in full if it is rewritten, if its foreign key to a widened column is checked again, or if no index
-- can give its key's highest value.  Each table gets one warning, for the first of these reasons.
CREATE FUNCTION snowflake_catalog.long_lock_warnings(
    keys regclass[], key_names name[], relations regclass[], column_names name[]) RETURNS SETOF text
    LANGUAGE sql SET search_path = pg_catalog, pg_temp SET jit = off
BEGIN ATOMIC
    WITH widened AS MATERIALIZED (
        SELECT r, attrelid, attnum FROM unnest(relations, column_names) k (r, c), snowflake_catalog.family(r) member
        JOIN pg_attribute ON attrelid = member WHERE attname = c
    ), work (relation, member, rank, what) AS (
        SELECT r, attrelid, 1, 'rewritten' FROM widened
        UNION
        SELECT coalesce(pg_partition_root(conrelid), conrelid), conrelid, 2, 'scanned, to check a foreign key,'
        FROM widened JOIN pg_constraint ON confrelid = attrelid AND attnum = ANY (confkey)
        UNION
        SELECT r, member, 3, format('scanned, as no index begins with %I,', c)
        FROM unnest(keys, key_names) k (r, c), snowflake_catalog.family(r) member
        WHERE NOT snowflake_catalog.begins_an_index(member, c))
    SELECT DISTINCT ON (relation::text) format('table %s (%s) will be %s while it is locked', relation,
                                               pg_size_pretty(sum(pg_relation_size(member))), what)
    FROM work GROUP BY relation, rank, what
    -- A table of this size takes about a second to rewrite.
    HAVING sum(pg_relation_size(member)) >= pg_size_bytes('16 MB')
    ORDER BY relation::text, rank;
END;
COMMENT ON FUNCTION snowflake_catalog.long_lock_warnings IS 'warns of large tables that are read in full under lock';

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
