--
-- Minting several IDs in one call.
--
-- A volatile function that returns a set is never inlined.  So the guard in plans.sql can reach the planner only as
-- the default of an argument.  next_snowflake_ids has two forms for that:
--
-- - Given no layout, the guard is the default of the layout itself.
-- - Given a layout as a literal, a parameter or text, PostgreSQL picks the form that takes text.  The guard is the
--   default of a further argument.
--
-- That leaves a value of type snowflake_layout, which picks the first form and has no guard.
--

CREATE FUNCTION snowflake_catalog.mint_batch(shard integer, count integer, layout @extschema@.snowflake_layout)
    RETURNS SETOF bigint LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    f CONSTANT snowflake_catalog.fields := snowflake_catalog.fields_of(rtrim(snowflake_catalog.doubted(layout)));
BEGIN
    PERFORM snowflake_catalog.turn_on('enable_memoize'), snowflake_catalog.turn_on('jit');
    PERFORM snowflake_catalog.refuse_to_mint(shard, f, NULL);
    IF (count >= 0) IS NOT TRUE THEN
        PERFORM snowflake_catalog.refuse_range('count', count, 2147483647, NULL);
    END IF;
    FOR i IN 1 .. count LOOP
        RETURN NEXT snowflake_catalog.mint_in(shard, f, 0);
    END LOOP;
END
$$;
COMMENT ON FUNCTION snowflake_catalog.mint_batch IS 'the body of next_snowflake_ids';

-- The spaces tell one call from another, and a guarded call from one that names the default layout.
CREATE FUNCTION snowflake_catalog.guard_batch() RETURNS @extschema@.snowflake_layout
    IMMUTABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM snowflake_catalog.turn_off('jit');
    RETURN 'default' || repeat(' ', 1 + snowflake_catalog.next_place() % 200);
END
$$;
COMMENT ON FUNCTION snowflake_catalog.guard_batch IS 'the default layout, for a plan that is not to be compiled';

-- With no guard, a plan still does not cache this function if it expects more rows than any work_mem could hold.
-- That estimate would start a JIT compilation, which guard_batch turns off.  But a lateral subquery can bring the
-- estimate down again, as with LIMIT, so there we must refuse.
CREATE FUNCTION @extschema@.next_snowflake_ids(
    shard integer, count integer, layout @extschema@.snowflake_layout DEFAULT snowflake_catalog.guard_batch())
    RETURNS SETOF bigint VOLATILE ROWS 1e15 LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    callers text;
BEGIN
    GET DIAGNOSTICS callers = PG_CONTEXT;
    IF layout::text NOT LIKE 'default %' AND current_setting('enable_memoize')::boolean
       AND concat(current_query(), callers) ~* '[[:<:]]lateral[[:space:]]*[(].*next_snowflake_ids' THEN
        RAISE feature_not_supported USING
            MESSAGE = 'in a lateral subquery, next_snowflake_ids must be given its layout as text',
            DETAIL = 'With a value of type snowflake_layout, the plan could return the same IDs for several rows.',
            HINT = 'Cast the layout to text.';
    END IF;
    RETURN QUERY SELECT * FROM snowflake_catalog.mint_batch(shard, count, layout);
END
$$;
COMMENT ON FUNCTION @extschema@.next_snowflake_ids(integer, integer, @extschema@.snowflake_layout)
    IS 'new IDs, in increasing order';

CREATE FUNCTION @extschema@.next_snowflake_ids(
    shard integer, count integer, layout text, guard integer DEFAULT snowflake_catalog.guard_call())
    RETURNS SETOF bigint LANGUAGE sql
BEGIN ATOMIC
    SELECT snowflake_catalog.mint_batch(shard, count, layout::@extschema@.snowflake_layout);
END;
COMMENT ON FUNCTION @extschema@.next_snowflake_ids(integer, integer, text, integer)
    IS 'new IDs, in increasing order; leave the last argument out';

DROP FUNCTION IF EXISTS snowflake_catalog.mint_many;
DROP FUNCTION IF EXISTS snowflake_catalog.mint;
DROP FUNCTION IF EXISTS snowflake_catalog.next_position_at_once;
DROP FUNCTION IF EXISTS snowflake_catalog.guard_plan;
DROP FUNCTION IF EXISTS snowflake_catalog.end_guard;
