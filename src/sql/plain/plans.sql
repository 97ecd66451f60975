--
-- Keeping a plan from using one ID twice.
--
-- PostgreSQL may cache a lateral subquery's rows by its parameters, though they are volatile.  It also computes equal
-- expressions only once where it sorts by them.  SQL has no hook in the planner.  But the planner calls an IMMUTABLE
-- function itself, once for each place in the query.  So guard_call, which is not really immutable, turns the cache off
-- and gives each place a constant of its own.  The statement's first ID turns the cache on again.
--
-- An unprepared INSERT pays for all this each time.  So the logic is in SQL functions, whose names are resolved once and
-- for all, and the PL/pgSQL around them needs no SET clause.
--

CREATE FUNCTION snowflake_catalog.turn_off(setting text) RETURNS boolean
    LANGUAGE sql
    RETURN CASE WHEN current_setting(setting) = 'on'
                THEN set_config(setting, set_config('snowflake_id_plans.' || setting, 'off', true), true) END IS NOT NULL;
COMMENT ON FUNCTION snowflake_catalog.turn_off IS 'turns a setting off until turn_on is called; true if it was on';

CREATE FUNCTION snowflake_catalog.turn_on(setting text) RETURNS text
    LANGUAGE sql
    RETURN CASE WHEN current_setting('snowflake_id_plans.' || setting, true) = 'off'
                THEN set_config(setting, set_config('snowflake_id_plans.' || setting, 'on', true), true) END;
COMMENT ON FUNCTION snowflake_catalog.turn_on IS 'turns a setting on again, if turn_off has turned it off';

-- Only a query's first place finds the cache on, so that place needs no count.
CREATE FUNCTION snowflake_catalog.next_place() RETURNS integer
    LANGUAGE sql
    RETURN CASE WHEN snowflake_catalog.turn_off('enable_memoize') THEN 0 ELSE set_config('snowflake_id_plans.places',
        (concat('0', current_setting('snowflake_id_plans.places', true))::integer % 1000000000 + 1)::text, true)::integer
        END;
COMMENT ON FUNCTION snowflake_catalog.next_place IS 'turns the cache off, and returns a number that the query lacks';

CREATE FUNCTION snowflake_catalog.guard_call() RETURNS integer IMMUTABLE LANGUAGE plpgsql AS $$
BEGIN
    RETURN snowflake_catalog.next_place();
END
$$;
COMMENT ON FUNCTION snowflake_catalog.guard_call IS 'next_place, called while a query is planned';

-- No ID is negative, so this is its argument.
CREATE FUNCTION snowflake_catalog.as_minted(id bigint) RETURNS bigint
    LANGUAGE sql
    RETURN nullif(id, CASE WHEN snowflake_catalog.turn_on('enable_memoize') IS NULL
                           THEN -1 - snowflake_catalog.guard_call() END);
COMMENT ON FUNCTION snowflake_catalog.as_minted IS 'its argument, which a plan must not use in place of another';
