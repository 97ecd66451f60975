--
-- Finding out what a column's default mints.
--
-- SQL cannot walk an expression's tree, so this reads the text that PostgreSQL
-- prints for it, and the bodies of the SQL functions that it calls.  An
-- argument that is not a literal, or a function that returns one, counts as computed.
--

-- The manual has users wrap a custom layout in a function, so that it is parsed only once.
CREATE FUNCTION snowflake_catalog.constant_of(call text) RETURNS text
    STABLE LANGUAGE sql SET search_path = pg_catalog, pg_temp
BEGIN ATOMIC
    SELECT substring(pg_get_function_sqlbody(oid) FROM '^RETURN (.*)') FROM pg_proc
    WHERE pronargs = 0 AND prosqlbody IS NOT NULL AND oid::regprocedure::text = regexp_replace(call, '^\w+ => ', '');
END;
COMMENT ON FUNCTION snowflake_catalog.constant_of IS 'the expression that a call with no arguments stands for';

CREATE FUNCTION snowflake_catalog.minting_calls(source text, depth integer) RETURNS TABLE (shard integer, layout text)
    STABLE STRICT LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET standard_conforming_strings = on AS $$
DECLARE
    literal CONSTANT text := '''[^'']*''';
    identifier CONSTANT text := '(?:\w+|"[^"]+")';
    balanced text := format('(?:[^()'']|%s)*', literal);
    call text[];
    argument text;
    place integer;
BEGIN
    FOR level IN 1 .. 4 LOOP
        balanced := format('(?:[^()'']|%s|\(%s\))*', literal, balanced);
    END LOOP;

    -- Matching literals and comments too keeps us from looking inside them.
    FOR call IN SELECT regexp_matches(source, format('%s|--[^\n]*|\mnext_snowflake_id\s*\((%s)\)', literal, balanced),
                                      'gi') LOOP
        CONTINUE WHEN call[1] IS NULL;
        shard := NULL;
        layout := 'default';
        FOR argument, place IN
            SELECT btrim(match[1], E' \t\r\n'), n
            FROM regexp_matches(call[1], format('(?:[^,()'']|%s|\(%s\))+', literal, balanced),
                                'g') WITH ORDINALITY m (match, n)
        LOOP
            IF argument ~* '^layout\s*(=>|:=)' OR place = 2 AND argument !~* '^shard\s*(=>|:=)' THEN
                argument := coalesce(snowflake_catalog.constant_of(argument), argument);
                layout := (regexp_match(argument, '^(?:\w+\s*(?:=>|:=)\s*)?\(?''([^'']*)''(?:::[^'']*)?$'))[1];
            ELSE
                shard := (regexp_match(argument, '^(?:\w+\s*(?:=>|:=)\s*)?''?(-?[0-9]{1,9})(?:''::integer)?$'))[1];
            END IF;
        END LOOP;
        RETURN NEXT;
    END LOOP;

    -- The limit also ends the search of a function that calls itself.
    RETURN QUERY
    SELECT c.*
    FROM regexp_matches(source, format('%s|--[^\n]*|(%2$s(?:\.%2$s)?)\s*\(', literal, identifier), 'g') match,
         parse_ident(substring(match[1] FROM '^\D.*')) parts
    JOIN pg_proc p ON proname = parts[cardinality(parts)]::name
        AND prolang = (SELECT oid FROM pg_language WHERE lanname = 'sql')
    JOIN pg_namespace n ON n.oid = pronamespace AND (cardinality(parts) = 1 OR nspname = parts[1]),
    snowflake_catalog.minting_calls(CASE WHEN depth < 4 AND proname !~ '^(next_)?snowflake_' AND nspname <> 'pg_catalog'
                                         THEN coalesce(pg_get_function_sqlbody(p.oid), prosrc) END, depth + 1) c;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.minting_calls
    IS 'the constant arguments of each call of next_snowflake_id in a text';

CREATE FUNCTION snowflake_catalog.minting_of(
    expression pg_node_tree, OUT mints boolean, OUT shard integer, OUT layout @extschema@.snowflake_layout)
    STABLE STRICT LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    layouts text[];
BEGIN
    SELECT count(*) > 0, CASE WHEN count(DISTINCT coalesce(c.shard::text, '')) = 1 THEN min(c.shard) END,
           array_agg(c.layout)
    INTO mints, shard, layouts
    FROM snowflake_catalog.minting_calls(pg_get_expr(expression, 0), 0) c;

    SELECT min(canonical) INTO layout FROM unnest(layouts) given,
        LATERAL (SELECT CASE WHEN given IS NOT NULL
                 THEN snowflake_catalog.layout_text(snowflake_catalog.fields_of(given)) END) c (canonical)
    HAVING count(DISTINCT coalesce(canonical, '')) = 1;
EXCEPTION WHEN invalid_text_representation OR feature_not_supported THEN
    -- A default with a faulty layout fails only when it is used.
    layout := NULL;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.minting_of
    IS 'whether a default mints, and its shard and layout unless they are computed';
