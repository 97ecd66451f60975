/*
 * move_mark.c
 *	  SQL functions that raise, lower or check the mark.
 */
#include "postgres.h"

#include "access/relation.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/rangetypes.h"
#include "utils/timestamp.h"

#include "api/arguments.h"
#include "compat.h"
#include "datums.h"
#include "generator/clock.h"
#include "generator/durable.h"
#include "generator/mark.h"
#include "generator/settings.h"
#include "generator/shared.h"
#include "generator/table_locks.h"

SQL_FUNCTION(snowflake_advance);
SQL_FUNCTION(snowflake_reset_mark);
SQL_FUNCTION(snowflake_mark_damage);

Datum
snowflake_advance(PG_FUNCTION_ARGS)
{
	Relation   table;
	XLogRecPtr lsn;
	int64	   floor_ms;
	int64	   ahead_ms;

	if (PG_ARGISNULL(0) || PG_ARGISNULL(1))
		refuse_null(PG_ARGISNULL(0) ? "not_before" : "force");
	PreventCommandIfReadOnly("snowflake_advance()");

	floor_ms = timestamp_ceil_ms(PG_GETARG_TIMESTAMPTZ(0));
	if (TIMESTAMP_NOT_FINITE(PG_GETARG_TIMESTAMPTZ(0)) ||
		!IS_VALID_TIMESTAMP(ms_to_timestamp(floor_ms)))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("not_before must be finite"));
	ahead_ms = floor_ms - clock_wall_ms();
	if (ahead_ms > settings_harmless_advance_ms() && !PG_GETARG_BOOL(1))
		ereport(
			ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("advancing to %s would stop minting", ms_to_text(floor_ms)),
			errdetail(
				"That is %lld ms ahead of the clock, and the limit is %lld ms.",
				(long long) ahead_ms,
				(long long) settings_harmless_advance_ms()),
			errhint("Check both clocks. Then wait, or pass force => true."));

	/*
	 * Write the row before moving the generation, so that whoever sees the new
	 * generation also sees the new floor.
	 */
	table = mark_open(MARK_RESERVE_LOCK);
	lsn = mark_raise_floor(table, floor_ms);
	shared_next_generation();
	relation_close(table, MARK_RESERVE_LOCK);
	durable_await(lsn);
	PG_RETURN_VOID();
}

static Datum
time_range(FunctionCallInfo fcinfo, int64 from_ms, int64 until_ms)
{
	RangeBound from = {.val = TimestampTzGetDatum(ms_to_timestamp(from_ms)),
					   .inclusive = true,
					   .lower = true};
	RangeBound until = {.val = TimestampTzGetDatum(ms_to_timestamp(until_ms))};

	return RangeTypePGetDatum(make_range_compat(
		range_get_typcache(fcinfo, TSTZRANGEOID), &from, &until, false));
}

Datum
snowflake_reset_mark(PG_FUNCTION_ARGS)
{
	Relation   table;
	XLogRecPtr lsn;
	int64	   highest_ms;
	int64	   lowered_ms;

	PreventCommandIfReadOnly("snowflake_reset_mark()");
	table = tables_freeze_mark();
	highest_ms = mark_read(table, NO_INCARNATION).highest_ms;

	/*
	 * End the permits before reading the clock.  Otherwise a backend could
	 * still mint an ID later than the time that we lower the mark to.
	 */
	shared_next_incarnation();
	lowered_ms = clock_wall_ms() + 1;
	lsn = mark_lower(table, lowered_ms);
	relation_close(table, MARK_FREEZE_LOCK);
	durable_await(lsn);

	return time_range(fcinfo, lowered_ms, Max(highest_ms, lowered_ms));
}

/* Returns a sentence on what is wrong with the mark, or NULL. */
Datum
snowflake_mark_damage(PG_FUNCTION_ARGS)
{
	Relation	table = mark_open(AccessShareLock);
	MarkSummary summary;
	const char *damage = mark_inspect(table, NO_INCARNATION, &summary);

	relation_close(table, AccessShareLock);
	if (damage == NULL)
		PG_RETURN_NULL();
	PG_RETURN_TEXT_P(cstring_to_text(damage));
}
