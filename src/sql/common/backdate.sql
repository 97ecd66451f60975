--
-- Giving a row an ID with a past time.
--
-- The column alone cannot tell which IDs are taken.  Another caller may not have stored its ID yet, or may have stored
-- it after our snapshot.  So the table "backdated" counts the sequence numbers that have been given out for each
-- millisecond and shard.
--
-- The counts need not survive a crash, because after a crash every ID is either in its column or lost.  Nor do they
-- need to be replicated or dumped.
--

-- @since 1.1
CREATE UNLOGGED TABLE IF NOT EXISTS snowflake_catalog.backdated (first_id bigint PRIMARY KEY, taken bigint NOT NULL);
COMMENT ON TABLE snowflake_catalog.backdated IS 'how many IDs of each past millisecond and shard have been given out';

-- @since 1.2
ALTER TABLE snowflake_catalog.backdated ADD COLUMN IF NOT EXISTS used_on date NOT NULL DEFAULT current_date;
CREATE INDEX IF NOT EXISTS backdated_used_on ON snowflake_catalog.backdated (used_on);

-- This domain lets count_backdated check its caller's rights on a table.  A SECURITY DEFINER function cannot tell who
-- called it.  But an argument is cast to the domain before the function starts, so the check runs as the caller.
-- @since 1.2
DO $$
BEGIN
    IF to_regtype('snowflake_catalog.writable_table') IS NULL THEN
        CREATE DOMAIN snowflake_catalog.writable_table AS regclass
            CHECK (has_any_column_privilege(VALUE::oid, 'INSERT, UPDATE'));
    END IF;
END
$$;
COMMENT ON DOMAIN snowflake_catalog.writable_table IS 'a table that the current role may insert into or update';

-- A week is long enough: an ID that was given out that long ago is in its column by now, or never will be.
CREATE FUNCTION snowflake_catalog.forget_backdated() RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    -- Delete only once in a transaction, since a second pass would wade through the rows that the first deleted.
    -- Delete only under read committed, since a stricter level could fail on a row that another transaction has just
    -- deleted.
    IF current_setting('snowflake_id_backdating.has_forgotten', true) IS DISTINCT FROM 'on'
       AND current_setting('transaction_isolation') = 'read committed' THEN
        PERFORM set_config('snowflake_id_backdating.has_forgotten', 'on', true);
        DELETE FROM snowflake_catalog.backdated WHERE first_id = ANY (ARRAY(
            SELECT first_id FROM snowflake_catalog.backdated WHERE used_on < current_date - 7 FOR UPDATE SKIP LOCKED));
    END IF;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.forget_backdated IS 'deletes the counts that have gone unused for a week';

-- The caller must be able to write to the target table, and two cases would make that too easy.  Any role can create a
-- temporary table, so temporary tables have separate counts, under negative keys.  Any role may update pg_settings, so
-- a system relation gets no count, and the result is null.
CREATE FUNCTION snowflake_catalog.count_backdated(target snowflake_catalog.writable_table, first_id bigint)
    RETURNS bigint STRICT SECURITY DEFINER LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT snowflake_catalog.forget_backdated();
    INSERT INTO snowflake_catalog.backdated AS b (first_id, taken)
    SELECT CASE relpersistence WHEN 't' THEN -1 - $2 ELSE $2 END, 1 FROM pg_class
    WHERE oid = $1::oid AND oid >= 16384 AND relkind IN ('r', 'p', 'f', 'v') AND $2 >= 0
    ON CONFLICT (first_id) DO UPDATE SET taken = b.taken + 1, used_on = excluded.used_on RETURNING taken - 1
$$;
COMMENT ON FUNCTION snowflake_catalog.count_backdated IS 'the next sequence number of a past millisecond and shard';

-- Backdating needs a spare shard: one that this database does not mint on in the layout.  On a shard that is in use, we
-- could not tell which past IDs are taken, since a minted ID may be in any table, or in none.
--
-- Listing the columns that mint is slow where there are many.  So a connection remembers that a shard was spare, and
-- when it looked.  It looks again once any default has been set, which shows as a new OID in pg_attrdef.  A column can
-- also begin to mint in other ways, such as through a replaced function, but then its IDs are all later than our look.
-- So the remembered answer is used only for times before the look.
--
-- A transaction that holds an ACCESS EXCLUSIVE lock may have set a default that we cannot see yet.  If another
-- transaction holds such a lock when we look, the answer is remembered only until our statement ends.
CREATE FUNCTION snowflake_catalog.require_spare_shard(
    shard integer, layout @extschema@.snowflake_layout, generated_at timestamptz) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    is_local CONSTANT boolean := snowflake_catalog.local_shards() @> shard::bigint;
    defaults CONSTANT text := concat('newest default ', (SELECT max(oid) FROM pg_attrdef));
    question CONSTANT text := concat_ws(' ', shard, layout, is_local);
    answers jsonb := nullif(current_setting('snowflake_id_backdating.spare_shards', true), '');
    statement CONSTANT numeric := extract(epoch FROM statement_timestamp());
    answer jsonb := answers -> defaults -> question;
    use text;
