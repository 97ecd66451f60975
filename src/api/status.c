/*
 * status.c
 *	  The SQL function that tells whether minting would work.
 */
#include "postgres.h"

#include "access/relation.h"
#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "api/rows.h"
#include "compat.h"
#include "datums.h"
#include "generator/catalog.h"
#include "generator/clock.h"
#include "generator/generator.h"
#include "generator/grants.h"
#include "generator/leap.h"
#include "generator/mark.h"
#include "generator/settings.h"
#include "generator/slots.h"

SQL_FUNCTION(snowflake_status);

enum
{
	STATUS_CLOCK,
	STATUS_MARK,
	STATUS_FLOOR,
	STATUS_HORIZON,
	STATUS_CAN_MINT,
	STATUS_CAN_MINT_AFTER_RESTART,
	STATUS_PROBLEM,
	STATUS_OWNER,
	STATUS_LEASE_ENDS_AT,
	NUM_STATUS_COLUMNS
};

typedef struct StatusRow
{
	Datum values[NUM_STATUS_COLUMNS];
	bool  nulls[NUM_STATUS_COLUMNS];
} StatusRow;

static void
set_value(StatusRow *row, int column, Datum value)
{
	row->values[column] = value;
	row->nulls[column] = false;
}

static void
set_time(StatusRow *row, int column, int64 ms)
{
	set_value(row, column, TimestampTzGetDatum(ms_to_timestamp(ms)));
}

/* Why the generator would refuse a shard at this position, or NULL. */
static const char *
find_obstacle(const Layout *layout, int32 shard, Position position,
			  const Permit *permit)
{
	Request	 request = {*layout, shard, 1};
	int64	 now_ms = clock_wall_ms();
	Decision next =
		decide(&position, &request, permit, &setting_limits, now_ms);
	Wait wait = {0};

	if (verdict_is_wait(next.verdict) &&
		decide_wait(&wait, &next, permit, &setting_limits, 0, now_ms))
		return NULL;
	switch (next.verdict)
	{
		case VERDICT_ISSUE:
		case VERDICT_RENEW:
			break;
		case VERDICT_WAIT_FULL:
		case VERDICT_WAIT_LAST:
			return psprintf(
				"the clock is %lld ms behind the last ID of shard %d",
				(long long) (next.ms - now_ms), shard);
		case VERDICT_WAIT_FLOOR:
			return psprintf("the clock is %lld ms behind the mark",
							(long long) (next.ms - now_ms));
		case VERDICT_WAIT_GRANT:
		case VERDICT_NOT_GRANTED:
			return psprintf("no grant to owner \"%s\" covers the present",
							setting_owner);
		case VERDICT_BEFORE_EPOCH:
			return "the clock is before the layout's epoch";
		case VERDICT_PAST_HORIZON:
			return "the layout has run out of time";
	}
	return NULL;
}

/* Why no shard at all could be minted, or NULL.  Ignores the slots. */
static const char *
find_database_obstacle(const Layout *layout, const Permit *permit)
{
	const char *obstacle = find_obstacle(layout, 0, (Position){0}, permit);

	for (int i = 0; obstacle != NULL && i < permit->ngrants; i++)
	{
		if (permit->grants[i].first_shard <= layout_max_shard(layout))
			obstacle = find_obstacle(layout, permit->grants[i].first_shard,
									 (Position){0}, permit);
	}
	return obstacle;
}

/* Why some shard that could be minted is held up by its slot, or NULL. */
static const char *
find_slot_obstacle(const Layout *layout, const Permit *permit,
				   int64 incarnation)
{
	for (int32 shard = 0;
		 shard < NUM_SLOTS && shard <= layout_max_shard(layout); shard++)
	{
		Position	position = slots_read(shard, incarnation).position;
		const char *obstacle;

		if (position.last_ms == 0 ||
			find_obstacle(layout, shard, (Position){0}, permit) != NULL)
			continue;
		if ((obstacle = find_obstacle(layout, shard, position, permit)) !=
			NULL)
			return obstacle;
	}
	return NULL;
}

