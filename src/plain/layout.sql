--
-- Layouts.  Here a layout stays the text that it was given as, and is parsed
-- at each use.  This must accept what src/core/layout_text.c does.
--

CREATE FUNCTION snowflake_catalog.preset(name text) RETURNS snowflake_catalog.fields
    IMMUTABLE PARALLEL SAFE LANGUAGE sql
    RETURN CASE name
        WHEN 'default' THEN '(1735689600000,40,13,10)'::snowflake_catalog.fields
        WHEN 'classic' THEN '(1577836800000,41,10,12)'
        WHEN 'js' THEN '(1735689600000,41,4,8)'
        WHEN 'instagram' THEN '(1314220021721,40,13,10)'
        WHEN 'twitter' THEN '(1288834974657,41,10,12)'
        WHEN 'discord' THEN '(1420070400000,41,10,12)'
        WHEN 'pgedge' THEN '(1672531200000,41,10,12)'
        WHEN 'clickhouse' THEN '(0,41,10,12)'
        WHEN 'mastodon' THEN '(0,47,0,16)' END;
COMMENT ON FUNCTION snowflake_catalog.preset IS 'the layout of this name, or null';

CREATE FUNCTION @extschema@.snowflake_layout_presets() RETURNS SETOF @extschema@.snowflake_layout
    STABLE PARALLEL SAFE ROWS 9 LANGUAGE sql
    RETURN unnest('{default, classic, js, instagram, twitter, discord, pgedge, clickhouse, mastodon}'::text[]);
COMMENT ON FUNCTION @extschema@.snowflake_layout_presets() IS 'the layouts that have names';

-- Days and milliseconds apart, because a long interval is multiplied inexactly.
CREATE FUNCTION snowflake_catalog.time_of_ms(ms bigint) RETURNS timestamptz
    IMMUTABLE PARALLEL SAFE LANGUAGE sql
    RETURN (timestamp 'epoch' + make_interval(days => (ms / 86400000)::integer) + ms % 86400000 * interval '1 ms') AT TIME ZONE 'UTC';
COMMENT ON FUNCTION snowflake_catalog.time_of_ms IS 'the time of a Unix millisecond';

CREATE FUNCTION snowflake_catalog.ms_of_time(moment timestamptz) RETURNS numeric
    IMMUTABLE PARALLEL SAFE LANGUAGE sql
    RETURN extract(epoch FROM moment AT TIME ZONE 'UTC') * 1000;
COMMENT ON FUNCTION snowflake_catalog.ms_of_time IS 'a time in Unix milliseconds, with any fraction';

CREATE FUNCTION snowflake_catalog.field_max(bits integer) RETURNS bigint
    IMMUTABLE PARALLEL SAFE LANGUAGE sql
    RETURN ~(-1::bigint << bits);
COMMENT ON FUNCTION snowflake_catalog.field_max IS 'the greatest number that fits in so many bits';

CREATE FUNCTION snowflake_catalog.require_syntax(holds boolean, layout text, problem text) RETURNS void
    IMMUTABLE PARALLEL SAFE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF holds IS NOT TRUE THEN
        RAISE invalid_text_representation USING
            MESSAGE = format('invalid input syntax for type snowflake_layout: "%s"', left(layout, 100)), DETAIL = problem,
            HINT = 'Give a name from snowflake_layout_presets(), or settings such as ''epoch=2020-01-01, shard_bits=12, sequence_bits=10''.';
    END IF;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.require_syntax IS 'refuses a layout''s text unless a condition holds';

CREATE FUNCTION snowflake_catalog.parse_epoch(layout text, value text) RETURNS numeric
    IMMUTABLE PARALLEL SAFE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    year CONSTANT text := '^0*(19[7-9][0-9]|2[0-9]{3})';
    month CONSTANT text := '(0[1-9]|1[0-2])';
    day CONSTANT text := '(0[1-9]|[12][0-9]|3[01])';
    part text[];
