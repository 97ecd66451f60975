/*
 * status.c
 *	  The SQL function that tells whether minting would work.
 *
 * The function is needed most when something is wrong.  So it reports whatever
 * would make a minting call fail or hang, without failing or hanging itself.
 */
#include "postgres.h"

#include "access/relation.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "api/blocker.h"
#include "api/forecast.h"
#include "api/shard_check.h"
#include "compat.h"
#include "datums.h"
#include "generator/catalog_scan.h"
#include "generator/generator.h"
#include "generator/settings.h"
#include "generator/table_locks.h"
#include "rows.h"

/* We report a lock, such as that of a change of grants, after this long. */
#define LOCK_PATIENCE_MS 250

/* How much longer than usual a standby may take to answer. */
#define STANDBY_PATIENCE_MS 1000

/* How far ahead of the clock IDs may run before that is a problem. */
#define LEAD_PATIENCE_MS 60000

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

static void
set_lease_end(StatusRow *row, const GrantList *granted)
{
	int64 now_ms = clock_wall_ms();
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
 * Returns NULL if minting could take this lock on one of our tables within
 * LOCK_PATIENCE_MS.  Otherwise returns a phrase that names the blocker.
 */
static const char *
find_blocker(const char *name, LOCKMODE lockmode)
{
	int64 deadline_ms = clock_monotonic_ms() + LOCK_PATIENCE_MS;

	for (;;)
	{
		bool		busy;
		Relation	table = catalog_try_open(name, lockmode, &busy);
		const char *blocker;

		catalog_close(table, lockmode);
		if (!busy)
			return NULL;
		if (clock_monotonic_ms() > deadline_ms &&
			(blocker = blocker_describe(catalog_look_up(name), lockmode)) !=
				NULL)
			return psprintf(
				"minting is blocked by a lock on snowflake_catalog.%s, from %s",
				name, blocker);
		clock_sleep(1000, SLEEP_LOCK);
	}
}

/* What is wrong, as phrases.  Any may be NULL. */
typedef struct Findings
{
	const char *blocked;
	const char *damage; /* or any other fault that waiting cannot cure */
	const char *now;
	const char *after_restart;
	bool		unguarded;
	bool		has_no_grants;
	int64		lead_ms; /* how far the IDs are ahead of the clock, at least */
} Findings;

/*
 * Fills in the row and the findings, as far as the tables can be read.  Either
 * table may be NULL.
 */
static void
examine_tables(StatusRow *row, Findings *findings, Situation *situation,
			   Relation mark, Relation grants)
{
	const char *damage =
		mark_inspect(mark, situation->incarnation, &situation->present);

	if (damage == NULL)
		damage = mark_inspect(mark, NO_INCARNATION, &situation->restarted);
	if (damage != NULL)
	{
		findings->damage =
			psprintf("the mark is missing or damaged: %s", damage);
		return;
	}
	set_time(row, STATUS_MARK, situation->present.highest_ms);
	set_time(row, STATUS_FLOOR, situation->present.floor_ms);

	if ((damage = grants_damage(grants)) != NULL)
	{
		findings->damage =
			psprintf("the table of grants is missing or damaged: %s", damage);
		return;
	}
	situation->granted = grants_read(grants, clock_wall_ms());
	set_lease_end(row, &situation->granted);
	findings->has_no_grants = situation->granted.no_grants_exist;
	findings->lead_ms = situation->restarted.reached_ms - clock_wall_ms();
	findings->unguarded = !tables_are_guarded(mark, grants);
	if (!layout_can_mint(&situation->layout))
	{
		findings->damage = "the layout is for reading only";
		return;
	}
	findings->now = forecast_now(situation);
	findings->after_restart = forecast_after_restart(situation);
}

/*
 * Collects the findings.  Leaves can_mint_after_restart null if a lock keeps
 * us from reading the tables.
 */
static Findings
examine(StatusRow *row, const Layout *layout)
{
	Situation  situation = {.layout = *layout};
	Findings   findings = {0};
	bool	   mark_busy = true;
	bool	   grants_busy = true;
	ErrorData *error = shared_try_attach();

	if (error != NULL)
		return (Findings){
			.damage = error->hint ?
						  psprintf("%s. %s", error->message, error->hint) :
						  error->message};
	situation.incarnation = shared_incarnation(NULL);

	/* Loop, since a table may be locked after find_blocker finds it free. */
	while ((mark_busy || grants_busy) && findings.blocked == NULL)
	{
		Relation mark;
		Relation grants;

		findings.blocked = find_blocker("grants", AccessShareLock);
		if (findings.blocked == NULL)
			findings.blocked = find_blocker("mark", MARK_RESERVE_LOCK);

		/*
		 * This transaction may hold MARK_RESERVE_LOCK already, and still have
		 * to queue for the AccessShareLock that we need below.
		 */
		if (findings.blocked == NULL)
			findings.blocked = find_blocker("mark", AccessShareLock);
		CHECK_FOR_INTERRUPTS();

		mark = catalog_try_open("mark", AccessShareLock, &mark_busy);
		grants = catalog_try_open("grants", AccessShareLock, &grants_busy);
		if (!mark_busy && !grants_busy)
		{
			examine_tables(row, &findings, &situation, mark, grants);
			if (findings.damage == NULL && findings.now == NULL)
				findings.damage = shard_check_defaults(&situation.granted);
			set_value(row, STATUS_CAN_MINT_AFTER_RESTART,
					  BoolGetDatum(findings.damage == NULL &&
								   findings.after_restart == NULL));
		}
		catalog_close(mark, AccessShareLock);
		catalog_close(grants, AccessShareLock);
	}
	return findings;
}

/* Returns the worst reason why a minting call would fail or hang, or NULL. */
static const char *
find_stoppage(const Findings *findings)
{
	int64 limit_ms = STANDBY_PATIENCE_MS + durable_standby_delay_ms();

	if (findings->damage != NULL)
		return findings->damage;
	if (findings->now != NULL)
		return findings->after_restart ?
				   psprintf("%s; a restart would not mint either",
							findings->now) :
				   findings->now;

	/*
	 * Report a silent standby rather than a lock, because the lock's holder
	 * may itself be waiting for the standby.
	 */
	if (!durable_standbys_answer(limit_ms))
		return psprintf("no synchronous standby has answered within %lld ms",
						(long long) limit_ms);
	return findings->blocked;
}

/* Returns the worst problem that does not stop minting yet, or NULL. */
static const char *
find_risk(const Findings *findings, const Layout *layout)
{
	if (findings->after_restart != NULL)
		return psprintf("a restart would stop minting: %s",
						findings->after_restart);
	if (findings->unguarded)
		return "the triggers that guard the mark and the grants are weakened or missing";
	if (is_near_horizon(layout, clock_wall_ms()))
		return "the layout has less than a year left";
	if (findings->lead_ms > LEAD_PATIENCE_MS)
		return psprintf("IDs are %lld s ahead of the clock",
						(long long) (findings->lead_ms / 1000));
	return findings->has_no_grants ? shard_check_overridden() : NULL;
}

Datum
snowflake_status(PG_FUNCTION_ARGS)
{
	Layout		layout = PG_GETARG_LAYOUT(0);
	StatusRow	row;
	Findings	findings;
	const char *problem;

	memset(row.nulls, true, sizeof(row.nulls));
	set_value(&row, STATUS_HORIZON,
			  TimestampTzGetDatum(layout_horizon(&layout)));
	if (setting_owner[0] != '\0')
		set_value(&row, STATUS_OWNER, CStringGetTextDatum(setting_owner));

	findings = examine(&row, &layout);
	set_value(&row, STATUS_CLOCK, TimestampTzGetDatum(GetCurrentTimestamp()));
	problem = find_stoppage(&findings);
	set_value(&row, STATUS_CAN_MINT, BoolGetDatum(problem == NULL));

	if (problem == NULL)
		problem = find_risk(&findings, &layout);
	if (problem != NULL)
		set_value(&row, STATUS_PROBLEM, CStringGetTextDatum(problem));
	return result_row(fcinfo, row.values, row.nulls);
}
