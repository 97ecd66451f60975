--
-- Checking the arguments of a routine, and wording its messages.
--

CREATE FUNCTION snowflake_catalog.refuse_nulls(routine text, null_count integer) RETURNS void
    IMMUTABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF null_count > 0 THEN
        RAISE null_value_not_allowed USING MESSAGE = format('the arguments of %s must not be null', routine);
    END IF;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.refuse_nulls IS 'raises 22004 if any argument was null';

CREATE FUNCTION snowflake_catalog.brief_list(items text[], most integer) RETURNS text
    IMMUTABLE LANGUAGE sql SET search_path = pg_catalog, pg_temp
BEGIN ATOMIC
    SELECT string_agg(item, ', ' ORDER BY place) FILTER (WHERE place <= most)
           || CASE WHEN count(*) > most THEN ', and ' || (count(*) - most)::text || ' more' ELSE '' END
    FROM (SELECT item, row_number() OVER (ORDER BY item COLLATE "C")
          FROM unnest(items) item GROUP BY 1) i (item, place);
END;
COMMENT ON FUNCTION snowflake_catalog.brief_list
    IS 'the first few distinct items in order, and how many more there are';
