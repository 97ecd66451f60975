/*
 * table_locks.c
 *	  Locking the mark and the grants without holding up minting.
 *
 * We cannot change the lock modes, because backends that hold an older library
 * take them too.  We can only choose how to wait for the locks.
 */
#include "postgres.h"

#include "commands/trigger.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "utils/rel.h"

#include "generator/catalog_scan.h"
#include "generator/clock.h"
#include "generator/mark.h"
#include "generator/table_locks.h"

/* After this many tries for a lock, we queue for it so as not to starve. */
#define MOST_ATTEMPTS 200

static bool
always_fires(Relation table, const char *name)
{
	for (int i = 0;
		 table->trigdesc != NULL && i < table->trigdesc->numtriggers; i++)
	{
		const Trigger *trigger = &table->trigdesc->triggers[i];

		if (strcmp(trigger->tgname, name) == 0)
			return trigger->tgenabled == TRIGGER_FIRES_ALWAYS;
	}
	return false;
}

/*
 * Returns true if all our triggers on the two tables are set to fire always.
 * A restore may run "ENABLE TRIGGER ALL", which makes them ordinary triggers.
 */
bool
tables_are_guarded(Relation mark, Relation grants)
{
	return always_fires(mark, "end_permits") &&
		   always_fires(mark, "refuse_change") &&
		   always_fires(grants, "end_permits") &&
		   always_fires(grants, "end_permits_on_truncate");
}

/*
 * Opens the mark and the grants for a renewal.
 *
 * We wait for one table's lock, but only try the other's.  If the try fails,
 * we let go and start again in the opposite order.  Waiting for the second
 * lock could deadlock in either order: a release of shards locks the mark and
 * then the grants, while TRUNCATE locks the grants and then the mark.
 */
Tables
tables_open(void)
{
	Relation mark = NULL;
	Relation grants = NULL;
	bool	 busy = true;

	for (int attempt = 1; busy; attempt++)
	{
		bool *may_refuse = attempt < MOST_ATTEMPTS ? &busy : NULL;

		catalog_close(mark, MARK_RESERVE_LOCK);
		catalog_close(grants, AccessShareLock);
		CHECK_FOR_INTERRUPTS();

		busy = false;
		if (attempt % 2 == 1)
		{
			mark = catalog_open("mark", MARK_RESERVE_LOCK);
			grants = catalog_try_open("grants", AccessShareLock, may_refuse);
		}
		else
		{
			grants = catalog_open("grants", AccessShareLock);
			mark = catalog_try_open("mark", MARK_RESERVE_LOCK, may_refuse);
		}
	}
	mark_require_table(mark);
	return (Tables){mark, grants, RelationGetRelid(mark),
					grants ? RelationGetRelid(grants) : InvalidOid,
					grants != NULL && tables_are_guarded(mark, grants)};
}

/*
 * Closes both tables and releases their locks at once, so that an idle
 * transaction does not hold up a change of the grants or VACUUM FULL.
 */
void
tables_close(const Tables *tables)
{
	catalog_close(tables->grants, AccessShareLock);
	relation_close(tables->mark, MARK_RESERVE_LOCK);
}

/*
 * Opens the mark under MARK_FREEZE_LOCK.
 *
 * A plain request for that lock would wait for any ANALYZE or VACUUM of the
 * table, and every renewal would queue behind the request.  So we first wait
 * for ANALYZE's own lock mode, which does not block renewals, and then only
 * try for MARK_FREEZE_LOCK.
 *
 * We release the first lock between attempts.  Otherwise we would deadlock
 * with a restore that is inserting the mark's rows and is about to freeze the
 * mark too.
 */
Relation
tables_freeze_mark(void)
{
	for (int attempt = 1; attempt < MOST_ATTEMPTS; attempt++)
	{
		Relation table = mark_open(ShareUpdateExclusiveLock);

		if (ConditionalLockRelation(table, MARK_FREEZE_LOCK))
		{
			UnlockRelation(table, ShareUpdateExclusiveLock);
			return table;
		}
		relation_close(table, ShareUpdateExclusiveLock);
		clock_sleep(1000, SLEEP_LOCK);
	}
	return mark_open(MARK_FREEZE_LOCK);
}
