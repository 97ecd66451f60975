/*
 * refusal.c
 *	  The errors for calls that get no ID, and the warning of a layout's end.
 */
#include "postgres.h"

#include "commands/dbcommands.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "core/layout_text.h"
#include "datums.h"
#include "generator/errcodes.h"
#include "generator/refusal.h"
#include "generator/settings.h"

/*
 * Returns a command for hints.  A superuser can run the command without
 * loading the library first.
 */
static char *
command_to_set_shard(void)
{
	return psprintf("ALTER DATABASE %s SET snowflake_id.shard = 1;",
					quote_identifier(get_database_name(MyDatabaseId)));
}

static int
errhint_ownership(void)
{
	if (setting_owner[0] == '\0')
		return errhint(
			"snowflake_id.owner is not set. If this server is the owner, run: LOAD 'snowflake_id'; ALTER SYSTEM SET snowflake_id.owner = 'its name'; SELECT pg_reload_conf(); If it is only a copy, run: SELECT snowflake_forget_grants(); %s",
			command_to_set_shard());
	return errhint(
		"Send the work to the shard's owner, or get a grant with snowflake_grant_shards or snowflake_join.");
}

void
refuse_unset_shard(void)
{
	ereport(
		ERROR, errcode(ERRCODE_SHARD_NOT_OWNED),
		errmsg("this server has no shard of its own"),
		errdetail("snowflake_id.shard is not set, and there are no grants."),
		errhint(
			"Choose a number that no other server of this database uses, put it in place of 1 here, and reconnect after running: %s",
			command_to_set_shard()));
}

void
refuse_unnumbered_node(void)
{
	ereport(
		ERROR, errcode(ERRCODE_SHARD_NOT_OWNED),
		errmsg("this Citus node has no shard of its own"),
		errdetail("Citus has not given it a group number."),
		errhint(
			"On the coordinator, run: SELECT start_metadata_sync_to_all_nodes();"));
}

void
refuse_constant_shard(int32 shard)
{
	ereport(
		ERROR, errcode(ERRCODE_SHARD_NOT_OWNED),
		errmsg("constant shard %d is not allowed on a Citus worker", shard),
		errdetail("Every node would mint that shard, and IDs would repeat."),
		errhint(
			"Use next_snowflake_id(), or pass snowflake_local_shard() as the shard. Each node then has its own."));
}

void
refuse_no_shard(void)
{
	ereport(
		ERROR, errcode(ERRCODE_SHARD_NOT_OWNED),
		errmsg("owner \"%s\" has no shard", setting_owner),
		errdetail(
			"No grant to it in snowflake_catalog.grants covers the present."),
		errhint_ownership());
}

static RAISES_ERROR
refuse_not_granted(const Request *request, const Decision *decision)
{
	ereport(
		ERROR, errcode(ERRCODE_SHARD_NOT_OWNED),
		errmsg("shard %d is not granted to owner \"%s\"", request->shard,
			   setting_owner),
		decision->verdict == VERDICT_WAIT_GRANT ?
			errdetail("Its grant does not begin until %s.",
					  ms_to_text(decision->ms)) :
			errdetail(
				"No grant to it in snowflake_catalog.grants covers the shard at %s or later.",
				ms_to_text(decision->ms)),
		errhint_ownership());
}

static RAISES_ERROR
refuse_clock_behind(const Request *request, const Decision *decision,
					const Permit *permit, int64 now_ms)
{
	/*
	 * The hint suggests a max_lead of the gap, plus one reservation, plus a
	 * minute to spare.  A restart must start past the mark, which lies one
	 * reservation beyond the last ID.  We suggest no more,
	 * because a larger lead lets any role push a shard further into the future
	 * by minting fast.
	 */
	int64 lead_ms =
		decision->ms - now_ms + setting_limits.reservation_ms + 60000;

	ereport(
		ERROR, errcode(ERRCODE_CLOCK_BEHIND),
		decision->verdict == VERDICT_WAIT_FLOOR ?
			errmsg("the clock is behind the mark") :
			errmsg("the clock is behind the last ID of shard %d",
				   request->shard),
		errdetail(
			"It reads %s, %lld ms before the next free timestamp, and the wait is limited to %lld ms.",
			ms_to_text(now_ms), (long long) (decision->ms - now_ms),
			(long long) decide_patience_ms(decision->verdict, permit,
										   &setting_limits)),
		errhint(
			"Retry later, or correct the clock. To mint ahead of the clock meanwhile, run: LOAD 'snowflake_id'; ALTER SYSTEM SET snowflake_id.max_lead = %d; SELECT pg_reload_conf();",
			lead_ms <= PG_INT32_MAX ? (int) lead_ms : -1));
}

void
refuse_decision(const Request *request, const Decision *decision,
				const Permit *permit, int64 now_ms)
{
	const Layout *layout = &request->layout;

	if (decision->verdict == VERDICT_BEFORE_EPOCH)
		ereport(
			ERROR, errcode(ERRCODE_CLOCK_BEHIND),
			errmsg("the clock is before the epoch of layout \"%s\"",
				   LAYOUT_TEXT(layout)),
			errdetail("It reads %s, and the epoch is %s.", ms_to_text(now_ms),
					  ms_to_text(layout->epoch_ms)),
			errhint(
				"Correct the clock, or use a layout with an earlier epoch."));
	if (decision->verdict == VERDICT_PAST_HORIZON)
		ereport(
			ERROR, errcode(ERRCODE_SEQUENCE_GENERATOR_LIMIT_EXCEEDED),
			errmsg("layout \"%s\" has run out of time", LAYOUT_TEXT(layout)),
			errdetail(
				"The next ID would be at %s, and the layout's last millisecond is %s.",
				ms_to_text(decision->ms),
				ms_to_text(layout_horizon_ms(layout))),
			errhint(
				"Check the clock. If it is right, new rows need a new column, with a layout that lasts longer."));
	if (decision->verdict == VERDICT_NOT_GRANTED ||
		decision->verdict == VERDICT_WAIT_GRANT)
		refuse_not_granted(request, decision);
	refuse_clock_behind(request, decision, permit, now_ms);
}

/* Warns, once in each connection, that a layout is about to run out. */
void
warn_of_horizon(const Layout *layout, int64 now_ms)
{
	static bool warned = false;

	if (warned || now_ms > layout_horizon_ms(layout))
		return;
	warned = true;
	ereport(
		WARNING,
		errmsg("layout \"%s\" has less than a year left", LAYOUT_TEXT(layout)),
		errdetail("Its last millisecond is %s.",
				  ms_to_text(layout_horizon_ms(layout))));
}
