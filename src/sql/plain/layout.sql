--
-- Layouts.
--
-- In the plain edition a layout is stored as the text that it was given as, and is parsed at each use.  The parser must
-- accept what src/core/layout_text.c accepts.
--

-- Keep the parameter's default.  Existing installations have it, and CREATE OR REPLACE cannot remove a default.
CREATE FUNCTION snowflake_catalog.preset(name text DEFAULT 'default') RETURNS snowflake_catalog.fields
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

CREATE FUNCTION snowflake_catalog.preset_names() RETURNS text[]
    IMMUTABLE PARALLEL SAFE LANGUAGE sql
    RETURN '{default, classic, js, instagram, twitter, discord, pgedge, clickhouse, mastodon}'::text[];
COMMENT ON FUNCTION snowflake_catalog.preset_names IS 'the names that preset knows';

CREATE FUNCTION @extschema@.snowflake_layout_presets() RETURNS SETOF @extschema@.snowflake_layout
    STABLE PARALLEL SAFE ROWS 9 LANGUAGE sql
    RETURN unnest(snowflake_catalog.preset_names());
COMMENT ON FUNCTION @extschema@.snowflake_layout_presets() IS 'the layouts that have names';

-- Days and milliseconds are added separately, because multiplying an interval by a large number is inexact.
CREATE FUNCTION snowflake_catalog.time_of_ms(ms bigint) RETURNS timestamptz
    IMMUTABLE PARALLEL SAFE LANGUAGE sql
    RETURN (timestamp 'epoch' + make_interval(days => (ms / 86400000)::integer) + ms % 86400000 * interval '1 ms')
        AT TIME ZONE 'UTC';
COMMENT ON FUNCTION snowflake_catalog.time_of_ms IS 'the time of a Unix millisecond';

CREATE FUNCTION snowflake_catalog.ms_of_time(moment timestamptz) RETURNS numeric
    IMMUTABLE PARALLEL SAFE LANGUAGE sql
    RETURN extract(epoch FROM moment AT TIME ZONE 'UTC') * 1000;
COMMENT ON FUNCTION snowflake_catalog.ms_of_time IS 'a time in Unix milliseconds, with any fraction';

CREATE FUNCTION snowflake_catalog.field_max(bits integer) RETURNS bigint
    IMMUTABLE PARALLEL SAFE LANGUAGE sql
    RETURN ~(-1::bigint << bits);
COMMENT ON FUNCTION snowflake_catalog.field_max IS 'the greatest number that fits in so many bits';

CREATE FUNCTION snowflake_catalog.refuse_layout(layout text, problem text) RETURNS void
    IMMUTABLE PARALLEL SAFE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RAISE invalid_text_representation USING
        MESSAGE = format('invalid input syntax for type snowflake_layout: "%s"', left(layout, 100)), DETAIL = problem,
        HINT = 'Give a name from snowflake_layout_presets(), '
               'or settings such as ''epoch=2020-01-01, shard_bits=12, sequence_bits=10''.';
END
$$;
COMMENT ON FUNCTION snowflake_catalog.refuse_layout IS 'raises the error for a layout''s text';

CREATE FUNCTION snowflake_catalog.parse_epoch(layout text, value text) RETURNS numeric
    IMMUTABLE PARALLEL SAFE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    ymd text[] := string_to_array(translate(left(value, 10), '/', '-'), '-');
    first_of_month date;
    time_part text[];
