/*
 * permit.c
 *	  What this backend may issue without looking at the catalog again.
 *
 * Every backend renews for itself, and trusts only a mark that it has itself
 * seen durable.  So there is no leader to wait for, and no shared flag that an
 * error could leave set.
 */
#include "postgres.h"

#include "access/relation.h"
#include "utils/inval.h"
#include "utils/memutils.h"
#include "utils/rel.h"

#include "grants.h"
#include "mark.h"
#include "permit.h"

HeldPermit held;

static Oid	  mark_relid = InvalidOid;
static Grant *held_grants;

void
permit_end(void)
{
	held.valid = false;
}

/* The extension was dropped or rolled back, or its tables have changed. */
static void
on_relcache_invalidation(Datum arg, Oid relid)
{
	if (relid == mark_relid || relid == InvalidOid)
		permit_end();
}

void
permit_init(void)
{
	CacheRegisterRelcacheCallback(on_relcache_invalidation, (Datum) 0);
}

static void
keep_grants(const Holdings *holdings)
{
	Size size = holdings->ngrants * sizeof(Grant);

	held_grants = held_grants ? repalloc(held_grants, size) :
								MemoryContextAlloc(TopMemoryContext, size);
	memcpy(held_grants, holdings->grants, size);
	held.permit.grants = held_grants;
	held.permit.ngrants = holdings->ngrants;
	held.free = holdings->free;
}

static void
renew(bool reserve, int64 ms, int64 margin_ms)
{
	Relation	table;
	Holdings	holdings;
	MarkSummary summary;
	Reservation reservation;

	held.valid = false;
	held.serial++;
	table = mark_open(MARK_RESERVE_LOCK);
	mark_relid = RelationGetRelid(table);

	/* The era first: any change that we fail to read then voids the permit. */
	held.era = slots_era();
	holdings = grants_read();
	if (reserve)
		reservation =
			mark_reserve(table, held.era.incarnation, ms, margin_ms, &summary);
	else
	{
		summary = mark_read(table, held.era.incarnation);
		reservation = (Reservation){summary.floor_ms, InvalidXLogRecPtr};
	}

	/* Not at commit: an idle transaction must not hold up grants or VACUUM
	 * FULL. */
	relation_close(table, MARK_RESERVE_LOCK);

	/* No catalog access from here on, so no invalidation can be missed. */
	held.permit = reserve_nothing(&summary);
	keep_grants(&holdings);
	pfree(holdings.grants);

	held.level = durable_await(reservation.lsn);
	held.permit.mark_ms = reservation.mark_ms;
	held.valid = true;
}

/*
 * Learns the floor and the grants, but reserves nothing.  A call that is going
 * to be refused then writes nothing and waits for no standby.
 */
void
permit_load(void)
{
	renew(false, 0, 0);
}

/*
 * Tries for a permit that covers "ms" and margin_ms more.  The floor or the
 * grants may have changed, so the caller must decide afresh.
 */
void
permit_extend(int64 ms, int64 margin_ms)
{
	renew(true, ms, margin_ms);
}
