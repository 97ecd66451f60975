/*
 * bounds.c
 *	  SQL functions that turn the limit of a time search into an ID.
 *
 * The bounds are inclusive, and null if the layout has no such ID, because
 * bigint has no value beyond the last ID of a 63-bit layout.  The functions
 * never raise an error, and are declared LEAKPROOF so that row-level security
 * lets them into an index scan.
 */
#include "postgres.h"

#include "compat.h"
#include "datums.h"

SQL_FUNCTION(snowflake_first_id_from);
SQL_FUNCTION(snowflake_first_id_after);
SQL_FUNCTION(snowflake_last_id_until);
SQL_FUNCTION(snowflake_last_id_before);

/* The least ID of this tick or a later one. */
static Datum
first_id(FunctionCallInfo fcinfo, const Layout *layout, int64 ticks)
{
	if (ticks > layout_max_ticks(layout))
		PG_RETURN_NULL();
	PG_RETURN_INT64(layout_encode(layout, ticks, 0, 0));
}

/* The greatest ID of this tick or an earlier one. */
static Datum
last_id(FunctionCallInfo fcinfo, const Layout *layout, int64 ticks)
{
	if (ticks < 0)
		PG_RETURN_NULL();
	PG_RETURN_INT64(layout_encode(layout, Min(ticks, layout_max_ticks(layout)),
								  layout_max_shard(layout),
								  layout_max_sequence(layout)));
}

Datum
snowflake_first_id_from(PG_FUNCTION_ARGS)
{
	Layout layout = PG_GETARG_LAYOUT(1);

	return first_id(fcinfo, &layout,
					timestamp_ceil_ticks(&layout, PG_GETARG_TIMESTAMPTZ(0)));
}

Datum
snowflake_first_id_after(PG_FUNCTION_ARGS)
{
	Layout layout = PG_GETARG_LAYOUT(1);

	return first_id(fcinfo, &layout,
					timestamp_floor_ticks(&layout, PG_GETARG_TIMESTAMPTZ(0)) +
						1);
}

Datum
snowflake_last_id_until(PG_FUNCTION_ARGS)
{
	Layout layout = PG_GETARG_LAYOUT(1);

	return last_id(fcinfo, &layout,
				   timestamp_floor_ticks(&layout, PG_GETARG_TIMESTAMPTZ(0)));
}

Datum
snowflake_last_id_before(PG_FUNCTION_ARGS)
{
	Layout layout = PG_GETARG_LAYOUT(1);

	return last_id(fcinfo, &layout,
				   timestamp_ceil_ticks(&layout, PG_GETARG_TIMESTAMPTZ(0)) -
					   1);
}