BEGIN
    IF value ~ '^[0-9]+$' THEN
        IF value ~ '^0*(19[7-9][0-9]|2[0-9]{3})((0[1-9]|1[0-2])(0[1-9]|[12][0-9]|3[01]))?$' THEN
            PERFORM snowflake_catalog.refuse_layout(layout,
                format('The epoch %s is ambiguous between a date and Unix milliseconds; write it as YYYY-MM-DD.',
                       value));
        END IF;
        RETURN value::numeric;
    ELSIF value ~ '^([-+_0-9][_0-9]{8}|0x)' OR value ~ '^[-+_0-9][_0-9 .''+elmnsu]*$' AND value !~ '[.].*[.]' THEN
        PERFORM snowflake_catalog.refuse_layout(layout,
            format('The epoch must be a whole number of Unix milliseconds, such as 1288834974657, not "%s".', value));
    END IF;

    IF value !~ (E'^[0-9]{4}(-[0-9]{2}-|/[0-9]{2}/)[0-9]{2}'
                 '(([ \t]*t|[ \t]+)([01][0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9]([.][0-9]{0,3}0*)?)?)?'
                 '[ \t]*(z|utc|[-+](0[0-9]|1[0-5])(:?[0-5][0-9])?)?$') THEN
        PERFORM snowflake_catalog.refuse_layout(layout,
            'The epoch must be Unix milliseconds or ISO 8601 in whole milliseconds, '
            'such as 2020-01-31 or 2020-01-31T12:00:00+02:00.');
    END IF;
    first_of_month := CASE WHEN ymd[1] <> '0000' AND ymd[2] BETWEEN '01' AND '12'
                           THEN make_date(ymd[1]::integer, ymd[2]::integer, 1) END;
    IF (extract(day FROM first_of_month + (ymd[3]::integer - 1)) = ymd[3]::integer) IS NOT TRUE THEN
        PERFORM snowflake_catalog.refuse_layout(layout,
                                                'The epoch''s date does not exist; the order is year, month, day.');
    END IF;

    -- The time of day, then the offset's sign, hours and minutes.
    IF length(value) > 10 THEN
        time_part := regexp_match(substr(value, 11), E'^[ \tt]*([0-9:.]*)[^-+]*([-+]?)([0-9]{0,2}):?([0-9]*)');
    END IF;
    RETURN 1000 * ((first_of_month - date 'epoch' + ymd[3]::integer - 1) * 86400.0
        + coalesce(extract(epoch FROM nullif(rtrim(time_part[1], '.'), '')::time), 0)
        - coalesce((time_part[2] || '1')::integer
                   * (('0' || time_part[3])::integer * 3600 + ('0' || time_part[4])::integer * 60), 0));
END
$$;
COMMENT ON FUNCTION snowflake_catalog.parse_epoch IS 'a layout''s epoch, in Unix milliseconds';

CREATE FUNCTION snowflake_catalog.parse_layout(layout text) RETURNS snowflake_catalog.fields
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    spaces CONSTANT text := E' \t\r\n';
    items text[];
    base text := 'default';
    item text;
    key text;
    value text;
    keys text[];
    problem text;
    f snowflake_catalog.fields;
    width integer;
    epoch_ms numeric;
