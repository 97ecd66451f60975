--
-- Starting, raising, lowering and checking the position.  mint.sql explains it, its lock and SF000.
--

-- A query can run the code of whoever owns the table, or can put another under its name.  And the rows of a table that
-- we are altering may not match its columns.
CREATE FUNCTION snowflake_catalog.own_tables() RETURNS SETOF oid
    LANGUAGE sql SET search_path = pg_catalog, pg_temp SET jit = off
BEGIN ATOMIC
    SELECT c.oid FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
    WHERE relkind IN ('r', 'p') AND relpersistence <> 't' AND c.oid >= 16384
      AND (pg_get_userbyid(nspowner) = 'pg_database_owner' OR NOT snowflake_catalog.is_lesser(nspowner))
      AND NOT EXISTS (
          SELECT FROM snowflake_catalog.family(c.oid) member JOIN pg_class m ON m.oid = member
          WHERE snowflake_catalog.is_lesser(m.relowner) OR m.relkind = 'f'
             OR m.oid = ANY (ARRAY(SELECT relation FROM pg_locks
                                   WHERE pid = pg_backend_pid() AND mode = 'AccessExclusiveLock'
                                     AND EXISTS (SELECT FROM pg_class WHERE relrewrite <> 0))));
END;
COMMENT ON FUNCTION snowflake_catalog.own_tables IS 'the tables that the current role can read with no risk';

-- Minting calls this with the installer's rights.  Its body is resolved here, since the schema's owner could later
-- put another function under that name.
CREATE FUNCTION snowflake_catalog.bound_after(delay interval, layout @extschema@.snowflake_layout) RETURNS bigint
    LANGUAGE sql RETURN @extschema@.snowflake_lower_bound(clock_timestamp() + delay, layout);
COMMENT ON FUNCTION snowflake_catalog.bound_after IS 'the lowest ID of a time to come';

-- The position is lost if a dump leaves it out, or a script resets it, while rows may survive.  An ID is believed up to
-- 30 days ahead, unless the numbers go on past that, as random ones would.  src/generator/first_use.c does the same.
CREATE FUNCTION snowflake_catalog.first_free_ms() RETURNS bigint
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET row_security = off AS $$
DECLARE
    free_ms bigint := 0;
    c record;
    query text;
    newest bigint;
BEGIN
    FOR c IN
        SELECT m.*, f.epoch_ms, f.shard_bits + f.sequence_bits AS low_bits
        FROM snowflake_catalog.minting_columns(ARRAY(SELECT snowflake_catalog.own_tables())) m
        JOIN pg_attribute ON (attrelid, attname) = (relid, column_name), snowflake_catalog.fields_of(layout) f
        WHERE layout IS NOT NULL AND snowflake_catalog.is_one_of(atttypid, 'int8')
    LOOP
        BEGIN
            query := format('SELECT max(%1$I) FROM %2$s WHERE %1$I >= 0 AND %1$I < $1', c.column_name, c.relid);
            EXECUTE query INTO newest USING snowflake_catalog.bound_after('5 years', c.layout);
            IF newest >= snowflake_catalog.bound_after('30 days', c.layout) THEN
                EXECUTE query INTO newest USING snowflake_catalog.bound_after('2 s', c.layout);
            END IF;
            free_ms := greatest(free_ms, c.epoch_ms + (newest >> c.low_bits) + 1);
            RAISE SQLSTATE 'SF000';
        EXCEPTION WHEN SQLSTATE 'SF000' OR insufficient_privilege OR undefined_table OR undefined_column THEN
            NULL;
        END;
    END LOOP;
    RETURN free_ms;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.first_free_ms IS 'the millisecond after the newest ID in the minting columns';

