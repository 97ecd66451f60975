/*
 * read.c
 *	  Immutable SQL functions on IDs.
 */
#include "postgres.h"

#include "nodes/primnodes.h"
#include "utils/timestamp.h"

#include "api/arguments.h"
#include "compat.h"
#include "core/layout_text.h"
#include "datums.h"
#include "planner/hooks.h"
#include "rows.h"

SQL_FUNCTION(snowflake_decode);
SQL_FUNCTION(snowflake_timestamp);
SQL_FUNCTION(snowflake_shard);
SQL_FUNCTION(snowflake_sequence);
SQL_FUNCTION(snowflake_encode);
SQL_FUNCTION(snowflake_lower_bound);
SQL_FUNCTION(snowflake_shard_for);

/* This is out of line, so that the caller's layout can stay in registers. */
static pg_noinline RAISES_ERROR
refuse_id(FunctionCallInfo fcinfo)
{
	Layout layout = PG_NARGS() > 1 ? PG_GETARG_LAYOUT(1) : DEFAULT_LAYOUT;

	refuse_range("ID", PG_GETARG_INT64(0), layout_max_id(&layout), &layout);
}

/* Reads the arguments (id [, layout]), and refuses an ID out of range. */
static ALWAYS_INLINE int64
get_id(FunctionCallInfo fcinfo, Layout *layout)
{
	int64 id = PG_GETARG_INT64(0);

	*layout = PG_NARGS() > 1 ? PG_GETARG_LAYOUT(1) : DEFAULT_LAYOUT;
	if (unlikely(id < 0 || id > layout_max_id(layout)))
		refuse_id(fcinfo);
	return id;
}

Datum
snowflake_decode(PG_FUNCTION_ARGS)
{
	Layout layout;
	int64  id = get_id(fcinfo, &layout);
	Datum  values[] = {TimestampTzGetDatum(ticks_to_timestamp(
						   &layout, layout_ticks_of(&layout, id))),
					   Int32GetDatum(layout_shard_of(&layout, id)),
					   Int32GetDatum(layout_sequence_of(&layout, id))};
	bool   nulls[lengthof(values)] = {false};

	return result_row(fcinfo, values, nulls);
}

Datum
snowflake_timestamp(PG_FUNCTION_ARGS)
{
	Layout layout;
	int64  id = get_id(fcinfo, &layout);

	PG_RETURN_TIMESTAMPTZ(
		ticks_to_timestamp(&layout, layout_ticks_of(&layout, id)));
}

Datum
snowflake_shard(PG_FUNCTION_ARGS)
{
	Layout layout;
	int64  id = get_id(fcinfo, &layout);

	PG_RETURN_INT32(layout_shard_of(&layout, id));
}

Datum
snowflake_sequence(PG_FUNCTION_ARGS)
{
	Layout layout;
	int64  id = get_id(fcinfo, &layout);

	PG_RETURN_INT32(layout_sequence_of(&layout, id));
}

/*
 * Returns true if the planner is folding this call to a constant.  The
 * function is immutable, so a call on constants never reaches the finished
 * plan.
 */
static bool
is_being_folded(FunctionCallInfo fcinfo)
{
	FuncExpr *call =
		fcinfo->flinfo ? (FuncExpr *) fcinfo->flinfo->fn_expr : NULL;

	return call != NULL && IsA(call, FuncExpr) &&
		   IsA(linitial(call->args), Const) && IsA(lsecond(call->args), Const);
}

static Datum
return_bound(FunctionCallInfo fcinfo, int64 id)
{
	if (is_being_folded(fcinfo))
		hooks_note_folded_bound(fcinfo, id);
	PG_RETURN_INT64(id);
}

Datum
snowflake_encode(PG_FUNCTION_ARGS)
{
	TimestampTz time = PG_GETARG_TIMESTAMPTZ(0);
	int32		shard = PG_GETARG_INT32(1);
	int32		sequence = PG_GETARG_INT32(2);
	Layout		layout = PG_GETARG_LAYOUT(3);
	int64		ticks = timestamp_floor_ticks(&layout, time);

	require_range("shard", shard, layout_max_shard(&layout), &layout);
	require_range("sequence", sequence, layout_max_sequence(&layout), &layout);
	if (ticks < 0 || ticks > layout_max_ticks(&layout))
		ereport(
			ERROR, errcode(ERRCODE_DATETIME_VALUE_OUT_OF_RANGE),
			errmsg("time %s is out of range", timestamptz_to_str(time)),
			errdetail("Layout \"%s\" runs from %s to %s.",
					  LAYOUT_TEXT(&layout), ms_to_text(layout.epoch_ms),
					  pstrdup(timestamptz_to_str(layout_horizon(&layout)))),
			errhint("Use a layout whose life covers the time."));
	return return_bound(fcinfo,
						layout_encode(&layout, ticks, shard, sequence));
}

Datum
snowflake_lower_bound(PG_FUNCTION_ARGS)
{
	Layout layout = PG_GETARG_LAYOUT(1);
	int64  ticks = timestamp_ceil_ticks(&layout, PG_GETARG_TIMESTAMPTZ(0));

	/*
	 * For a time past the layout's horizon, return the last ID plus one, or
	 * the last ID itself if bigint can hold no more.
	 */
	int64 id = ticks > layout_max_ticks(&layout) ?
				   Min(layout_max_id(&layout), PG_INT64_MAX - 1) + 1 :
				   layout_encode(&layout, ticks, 0, 0);

	return return_bound(fcinfo, id);
}

/* Applications compute this hash too, so its result can never change. */
Datum
snowflake_shard_for(PG_FUNCTION_ARGS)
{
	uint64 hash = (uint64) PG_GETARG_INT64(0);
	int32  shard_count = PG_GETARG_INT32(1);

	if (shard_count < 1)
		ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
				errmsg("shard_count %d is out of range", shard_count),
				errdetail("The valid range is 1 to %d.", PG_INT32_MAX));

	/* This is the output function of SplitMix64. */
	hash = (hash ^ hash >> 30) * UINT64CONST(0xBF58476D1CE4E5B9);
	hash = (hash ^ hash >> 27) * UINT64CONST(0x94D049BB133111EB);
	hash ^= hash >> 31;
	PG_RETURN_INT32((int32) (hash % (uint64) shard_count));
}