BEGIN
    IF octet_length(layout) > 255 THEN
        PERFORM snowflake_catalog.refuse_layout(
            layout, format('The text is too long: %s bytes, where the limit is 255.', octet_length(layout)));
    END IF;
    items := string_to_array(regexp_replace(lower(layout COLLATE "C"), E',[ \t\r\n]*$', ''), ',');
    IF coalesce(strpos(items[1], '='), 0) = 0 THEN
        base := btrim(coalesce(items[1], ''), spaces);
        items := items[2:];
    END IF;
    f := snowflake_catalog.preset(base);
    epoch_ms := f.epoch_ms;
    width := f.time_bits + f.shard_bits + f.sequence_bits;
    IF base = 'sonyflake' THEN
        RAISE feature_not_supported USING MESSAGE = format('layout "%s" needs the C edition of snowflake_id', layout);
    END IF;
    problem := CASE WHEN width IS NULL THEN format('There is no preset named "%s".', base) END;

    FOREACH item IN ARRAY items LOOP
        key := btrim(split_part(item, '=', 1), spaces);
        value := btrim(split_part(item, '=', 2), spaces);
        IF value ~ '^[0-9]+(_[0-9]+)*[ln]?$' THEN
            value := translate(value, '_ln', '');
        END IF;
        problem := coalesce(problem, CASE
            WHEN item !~ '^[^=]*=[^=]*$'
                THEN format('Expected one key=value between commas, not "%s".', btrim(item, spaces))
            WHEN key = ANY (keys) THEN format('Key "%s" is repeated.', key)
            WHEN key IN ('epoch', 'tick', 'low_field') THEN NULL
            WHEN key NOT IN ('time_bits', 'shard_bits', 'sequence_bits')
                THEN format('Unknown key "%s"; the keys are epoch, time_bits, shard_bits and sequence_bits.', key)
            WHEN value !~ '^0*([1-5]?[0-9]|6[0-3])$'
                THEN format('%s must be a whole number from 0 to 63, not "%s".', key, value) END);
        EXIT WHEN problem IS NOT NULL;
        keys := keys || key;
        CASE key
            WHEN 'epoch' THEN epoch_ms := snowflake_catalog.parse_epoch(layout, value);
            WHEN 'time_bits' THEN f.time_bits := value::integer;
            WHEN 'shard_bits' THEN f.shard_bits := value::integer;
            WHEN 'sequence_bits' THEN f.sequence_bits := value::integer;
            ELSE
                IF key || '=' || value !~ '^(tick=(1 *ms|1000 *us)|low_field=sequence)$' THEN
                    RAISE feature_not_supported USING
                        MESSAGE = format('layout "%s" needs the C edition of snowflake_id', layout);
                END IF;
        END CASE;
    END LOOP;
    IF ('time_bits' = ANY (keys)) IS NOT TRUE THEN
        f.time_bits := width - f.shard_bits - f.sequence_bits;
    END IF;

    problem := coalesce(problem, CASE
        WHEN 'time_bits' = ANY (keys) AND f.time_bits > 1 AND f.time_bits + f.shard_bits + f.sequence_bits = 64
            THEN format('The widths add up to 64, so time_bits counts the sign bit; write time_bits=%s.',
                        f.time_bits - 1)
        WHEN epoch_ms NOT BETWEEN 0 AND 253402300799999 THEN 'The epoch must lie in the years 1970 to 9999.'
        WHEN f.shard_bits > 31 THEN 'shard_bits must be at most 31, for a shard to fit in type integer.'
        WHEN f.sequence_bits > 31 THEN 'sequence_bits must be at most 31, for a sequence to fit in type integer.'
        WHEN f.time_bits < 1 THEN 'time_bits must be at least 1.'
        WHEN f.time_bits + f.shard_bits + f.sequence_bits > 63
            THEN 'time_bits, shard_bits and sequence_bits must add up to at most 63; the 64th bit is the sign.'
        WHEN epoch_ms + snowflake_catalog.field_max(f.time_bits) > 9224318015999999
            THEN 'time_bits is too large for the last millisecond to fit in type timestamptz; '
                 'set it to 52 or less.' END);
    IF problem IS NOT NULL THEN
        PERFORM snowflake_catalog.refuse_layout(layout, problem);
    END IF;
    f.epoch_ms := epoch_ms;
    RETURN f;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.parse_layout IS 'a layout''s text, parsed';

-- The planner inlines this function, so a preset costs only a comparison of names.
CREATE FUNCTION snowflake_catalog.fields_of(layout text) RETURNS snowflake_catalog.fields
    IMMUTABLE PARALLEL SAFE LANGUAGE sql
    RETURN coalesce(snowflake_catalog.preset(layout), snowflake_catalog.parse_layout(layout));
COMMENT ON FUNCTION snowflake_catalog.fields_of IS 'a layout, parsed';

-- The warning is not part of parsing, which may happen for every row.  When the planner inlines a caller with a
-- constant layout, it evaluates this function once, so the warning appears once for the plan.
CREATE FUNCTION snowflake_catalog.doubted(layout @extschema@.snowflake_layout) RETURNS @extschema@.snowflake_layout
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    is_number CONSTANT boolean :=
        left(layout, 256) COLLATE "C" ~* 'epoch[[:space:]]*=[[:space:]]*[0-9_]+[ln]?[[:space:]]*(,|$)';
    epoch bigint;
    doubt text;
