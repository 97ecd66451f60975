/*
 * tables.c
 *	  Locking the mark and the grants without holding up minting.
 *
 * Which locks exclude which is fixed, since backends of release 1.0 take them
 * too.  What we can choose is how to wait for them.
 */
#include "postgres.h"

#include "commands/trigger.h"
#include "storage/lmgr.h"
#include "utils/rel.h"

#include "generator/catalog.h"
#include "generator/clock.h"
#include "generator/mark.h"
#include "generator/tables.h"

/* After this many, a freeze joins the queue rather than starve. */
#define FREEZE_ATTEMPTS 200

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
 * Never waits for one table while it holds the other.  A release locks the
 * mark and then the grants, and TRUNCATE the grants and then the mark, so
 * either order could deadlock.
 */
Tables
tables_open(void)
{
	for (;;)
	{
		bool	 busy;
		Relation mark = mark_open(MARK_RESERVE_LOCK);
		Relation grants = catalog_try_open("grants", AccessShareLock, &busy);

		if (!busy)
			return (Tables){mark, grants, RelationGetRelid(mark),
							grants ? RelationGetRelid(grants) : InvalidOid,
							grants != NULL &&
								tables_are_guarded(mark, grants)};

		relation_close(mark, MARK_RESERVE_LOCK);
		if ((grants = catalog_open("grants", AccessShareLock)) != NULL)
			relation_close(grants, AccessShareLock);
	}
}

/* Unlocks too, so that an idle transaction holds up no grant or VACUUM FULL.
 */
void
tables_close(const Tables *tables)
{
	if (tables->grants != NULL)
		relation_close(tables->grants, AccessShareLock);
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
	for (int attempt = 1;; attempt++)
	{
		Relation table = mark_open(ShareUpdateExclusiveLock);

		if (attempt == FREEZE_ATTEMPTS)
			LockRelation(table, MARK_FREEZE_LOCK);
		else if (!ConditionalLockRelation(table, MARK_FREEZE_LOCK))
		{
			relation_close(table, ShareUpdateExclusiveLock);
			clock_sleep(1000, SLEEP_LOCK);
			continue;
		}
		UnlockRelation(table, ShareUpdateExclusiveLock);
		return table;
	}
}
