--
-- Locking all that a conversion will change, before it reads or changes any.
--

-- The application takes its locks in orders of its own, so any long wait with
-- some locks held could end in a deadlock, and the application might lose.  We
-- wait long only for the first lock.  If a later one is busy, we let go of them
-- all, and start again with that one.
CREATE FUNCTION snowflake_catalog.lock_all(relations regclass[]) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    callers_timeout CONSTANT text := current_setting('lock_timeout');
    deadline CONSTANT timestamptz := clock_timestamp() + nullif(callers_timeout, '0')::interval;
    relation regclass;
BEGIN
    LOOP
        BEGIN
            FOREACH relation IN ARRAY relations LOOP
                -- LOCK refuses a materialized view, and on a view locks every table beneath it.
                EXECUTE (SELECT CASE WHEN relkind IN ('r', 'p') THEN format('LOCK TABLE %s', relation)
                                     ELSE format('ALTER TABLE %s OWNER TO %s', relation, relowner::regrole) END
                         FROM pg_class WHERE oid = relation);
                SET LOCAL lock_timeout = '100ms';
            END LOOP;
            PERFORM set_config('lock_timeout', callers_timeout, true);
            RETURN;
        EXCEPTION WHEN lock_not_available THEN
            IF relation = relations[1] OR clock_timestamp() > deadline THEN
                RAISE;
            END IF;
            relations := relation || array_remove(relations, relation);
        END;
    END LOOP;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.lock_all
    IS 'takes ACCESS EXCLUSIVE locks on tables and views, without a deadlock';

-- Views come first, outermost first, as a query locks them; then tables, by OID.
-- What is not the caller's is left for the plan to refuse by name.
CREATE FUNCTION snowflake_catalog.relations_to_lock(
    keys regclass[], key_names name[], widen boolean, carry_views boolean) RETURNS regclass[]
    STABLE LANGUAGE sql SET search_path = pg_catalog, pg_temp SET jit = off
BEGIN ATOMIC
    WITH linked AS MATERIALIZED (
        SELECT * FROM snowflake_catalog.linked_columns(keys, key_names) WHERE widen
    ), widened AS MATERIALIZED (
        SELECT relations, names,
               CASE WHEN carry_views THEN snowflake_catalog.dependent_views(relations, names) ELSE '{}' END AS views
        FROM (SELECT array_agg(relid), array_agg(attname) FROM linked WHERE narrow) n (relations, names)
    ), affected (relation, place) AS (
        SELECT unnest(keys), 0
        UNION
        SELECT relid, 0 FROM linked WHERE EXISTS (SELECT FROM linked WHERE narrow)
        UNION
        SELECT relation, 0 FROM widened, snowflake_catalog.attachments(relations, names, views)
        WHERE relation <> ALL (views)
        UNION
        SELECT view, place FROM widened, unnest(views) WITH ORDINALITY v (view, place))
    SELECT ARRAY(SELECT relation FROM affected JOIN pg_class c ON c.oid = relation
                 WHERE pg_has_role(relowner, 'USAGE') AND (relpersistence <> 't' OR place = 0)
                 ORDER BY place DESC, relation);
END;
COMMENT ON FUNCTION snowflake_catalog.relations_to_lock
    IS 'all that converting these keys would change, in locking order';

-- Each rewritten table locks its old and new storage, and each index, constraint and
-- trigger that is made again locks its old self.  The weights come from counting
-- pg_locks after conversions of public schemas, and err high.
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

-- Those that are rewritten; those whose foreign keys to them are checked again; and
-- those where no index can give a key's highest value.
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
        WHERE NOT EXISTS (
            SELECT FROM pg_index JOIN pg_attribute ON (attrelid, attnum) = (indrelid, indkey[0])
            WHERE indrelid = member AND attname = c AND indisvalid AND indpred IS NULL
              AND pg_index_column_has_property(indexrelid, 1, 'orderable')))
    SELECT DISTINCT ON (relation::text) format('table %s (%s) will be %s while it is locked', relation,
                                               pg_size_pretty(sum(pg_relation_size(member))), what)
    FROM work GROUP BY relation, rank, what
    -- A table of this size takes about a second to rewrite.
    HAVING sum(pg_relation_size(member)) >= pg_size_bytes('16 MB')
    ORDER BY relation::text, rank;
END;
COMMENT ON FUNCTION snowflake_catalog.long_lock_warnings IS 'warns of large tables that are read in full under lock';
