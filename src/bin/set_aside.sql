--
-- Taking out of the copy whatever would refuse or change a replicated row.
--
-- Each routine returns the statements that put things back, which run at the cut-over.
--

-- Drops constraints that are NOT VALID, disables triggers that fire on a replica, lifts FORCE ROW LEVEL SECURITY, and
-- gives owners the privileges that they lack on their tables.  This repeats until nothing is left, because an
-- inheritance child may also hold its parent's constraint as its own, which shows only once the parent's is gone.
CREATE FUNCTION pg_temp.set_aside_obstacles() RETURNS text[] LANGUAGE plpgsql AS $$
DECLARE
    restorations text[] := '{}';
    removal text;
    restoration text;
BEGIN
    LOOP
        FOR removal, restoration IN
            SELECT format('ALTER %s DROP CONSTRAINT %I', holder, conname),
                   format('ALTER %1$s ADD CONSTRAINT %2$I %3$s; COMMENT ON CONSTRAINT %2$I ON %4$s IS %5$L', holder,
                          conname, pg_get_constraintdef(oid), regexp_replace(holder, '^TABLE ', ''),
                          obj_description(oid, 'pg_constraint'))
            FROM pg_constraint,
                 coalesce('TABLE ' || nullif(conrelid, 0)::regclass, 'DOMAIN ' || contypid::regtype) holder
            WHERE contype IN ('c', 'n') AND NOT convalidated AND coninhcount = 0
            UNION ALL
            SELECT format('ALTER TABLE %s DISABLE TRIGGER %I', relation, tgname),
                   format('ALTER TABLE %s ENABLE %s TRIGGER %I', relation,
                          CASE tgenabled WHEN 'A' THEN 'ALWAYS' ELSE 'REPLICA' END, tgname)
            FROM pg_trigger JOIN carried_tables ON relation = tgrelid WHERE tgenabled IN ('A', 'R') AND extname IS NULL
            UNION ALL
            SELECT format('ALTER TABLE %s NO FORCE ROW LEVEL SECURITY', oid::regclass),
                   format('ALTER TABLE %s FORCE ROW LEVEL SECURITY', oid::regclass)
            FROM pg_class WHERE relforcerowsecurity AND relkind = 'r'
            UNION ALL
            SELECT format('GRANT %s ON %s TO %s', privilege, relation, relowner::regrole),
                   format('REVOKE %s ON %s FROM %s', privilege, relation, relowner::regrole)
            FROM carried_tables JOIN pg_class c ON c.oid = relation,
                 unnest('{SELECT, INSERT, UPDATE, DELETE, TRUNCATE}'::text[]) privilege
            WHERE NOT has_table_privilege(relowner, relation, privilege)
        LOOP
            EXECUTE removal;
            restorations := restoration || restorations;
        END LOOP;
        EXIT WHEN NOT FOUND;
    END LOOP;
    RETURN restorations;
END
$$;

-- Moves each foreign key of a partitioned table down to its partitions.  A replicated TRUNCATE names only the
-- partitions, so a key on the parent would refuse it.  When the parent gets its key back, it adopts the partitions'
-- keys with no scan.
CREATE FUNCTION pg_temp.hand_down_foreign_keys() RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
    key record;
BEGIN
    FOR key IN
        WITH RECURSIVE copies (top, oid) AS (
            SELECT k.oid, k.oid FROM pg_constraint k JOIN pg_class c ON c.oid = conrelid
            WHERE contype = 'f' AND conparentid = 0 AND relkind = 'p'
            UNION ALL
            SELECT top, k.oid FROM copies JOIN pg_constraint k ON conparentid = copies.oid)
        SELECT t.conrelid::regclass AS parent, t.conname, pg_get_constraintdef(t.oid) AS definition,
               obj_description(t.oid, 'pg_constraint') AS comment,
               array_agg(format('ALTER TABLE %s ADD CONSTRAINT %I %s', k.conrelid::regclass, k.conname,
                                pg_get_constraintdef(t.oid))) AS handed_down
        FROM copies JOIN pg_constraint t ON t.oid = top JOIN pg_constraint k ON k.oid = copies.oid
        JOIN pg_class c ON c.oid = k.conrelid
        WHERE relkind = 'r' AND k.confrelid = t.confrelid GROUP BY t.oid
    LOOP
        PERFORM pg_temp.run(VARIADIC format('ALTER TABLE %s DROP CONSTRAINT %I', key.parent, key.conname)
                                     || key.handed_down);
        RETURN NEXT format('ALTER TABLE %1$s ADD CONSTRAINT %2$I %3$s; COMMENT ON CONSTRAINT %2$I ON %1$s IS %4$L',
                           key.parent, key.conname, key.definition, key.comment);
    END LOOP;
END
$$;

-- Fixes our role's settings in this database, since the replication workers run with them.  The workers must parse each
-- value as the old server prints it, and no timeout may cut them short.
CREATE FUNCTION pg_temp.pin_settings(old jsonb) RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
    target CONSTANT text := format('ALTER ROLE %I IN DATABASE %I SET', user, current_database());
    pin record;
BEGIN
    FOR pin IN
        SELECT name, pinned,
               (SELECT value FROM pg_temp.settings() s WHERE (role, s.name, is_local) = (user, p.name, true))
        FROM (VALUES ('array_nulls', 'on'), ('DateStyle', 'ISO'), ('IntervalStyle', 'postgres'),
                     ('lc_monetary', old ->> 'lc_monetary'), ('xmloption', 'content'), ('lock_timeout', '0'),
                     ('transaction_timeout', '0'), ('default_transaction_read_only', 'off')) p (name, pinned)
        WHERE name IN (SELECT name FROM pg_settings)
    LOOP
        EXECUTE format('%s %I TO %L', target, pin.name, pin.pinned);
        RETURN NEXT format('%s %I TO %s', target, pin.name, coalesce(quote_literal(pin.value), 'DEFAULT'));
    END LOOP;
END
$$;

CREATE FUNCTION pg_temp.set_aside(old jsonb) RETURNS text[] LANGUAGE sql AS $$
    SELECT pg_temp.set_aside_obstacles() || ARRAY(SELECT pg_temp.hand_down_foreign_keys())
           || ARRAY(SELECT pg_temp.pin_settings(old))
$$;
