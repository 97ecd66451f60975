/*
 * change_grants.c
 *	  What the SQL routines that change grants need from C.
 */
#include "postgres.h"

#include <sys/stat.h>

#include "access/relation.h"
#include "access/xact.h"
#include "commands/trigger.h"
#include "miscadmin.h"
#include "utils/inval.h"

#include "compat.h"
#include "datums.h"
#include "generator/grants.h"
#include "generator/mark.h"
#include "generator/shared.h"
#include "generator/tables.h"

SQL_FUNCTION(snowflake_freeze_mark);
SQL_FUNCTION(snowflake_end_permits);

/*
 * Stops reservations until the transaction ends, and returns the highest mark.
 * No permit in this database reaches beyond that time.
 */
Datum
snowflake_freeze_mark(PG_FUNCTION_ARGS)
{
	Relation table = tables_freeze_mark();
	int64	 highest_ms = mark_read(table, NO_INCARNATION).highest_ms;

	relation_close(table, NoLock);
	PG_RETURN_TIMESTAMPTZ(ms_to_timestamp(highest_ms));
}

/*
 * Can no backend hold the library of release 1.0?  None can if ours was
 * installed before the server started.  In case the clock misleads us there,
 * the shared memory must also not be of 1.0's making.
 */
static bool
is_past_release_1_0(void)
{
	struct stat library;

	return shared_attach()->created_after_1_0 &&
		   stat(psprintf("%s/snowflake_id" DLSUFFIX, pkglib_path), &library) ==
			   0 &&
		   library.st_ctime <= timestamptz_to_time_t(PgStartTime);
}

/*
 * Permits that were made under the shorter grant stay true, so extending one
 * need stop nothing.  But a backend of release 1.0 that read the table during
 * the commit could miss both rows and take every shard for free.
 */
static bool
can_leave_permits(const TriggerData *trigger)
{
	return TRIGGER_FIRED_BY_UPDATE(trigger->tg_event) &&
		   TRIGGER_FIRED_FOR_ROW(trigger->tg_event) &&
		   grants_is_extension(trigger->tg_relation, trigger->tg_trigtuple,
							   trigger->tg_newtuple) &&
		   is_past_release_1_0();
}

/*
 * Trigger before any change to the grants or new row of the mark.  Unless the
 * change only extends a grant, permits end now, and no other backend gets a
 * new one until the outcome is known.
 */
Datum
snowflake_end_permits(PG_FUNCTION_ARGS)
{
	TriggerData *trigger = (TriggerData *) fcinfo->context;

	if (!CALLED_AS_TRIGGER(fcinfo))
		elog(ERROR, "not called by the trigger manager");

	if (!can_leave_permits(trigger))
	{
		Relation table = tables_freeze_mark();

		shared_next_generation();

		/* For standbys, and for a permit that we take before we commit. */
		CacheInvalidateRelcache(table);
		relation_close(table, NoLock);
	}

	/* IDs will depend on this commit, so a crash must not undo it. */
	ForceSyncCommit();

	return PointerGetDatum(TRIGGER_FIRED_BY_UPDATE(trigger->tg_event) ?
							   trigger->tg_newtuple :
							   trigger->tg_trigtuple);
}
