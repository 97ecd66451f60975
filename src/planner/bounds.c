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

/* The least ID of this millisecond or a later one. */
static Datum
first_id(FunctionCallInfo fcinfo, int64 ms)
{
	Layout layout = PG_GETARG_LAYOUT(1);

	if (ms > layout_horizon_ms(&layout))
		PG_RETURN_NULL();
	PG_RETURN_INT64(layout_compose(&layout, Max(ms, layout.epoch_ms), 0, 0));
}

/* The greatest ID of this millisecond or an earlier one. */
static Datum
last_id(FunctionCallInfo fcinfo, int64 ms)
{
	Layout layout = PG_GETARG_LAYOUT(1);

	if (ms < layout.epoch_ms)
		PG_RETURN_NULL();
	PG_RETURN_INT64(layout_compose(
		&layout, Min(ms, layout_horizon_ms(&layout)),
		layout_max_shard(&layout), layout_max_sequence(&layout)));
}

Datum
snowflake_first_id_from(PG_FUNCTION_ARGS)
{
	return first_id(fcinfo, timestamp_ceil_ms(PG_GETARG_TIMESTAMPTZ(0)));
}

Datum
snowflake_first_id_after(PG_FUNCTION_ARGS)
{
	return first_id(fcinfo, timestamp_floor_ms(PG_GETARG_TIMESTAMPTZ(0)) + 1);
}

Datum
snowflake_last_id_until(PG_FUNCTION_ARGS)
{
	return last_id(fcinfo, timestamp_floor_ms(PG_GETARG_TIMESTAMPTZ(0)));
}

Datum
snowflake_last_id_before(PG_FUNCTION_ARGS)
{
	return last_id(fcinfo, timestamp_ceil_ms(PG_GETARG_TIMESTAMPTZ(0)) - 1);
}
