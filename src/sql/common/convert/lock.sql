--
-- Locking everything that a conversion will change, before it reads or changes any of it.
--

-- The application takes its locks in an order that we cannot know.  If we waited long for one lock while holding
-- others, we could cause a deadlock, and the application might be the victim.  So we wait long only for the first lock.
-- If a later lock is busy, we release all that we took, and start again with the busy relation first.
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
                -- LOCK refuses a materialized view, and on a view it also locks every table beneath.  So a view is
                -- locked by giving it the owner that it has already.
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

-- Returns the relations in the order in which to lock them.  Views come first, outermost first, which is how a query
-- locks them.  Tables follow, by OID.  A relation that the caller does not own is left out, so that the plan can refuse
-- it later with an error that names it.
CREATE FUNCTION snowflake_catalog.locking_order(
    others regclass[], relations regclass[], column_names name[], views regclass[]) RETURNS regclass[]
    STABLE LANGUAGE sql SET search_path = pg_catalog, pg_temp SET jit = off
BEGIN ATOMIC
    WITH affected (relation, place) AS (
        SELECT unnest(others || relations), 0
        UNION
        SELECT relation, 0 FROM snowflake_catalog.attachments(relations, column_names, views)
        WHERE relation <> ALL (views)
        UNION
        SELECT * FROM unnest(views) WITH ORDINALITY)
    SELECT ARRAY(SELECT relation FROM affected JOIN pg_class c ON c.oid = relation
                 WHERE pg_has_role(relowner, 'USAGE') AND (relpersistence <> 't' OR place = 0)
                 ORDER BY place DESC, relation);
END;
COMMENT ON FUNCTION snowflake_catalog.locking_order
    IS 'these other tables, and all that changing the types of these columns would touch';
