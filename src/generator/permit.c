/*
 * permit.c
 *	  What this backend may issue without looking at the catalog again.
 *
 * Every backend renews for itself, and trusts only a mark that it has itself
 * seen durable.  So there is no leader to wait for, and no shared flag that an
 * error could leave set.
 *
 * A permit ends while half of the mark's distance is still left.  The renewal
 * writes the next mark, asks for it to be flushed, and carries on under the
 * one before.  By the next renewal that mark is durable in its turn.  So under
 * steady load, no call waits for a disk or a standby.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/inval.h"
#include "utils/memutils.h"

#include "generator/clock.h"
#include "generator/permit.h"
#include "generator/settings.h"
#include "generator/shared.h"
#include "generator/tables.h"

/* Each renewal that needs no wait forgets this fraction of the delay. */
#define DELAY_DECAY 16

/* Retries alone raise the delay to about a second at most. */
#define MOST_DOUBLINGS 10

HeldPermit held;

void
permit_end(void)
{
	held.valid = false;
	held.window.until_ms = -FOREVER_MS;
}

/* The extension was dropped or rolled back, or its tables have changed. */
static void
on_relcache_invalidation(Datum arg, Oid relid)
{
	if (relid == held.scope.table || relid == held.grants_relid ||
		relid == held.citus.relid || relid == InvalidOid)
		permit_end();
}

/* With weakened triggers, nothing might tell us of a change to the tables. */
static void
on_transaction_event(XactEvent event, void *arg)
{
	if (!held.guarded)
		permit_end();
}

void
permit_init(void)
{
	CacheRegisterRelcacheCallback(on_relcache_invalidation, (Datum) 0);
	RegisterXactCallback(on_transaction_event, NULL);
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

/* Call this after an ID has been issued under the permit as it stands. */
void
permit_open_window(int32 shard, int64 ms)
{
	held.window = *decide_grant(permit_for(shard), shard, ms);

	/* Whether another shard is a constant is more than the fast path asks. */
	if (held.citus.is_worker && held.granted.free)
		held.window.first_shard = held.window.last_shard = held.citus.shard;
	held.window.from_ms = Max(held.window.from_ms, held.permit.floor_ms);
	held.window.until_ms = Min(held.window.until_ms, held.permit.until_ms);
}

/*
 * Reads the floor and the grants into a permit that covers no timestamp yet.
 * Unless distance_ms is 0, also reserves for "ms" and returns the table's
 * mark.
 */
static Reservation
read_tables(int64 ms, int64 distance_ms)
{
	Tables		tables;
	Scope		scope = {MyDatabaseId, .origin = held.scope.origin};
	GrantList	granted;
	MarkSummary summary;
	Reservation newest = {0};

	permit_end();
	held.serial++;
	tables = tables_open();

	/*
	 * Whoever changes a row after this moves the generation, and so voids us.
	 */
	held.incarnation = shared_incarnation(&scope.generation);
	scope.table = tables.mark_relid;
	held.grants_relid = tables.grants_relid;
	held.guarded = tables.guarded;
	held.citus = citus_read();

	granted = grants_read(tables.grants, clock_wall_ms());
	if (distance_ms > 0)
		newest = mark_reserve(tables.mark, held.incarnation, ms, distance_ms,
							  &summary, &scope.origin);
	else
		summary = mark_read(tables.mark, held.incarnation);
	tables_close(&tables);

	/* No catalog access from here on, so no invalidation can be missed. */
	if (!scope_equals(&scope, &held.scope))
		held.known = (Reservations){0};
	held.scope = scope;
	held.permit = reserve_empty_permit(&summary);
	keep_grants(&granted);
	held.level = durable_level();
	return newest;
}

/* Finds the highest reservation that is durable already. */
static void
take_durable(Reservation newest)
{
	Reservations others =
		recent_get(&held.scope, held.level != SYNC_REP_NO_WAIT);
	Reservation candidates[] = {newest, held.known.pending, others.pending,
								held.known.durable, others.durable};

	/*
	 * Even ours is checked again, as a stronger acknowledgement may be needed.
	 */
	held.known.durable = (Reservation){0};
	for (size_t i = 0; i < lengthof(candidates); i++)
	{
		if (candidates[i].mark_ms > held.known.durable.mark_ms &&
			candidates[i].mark_ms <= newest.mark_ms &&
			durable_has(candidates[i].lsn, held.level))
			held.known.durable = candidates[i];
	}
}

/*
 * Waits for the nearest reservation that covers "ms", and learns from that.  A
 * pending one has had a head start of at least the delay that we expected, so
 * the wait for it is only what that fell short by.
 */
static void
await_durable(Reservation newest, int64 ms)
{
	bool head_start = held.known.pending.mark_ms > ms &&
					  held.known.pending.mark_ms < newest.mark_ms;
	Reservation awaited = head_start ? held.known.pending : newest;
	int64		began_ms = clock_monotonic_ms();

	held.level = durable_await(awaited.lsn);
	held.known.durable = awaited;
	held.delay_ms = reserve_next_delay(held.delay_ms,
									   clock_monotonic_ms() - began_ms +
										   (head_start ? held.delay_ms : 0));
}

/*
 * Learns the floor and the grants, but reserves nothing.  A call that is going
 * to be refused then writes nothing and waits for no standby.
 */
void
permit_load(void)
{
	read_tables(0, 0);
	held.valid = true;
}

/*
 * Tries for a permit that covers "ms".  The floor or the grants may have
 * changed, so the caller must decide afresh.
 *
 * "retries" counts the permits that this call has seen run out before it could
 * use them.  Each reserves further, or a machine that takes longer to renew
 * than snowflake_id.reservation would renew for ever.
 */
void
permit_extend(int64 ms, int retries)
{
	int64 standby_delay_ms = durable_standby_delay_ms();
	int64 retry_delay_ms = (1 << Min(retries, MOST_DOUBLINGS)) - 1;
	int64 distance_ms = reserve_distance_ms(
		setting_limits.reservation_ms,
		Max(held.delay_ms, Max(standby_delay_ms, retry_delay_ms)));
	Reservation newest = read_tables(ms, distance_ms);

	if (ms >= held.permit.floor_ms)
	{
		durable_request(newest.lsn);
		take_durable(newest);
		if (held.known.durable.mark_ms <= ms)
			await_durable(newest, ms);
		else
			held.delay_ms -= (held.delay_ms + DELAY_DECAY - 1) / DELAY_DECAY;

		/* One that is still pending will be durable sooner than the newest. */
		if (held.known.pending.mark_ms <= held.known.durable.mark_ms)
			held.known.pending = newest;
		recent_put(&held.scope, held.level != SYNC_REP_NO_WAIT, &held.known);
		held.permit.until_ms =
			Min(held.known.durable.mark_ms,
				reserve_renewal_ms(newest.mark_ms, distance_ms));
	}
	held.valid = true;
}
