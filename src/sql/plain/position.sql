--
-- Raising, lowering and checking the position.  mint.sql explains the position, its lock and the error SF000.
--

-- After a restore that left out privileges, the caller may have none on the sequence.  We require SELECT as well as
-- UPDATE, because without SELECT, PostgreSQL 18 would show the sequence as never used.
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

    PERFORM snowflake_catalog.read_unread_tables();
    PERFORM pg_advisory_xact_lock(1936617335, 1718378859);
    PERFORM snowflake_catalog.raise_position(ms::bigint);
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
    PERFORM setval('snowflake_catalog.unread_tables', 0);
    RAISE SQLSTATE 'SF000';
EXCEPTION WHEN SQLSTATE 'SF000' THEN
    RETURN tstzrange(snowflake_catalog.time_of_ms(lowered_ms), snowflake_catalog.time_of_ms(end_ms));
END
$$;
COMMENT ON FUNCTION @extschema@.snowflake_reset_mark()
    IS 'lowers the position to the clock; returns the times at which IDs could now repeat';

-- The shard is ignored, since one position serves all the shards.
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
