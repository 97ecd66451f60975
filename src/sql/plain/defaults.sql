--
-- Finding out what a column's default mints.
--
-- SQL cannot walk an expression's tree.  So these routines read the text that PostgreSQL prints for the expression, and
-- the bodies of the SQL functions that it calls.  The results must agree with those of src/columns/defaults.c.  The
-- test sql/defaults.sql runs the same cases on both editions.
--

-- String literals and comments are matched as whole tokens, so that we find no calls inside them.  Only the last
-- statement is searched, since it alone gives a function's result.
CREATE FUNCTION snowflake_catalog.calls_in(source text) RETURNS TABLE (function pg_proc, arguments text[])
    STABLE STRICT ROWS 2 LANGUAGE plpgsql
    SET search_path = pg_catalog, pg_temp SET standard_conforming_strings = on AS $$
DECLARE
    literal CONSTANT text := '''[^'']*''';
    identifier CONSTANT text := '(?:[[:alpha:]_]\w*|"[^"]+")';
    tokens CONSTANT text[] := ARRAY(
        SELECT m[1] FROM regexp_matches(source, format('(%s|--[^\n]*|/\*(?:[^*]|\*+[^*/])*\*+/|%2$s(?:\.%2$s)?|.)',
                                                       literal, identifier), 'g') m
        WHERE m[1] !~ '^(--|/\*)');
    name text[];
    depth integer;
BEGIN
    FOR place IN coalesce((SELECT max(p) FROM unnest(array_positions(tokens, ';')) p
                           WHERE array_to_string(tokens[p:], '') !~ '^[;\s]*(END\s*)?$'), 1) .. cardinality(tokens)
    LOOP
        -- A call is a name before an opening parenthesis.  But a name after a closing parenthesis is an alias, as in
        -- "(SELECT 1) t (n)".
        CONTINUE WHEN tokens[place] !~ '^[[:alpha:]_"].' OR tokens[place - 2:place - 1] = '{)," "}'
                      OR array_to_string(tokens[place + 1:place + 9], '') !~ '^\s*\(';
        name := parse_ident(tokens[place]);
        depth := 0;
        arguments := '{""}';
        FOR later IN place + 1 .. cardinality(tokens) LOOP
            depth := depth - (tokens[later] = ')')::integer;
            EXIT WHEN depth = 0 AND tokens[later] = ')';
            IF depth = 1 AND tokens[later] = ',' THEN
                arguments := arguments || text '';
            ELSIF depth > 0 THEN
                arguments[cardinality(arguments)] := arguments[cardinality(arguments)] || tokens[later];
            END IF;
            depth := depth + (tokens[later] = '(')::integer;
        END LOOP;
        arguments := ARRAY(SELECT btrim(a, E' \t\r\n') FROM unnest(arguments) a WHERE a ~ '\S');
        RETURN QUERY
        SELECT p, arguments FROM pg_proc p JOIN pg_namespace n ON n.oid = pronamespace
        WHERE proname = name[cardinality(name)]::name AND nspname <> 'pg_catalog'
          AND (cardinality(name) = 1 OR nspname = name[1])
          AND cardinality(arguments) BETWEEN pronargs - pronargdefaults AND pronargs;
    END LOOP;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.calls_in IS 'each function that a text may call, with the text of its arguments';

-- Returns null if the function is in another language.  It also returns null from a depth of 4, which ends the search
-- of a function that calls itself.
CREATE FUNCTION snowflake_catalog.body_of(function pg_proc, depth integer) RETURNS text
    STABLE LANGUAGE sql SET search_path = pg_catalog, pg_temp
BEGIN ATOMIC
    SELECT coalesce(pg_get_function_sqlbody((function).oid), (function).prosrc) FROM pg_language
    WHERE oid = (function).prolang AND lanname = 'sql' AND depth < 4;
END;
COMMENT ON FUNCTION snowflake_catalog.body_of IS 'the text of an SQL function';

-- "known" maps the enclosing function's parameters to their values, both by name and by number.
CREATE FUNCTION snowflake_catalog.value_of(expression text, known jsonb, depth integer) RETURNS text
    STABLE STRICT LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET standard_conforming_strings = on AS $$
DECLARE
    call record;
