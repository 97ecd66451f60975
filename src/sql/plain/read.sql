--
-- Reading and building IDs, with the results and errors of src/api/read.c.
--

CREATE FUNCTION snowflake_catalog.refuse_range(what text, value bigint, maximum bigint, f snowflake_catalog.fields)
    RETURNS void
    STABLE PARALLEL SAFE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    message CONSTANT text := format('%s %s is out of range', what, value);
    detail CONSTANT text := format('The valid range is 0 to %s.', maximum);
BEGIN
    IF value IS NULL THEN
        RAISE null_value_not_allowed USING MESSAGE = format('%s must not be null', what);
    ELSIF f IS NULL OR value < 0 THEN
        RAISE numeric_value_out_of_range USING MESSAGE = message, DETAIL = detail;
    END IF;
    RAISE numeric_value_out_of_range USING MESSAGE = message, DETAIL = detail,
        HINT = format('That is for layout "%s"; pass the layout that you mean as the last argument.',
                      snowflake_catalog.layout_text(f));
END
$$;
COMMENT ON FUNCTION snowflake_catalog.refuse_range IS 'raises the error for an argument that is null or out of range';

CREATE FUNCTION @extschema@.snowflake_decode(
    id bigint, layout @extschema@.snowflake_layout, OUT generated_at timestamptz, OUT shard integer,
    OUT sequence integer)
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    f CONSTANT snowflake_catalog.fields := snowflake_catalog.fields_of(layout);
    last_id CONSTANT bigint := snowflake_catalog.field_max(f.time_bits + f.shard_bits + f.sequence_bits);
BEGIN
    IF id NOT BETWEEN 0 AND last_id THEN
        PERFORM snowflake_catalog.refuse_range('ID', id, last_id, f);
    END IF;
    generated_at := snowflake_catalog.time_of_ms(f.epoch_ms + (id >> (f.shard_bits + f.sequence_bits)));
    shard := (id >> f.sequence_bits) & snowflake_catalog.field_max(f.shard_bits);
    sequence := id & snowflake_catalog.field_max(f.sequence_bits);
END
$$;
COMMENT ON FUNCTION @extschema@.snowflake_decode(bigint, @extschema@.snowflake_layout) IS 'the fields of an ID';

CREATE FUNCTION @extschema@.snowflake_decode(id bigint, OUT generated_at timestamptz, OUT shard integer,
                                             OUT sequence integer)
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE sql
BEGIN ATOMIC
    SELECT * FROM @extschema@.snowflake_decode(id, 'default'::@extschema@.snowflake_layout);
END;
COMMENT ON FUNCTION @extschema@.snowflake_decode(bigint) IS 'the fields of an ID in the default layout';

CREATE FUNCTION @extschema@.snowflake_timestamp(id bigint, layout @extschema@.snowflake_layout DEFAULT 'default')
    RETURNS timestamptz
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE sql
    RETURN (@extschema@.snowflake_decode(id, snowflake_catalog.doubted(layout))).generated_at;
COMMENT ON FUNCTION @extschema@.snowflake_timestamp(bigint, @extschema@.snowflake_layout) IS 'the time in an ID';

CREATE FUNCTION @extschema@.snowflake_shard(id bigint, layout @extschema@.snowflake_layout DEFAULT 'default')
    RETURNS integer
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE sql
    RETURN (@extschema@.snowflake_decode(id, layout)).shard;
COMMENT ON FUNCTION @extschema@.snowflake_shard(bigint, @extschema@.snowflake_layout) IS 'the shard in an ID';

CREATE FUNCTION @extschema@.snowflake_sequence(id bigint, layout @extschema@.snowflake_layout DEFAULT 'default')
    RETURNS integer
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE sql
    RETURN (@extschema@.snowflake_decode(id, layout)).sequence;
COMMENT ON FUNCTION @extschema@.snowflake_sequence(bigint, @extschema@.snowflake_layout)
    IS 'the sequence number in an ID';

CREATE FUNCTION @extschema@.snowflake_encode(
    generated_at timestamptz, shard integer, sequence integer, layout @extschema@.snowflake_layout DEFAULT 'default')
    RETURNS bigint
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    f CONSTANT snowflake_catalog.fields := snowflake_catalog.fields_of(layout);
    ticks CONSTANT numeric := floor(snowflake_catalog.ms_of_time(generated_at)) - f.epoch_ms;
BEGIN
    IF shard NOT BETWEEN 0 AND snowflake_catalog.field_max(f.shard_bits) THEN
        PERFORM snowflake_catalog.refuse_range('shard', shard, snowflake_catalog.field_max(f.shard_bits), f);
    ELSIF sequence NOT BETWEEN 0 AND snowflake_catalog.field_max(f.sequence_bits) THEN
        PERFORM snowflake_catalog.refuse_range('sequence', sequence, snowflake_catalog.field_max(f.sequence_bits), f);
    ELSIF ticks NOT BETWEEN 0 AND snowflake_catalog.field_max(f.time_bits) THEN
        RAISE datetime_field_overflow USING
            MESSAGE = format('time %s is out of range', generated_at),
            DETAIL = (SELECT format('Layout "%s" runs from %s to %s.', snowflake_catalog.layout_text(f), epoch, horizon)
                      FROM @extschema@.snowflake_layout_info(layout)),
            HINT = 'Use a layout whose life covers the time.';
    END IF;
    RETURN (((ticks::bigint << f.shard_bits) | shard) << f.sequence_bits) | sequence;
