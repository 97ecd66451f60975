/*
 * bounds.c
 *	  Turning the limit of a time search into an ID.
 *
 * The bounds are inclusive, because bigint has no value beyond the last ID of
 * a 63-bit layout.  A bound is null if the layout has no such ID.
 *
 * A constant limit is converted during planning.  For any other limit, the
 * plan calls one of the SQL functions here.  They never raise an error, and
 * are declared LEAKPROOF so that row-level security lets them into an index
 * scan.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/lsyscache.h"

#include "compat.h"
#include "datums.h"
#include "planner/speedups/bounds.h"
#include "planner/functions.h"

SQL_FUNCTION(snowflake_first_id_from);
SQL_FUNCTION(snowflake_first_id_after);
SQL_FUNCTION(snowflake_last_id_until);
SQL_FUNCTION(snowflake_last_id_before);

static const char *const function_names[] = {
	[FIRST_ID_FROM] = "first_id_from",
	[FIRST_ID_AFTER] = "first_id_after",
	[LAST_ID_UNTIL] = "last_id_until",
	[LAST_ID_BEFORE] = "last_id_before"};

/* Returns the least ID of this tick or a later tick, or null if none. */
static NullableDatum
first_id(const Layout *layout, int64 ticks)
{
	if (ticks > layout_max_ticks(layout))
		return (NullableDatum){.isnull = true};
	return (NullableDatum){
		.value = Int64GetDatum(layout_encode(layout, ticks, 0, 0))};
}

/* Returns the greatest ID of this tick or an earlier tick, or null if none. */
static NullableDatum
last_id(const Layout *layout, int64 ticks)
{
	if (ticks < 0)
		return (NullableDatum){.isnull = true};
	return (NullableDatum){
		.value = Int64GetDatum(layout_encode(
			layout, Min(ticks, layout_max_ticks(layout)),
			layout_max_shard(layout), layout_max_sequence(layout)))};
}

static NullableDatum
compute(Bound bound, Datum time_datum, Datum layout_datum)
{
	TimestampTz time = DatumGetTimestampTz(time_datum);
	Layout		layout = DatumGetLayout(layout_datum);

	switch (bound)
	{
		case FIRST_ID_FROM:
			return first_id(&layout, timestamp_ceil_ticks(&layout, time));
		case FIRST_ID_AFTER:
			return first_id(&layout, timestamp_floor_ticks(&layout, time) + 1);
		case LAST_ID_UNTIL:
			return last_id(&layout, timestamp_floor_ticks(&layout, time));
		case LAST_ID_BEFORE:
			return last_id(&layout, timestamp_ceil_ticks(&layout, time) - 1);
	}
	pg_unreachable();
}

static Datum
return_bound(FunctionCallInfo fcinfo, Bound bound)
{
	NullableDatum id = compute(bound, PG_GETARG_DATUM(0), PG_GETARG_DATUM(1));

	fcinfo->isnull = id.isnull;
	return id.value;
}

Datum
snowflake_first_id_from(PG_FUNCTION_ARGS)
{
	return return_bound(fcinfo, FIRST_ID_FROM);
}

Datum
snowflake_first_id_after(PG_FUNCTION_ARGS)
{
	return return_bound(fcinfo, FIRST_ID_AFTER);
}

Datum
snowflake_last_id_until(PG_FUNCTION_ARGS)
{
	return return_bound(fcinfo, LAST_ID_UNTIL);
}

Datum
snowflake_last_id_before(PG_FUNCTION_ARGS)
{
	return return_bound(fcinfo, LAST_ID_BEFORE);
}

/*
 * Returns an expression for the bound of a date or timestamp, or NULL if the
 * current role may not call the functions that the expression needs.
 */
Node *
bound_expression(PlannerInfo *root, Bound bound, Node *time, Const *layout)
{
	NullableDatum id = {.isnull = true};

	if (IsA(time, Const) && exprType(time) == TIMESTAMPTZOID)
	{
		if (!((Const *) time)->constisnull)
			id = compute(bound, ((Const *) time)->constvalue,
						 layout->constvalue);
		return (Node *) makeConst(INT8OID, -1, InvalidOid, sizeof(int64),
								  id.value, id.isnull, FLOAT8PASSBYVAL);
	}
	if (getBaseType(exprType(time)) != TIMESTAMPTZOID)
		time = (Node *) function_call_internal(root, "comparable_time",
											   list_make1(time));
	if (time == NULL)
		return NULL;

	/* Simplifying also copies, so the result shares no node with the query. */
	return eval_const_expressions(
		root, (Node *) function_call_internal(root, function_names[bound],
											  list_make2(time, layout)));
}
