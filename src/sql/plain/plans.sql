--
-- Keeping a plan from using one ID twice.
--
-- PostgreSQL can reuse a volatile result in two ways.  A Memoize node may cache a lateral subquery's rows by its
-- parameters.  And where a query sorts by an expression, equal expressions are computed only once.
--
-- SQL has no hook in the planner.  But the planner itself calls an IMMUTABLE function, once for each place where the
-- call appears in the query.  So guard_call is declared IMMUTABLE, though it is not.  It turns enable_memoize off, and
-- returns a different constant for each place, so that no two minting calls are equal.  Minting the statement's first
-- ID turns enable_memoize on again.
--
-- From version 19 on, the planner reads enable_memoize before it calls us, so there the guard cannot stop the cache.
--
-- An unprepared INSERT pays for all this each time.  To keep the cost low, the logic is in SQL functions, whose names
-- are resolved when they are created.  The PL/pgSQL around them then needs no SET clause.
--

CREATE FUNCTION snowflake_catalog.turn_off(setting text) RETURNS boolean
    LANGUAGE sql
    RETURN CASE WHEN current_setting(setting) = 'on'
                THEN set_config(setting, set_config('snowflake_id_plans.' || setting, 'off', true), true)
           END IS NOT NULL;
COMMENT ON FUNCTION snowflake_catalog.turn_off IS 'turns a setting off until turn_on is called; true if it was on';

CREATE FUNCTION snowflake_catalog.turn_on(setting text) RETURNS text
    LANGUAGE sql
    RETURN CASE WHEN current_setting('snowflake_id_plans.' || setting, true) = 'off'
                THEN set_config(setting, set_config('snowflake_id_plans.' || setting, 'on', true), true) END;
COMMENT ON FUNCTION snowflake_catalog.turn_on IS 'turns a setting on again, if turn_off has turned it off';

-- Only the first place in a query finds enable_memoize on.  That place gets 0, which saves updating the count.  Each
-- later place gets the count's next number.
CREATE FUNCTION snowflake_catalog.next_place() RETURNS integer
    LANGUAGE sql
    RETURN CASE WHEN snowflake_catalog.turn_off('enable_memoize') THEN 0 ELSE set_config('snowflake_id_plans.places',
        (concat('0', current_setting('snowflake_id_plans.places', true))::integer % 1000000000 + 1)::text,
        true)::integer
        END;
COMMENT ON FUNCTION snowflake_catalog.next_place IS 'turns the cache off, and returns a number that the query lacks';

CREATE FUNCTION snowflake_catalog.guard_call() RETURNS integer IMMUTABLE LANGUAGE plpgsql AS $$
BEGIN
    RETURN snowflake_catalog.next_place();
END
$$;
COMMENT ON FUNCTION snowflake_catalog.guard_call IS 'next_place, called while a query is planned';

-- This always returns its argument, because nullif compares the ID with a negative number or null, and no ID is
-- negative.  The second operand is there only to call guard_call and turn_on.
CREATE FUNCTION snowflake_catalog.as_minted(id bigint) RETURNS bigint
    LANGUAGE sql
    RETURN nullif(id, CASE WHEN snowflake_catalog.turn_on('enable_memoize') IS NULL
                           THEN -1 - snowflake_catalog.guard_call() END);
COMMENT ON FUNCTION snowflake_catalog.as_minted IS 'its argument, which a plan must not use in place of another';
