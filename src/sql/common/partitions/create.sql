--
-- Creating time partitions.
--

-- Steps of whole months are aligned to 2000-01-01.  Other steps are aligned to Monday, 2000-01-03.
CREATE FUNCTION snowflake_catalog.periods(start_at timestamptz, end_at timestamptz, step interval)
    RETURNS SETOF tstzrange STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET TimeZone = UTC AS $$
DECLARE
    most CONSTANT integer := 2000;
    months integer;
    edge timestamptz;
BEGIN
    IF NOT (isfinite(start_at) AND isfinite(end_at) AND start_at <= end_at) THEN
        RAISE invalid_parameter_value USING MESSAGE = 'start_at and end_at must be finite, and in order';
    END IF;
    IF step < interval '1 second' OR NOT isfinite(step) OR step <> date_trunc('second', step) THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('step "%s" is not a positive whole number of seconds', step);
    END IF;
    months := extract(year FROM step) * 12 + extract(month FROM step);
    IF months <> 0 AND step <> make_interval(months => months) THEN
        RAISE invalid_parameter_value USING MESSAGE = format('step "%s" mixes months with shorter units', step);
    END IF;
    IF (extract(epoch FROM end_at) - extract(epoch FROM start_at)) / extract(epoch FROM step) > most THEN
        RAISE program_limit_exceeded USING
            MESSAGE = format('the range holds more than %s steps of "%s"', most, step),
            HINT = 'Use a longer step, or a shorter range.';
    END IF;

    IF months = 0 THEN
        edge := date_bin(step, start_at, timestamptz '2000-01-03');
    ELSE
        edge := timestamptz '2000-01-01' + make_interval(months => months *
            floor(((extract(year FROM start_at) - 2000) * 12 + extract(month FROM start_at) - 1) / months)::integer);
    END IF;
    WHILE edge < end_at AND start_at < end_at LOOP
        RETURN NEXT tstzrange(edge, edge + step);
        edge := edge + step;
    END LOOP;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.periods IS 'the aligned steps that cover a range of time';

CREATE FUNCTION snowflake_catalog.partition_name(parent name, start_at timestamptz, step interval) RETURNS name
    STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET TimeZone = UTC AS $$
DECLARE
    stem text := parent;
    suffix text := to_char(start_at, '"_p"YYYYMMDD');
BEGIN
    IF step < interval '1 day' OR start_at <> date_trunc('day', start_at) THEN
        suffix := suffix || to_char(start_at, '"_"HH24MISS');
    END IF;

    -- If the name is too long, shorten the table's part and never the time.  A hash of the table's name keeps two
    -- shortened names apart.
    IF (stem || suffix)::name::text <> stem || suffix THEN
        suffix := '_' || left(encode(sha256(convert_to(stem, 'UTF8')), 'hex'), 8) || suffix;
        WHILE (stem || suffix)::name::text <> stem || suffix LOOP
            stem := left(stem, -1);
        END LOOP;
    END IF;
    RETURN stem || suffix;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.partition_name IS 'the name of a partition that starts at a time';

-- PostgreSQL refuses a new partition if the default partition has rows in its range.  Moving those rows would fire
-- their triggers, cascade through foreign keys, and reach a logical subscriber as deletions alone.  So the rows stay
-- where they are, and the new partition starts above them.
CREATE FUNCTION snowflake_catalog.above_default_rows(
    parent regclass, ids int8range, layout @extschema@.snowflake_layout)
    RETURNS int8range LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    catch_all CONSTANT regclass := (SELECT nullif(partdefid, 0) FROM pg_partitioned_table WHERE partrelid = parent);
    key_column CONSTANT name := snowflake_catalog.partition_key(parent);
    forced CONSTANT regclass[] := ARRAY(
        SELECT member FROM snowflake_catalog.family(catch_all) member JOIN pg_class c ON c.oid = member
        WHERE relforcerowsecurity);
    highest bigint;
    highest_at timestamptz;
    start_id bigint;
