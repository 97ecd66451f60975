--
-- Keeping a plan from using one ID twice.
--
-- PostgreSQL may cache a lateral subquery's rows by its parameters, though they are volatile, and it computes equal
-- expressions only once where it sorts by them.  SQL has no hook in the planner.  But the planner calls an IMMUTABLE
-- function itself, once for each place in the query.  So guard_plan, which is not really immutable, turns the cache off
-- and gives each place a constant of its own.  The statement's first ID turns the cache on again.
--

CREATE FUNCTION snowflake_catalog.guard_plan(VARIADIC settings text[]) RETURNS integer
    IMMUTABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    place CONSTANT integer := coalesce(nullif(current_setting('snowflake_id_plans.places', true), '')::integer, 0);
    setting text;
BEGIN
    FOREACH setting IN ARRAY settings LOOP
        IF current_setting(setting)::boolean THEN
            setting := set_config('snowflake_id_plans.turned_off',
                                  concat(current_setting('snowflake_id_plans.turned_off', true), setting, ' '), true)
                       || set_config(setting, 'off', true);
        END IF;
    END LOOP;
    RETURN set_config('snowflake_id_plans.places', (place % 1000000000 + 1)::text, true);
END
$$;
COMMENT ON FUNCTION snowflake_catalog.guard_plan IS 'turns settings off while a query is planned; a number of its own';

CREATE FUNCTION snowflake_catalog.end_guard() RETURNS integer
    LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    turned_off CONSTANT text := coalesce(current_setting('snowflake_id_plans.turned_off', true), '');
    setting text;
BEGIN
    FOREACH setting IN ARRAY string_to_array(rtrim(turned_off), ' ') LOOP
        setting := set_config(setting, 'on', true);
    END LOOP;
    setting := set_config('snowflake_id_plans.turned_off', '', true);
    RETURN 1;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.end_guard IS 'turns on again what guard_plan turned off';

-- No ID is negative, so this is its argument.
CREATE FUNCTION snowflake_catalog.as_minted(id bigint) RETURNS bigint
    LANGUAGE sql
    RETURN nullif(id, -CASE WHEN current_setting('snowflake_id_plans.turned_off', true) <> ''
                            THEN snowflake_catalog.end_guard() ELSE snowflake_catalog.guard_plan('enable_memoize') END);
COMMENT ON FUNCTION snowflake_catalog.as_minted IS 'its argument, which a plan must not use in place of another';

-- A function that returns a set and is volatile is never inlined, so only a default of its own can reach the planner.
-- The spaces tell one call from another.
CREATE FUNCTION snowflake_catalog.guard_batch() RETURNS @extschema@.snowflake_layout
    IMMUTABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    -- With a constant in place of this variable, guard_plan would be called only once in a session.
    settings text[] := '{enable_memoize, jit}';
BEGIN
    RETURN 'default' || repeat(' ', snowflake_catalog.guard_plan(VARIADIC settings) % 200);
END
$$;
COMMENT ON FUNCTION snowflake_catalog.guard_batch IS 'the default layout, for a plan that is not to be compiled';
