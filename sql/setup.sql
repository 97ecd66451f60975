-- Shows an error with its SQLSTATE, and with the times masked.
CREATE FUNCTION failure(statement text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE statement;
    RETURN 'no error';
EXCEPTION WHEN OTHERS THEN
    RETURN SQLSTATE || ' ' || regexp_replace(SQLERRM, '\d{4}-\d\d-\d\d [\d:.+]+', '<time>', 'g');
END
$$;

-- A query's plan, with the numbers that stand for IDs masked.
CREATE FUNCTION plan(query text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    line text;
    lines text[];
BEGIN
    FOR line IN EXECUTE 'EXPLAIN (COSTS OFF) ' || query LOOP
        lines := lines || regexp_replace(line, '\d{12,}', '<id>', 'g');
    END LOOP;
    RETURN array_to_string(lines, E'\n');
END
$$;

-- A query's rows in a fixed order, with the rewrites on or off.
CREATE FUNCTION answer(query text, rewrites boolean) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    result text;
BEGIN
    PERFORM set_config('snowflake_id.enable_rewrites', rewrites::text, true);
    EXECUTE format('SELECT coalesce(string_agg(r::text, '' '' ORDER BY r::text), '''') FROM (%s) r', query) INTO result;
    SET LOCAL snowflake_id.enable_rewrites = DEFAULT;
    RETURN result;
END
$$;

CREATE FUNCTION run(statements text[]) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    statement text;
BEGIN
    FOREACH statement IN ARRAY statements LOOP
        EXECUTE statement;
    END LOOP;
END
$$;

-- An error in full, with the times and IDs masked.
CREATE FUNCTION refusal(statement text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    detail text;
    hint text;
BEGIN
    EXECUTE statement;
    RETURN 'no error';
EXCEPTION WHEN OTHERS THEN
    GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL, hint = PG_EXCEPTION_HINT;
    RETURN masked(concat_ws(E'\n    ', SQLSTATE || ' ' || SQLERRM, nullif(detail, ''), nullif(hint, '')));
END
$$;
CREATE FUNCTION masked(message text) RETURNS text LANGUAGE sql
    RETURN regexp_replace(regexp_replace(regexp_replace(message,
        '\d{4}-\d\d-\d\d [\d:.+-]+\d', '<time>', 'g'), '\d{12,}', '<id>', 'g'), '_p\d{8}(_\d{6})?\y(?!\.$)', '_p<day>', 'g');
