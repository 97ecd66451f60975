/*
 * table_locks.c
 *	  Locking the mark and the grants without holding up minting.
 *
 * Which locks exclude which is fixed, since backends that hold an older
 * library take them too.  What we can choose is how to wait for them.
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

/* After this many tries of a lock, we join its queue rather than starve. */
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

/* "ENABLE TRIGGER ALL", which a restore may run, makes them ordinary ones. */
bool
tables_are_guarded(Relation mark, Relation grants)
{
	return always_fires(mark, "end_permits") &&
		   always_fires(mark, "refuse_change") &&
		   always_fires(grants, "end_permits") &&
		   always_fires(grants, "end_permits_on_truncate");
}

/*
 * Waits for one table and only tries the other, taking them in turn.  A
 * release locks the mark and then the grants, and TRUNCATE the grants and then
 * the mark, so waiting for the second in either order could deadlock.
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
 * Unlocks too, so that an idle transaction holds up no grant or VACUUM FULL.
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
 * That lock must wait for an ANALYZE or VACUUM of the table, and every renewal
 * would queue behind the request.  So we do the waiting for ANALYZE's own lock
 * mode, which renewals pass, and then have only them to wait out.  We let go
 * between attempts, or we would deadlock with a restore that is inserting the
 * mark's rows and is about to freeze it too.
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
