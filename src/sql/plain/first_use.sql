--
-- Starting a new position past the IDs that the tables already hold.  mint.sql explains the position.
--
-- The position is lost if a dump leaves it out or a script resets it, but the rows may survive.  So the first call
-- reads the tables that mint, as src/generator/first_use.c does.  It does not wait for a table that another transaction
-- has locked.  It skips that table, and a later call reads it.
--
-- The sequence unread_tables remembers the skipped tables, since only a sequence survives a rollback.  Its value is a
-- Bloom filter: each table hashes to four of the bits, and counts as unread if all four are set.  So a skipped table is
-- never forgotten, though some other table may be read twice.
--

CREATE FUNCTION snowflake_catalog.bits_of(relid oid) RETURNS bigint
    IMMUTABLE LANGUAGE sql
    RETURN (1::bigint << (hashoidextended(relid, 1) & 65535)::integer % 63)
         | (1::bigint << (hashoidextended(relid, 2) & 65535)::integer % 63)
         | (1::bigint << (hashoidextended(relid, 3) & 65535)::integer % 63)
         | (1::bigint << (hashoidextended(relid, 4) & 65535)::integer % 63);
COMMENT ON FUNCTION snowflake_catalog.bits_of IS 'the bits of unread_tables that stand for a table';

-- A relation cannot be read if another transaction holds or awaits an ACCESS EXCLUSIVE lock on it, unless we hold some
-- lock on it already.  Nor can we read the relations that we have locked exclusively ourselves while this transaction
-- is rewriting a table, since their rows may not match their columns yet.
CREATE FUNCTION snowflake_catalog.locked_tables() RETURNS oid[]
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET jit = off AS $$
BEGIN
    RETURN ARRAY(
        WITH locks AS (
            SELECT relation, bool_or(pid = pg_backend_pid()) IS TRUE AS is_held,
                   bool_or(pid = pg_backend_pid() AND mode = 'AccessExclusiveLock') IS TRUE AS is_ours
            FROM pg_locks
            WHERE locktype = 'relation' AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
            GROUP BY relation HAVING bool_or(mode = 'AccessExclusiveLock'))
        SELECT relation FROM locks
        WHERE NOT is_held OR is_ours AND EXISTS (
            SELECT FROM locks WHERE is_ours AND (SELECT relrewrite <> 0 FROM pg_class WHERE oid = relation))
        ORDER BY 1);
END
$$;
COMMENT ON FUNCTION snowflake_catalog.locked_tables IS 'the tables and indexes that cannot be read just now';

-- The tables and schemas of lesser roles, which cannot act as the current role, are left out.  A query can run the code
-- of the table's owner, and the schema's owner could put another table under the same name.
--
-- This function reads only the catalog, so it turns off its caller's short lock_timeout.
CREATE FUNCTION snowflake_catalog.columns_to_read(unread bigint)
    RETURNS TABLE (relid regclass, column_name name, expression pg_node_tree)
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET lock_timeout = 0 SET jit = off AS $$
BEGIN
    RETURN QUERY
    WITH RECURSIVE defaults AS (
        SELECT attrelid, attname, coalesce(adbin, typdefaultbin) AS tree
        FROM pg_attribute JOIN pg_type t ON t.oid = atttypid
        LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
        WHERE attrelid >= 16384 AND attnum > 0 AND attgenerated = ''
          AND snowflake_catalog.calls_added_function(coalesce(adbin, typdefaultbin))
          AND atttypid = ANY (ARRAY(SELECT oid FROM pg_type WHERE typoutput = 'int8out'::regproc))
        UNION ALL
        SELECT inhrelid, attname, tree FROM defaults JOIN pg_inherits ON inhparent = attrelid
    ), trusted AS MATERIALIZED (
        SELECT oid, rolname, NOT snowflake_catalog.is_lesser(oid) AS is_equal FROM pg_roles
    )
    SELECT attrelid::regclass, attname, tree
    FROM defaults JOIN pg_class c ON c.oid = attrelid JOIN pg_namespace n ON n.oid = relnamespace
    WHERE relkind = 'r' AND relpersistence <> 't' AND snowflake_catalog.bits_of(attrelid) & ~unread = 0
      AND relowner = ANY (ARRAY(SELECT oid FROM trusted WHERE is_equal))
      AND nspowner = ANY (ARRAY(SELECT oid FROM trusted WHERE is_equal OR rolname = 'pg_database_owner'));
END
$$;
COMMENT ON FUNCTION snowflake_catalog.columns_to_read IS 'the bigint columns of unread tables whose defaults may mint';

-- Minting calls this with the installer's rights.  So the call of snowflake_lower_bound is bound now, in an SQL body.
-- If it were looked up at run time, the schema's owner could put another function under that name.
CREATE FUNCTION snowflake_catalog.bound_after(delay interval, layout @extschema@.snowflake_layout) RETURNS bigint
    LANGUAGE sql RETURN @extschema@.snowflake_lower_bound(clock_timestamp() + delay, layout);
COMMENT ON FUNCTION snowflake_catalog.bound_after IS 'the lowest ID of a time to come';

-- The newest ID is believed if it is less than 30 days ahead of the clock.  If the column has numbers between 30 days
-- and 5 years ahead, they are probably random, and only IDs less than 2 seconds ahead count.
CREATE FUNCTION snowflake_catalog.end_of_ids(relation regclass, column_name name, layout @extschema@.snowflake_layout)
    RETURNS bigint STRICT LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET row_security = off AS $$