-- A restore without privileges leaves the sequence closed.  Without SELECT, PostgreSQL 18 would show it as never used.
CREATE FUNCTION snowflake_catalog.require_position() RETURNS void
    STABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF NOT has_sequence_privilege('snowflake_catalog.last_position', 'UPDATE')
       OR NOT has_sequence_privilege('snowflake_catalog.last_position', 'SELECT') THEN
        RAISE insufficient_privilege USING MESSAGE = 'permission denied to move the IDs';
    END IF;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.require_position IS 'refuses a role that may not move the position';

CREATE FUNCTION @extschema@.snowflake_advance(not_before timestamptz, force boolean DEFAULT false) RETURNS void
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    ms numeric := greatest(ceil(snowflake_catalog.ms_of_time(not_before)), 1);
BEGIN
    IF not_before IS NULL OR force IS NULL THEN
        PERFORM snowflake_catalog.refuse_range(CASE WHEN not_before IS NULL THEN 'not_before' ELSE 'force' END,
                                               NULL, NULL, NULL);
    ELSIF NOT isfinite(not_before) OR ms >= snowflake_catalog.field_max(43) THEN
        RAISE invalid_parameter_value USING MESSAGE = 'not_before must be finite, and before September 2248';
    END IF;
    PERFORM snowflake_catalog.require_position();
    IF not_before > clock_timestamp() + interval '2 seconds' AND NOT force THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('advancing to %s would put IDs ahead of the clock', not_before),
            HINT = 'Check both clocks. Then wait, or pass force => true.';
    END IF;

    IF snowflake_catalog.is_unused(pg_sequence_last_value('snowflake_catalog.last_position')) THEN
        ms := greatest(ms, snowflake_catalog.first_free_ms());
    END IF;
    PERFORM pg_advisory_xact_lock(1936617335, 1718378859);
    IF snowflake_catalog.ms_of(coalesce(pg_sequence_last_value('snowflake_catalog.last_position'), 0)) < ms THEN
        PERFORM setval('snowflake_catalog.last_position', snowflake_catalog.position_of(ms::bigint));
    END IF;
    RAISE SQLSTATE 'SF000';
EXCEPTION WHEN SQLSTATE 'SF000' THEN
    NULL;
END
$$;
COMMENT ON FUNCTION @extschema@.snowflake_advance(timestamptz, boolean) IS 'keeps every later ID at or after a time';

CREATE FUNCTION @extschema@.snowflake_reset_mark() RETURNS tstzrange
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    lowered_ms bigint;
    end_ms bigint;
BEGIN
    PERFORM snowflake_catalog.require_position();
    PERFORM pg_advisory_xact_lock(1936617335, 1718378859);
    lowered_ms := snowflake_catalog.clock_ms() + 1;
    end_ms := snowflake_catalog.ms_of(pg_sequence_last_value('snowflake_catalog.last_position')) + 1;
    IF end_ms > lowered_ms + 1 THEN
        PERFORM setval('snowflake_catalog.last_position', snowflake_catalog.position_of(lowered_ms));
    ELSE
        end_ms := lowered_ms;
    END IF;
    RAISE SQLSTATE 'SF000';
EXCEPTION WHEN SQLSTATE 'SF000' THEN
    RETURN tstzrange(snowflake_catalog.time_of_ms(lowered_ms), snowflake_catalog.time_of_ms(end_ms));
END
$$;
COMMENT ON FUNCTION @extschema@.snowflake_reset_mark()
    IS 'lowers the position to the clock; returns the times at which IDs could now repeat';

-- One position serves all the shards.
CREATE FUNCTION snowflake_catalog.generator_problem(shard integer) RETURNS text
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN (SELECT format('IDs are %s s ahead of the clock', lead_ms / 1000)
            FROM (SELECT snowflake_catalog.ms_of(last_value) - snowflake_catalog.clock_ms()
                  FROM snowflake_catalog.last_position) p (lead_ms)
            WHERE lead_ms > 60000);
EXCEPTION WHEN insufficient_privilege THEN
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.generator_problem IS 'says so if the IDs are over a minute ahead of the clock';