BEGIN
    IF catch_all IS NULL THEN
        RETURN ids;
    END IF;

    -- Policies must not hide a row from us, so lift FORCE ROW LEVEL SECURITY while we look.
    IF forced <> '{}' THEN
        EXECUTE format('LOCK TABLE ONLY %s', parent);
        PERFORM snowflake_catalog.force_row_security(forced, false);
    END IF;

    -- Look twice.  The first look needs no lock on the parent, and is enough if the rows leave no room for a partition.
    -- The second look, under the lock, sees any rows that were stored in between.
    FOR locked IN 0 .. 1 LOOP
        SELECT max(id::bigint) INTO highest FROM snowflake_catalog.read_table(
            catch_all, format('SELECT max(%I) FROM', key_column),
            format('WHERE %1$I >= %2$s AND %1$I < %3$s', key_column, lower(ids), upper(ids))) id;

        -- Start at the next whole second, since a partition's name gives its start only to the second.
        highest_at := date_trunc('second', @extschema@.snowflake_timestamp(highest, layout));
        start_id := coalesce(@extschema@.snowflake_lower_bound(highest_at + interval '1 second', layout), lower(ids));
        EXIT WHEN start_id >= upper(ids);

        -- Make writers wait at the parent.  Attaching locks the default partition, but a writer that waited there would
        -- already have routed its row to the default partition.
        EXECUTE format('LOCK TABLE ONLY %s', parent);
    END LOOP;
    PERFORM snowflake_catalog.force_row_security(forced, true);

    IF start_id >= upper(ids) THEN
        RETURN 'empty';
    ELSIF highest IS NOT NULL THEN
        RAISE WARNING 'rows up to ID % stay in the default partition %', highest, catch_all
            USING DETAIL = 'The new partition for their period starts above them.';
    END IF;
    RETURN int8range(start_id, upper(ids));
END
$$;
COMMENT ON FUNCTION snowflake_catalog.above_default_rows
    IS 'the part of a range that lies above the default partition''s rows in it';

-- Logical replication uses each partition's own replica identity, not the parent's.  A published partition that has
-- none refuses updates.
CREATE FUNCTION snowflake_catalog.copy_replica_identity(parent regclass, partition regclass) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    own_index CONSTANT name := (
        SELECT relname
        FROM pg_index above JOIN pg_inherits ON inhparent = above.indexrelid
        JOIN pg_index own ON own.indexrelid = inhrelid JOIN pg_class c ON c.oid = own.indexrelid
        WHERE above.indrelid = parent AND above.indisreplident AND own.indrelid = partition);
    identity CONSTANT text := CASE (SELECT relreplident FROM pg_class WHERE oid = parent)
        WHEN 'f' THEN 'FULL' WHEN 'n' THEN 'NOTHING' WHEN 'i' THEN 'USING INDEX ' || quote_ident(own_index) END;
BEGIN
    IF identity IS NOT NULL THEN
        EXECUTE format('ALTER TABLE %s REPLICA IDENTITY %s', partition, identity);
    END IF;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.copy_replica_identity IS 'gives a partition its parent''s replica identity';

-- This has the effect of CREATE TABLE ... PARTITION OF, but avoids that command's ACCESS EXCLUSIVE lock on the parent.
CREATE FUNCTION snowflake_catalog.make_partition(parent regclass, partition_name name, ids int8range, callers_path text)
    RETURNS regclass LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    original record;
    partition text;