DECLARE
    f CONSTANT snowflake_catalog.fields := snowflake_catalog.fields_of(layout);
    query CONSTANT text := format('SELECT max(%1$I) FROM ONLY %2$s WHERE %1$I >= 0 AND %1$I < $1', column_name,
                                  relation);
    newest bigint;
BEGIN
    EXECUTE query INTO newest USING snowflake_catalog.bound_after('5 years', layout);
    IF newest >= snowflake_catalog.bound_after('30 days', layout) THEN
        EXECUTE query INTO newest USING snowflake_catalog.bound_after('2 s', layout);
    END IF;
    RETURN f.epoch_ms + (newest >> f.shard_bits + f.sequence_bits) + 1;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.end_of_ids IS 'the millisecond after that of the newest ID in a column';

-- "locked" has the tables to skip.  The 1 ms lock_timeout also skips a table whose index is being rebuilt, or that was
-- locked after the list was made.  Each table is read in a block that is then rolled back, to release its locks.
CREATE FUNCTION snowflake_catalog.read_unlocked_tables(locked oid[], OUT end_ms bigint, OUT skipped bigint)
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET lock_timeout = 1 SET jit = off AS $$
DECLARE
    c record;
    layouts jsonb := '{}';
    expression text;
BEGIN
    skipped := 0;
    FOR c IN SELECT * FROM snowflake_catalog.columns_to_read(snowflake_catalog.unread_bits()) LOOP
        BEGIN
            IF c.relid = ANY (locked) THEN
                RAISE lock_not_available;
            END IF;
            CONTINUE WHEN pg_relation_size(c.relid) = 0;

            -- Remember each default's layout, since working it out is slow, and most tables have the same default.
            expression := pg_get_expr(c.expression, 0);
            IF NOT layouts ? expression THEN
                layouts := layouts
                    || jsonb_build_object(expression, (snowflake_catalog.minting_of(c.expression)).layout::text);
            END IF;
            end_ms := greatest(end_ms, snowflake_catalog.end_of_ids(c.relid, c.column_name, layouts ->> expression));
            RAISE SQLSTATE 'SF000';
        EXCEPTION
            WHEN lock_not_available THEN
                skipped := skipped | snowflake_catalog.bits_of(c.relid);
            WHEN SQLSTATE 'SF000' OR insufficient_privilege OR undefined_table OR undefined_column THEN
                NULL;
        END;
    END LOOP;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.read_unlocked_tables
    IS 'how far the IDs in the unread tables have come, and the filter of those that were locked';

-- The caller must hold the position's lock.
CREATE FUNCTION snowflake_catalog.raise_position(ms bigint) RETURNS bigint
    LANGUAGE sql
    RETURN CASE
        WHEN snowflake_catalog.ms_of(coalesce(pg_sequence_last_value('snowflake_catalog.last_position'), 0)) < ms
        THEN setval('snowflake_catalog.last_position', snowflake_catalog.position_of(ms)) END;
COMMENT ON FUNCTION snowflake_catalog.raise_position IS 'moves the position up to a millisecond, and never down';

-- This does nothing if another call has finished reading the tables in the meantime.  Minting has then begun, and
-- end_ms may come from a row that was stored since.
CREATE FUNCTION snowflake_catalog.note_reading(end_ms bigint, skipped bigint) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    unread bigint;
BEGIN
    PERFORM pg_advisory_xact_lock(1936617335, 1718378859);
    unread := snowflake_catalog.unread_bits();
    IF unread <> 0 THEN
        -- Keep this order, so that a table is never shown as read while the position is still below its IDs.
        PERFORM setval('snowflake_catalog.unread_tables', unread);
        PERFORM snowflake_catalog.raise_position(greatest(end_ms, snowflake_catalog.clock_ms() - 1));
        PERFORM setval('snowflake_catalog.unread_tables', unread & skipped);
    END IF;
    RAISE SQLSTATE 'SF000';
EXCEPTION WHEN SQLSTATE 'SF000' THEN
    NULL;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.note_reading IS 'raises the position, and strikes off the tables that were read';

-- While any table is unread, the first call in each millisecond comes here.  To keep that cheap, a transaction tries
-- the tables again only when the set of locked tables has changed.
CREATE FUNCTION snowflake_catalog.read_unread_tables() RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    unread CONSTANT bigint := snowflake_catalog.unread_bits();
    locked oid[];
BEGIN
    IF unread = 0 THEN
        RETURN;
    END IF;
    locked := snowflake_catalog.locked_tables();
    IF unread <> -1 AND locked::text = current_setting('snowflake_id_first_use.locked', true) THEN
        RETURN;
    END IF;
    PERFORM snowflake_catalog.note_reading(end_ms, skipped) FROM snowflake_catalog.read_unlocked_tables(locked);
    PERFORM set_config('snowflake_id_first_use.locked', locked::text, true);
EXCEPTION WHEN query_canceled THEN
    -- If statement_timeout is shorter than the reading, every call would start over and none would succeed.  So after a
    -- timeout, finish the reading before raising the error.
    IF current_setting('statement_timeout')::interval BETWEEN '1 ms' AND clock_timestamp() - statement_timestamp() THEN
        PERFORM snowflake_catalog.note_reading(end_ms, skipped)
        FROM snowflake_catalog.read_unlocked_tables(snowflake_catalog.locked_tables());
    END IF;
    RAISE;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.read_unread_tables IS 'starts the position past the IDs in any unread tables';

DROP FUNCTION IF EXISTS snowflake_catalog.first_free_ms;
DROP FUNCTION IF EXISTS snowflake_catalog.own_tables;
