/*
 * change_grants.c
 *	  What the SQL routines that change grants need from C.
 */
#include "postgres.h"

#include "access/relation.h"
#include "access/xact.h"
#include "commands/trigger.h"
#include "utils/inval.h"

#include "compat.h"
#include "datums.h"
#include "generator/mark.h"
#include "generator/shared.h"
#include "generator/table_locks.h"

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
 * A trigger that fires before any change to the grants, and before a new row
 * of the mark.  It ends every permit, and no other backend gets a new permit
 * until this transaction commits or rolls back.
 *
 * We do this even when a grant is only extended, although every permit would
 * stay valid.  A backend that read the grants during the commit could see
 * neither the old row nor the new row, and take the table for empty.
 */
Datum
snowflake_end_permits(PG_FUNCTION_ARGS)
{
	TriggerData *trigger = (TriggerData *) fcinfo->context;
	Relation	 table;

	if (!CALLED_AS_TRIGGER(fcinfo))
		elog(ERROR, "not called by the trigger manager");

	table = tables_freeze_mark();
	shared_next_generation();

	/*
	 * The invalidation ends permits on standbys, and any permit that this
	 * backend takes before it commits.
	 */
	CacheInvalidateRelcache(table);
	relation_close(table, NoLock);

	/* IDs will depend on this commit, so a crash must not undo it. */
	ForceSyncCommit();

	return PointerGetDatum(TRIGGER_FIRED_BY_UPDATE(trigger->tg_event) ?
							   trigger->tg_newtuple :
							   trigger->tg_trigtuple);
}
