--
-- Checking the arguments of a routine.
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