BEGIN
    IF value ~ '^[0-9]+$' THEN
        PERFORM snowflake_catalog.require_syntax(value !~ format('%s(%s%s)?$', year, month, day), layout,
            format('The epoch %s is ambiguous between a date and Unix milliseconds; write it as YYYY-MM-DD.', value));
        IF value ~ format('%s%s(%s[0-9]{4}([0-9]{2})?)?$', year, month, day) OR value::numeric BETWEEN 1 AND 31535999999 THEN
            RAISE WARNING 'the epoch of layout "%" may be misread', left(layout, 100)
                USING DETAIL = 'Epochs are Unix milliseconds. Add three zeros to seconds, and write a date as YYYY-MM-DD.';
        END IF;
        RETURN value::numeric;
    END IF;

    part := regexp_match(value, '^([0-9]{4})-([0-9]{2})-([0-9]{2})'
        '(?:(?:[ \t]*t|[ \t]+)([01][0-9]|2[0-3]):([0-5][0-9])(?::([0-5][0-9](?:\.[0-9]{0,3})?)(?:(?<=\.[0-9]{3})0*)?)?)?'
        '[ \t]*(?:z|utc|([-+])(0[0-9]|1[0-5])(?::?([0-5][0-9]))?)?$');
    PERFORM snowflake_catalog.require_syntax(part IS NOT NULL, layout,
        'The epoch must be Unix milliseconds or ISO 8601 in whole milliseconds, such as 2020-01-31 or 2020-01-31T12:00:00+02:00.');
    PERFORM snowflake_catalog.require_syntax(
        CASE WHEN part[1] <> '0000' AND part[2] BETWEEN '01' AND '12' THEN part[3]::integer BETWEEN 1
             AND extract(day FROM make_date(part[1]::integer, part[2]::integer, 1) + interval '1 month - 1 day') END,
        layout, 'The epoch''s date does not exist; the order is year, month, day.');
    RETURN 1000 * ((make_date(part[1]::integer, part[2]::integer, part[3]::integer) - date 'epoch') * 86400.0
        + coalesce(part[4]::integer * 3600 + part[5]::integer * 60, 0) + coalesce(part[6]::numeric, 0)
        - coalesce((part[7] || '1')::integer * (part[8]::integer * 3600 + coalesce(part[9]::integer, 0) * 60), 0));
END
$$;
COMMENT ON FUNCTION snowflake_catalog.parse_epoch IS 'a layout''s epoch, in Unix milliseconds';

CREATE FUNCTION snowflake_catalog.parse_layout(layout text) RETURNS snowflake_catalog.fields
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    spaces CONSTANT text := E' \t\r\n';
    items text[] := string_to_array(regexp_replace(lower(layout COLLATE "C"), ',[ \t\r\n]*$', ''), ',');
    base text := 'default';
    item text;
    key text;
    settings jsonb := '{}';
    f snowflake_catalog.fields;
    width integer;
    epoch_ms numeric;
BEGIN
    PERFORM snowflake_catalog.require_syntax(octet_length(layout) <= 255, layout,
        format('The text is too long: %s bytes, where the limit is 255.', octet_length(layout)));
    IF coalesce(items[1], '') !~ '=' THEN
        base := btrim(coalesce(items[1], ''), spaces);
        items := items[2:];
    END IF;
    FOREACH item IN ARRAY items LOOP
        key := btrim(split_part(item, '=', 1), spaces);
        PERFORM snowflake_catalog.require_syntax(item ~ '^[^=]*=[^=]*$', layout,
                    format('Expected one key=value between commas, not "%s".', btrim(item, spaces))),
                snowflake_catalog.require_syntax(key IN ('epoch', 'time_bits', 'shard_bits', 'sequence_bits', 'tick', 'low_field'), layout,
                    format('Unknown key "%s"; the keys are epoch, time_bits, shard_bits and sequence_bits.', key)),
                snowflake_catalog.require_syntax(NOT settings ? key, layout, format('Key "%s" is repeated.', key));
        settings := settings || jsonb_build_object(key, btrim(split_part(item, '=', 2), spaces));
        PERFORM snowflake_catalog.require_syntax(key NOT LIKE '%bits' OR settings ->> key ~ '^0*([1-5]?[0-9]|6[0-3])$', layout,
            format('%s must be a whole number from 0 to 63, not "%s".', key, settings ->> key));
    END LOOP;
    IF base = 'sonyflake' OR settings ->> 'tick' !~ '^(1\s*ms|1000\s*us)$' OR settings ->> 'low_field' <> 'sequence' THEN
        RAISE feature_not_supported USING MESSAGE = format('layout "%s" needs the C edition of snowflake_id', layout);
    END IF;

    f := snowflake_catalog.preset(base);
    PERFORM snowflake_catalog.require_syntax(f IS NOT NULL, layout, format('There is no preset named "%s".', base));
    epoch_ms := CASE WHEN settings ? 'epoch' THEN snowflake_catalog.parse_epoch(layout, settings ->> 'epoch') ELSE f.epoch_ms END;
    width := f.time_bits + f.shard_bits + f.sequence_bits;
    f.shard_bits := coalesce((settings ->> 'shard_bits')::integer, f.shard_bits);
    f.sequence_bits := coalesce((settings ->> 'sequence_bits')::integer, f.sequence_bits);
    f.time_bits := coalesce((settings ->> 'time_bits')::integer, width - f.shard_bits - f.sequence_bits);

    PERFORM snowflake_catalog.require_syntax(holds, layout, problem) FROM (VALUES
        (epoch_ms BETWEEN 0 AND 253402300799999, 'The epoch must lie in the years 1970 to 9999.'),
        (f.shard_bits <= 31, 'shard_bits must be at most 31, for a shard to fit in type integer.'),
        (f.sequence_bits <= 31, 'sequence_bits must be at most 31, for a sequence to fit in type integer.'),
        (f.time_bits >= 1, 'time_bits must be at least 1.'),
        (f.time_bits + f.shard_bits + f.sequence_bits <= 63, 'time_bits, shard_bits and sequence_bits must add up to at most 63; the 64th bit is the sign.'),
        (epoch_ms + snowflake_catalog.field_max(f.time_bits) <= 9224318015999999,
         'time_bits is too large for the last millisecond to fit in type timestamptz; set it to 52 or less.')) rules (holds, problem);
    f.epoch_ms := epoch_ms;
    RETURN f;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.parse_layout IS 'a layout''s text, parsed';