BEGIN
    -- Casts and outer parentheses change no value that we care about.
    expression := regexp_replace(expression, '(\s*::\s*[\w". ]+)+$', '');
    expression := regexp_replace(expression, '^CAST\s*\((.*)\s+AS\s+[\w". ]+\)$', '\1', 'i');
    IF expression ~ '^(''[^'']*''|-?\d+)$' THEN
        RETURN btrim(expression, '''');
    ELSIF expression ~ '^[\w$".]+$' THEN
        RETURN known ->> array_to_string(parse_ident(replace(expression, '$', '_')), '.');
    ELSIF expression ~ '^\(.*\)$' THEN
        RETURN snowflake_catalog.value_of(substr(expression, 2, length(expression) - 2), known, depth);
    ELSIF expression !~ '^[\w".]+\s*\([^()]*\)$' THEN
        RETURN NULL;
    END IF;

    SELECT * INTO STRICT call FROM snowflake_catalog.calls_in(expression);
    IF (call.function).proname = 'snowflake_local_shard' THEN
        RETURN snowflake_catalog.whichever_is_local();
    ELSIF (call.function).proname = 'guard_batch' THEN
        RETURN 'default';
    END IF;
    RETURN snowflake_catalog.value_of(
        regexp_replace(snowflake_catalog.body_of(call.function, depth),
                       '^\s*(RETURN|(BEGIN ATOMIC\s+)?SELECT)\s+|(\s+AS\s+\w+)?\s*(;\s*(END)?\s*)?$', '', 'gi'),
        snowflake_catalog.parameter_values(call.function, call.arguments, known, depth), depth + 1);
EXCEPTION WHEN no_data_found OR too_many_rows OR invalid_parameter_value THEN
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.value_of IS 'the constant that an expression stands for, or null';

CREATE FUNCTION snowflake_catalog.parameter_values(function pg_proc, arguments text[], known jsonb, depth integer)
    RETURNS jsonb STABLE LANGUAGE sql SET search_path = pg_catalog, pg_temp SET standard_conforming_strings = on
BEGIN ATOMIC
    SELECT coalesce(jsonb_object_agg(key, value), '{}')
    FROM generate_series(1, (function).pronargs) place,
         snowflake_catalog.value_of(coalesce(
             (SELECT named[2] FROM unnest(arguments) argument,
                                   regexp_match(argument, '^"?(\w+)"?\s*(?:=>|:=)\s*(.*)') named
              WHERE lower(named[1]) = lower((function).proargnames[place])),
             CASE WHEN arguments[place] !~ '^"?\w+"?\s*(=>|:=)' THEN arguments[place] END,
             pg_get_function_arg_default((function).oid, place)), known, depth) value,
         coalesce((function).proargnames[place], '') name,
         unnest(ARRAY['_' || place::text, name, (function).proname::text || '.' || name]) key;
END;
COMMENT ON FUNCTION snowflake_catalog.parameter_values IS 'the constants that a call passes, by name and by number';

CREATE FUNCTION snowflake_catalog.mintings_in(source text, known jsonb, depth integer)
    RETURNS TABLE (shard text, layout text)
    STABLE STRICT LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    call record;
    passed jsonb;
BEGIN
    FOR call IN SELECT * FROM snowflake_catalog.calls_in(source) LOOP
        passed := snowflake_catalog.parameter_values(call.function, call.arguments, known, depth);
        IF (call.function).proname ~ '^next_snowflake_ids?$' AND passed ? 'shard' THEN
            RETURN QUERY
            SELECT passed ->> 'shard', CASE WHEN passed ? 'layout' THEN passed ->> 'layout' ELSE 'default' END;
        ELSE
            RETURN QUERY SELECT * FROM snowflake_catalog.mintings_in(
                snowflake_catalog.body_of(call.function, depth), passed, depth + 1);
        END IF;
    END LOOP;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.mintings_in IS 'the constant arguments of each minting call that a text leads to';

CREATE FUNCTION snowflake_catalog.minting_of(
    expression pg_node_tree, OUT mints boolean, OUT shard integer, OUT layout @extschema@.snowflake_layout)
    STABLE STRICT LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET standard_conforming_strings = on AS $$
DECLARE
    layouts text[];
BEGIN
    SELECT count(*) > 0, array_agg(m.layout),
           CASE WHEN count(DISTINCT coalesce(m.shard, '')) = 1 THEN substring(min(m.shard) FROM '^-?\d{1,10}$') END
    INTO mints, layouts, shard
    FROM snowflake_catalog.mintings_in(pg_get_expr(expression, 0), '{}', 0) m;

    SELECT min(canonical) INTO layout FROM unnest(layouts) given,
        LATERAL (SELECT CASE WHEN given IS NOT NULL
                 THEN snowflake_catalog.layout_text(snowflake_catalog.fields_of(given)) END) c (canonical)
    HAVING count(DISTINCT coalesce(canonical, '')) = 1;
EXCEPTION WHEN invalid_text_representation OR feature_not_supported OR numeric_value_out_of_range THEN
    -- An invalid layout in a default must fail only when the default is used, so here it counts as unknown.
    layout := NULL;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.minting_of
    IS 'whether a default mints, and its shard and layout unless they are computed';
