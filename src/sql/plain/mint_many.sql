--
-- Minting several IDs in one call.
--
-- The guard in plans.sql works only if the planner sees it, but the planner never inlines a volatile function that
-- returns a set.  So the guard has to be the default of an argument.  next_snowflake_ids has two forms for that:
--
-- - A call with no layout uses the first form, where the guard is the default of the layout itself.
-- - A call whose layout is a literal, a parameter or text uses the second form, which takes text.  There the guard is
--   the default of a fourth argument.
--
-- A call whose layout has the type snowflake_layout uses the first form, and gets no guard.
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

-- Returns 'default' followed by spaces.  Their number differs between the calls in a query, so that the planner does
-- not merge two calls.  The spaces also tell next_snowflake_ids that the call is guarded, unlike a call that passes
-- 'default' itself.  From version 19 on, the guard cannot stop the cache, so we refuse a call that might be cached.
CREATE FUNCTION snowflake_catalog.guard_batch() RETURNS @extschema@.snowflake_layout
    IMMUTABLE LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF current_setting('server_version_num')::integer >= 190000 AND current_setting('enable_memoize')::boolean THEN
        PERFORM snowflake_catalog.refuse_lateral_batch('Set enable_memoize to off.');
    END IF;
    PERFORM snowflake_catalog.turn_off('jit');
    RETURN 'default' || repeat(' ', 1 + snowflake_catalog.next_place() % 200);
END
$$;
COMMENT ON FUNCTION snowflake_catalog.guard_batch IS 'the default layout, for a plan that is not to be compiled';

-- If a call has no guard, a Memoize node could cache its result and return the same IDs again.  The huge ROWS estimate
-- prevents that, since the planner does not cache a result that no work_mem could hold.  But a lateral subquery can
-- lower the estimate, as with LIMIT.  So while enable_memoize is on, we refuse an unguarded call in such a subquery.
--
-- The huge estimate also makes PostgreSQL compile the query with JIT.  In a guarded call, guard_batch turns jit off to
-- avoid that cost.  An unguarded call leaves jit as it is.
CREATE FUNCTION @extschema@.next_snowflake_ids(
    shard integer, count integer, layout @extschema@.snowflake_layout DEFAULT snowflake_catalog.guard_batch())
    RETURNS SETOF bigint VOLATILE ROWS 1e15 LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF layout::text NOT LIKE 'default %' AND current_setting('enable_memoize')::boolean THEN
        PERFORM snowflake_catalog.refuse_lateral_batch('Cast the layout to text.');
    END IF;
    RETURN QUERY SELECT * FROM snowflake_catalog.mint_batch(shard, count, layout);
END
$$;
COMMENT ON FUNCTION @extschema@.next_snowflake_ids(integer, integer, @extschema@.snowflake_layout)
    IS 'new IDs, in increasing order';

-- The overload that takes its layout as text always has a guard.  It still needs the huge ROWS estimate from version 19
-- on, because that planner reads enable_memoize before the guard can turn it off.
CREATE FUNCTION @extschema@.next_snowflake_ids(
    shard integer, count integer, layout text, guard text DEFAULT snowflake_catalog.guard_batch())
    RETURNS SETOF bigint ROWS 1e15 LANGUAGE sql
BEGIN ATOMIC
    SELECT snowflake_catalog.mint_batch(shard, count, layout::@extschema@.snowflake_layout);
END;
COMMENT ON FUNCTION @extschema@.next_snowflake_ids(integer, integer, text, text)
    IS 'new IDs, in increasing order; leave the last argument out';

DROP FUNCTION IF EXISTS snowflake_catalog.mint_many;
DROP FUNCTION IF EXISTS snowflake_catalog.mint;
DROP FUNCTION IF EXISTS snowflake_catalog.next_position_at_once;
DROP FUNCTION IF EXISTS snowflake_catalog.guard_plan;
DROP FUNCTION IF EXISTS snowflake_catalog.end_guard;
