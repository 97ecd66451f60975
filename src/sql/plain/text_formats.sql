--
-- An ID as text in a named format, with the results and errors of src/api/text_forms.c.
--

CREATE FUNCTION snowflake_catalog.is_base62(format text) RETURNS boolean
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF format COLLATE "C" !~* '^[[:space:]]*base *(32|62)[[:space:]]*$' THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('unknown format "%s"', left(format, 100)), HINT = 'The formats are base32 and base62.';
    END IF;
    RETURN strpos(format COLLATE "C", '62') > 0;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.is_base62 IS 'true for base62 and false for base32; refuses any other format';

-- The digits are in ASCII order, so that the texts sort bytewise as the IDs do.
CREATE FUNCTION snowflake_catalog.base62_digits() RETURNS text
    IMMUTABLE PARALLEL SAFE LANGUAGE sql
    RETURN '0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz';
COMMENT ON FUNCTION snowflake_catalog.base62_digits IS 'the alphabet of base62';

CREATE FUNCTION @extschema@.snowflake_to_text(id bigint, format text) RETURNS text
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    result text := '';
BEGIN
    -- A negative ID also goes to the base32 function, so that both formats refuse it with the same error.
    IF NOT snowflake_catalog.is_base62(format) OR id < 0 THEN
        RETURN @extschema@.snowflake_to_text(id);
    END IF;
    FOR place IN 1 .. 11 LOOP
        result := substr(snowflake_catalog.base62_digits(), (id % 62)::integer + 1, 1) || result;
        id := id / 62;
    END LOOP;
    RETURN result;
END
$$;
COMMENT ON FUNCTION @extschema@.snowflake_to_text(bigint, text) IS 'an ID in base32 or base62';

CREATE FUNCTION @extschema@.snowflake_from_text(text, format text) RETURNS bigint
    IMMUTABLE STRICT PARALLEL SAFE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    digits text COLLATE "C" := btrim($1, E' \t\r\n');
    problem text;
    id bigint := 0;
BEGIN
    IF NOT snowflake_catalog.is_base62(format) THEN
        RETURN @extschema@.snowflake_from_text($1);
    END IF;
    problem := CASE WHEN digits = '' THEN 'It is empty.'
                    WHEN digits !~ '^[0-9A-Za-z]+$' THEN 'Only digits and the letters A to Z and a to z are allowed.'
                    WHEN length(digits) > 11 THEN 'It is longer than 11 characters.'
                    WHEN lpad(digits, 11, '0') > 'AzL8n0Y58m7' THEN 'It is above the largest ID, AzL8n0Y58m7.' END;
    IF problem IS NOT NULL THEN
        RAISE invalid_text_representation USING
            MESSAGE = format('invalid text for an ID: "%s"', left($1, 100)), DETAIL = problem,
            HINT = 'Pass what snowflake_to_text returns for base62, in the same case.';
    END IF;
    FOR place IN 1 .. length(digits) LOOP
        id := id * 62 + (strpos(snowflake_catalog.base62_digits(), substr(digits, place, 1)) - 1);
    END LOOP;
    RETURN id;
END
$$;
COMMENT ON FUNCTION @extschema@.snowflake_from_text(text, text) IS 'the inverse of snowflake_to_text';