BEGIN
    -- A date with no time of day gets no warning.  Several presets begin on a New Year's Day, which anyone might choose
    -- as an epoch.
    IF NOT is_number AND strpos(layout, ':') = 0 THEN
        RETURN layout;
    END IF;
    epoch := (snowflake_catalog.parse_layout(layout)).epoch_ms;
    IF is_number AND (epoch BETWEEN 1 AND 31535999999
       OR epoch::text ~ '^(19[7-9][0-9]|2[0-9]{3})(0[1-9]|1[0-2])(0[1-9]|[12][0-9]|3[01])[0-9]{4}([0-9]{2})?$') THEN
        doubt := 'Epochs are Unix milliseconds. Add three zeros to seconds, and write a date as YYYY-MM-DD.';
    ELSIF layout ~ '^[^,]*=' AND layout COLLATE "C" !~* '_bits' THEN
        -- Whoever copies an epoch from another generator's manual probably means its widths too.
        SELECT format('That is the epoch of the preset "%s", but the widths stay the default ones. '
                      'Name the preset, or give the widths.', (array_agg(name ORDER BY place))[1]) INTO doubt
        FROM unnest(snowflake_catalog.preset_names()) WITH ORDINALITY p (name, place), snowflake_catalog.preset(name) f
        WHERE f.epoch_ms = epoch
        HAVING bool_and(f.shard_bits <> (snowflake_catalog.preset('default')).shard_bits);
    END IF;
    IF doubt IS NOT NULL THEN
        RAISE WARNING 'the epoch of layout "%" may be misread', left(layout, 100) USING DETAIL = doubt;
    END IF;
    RETURN layout;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.doubted IS 'its argument, with a warning if its epoch may be misread';

CREATE FUNCTION snowflake_catalog.layout_text(f snowflake_catalog.fields) RETURNS text
    STABLE PARALLEL SAFE LANGUAGE sql
    RETURN coalesce(
        (SELECT name::text FROM @extschema@.snowflake_layout_presets() name WHERE snowflake_catalog.preset(name) = f),
        format('epoch=%s, time_bits=%s, shard_bits=%s, sequence_bits=%s',
               to_char(snowflake_catalog.time_of_ms(f.epoch_ms) AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"'),
               f.time_bits, f.shard_bits, f.sequence_bits));
COMMENT ON FUNCTION snowflake_catalog.layout_text IS 'a layout''s canonical text';

CREATE FUNCTION snowflake_catalog.layout_eq(@extschema@.snowflake_layout, @extschema@.snowflake_layout) RETURNS boolean
    IMMUTABLE STRICT PARALLEL SAFE
    LANGUAGE sql RETURN snowflake_catalog.fields_of($1) = snowflake_catalog.fields_of($2);
COMMENT ON FUNCTION snowflake_catalog.layout_eq IS 'implementation of = operator';

CREATE FUNCTION snowflake_catalog.layout_ne(@extschema@.snowflake_layout, @extschema@.snowflake_layout) RETURNS boolean
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE sql RETURN NOT snowflake_catalog.layout_eq($1, $2);
COMMENT ON FUNCTION snowflake_catalog.layout_ne IS 'implementation of <> operator';

-- Drop the check that an earlier version put on the domain.  While that check exists, a constant layout is parsed
-- again at run time, and not just once by the planner.
ALTER DOMAIN @extschema@.snowflake_layout DROP CONSTRAINT IF EXISTS parses;
DROP FUNCTION IF EXISTS snowflake_catalog.doubt_widths;

DO $$
BEGIN
    IF NOT EXISTS (SELECT FROM pg_operator WHERE oprcode = 'snowflake_catalog.layout_eq'::regproc) THEN
        CREATE OPERATOR @extschema@.= (FUNCTION = snowflake_catalog.layout_eq,
            LEFTARG = @extschema@.snowflake_layout, RIGHTARG = @extschema@.snowflake_layout);
    END IF;
    IF NOT EXISTS (SELECT FROM pg_operator WHERE oprcode = 'snowflake_catalog.layout_ne'::regproc) THEN
        CREATE OPERATOR @extschema@.<> (FUNCTION = snowflake_catalog.layout_ne,
            LEFTARG = @extschema@.snowflake_layout, RIGHTARG = @extschema@.snowflake_layout);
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
    SELECT snowflake_catalog.time_of_ms(epoch_ms),
           snowflake_catalog.time_of_ms(epoch_ms + snowflake_catalog.field_max(f.time_bits)),
           f.time_bits, f.shard_bits, f.sequence_bits, 1::bigint << f.shard_bits, 1::bigint << f.sequence_bits
    FROM snowflake_catalog.fields_of(snowflake_catalog.doubted(layout)) f;
END;
COMMENT ON FUNCTION @extschema@.snowflake_layout_info(@extschema@.snowflake_layout)
    IS 'a layout''s life, widths and capacity';
