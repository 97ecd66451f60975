/*
 * settings.c
 *	  The snowflake_id.* configuration parameters.
 *
 * Until the library is loaded, any connection can SET one of these parameters,
 * and so hide the configured value.  Loading then discards the connection's
 * value, which can leave the default in force.  So each default must be the
 * safe choice.  In particular, neither a blank owner nor an unset shard gives
 * the connection a shard to mint.
 */
#include "postgres.h"

#include <limits.h>

#include "compat.h"
#include "generator/settings.h"

/*
 * The library may first be loaded in parallel mode, as by CREATE INDEX.
 * Without this flag, the configured values would then be silently dropped.
 */
#define EVERY_SETTING GUC_ALLOW_IN_PARALLEL

Limits setting_limits;
int	   setting_max_jump_s;
int	   setting_shard;
char  *setting_owner = "";

static int max_wait_ms;
static int reservation_ms;
static int max_lead_ms;

static void (*on_new_identity)(void);

static void
assign_max_wait(int value, void *extra)
{
	setting_limits.max_wait_ms = value;
}

static void
assign_reservation(int value, void *extra)
{
	setting_limits.reservation_ms = value;
}

static void
assign_max_lead(int value, void *extra)
{
	setting_limits.max_lead_ms = value < 0 ? FOREVER_MS : value;
}

static void
assign_owner(const char *value, void *extra)
{
	on_new_identity();
}

static void
assign_shard(int value, void *extra)
{
	on_new_identity();
}

/* The callback runs whenever the owner or the local shard is assigned. */
void
settings_init(void (*callback)(void))
{
	on_new_identity = callback;

	DefineCustomIntVariable(
		"snowflake_id.max_wait",
		"Sets the longest wait for a clock that went back.", NULL,
		&max_wait_ms, 1000, 0, INT_MAX, PGC_SUSET, GUC_UNIT_MS | EVERY_SETTING,
		NULL, assign_max_wait, NULL);

	DefineCustomIntVariable(
		"snowflake_id.reservation",
		"Sets how far ahead of an ID the mark is placed.",
		"The mark is written twice in that time, and a restart waits out the last one.",
		&reservation_ms, 1000, 1, SECS_PER_DAY * 1000, PGC_SUSET,
		GUC_UNIT_MS | EVERY_SETTING, NULL, assign_reservation, NULL);

	/*
	 * The next two settings are server-wide, because one backend's lead or
	 * leap moves a shard for every backend.
	 */
	DefineCustomIntVariable(
		"snowflake_id.max_lead",
		"Sets how far a timestamp may run ahead of the clock in place of waiting.",
		"-1 means no limit.", &max_lead_ms, 0, -1, INT_MAX, PGC_SIGHUP,
		GUC_UNIT_MS | EVERY_SETTING, NULL, assign_max_lead, NULL);

	DefineCustomIntVariable(
		"snowflake_id.max_jump",
		"Sets the largest forward leap of the wall clock that is believed.",
		"-1 means any.", &setting_max_jump_s, 30 * SECS_PER_DAY, -1, INT_MAX,
		PGC_SIGHUP, GUC_UNIT_S | EVERY_SETTING, NULL, NULL, NULL);

	DefineCustomStringVariable(
		"snowflake_id.owner",
		"Sets the name under which this cluster holds grants of shards.", NULL,
		&setting_owner, "", PGC_SUSET, EVERY_SETTING, NULL, assign_owner,
		NULL);

	DefineCustomIntVariable(
		"snowflake_id.shard",
		"Sets the local shard of a database that has no grants.",
		"-1 means none.", &setting_shard, -1, -1, INT_MAX, PGC_SUSET,
		EVERY_SETTING, NULL, assign_shard, NULL);

	MarkGUCPrefixReserved("snowflake_id");
}

/*
 * Raises an error if this is the second copy of the library in the process.
 * That copy has no settings, and so cannot mint; see module.c.
 */
void
settings_require(void)
{
	if (on_new_identity == NULL)
		ereport(
			ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("this connection holds two libraries of snowflake_id"),
			errhint(
				"Reconnect, or restart the server if it preloads snowflake_id."));
}

/* Returns how far ahead of the clock a floor can be and not stop minting. */
int64
settings_harmless_advance_ms(void)
{
	int64 lead_ms = setting_limits.max_lead_ms;

	/*
	 * If the lead has no limit, use max_jump instead.  Otherwise a mistyped
	 * year could use up the layout.
	 */
	if (lead_ms == FOREVER_MS && setting_max_jump_s >= 0)
		lead_ms = setting_max_jump_s * INT64CONST(1000);

	/* Add 1, so that the present is allowed even when it is rounded up. */
	return setting_limits.max_wait_ms + lead_ms + 1;
}