END
$$;
COMMENT ON FUNCTION @extschema@.snowflake_encode(timestamptz, integer, integer, @extschema@.snowflake_layout)
    IS 'the ID with these fields; reserves nothing';

CREATE FUNCTION @extschema@.snowflake_lower_bound(generated_at timestamptz,
                                                  layout @extschema@.snowflake_layout DEFAULT 'default') RETURNS bigint
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    f CONSTANT snowflake_catalog.fields := snowflake_catalog.fields_of(layout);
    ticks CONSTANT numeric := greatest(ceil(snowflake_catalog.ms_of_time(generated_at)) - f.epoch_ms, 0);
BEGIN
    -- For a time beyond the horizon, return one past the last ID, or the largest bigint if that would overflow.
    IF ticks > snowflake_catalog.field_max(f.time_bits) THEN
        RETURN least(snowflake_catalog.field_max(f.time_bits + f.shard_bits + f.sequence_bits),
                     9223372036854775806) + 1;
    END IF;
    RETURN ticks::bigint << (f.shard_bits + f.sequence_bits);
END
$$;
COMMENT ON FUNCTION @extschema@.snowflake_lower_bound(timestamptz, @extschema@.snowflake_layout)
    IS 'the least ID whose time is at or after this one';

-- This goes through numeric, because bigint multiplication raises an error on overflow instead of wrapping round.
CREATE FUNCTION snowflake_catalog.wrapping_product(a bigint, b numeric) RETURNS bigint
    IMMUTABLE PARALLEL SAFE LANGUAGE sql
    RETURN ((a + 18446744073709551616) * b + 9223372036854775808) % 18446744073709551616 - 9223372036854775808;
COMMENT ON FUNCTION snowflake_catalog.wrapping_product IS 'the low 64 bits of a product';

CREATE FUNCTION @extschema@.snowflake_shard_for(key bigint, shard_count integer) RETURNS integer
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF shard_count < 1 THEN
        RAISE numeric_value_out_of_range USING
            MESSAGE = format('shard_count %s is out of range', shard_count),
            DETAIL = 'The valid range is 1 to 2147483647.';
    END IF;

    -- SplitMix64's output function.  The masks make the shifts unsigned.
    key := snowflake_catalog.wrapping_product(key # ((key >> 30) & snowflake_catalog.field_max(34)),
                                              13787848793156543929);
    key := snowflake_catalog.wrapping_product(key # ((key >> 27) & snowflake_catalog.field_max(37)),
                                              10723151780598845931);
    key := key # ((key >> 31) & snowflake_catalog.field_max(33));
    RETURN (key + 18446744073709551616) % 18446744073709551616 % shard_count;
END
$$;
COMMENT ON FUNCTION @extschema@.snowflake_shard_for(bigint, integer) IS 'an evenly spread shard for a key';

CREATE FUNCTION @extschema@.snowflake_to_text(id bigint) RETURNS text
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    result text := '';
BEGIN
    IF id < 0 THEN
        PERFORM snowflake_catalog.refuse_range('ID', id, 9223372036854775807, NULL);
    END IF;
    FOR place IN REVERSE 12 .. 0 LOOP
        result := result || substr('0123456789ABCDEFGHJKMNPQRSTVWXYZ', ((id >> (5 * place)) & 31)::integer + 1, 1);
    END LOOP;
    RETURN result;
END
$$;
COMMENT ON FUNCTION @extschema@.snowflake_to_text(bigint) IS 'an ID as 13 characters of Crockford base32';

CREATE FUNCTION @extschema@.snowflake_from_text(text) RETURNS bigint
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    digits CONSTANT text COLLATE "C" := translate(upper(btrim($1, E' \t\r\n') COLLATE "C"), 'ILO-', '110');
    problem CONSTANT text := CASE
        WHEN digits !~ '^[0-9A-TV-Z]*$' THEN 'Only digits, hyphens and letters other than U are allowed.'
        WHEN length(digits) > 13 THEN 'It is longer than 13 characters, hyphens aside.'
        WHEN length(digits) < 13 THEN 'It is shorter than 13 characters, hyphens aside.'
        WHEN digits >= '8' THEN 'It is above the largest ID, 7ZZZZZZZZZZZZ.' END;
    id bigint := 0;
BEGIN
    IF problem IS NOT NULL THEN
        RAISE invalid_text_representation USING
            MESSAGE = format('invalid text for an ID: "%s"', left($1, 100)), DETAIL = problem,
            HINT = 'Pass what snowflake_to_text returns; cast a decimal ID to bigint instead.';
    END IF;
    FOR place IN 1 .. 13 LOOP
        id := (id << 5) | (strpos('0123456789ABCDEFGHJKMNPQRSTVWXYZ', substr(digits, place, 1)) - 1);
    END LOOP;
    RETURN id;
END
$$;
COMMENT ON FUNCTION @extschema@.snowflake_from_text(text) IS 'the inverse of snowflake_to_text';