BEGIN
    IF extract(epoch FROM generated_at) < (answer ->> 'looked_at')::numeric
       AND coalesce((answer ->> 'statement')::numeric, statement) = statement THEN
        RETURN;
    END IF;
    answer := jsonb_build_object('looked_at', extract(epoch FROM clock_timestamp()), 'statement', (
        SELECT statement FROM pg_locks JOIN pg_database d ON d.oid = database
        WHERE (locktype, mode, datname) = ('relation', 'AccessExclusiveLock', current_database())
          AND pid IS DISTINCT FROM pg_backend_pid() LIMIT 1));
    use := CASE WHEN is_local AND layout OPERATOR(@extschema@.=) 'default' THEN 'this database mints on it' ELSE (
        SELECT format('column "%s" of table %s mints on it', column_name, relid)
        FROM snowflake_catalog.columns_that_mint() m
        WHERE (m.shard = require_spare_shard.shard OR is_local AND m.shard = snowflake_catalog.whichever_is_local())
          AND (m.layout OPERATOR(@extschema@.=) require_spare_shard.layout) IS NOT FALSE
        ORDER BY relid LIMIT 1) END;
    IF use IS NOT NULL THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('shard %s is not spare: %s', shard, use),
            DETAIL = 'An ID that was minted at that time could come again.',
            HINT = 'Use a shard that nothing has minted on in this layout.';
    END IF;
    answers := coalesce(answers -> defaults, '{}') || jsonb_build_object(question, answer);
    PERFORM set_config('snowflake_id_backdating.spare_shards', jsonb_build_object(defaults, answers)::text, false);
END
$$;
COMMENT ON FUNCTION snowflake_catalog.require_spare_shard IS 'refuses a shard that this database mints on in a layout';

CREATE FUNCTION snowflake_catalog.find_backdated_id(
    relation regclass, column_name name, generated_at timestamptz, shard integer, layout @extschema@.snowflake_layout)
    RETURNS bigint
    -- A policy that hid rows would hide the IDs that they hold.
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET row_security = off AS $$
DECLARE
    target CONSTANT regclass := relation;
    first_id bigint;
    last_sequence bigint;
    head text;
    tail text;
    held bigint[];
    sequence bigint;
BEGIN
    PERFORM snowflake_catalog.refuse_nulls('snowflake_backdated_id',
        num_nulls(relation, column_name, generated_at, shard, layout));
    IF NOT snowflake_catalog.can_mint(layout) THEN
        RAISE feature_not_supported USING MESSAGE = format('layout "%s" is for reading only', layout);
    ELSIF generated_at > clock_timestamp() THEN
        RAISE invalid_parameter_value USING MESSAGE = format('time %s is not in the past', generated_at);
    END IF;

    -- Search the whole partitioned table, since another partition may hold the ID.
    relation := coalesce(pg_partition_root(relation), relation);
    PERFORM snowflake_catalog.check_layout(relation, column_name, layout);
    IF NOT has_any_column_privilege(target, 'INSERT, UPDATE') OR target::oid < 16384 THEN
        RAISE insufficient_privilege USING MESSAGE = format('permission denied to write to table %s', target);
    END IF;
    PERFORM snowflake_catalog.require_spare_shard(shard, layout, generated_at);

    first_id := @extschema@.snowflake_encode(generated_at, shard, 0, layout);
    last_sequence := (@extschema@.snowflake_layout_info(layout)).ids_per_millisecond - 1;
    sequence := snowflake_catalog.count_backdated(target, first_id);
    head := format('SELECT array_agg(%I - %s) FROM', column_name, first_id);
    tail := format('WHERE %I BETWEEN %s AND %s', column_name, first_id, first_id + last_sequence);

    -- read_table keeps other roles' code from running with the caller's rights.  A caller that does not own the table
    -- can query it directly: that caller is about to store a row there, which runs the owner's code anyway.
    IF pg_has_role((SELECT relowner FROM pg_class WHERE oid = relation), 'USAGE') THEN
        held := ARRAY(SELECT unnest(answer::bigint[]) FROM snowflake_catalog.read_table(relation, head, tail) answer);
    ELSE
        EXECUTE concat_ws(' ', head, relation, tail) INTO held;
    END IF;
    WHILE sequence = ANY (held) LOOP
        sequence := snowflake_catalog.count_backdated(target, first_id);
    END LOOP;
    IF sequence > last_sequence THEN
        RAISE sequence_generator_limit_exceeded USING
            MESSAGE = format('shard %s has no ID left for time %s', shard, generated_at),
            HINT = 'Use another spare shard.';
    END IF;
    RETURN first_id + sequence;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.find_backdated_id IS 'the body of snowflake_backdated_id';

CREATE FUNCTION @extschema@.snowflake_backdated_id(
    relation regclass, column_name name, generated_at timestamptz, shard integer,
    layout @extschema@.snowflake_layout DEFAULT 'default') RETURNS bigint
    LANGUAGE sql RETURN snowflake_catalog.as_minted(
        snowflake_catalog.find_backdated_id(relation, column_name, generated_at, shard, layout));
COMMENT ON FUNCTION @extschema@.snowflake_backdated_id(
    regclass, name, timestamptz, integer, @extschema@.snowflake_layout)
    IS 'an unused ID with a past time';
