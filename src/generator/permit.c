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

#include "generator/mark.h"
#include "generator/permit.h"

HeldPermit held;

static Oid mark_relid = InvalidOid;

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
keep_grants(const GrantList *granted)
{
	Size   size = granted->ngrants * sizeof(Grant);
	Grant *grants = MemoryContextAlloc(TopMemoryContext, size);

	if (held.granted.grants != NULL)
		pfree(held.granted.grants);
	held.granted = *granted;
	held.granted.grants = memcpy(grants, granted->grants, size);
	held.last_shard = -1; /* not narrowed yet */
}

/*
 * Points the permit at one shard's grants, so that the search under the
 * spinlock is short however many the owner has.  Notes the range of shards
 * that would give the same result.
 */
void
permit_narrow(int32 shard)
{
	Grant *grants = held.granted.grants;

	held.permit.grants = grants;
	held.permit.ngrants = 0;
	held.first_shard = 0;
	held.last_shard = PG_INT32_MAX;
	for (int i = 0; i < held.granted.ngrants; i++)
	{
		Grant grant = grants[i];

		if (grant.last_shard < shard)
			held.first_shard = Max(held.first_shard, grant.last_shard + 1);
		else if (grant.first_shard > shard)
			held.last_shard = Min(held.last_shard, grant.first_shard - 1);
		else
		{
			held.first_shard = Max(held.first_shard, grant.first_shard);
			held.last_shard = Min(held.last_shard, grant.last_shard);
			grants[i] = grants[held.permit.ngrants];
			grants[held.permit.ngrants++] = grant;
		}
	}
}

static void
renew(bool reserve, int64 ms, int64 margin_ms)
{
	Relation	table;
	GrantList	granted;
	MarkSummary summary;
	Reservation reservation;

	held.valid = false;
	held.serial++;
	table = mark_open(MARK_RESERVE_LOCK);
	mark_relid = RelationGetRelid(table);

	/* Whoever changes a row after this moves the generation, and so voids us.
	 */
	held.incarnation = shared_incarnation(&held.generation);
	granted = grants_read();
	if (reserve)
		reservation =
			mark_reserve(table, held.incarnation, ms, margin_ms, &summary);
	else
	{
		summary = mark_read(table, held.incarnation);
		reservation = (Reservation){summary.floor_ms, InvalidXLogRecPtr};
	}

	/* Now, so that an idle transaction holds up no grant or VACUUM FULL. */
	relation_close(table, MARK_RESERVE_LOCK);

	/* No catalog access from here on, so no invalidation can be missed. */
	held.permit = reserve_empty_permit(&summary);
	keep_grants(&granted);
	pfree(granted.grants);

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