BEGIN
    SELECT relnamespace::regnamespace AS schema, pg_get_userbyid(relowner) AS owner, amname, spcname INTO original
    FROM pg_class c LEFT JOIN pg_am m ON m.oid = relam LEFT JOIN pg_tablespace t ON t.oid = reltablespace
    WHERE c.oid = parent;
    partition := format('%s.%I', original.schema, partition_name);

    EXECUTE concat(
        format('CREATE TABLE %s (LIKE %s', partition, parent),
        ' INCLUDING COMPRESSION INCLUDING CONSTRAINTS INCLUDING DEFAULTS INCLUDING GENERATED INCLUDING STORAGE)',
        ' USING ' || quote_ident(original.amname), ' TABLESPACE ' || quote_ident(original.spcname));
    PERFORM snowflake_catalog.guard_partition(parent, partition::regclass);
    IF original.owner <> current_user THEN
        EXECUTE format('ALTER TABLE %s OWNER TO %I', partition, original.owner);
    END IF;

    -- Attaching looks into the functions that the table's constraints call, and those may rely on the caller's
    -- search_path.
    PERFORM snowflake_catalog.run_under(snowflake_catalog.fenced(parent, format(
        'ALTER TABLE %s ATTACH PARTITION %s FOR VALUES FROM (%s) TO (%s)', parent, partition, lower(ids), upper(ids))),
        callers_path);
    PERFORM snowflake_catalog.copy_replica_identity(parent, partition::regclass);
    RETURN partition;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.make_partition IS 'creates a table and attaches it';

CREATE FUNCTION snowflake_catalog.create_partitions(
    parent regclass, start_at timestamptz, end_at timestamptz, step interval, layout @extschema@.snowflake_layout,
    callers_path text) RETURNS SETOF regclass
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    callers_timeout CONSTANT text := current_setting('lock_timeout');
    deadline CONSTANT timestamptz := clock_timestamp() + snowflake_catalog.lock_patience();
    wanted int8range[];
    existing int8multirange;
    gap int8range;
    new_name name;
    created regclass[];
BEGIN
    PERFORM snowflake_catalog.refuse_nulls('snowflake_create_partitions', num_nulls(parent, start_at, end_at, step));
    PERFORM snowflake_catalog.lock_partitioning(parent);
    layout := coalesce(layout, snowflake_catalog.key_layout(parent));
    PERFORM snowflake_catalog.check_partition_layout(parent, layout);
    wanted := ARRAY(SELECT int8range(@extschema@.snowflake_lower_bound(lower(period), layout),
                                     @extschema@.snowflake_lower_bound(upper(period), layout))
                    FROM snowflake_catalog.periods(start_at, end_at, step) period);
    SELECT coalesce(range_agg(ids), '{}') INTO existing FROM snowflake_catalog.partition_ranges(parent);

    LOOP
        BEGIN
            SET LOCAL lock_timeout = '50ms';
            created := '{}';
            FOR gap IN SELECT unnest(multirange(ids) - existing) FROM unnest(wanted) ids LOOP
                gap := snowflake_catalog.above_default_rows(parent, gap, layout);
                CONTINUE WHEN isempty(gap);
                new_name := snowflake_catalog.partition_name(
                    (SELECT relname FROM pg_class WHERE oid = parent),
                    @extschema@.snowflake_timestamp(lower(gap), layout), step);
                created := created || snowflake_catalog.make_partition(parent, new_name, gap, callers_path);
            END LOOP;
            PERFORM set_config('lock_timeout', callers_timeout, true);
            RETURN QUERY SELECT unnest(created);
            RETURN;
        EXCEPTION WHEN lock_not_available THEN
            PERFORM snowflake_catalog.pause_for_locks(parent, deadline);
        END;
    END LOOP;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.create_partitions IS 'the body of snowflake_create_partitions';

-- This has no SET clause, so that it can pass on the caller's search_path.
CREATE FUNCTION @extschema@.snowflake_create_partitions(
    parent regclass, start_at timestamptz, end_at timestamptz, step interval,
    layout @extschema@.snowflake_layout DEFAULT NULL) RETURNS SETOF regclass
    LANGUAGE sql
BEGIN ATOMIC
    SELECT snowflake_catalog.create_partitions(parent, start_at, end_at, step, layout, current_setting('search_path'));
END;
COMMENT ON FUNCTION @extschema@.snowflake_create_partitions(
    regclass, timestamptz, timestamptz, interval, @extschema@.snowflake_layout)
    IS 'creates the missing time partitions of a table partitioned by ID';