-- This is inlined, so that a preset costs only a comparison.
CREATE FUNCTION snowflake_catalog.fields_of(layout text) RETURNS snowflake_catalog.fields
    IMMUTABLE PARALLEL SAFE LANGUAGE sql
    RETURN coalesce(snowflake_catalog.preset(layout), snowflake_catalog.parse_layout(layout));
COMMENT ON FUNCTION snowflake_catalog.fields_of IS 'a layout, parsed';

CREATE FUNCTION snowflake_catalog.layout_text(f snowflake_catalog.fields) RETURNS text
    STABLE PARALLEL SAFE LANGUAGE sql
    RETURN coalesce(
        (SELECT name::text FROM @extschema@.snowflake_layout_presets() name WHERE snowflake_catalog.preset(name) = f),
        format('epoch=%s, time_bits=%s, shard_bits=%s, sequence_bits=%s',
               to_char(snowflake_catalog.time_of_ms(f.epoch_ms) AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"'),
               f.time_bits, f.shard_bits, f.sequence_bits));
COMMENT ON FUNCTION snowflake_catalog.layout_text IS 'a layout''s canonical text';

CREATE FUNCTION snowflake_catalog.layout_eq(@extschema@.snowflake_layout, @extschema@.snowflake_layout) RETURNS boolean
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE sql RETURN snowflake_catalog.fields_of($1) = snowflake_catalog.fields_of($2);
COMMENT ON FUNCTION snowflake_catalog.layout_eq IS 'implementation of = operator';

CREATE FUNCTION snowflake_catalog.layout_ne(@extschema@.snowflake_layout, @extschema@.snowflake_layout) RETURNS boolean
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE sql RETURN NOT snowflake_catalog.layout_eq($1, $2);
COMMENT ON FUNCTION snowflake_catalog.layout_ne IS 'implementation of <> operator';

DO $$
BEGIN
    IF current_setting('snowflake_id_script.is_new')::boolean THEN
        ALTER DOMAIN @extschema@.snowflake_layout
            ADD CONSTRAINT parses CHECK ((snowflake_catalog.fields_of(VALUE)).time_bits > 0);
        CREATE OPERATOR @extschema@.= (
            LEFTARG = @extschema@.snowflake_layout, RIGHTARG = @extschema@.snowflake_layout, FUNCTION = snowflake_catalog.layout_eq);
        CREATE OPERATOR @extschema@.<> (
            LEFTARG = @extschema@.snowflake_layout, RIGHTARG = @extschema@.snowflake_layout, FUNCTION = snowflake_catalog.layout_ne);
    END IF;
END
$$;

CREATE FUNCTION @extschema@.snowflake_layout_info(
    layout @extschema@.snowflake_layout DEFAULT 'default',
    OUT epoch timestamptz, OUT horizon timestamptz,
    OUT time_bits integer, OUT shard_bits integer, OUT sequence_bits integer,
    OUT shard_count bigint, OUT ids_per_millisecond bigint)
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE sql
BEGIN ATOMIC
    SELECT snowflake_catalog.time_of_ms(epoch_ms), snowflake_catalog.time_of_ms(epoch_ms + snowflake_catalog.field_max(f.time_bits)),
           f.time_bits, f.shard_bits, f.sequence_bits, 1::bigint << f.shard_bits, 1::bigint << f.sequence_bits
    FROM snowflake_catalog.fields_of(layout) f;
END;
COMMENT ON FUNCTION @extschema@.snowflake_layout_info(@extschema@.snowflake_layout) IS 'a layout''s life, widths and capacity';