static Permit
permit_from(const MarkSummary *summary, const GrantList *granted)
{
	Permit permit = reserve_empty_permit(summary);

	permit.grants = granted->grants;
	permit.ngrants = granted->ngrants;
	return permit;
}

static void
set_lease_end(StatusRow *row, const GrantList *granted, int64 now_ms)
{
	int64 end_ms = FOREVER_MS;

	for (int i = 0; i < granted->ngrants; i++)
	{
		if (grant_has_room(&granted->grants[i], now_ms))
			end_ms = Min(end_ms, granted->grants[i].until_ms);
	}
	if (end_ms < FOREVER_MS)
		set_time(row, STATUS_LEASE_ENDS_AT, end_ms);
}

/*
 * Fills in what depends on a sound mark, and returns the worst problem.  On a
 * standby the mark is foreign and the slots empty, just as after a promotion.
 */
static const char *
assess(StatusRow *row, const Layout *layout, int64 incarnation,
	   const MarkSummary *present, const MarkSummary *restarted)
{
	GrantList	granted = grants_read();
	Permit		permit = permit_from(present, &granted);
	Permit		permit_after_restart = permit_from(restarted, &granted);
	int64		now_ms = clock_wall_ms();
	int64		leap_ms = leap_measure_ms(now_ms, present->highest_ms);
	const char *now = find_database_obstacle(layout, &permit);
	const char *after_restart =
		find_database_obstacle(layout, &permit_after_restart);

	if (now == NULL && leap_ms > 0)
		now = psprintf("the clock has leapt %lld s ahead",
					   (long long) (leap_ms / 1000));
	if (now == NULL)
		now = find_slot_obstacle(layout, &permit, incarnation);

	set_time(row, STATUS_MARK, present->highest_ms);
	set_time(row, STATUS_FLOOR, present->floor_ms);
	set_value(row, STATUS_CAN_MINT, BoolGetDatum(now == NULL));
	set_value(row, STATUS_CAN_MINT_AFTER_RESTART,
			  BoolGetDatum(after_restart == NULL));
	set_lease_end(row, &granted, now_ms);

	if (now != NULL)
		return after_restart ?
				   psprintf("%s; a restart would not mint either", now) :
				   now;
	if (after_restart != NULL)
		return psprintf("a restart would stop minting: %s", after_restart);
	if (layout_horizon_ms(layout) - now_ms < HORIZON_WARNING_MS)
		return "the layout has less than a year left";
	return NULL;
}

Datum
snowflake_status(PG_FUNCTION_ARGS)
{
	Layout		layout = PG_GETARG_LAYOUT(0);
	Relation	table = catalog_open("mark", AccessShareLock);
	int64		incarnation = shared_incarnation(NULL);
	MarkSummary present;
	MarkSummary restarted;
	const char *problem = mark_inspect(table, incarnation, &present);
	StatusRow	row;

	memset(row.nulls, true, sizeof(row.nulls));
	set_value(&row, STATUS_CLOCK, TimestampTzGetDatum(GetCurrentTimestamp()));
	set_time(&row, STATUS_HORIZON, layout_horizon_ms(&layout));
	if (setting_owner[0] != '\0')
		set_value(&row, STATUS_OWNER, CStringGetTextDatum(setting_owner));

	if (problem == NULL)
	{
		restarted = mark_read(table, NO_INCARNATION);
		problem = assess(&row, &layout, incarnation, &present, &restarted);
	}
	else
	{
		problem = psprintf("the mark is missing or damaged: %s", problem);
		set_value(&row, STATUS_CAN_MINT, BoolGetDatum(false));
		set_value(&row, STATUS_CAN_MINT_AFTER_RESTART, BoolGetDatum(false));
	}
	if (problem != NULL)
		set_value(&row, STATUS_PROBLEM, CStringGetTextDatum(problem));
	if (table != NULL)
		relation_close(table, AccessShareLock);
	return result_row(fcinfo, row.values, row.nulls);
}
