--
-- Partitioning by time.
--

CREATE FUNCTION snowflake_catalog.check_partitioned(parent regclass, layout @extschema@.snowflake_layout) RETURNS void
    STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    key_column name;
    expression text;
    minted text;
BEGIN
    SELECT attname INTO key_column
    FROM pg_partitioned_table JOIN pg_attribute ON attrelid = partrelid AND attnum = partattrs[0]
    JOIN pg_type t ON t.oid = atttypid
    WHERE partrelid = parent AND partstrat = 'r' AND partnatts = 1 AND 'int8'::regtype IN (t.oid, t.typbasetype);
    IF NOT FOUND THEN
        RAISE wrong_object_type USING
            MESSAGE = format('%s is not partitioned by range on one bigint column', parent);
    END IF;

    expression := snowflake_catalog.column_default(parent, key_column);
    IF expression ~ '\mnext_snowflake_id\(' THEN
        minted := coalesce(substring(expression FROM ', ''([^'']+)''::[^'']*snowflake_layout\)+$'), 'default');
    END IF;
    IF minted <> layout::text THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('layout "%s" disagrees with the default of column "%s" of table %s', layout, key_column, parent),
            HINT = format('Pass layout => %L.', minted);
    END IF;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.check_partitioned IS 'refuses a table that is not partitioned by IDs of this layout';

CREATE FUNCTION snowflake_catalog.time_of_bound(id bigint, layout @extschema@.snowflake_layout) RETURNS timestamptz
    IMMUTABLE STRICT LANGUAGE sql
    RETURN CASE WHEN id < 0 THEN '-infinity'
                WHEN id > @extschema@.snowflake_lower_bound('infinity'::timestamptz, layout) - 1 THEN 'infinity'
                ELSE @extschema@.snowflake_timestamp(id, layout) END;
COMMENT ON FUNCTION snowflake_catalog.time_of_bound IS 'the time in an ID, or infinite if the layout has no such ID';

-- A bound inside a millisecond rounds outward, so retention drops no newer row.
CREATE FUNCTION @extschema@.snowflake_partitions(parent regclass, layout @extschema@.snowflake_layout DEFAULT 'default')
    RETURNS TABLE (partition regclass, start_at timestamptz, end_at timestamptz, ids int8range)
    STABLE STRICT LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM snowflake_catalog.check_partitioned(parent, layout);
    FOR partition, ids IN
        SELECT c.oid, CASE WHEN bounds IS NOT NULL THEN
            int8range(nullif(bounds[1], 'MINVALUE')::bigint, nullif(bounds[2], 'MAXVALUE')::bigint) END
        FROM pg_inherits JOIN pg_class c ON c.oid = inhrelid,
             regexp_match(pg_get_expr(c.relpartbound, c.oid), 'FROM \(''?([-\w]+)''?\) TO \(''?([-\w]+)''?\)') bounds
        WHERE inhparent = parent ORDER BY 2
    LOOP
        start_at := CASE WHEN lower_inf(ids) THEN '-infinity' ELSE snowflake_catalog.time_of_bound(lower(ids), layout) END;
        end_at := CASE WHEN upper_inf(ids) THEN 'infinity'
                       ELSE snowflake_catalog.time_of_bound(upper(ids) - 1, layout) + interval '1 millisecond' END;
        RETURN NEXT;
    END LOOP;
END
$$;
COMMENT ON FUNCTION @extschema@.snowflake_partitions(regclass, @extschema@.snowflake_layout) IS 'a table''s partitions, with their bounds as times';

-- Steps count from 2000-01-01, or from the Monday after if they are not months.
CREATE FUNCTION snowflake_catalog.periods(start_at timestamptz, end_at timestamptz, step interval) RETURNS SETOF tstzrange
    STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET TimeZone = UTC AS $$
DECLARE
    most CONSTANT integer := 2000;
    months integer;
    edge timestamptz;
BEGIN
    IF NOT (isfinite(start_at) AND isfinite(end_at) AND start_at <= end_at) THEN
        RAISE invalid_parameter_value USING MESSAGE = 'start_at and end_at must be finite, and in order';
    END IF;
    IF step < interval '1 second' OR NOT isfinite(step) OR step <> date_trunc('second', step) THEN
        RAISE invalid_parameter_value USING MESSAGE = format('step "%s" is not a positive whole number of seconds', step);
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

    -- Shorten the stem, never the time; a hash keeps long names apart.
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

CREATE FUNCTION @extschema@.snowflake_create_partitions(
    parent regclass, start_at timestamptz, end_at timestamptz, step interval,
    layout @extschema@.snowflake_layout DEFAULT 'default') RETURNS SETOF regclass
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    periods tstzrange[];
    period tstzrange;
    existing int8multirange;
    gap int8range;
    original record;
    partition text;
BEGIN
    PERFORM snowflake_catalog.refuse_nulls('snowflake_create_partitions', num_nulls(parent, start_at, end_at, step, layout));
    PERFORM snowflake_catalog.check_partitioned(parent, layout);
    periods := ARRAY(SELECT snowflake_catalog.periods(start_at, end_at, step));

    -- Keeps a concurrent call out, but not readers or writers.
    EXECUTE format('LOCK TABLE ONLY %s IN SHARE UPDATE EXCLUSIVE MODE', parent);
    SELECT relname, relnamespace::regnamespace AS schema, pg_get_userbyid(relowner) AS owner INTO original
    FROM pg_class WHERE oid = parent;
    SELECT coalesce(range_agg(ids), '{}') INTO existing FROM @extschema@.snowflake_partitions(parent, layout);

    FOREACH period IN ARRAY periods LOOP
        FOR gap IN
            SELECT unnest(multirange(int8range(@extschema@.snowflake_lower_bound(lower(period), layout),
                                               @extschema@.snowflake_lower_bound(upper(period), layout))) - existing)
        LOOP
            partition := format('%s.%I', original.schema, snowflake_catalog.partition_name(
                original.relname, @extschema@.snowflake_timestamp(lower(gap), layout), step));
            EXECUTE format('CREATE TABLE %s PARTITION OF %s FOR VALUES FROM (%s) TO (%s)', partition, parent, lower(gap), upper(gap));
            IF original.owner <> current_user THEN
                EXECUTE format('ALTER TABLE %s OWNER TO %I', partition, original.owner);
            END IF;
            RETURN NEXT partition;
        END LOOP;
    END LOOP;
END
$$;
COMMENT ON FUNCTION @extschema@.snowflake_create_partitions(regclass, timestamptz, timestamptz, interval, @extschema@.snowflake_layout) IS 'creates the missing time partitions of a table partitioned by ID';
