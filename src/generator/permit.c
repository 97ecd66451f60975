/*
 * permit.c
 *	  What this backend may issue without looking at the catalog again.
 *
 * Every backend renews its own permit, and trusts only a mark that it has
 * itself seen durable.  So there is no leader to wait for, and no shared flag
 * that an error could leave set.
 *
 * A permit ends while the mark is still half of its distance ahead.  The
 * renewal writes the next mark and asks for it to be flushed, but goes on
 * minting under the previous mark.  By the following renewal, the new mark has
 * become durable.  So under steady load, no call waits for a disk or a
 * standby.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/inval.h"
#include "utils/memutils.h"

#include "generator/clock.h"
#include "generator/first_use.h"
#include "generator/permit.h"
#include "generator/settings.h"
#include "generator/shared.h"
#include "generator/table_locks.h"

/* A renewal that need not wait cuts the expected delay by one part in this. */
#define DELAY_DECAY 16

/* Each retry doubles the delay, but only up to about a second. */
#define MOST_DOUBLINGS 10

BackendPermit backend_permit;

void
permit_end(void)
{
	backend_permit.valid = false;
	backend_permit.window.until_ms = -FOREVER_MS;
}

/*
 * Ends the permit if a table that it was read from has changed, as when the
 * extension is dropped or its creation is rolled back.
 */
static void
on_relcache_invalidation(Datum arg, Oid relid)
{
	if (relid == backend_permit.scope.table ||
		relid == backend_permit.grants_relid ||
		relid == backend_permit.citus.relid || relid == InvalidOid)
		permit_end();
}

/*
 * Ends the permit with the transaction if the tables' triggers are weakened,
 * since we might then not hear of a change to the tables.
 */
static void
on_transaction_event(XactEvent event, void *arg)
{
	if (!backend_permit.guarded)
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

	if (backend_permit.granted.grants != NULL)
		pfree(backend_permit.granted.grants);
	backend_permit.granted = *granted;
	backend_permit.granted.grants = memcpy(grants, granted->grants, size);
	backend_permit.last_shard = -1; /* not narrowed yet */
}

/*
 * Moves one shard's grants to the front of the array, and limits the permit to
 * them.  That keeps the search under the spinlock short, however many grants
 * the owner has.  Also records the range of shards that have these same
 * grants.
 */
void
permit_narrow(int32 shard)
{
	Grant *grants = backend_permit.granted.grants;

	backend_permit.permit.grants = grants;
	backend_permit.permit.ngrants = 0;
	backend_permit.first_shard = 0;
	backend_permit.last_shard = PG_INT32_MAX;
	for (int i = 0; i < backend_permit.granted.ngrants; i++)
	{
		Grant grant = grants[i];

		if (grant.last_shard < shard)
			backend_permit.first_shard =
				Max(backend_permit.first_shard, grant.last_shard + 1);
		else if (grant.first_shard > shard)
			backend_permit.last_shard =
				Min(backend_permit.last_shard, grant.first_shard - 1);
		else
		{
			backend_permit.first_shard =
				Max(backend_permit.first_shard, grant.first_shard);
			backend_permit.last_shard =
				Min(backend_permit.last_shard, grant.last_shard);
			grants[i] = grants[backend_permit.permit.ngrants];
			grants[backend_permit.permit.ngrants++] = grant;
		}
	}
}

/*
 * Opens the fast path for the grant that covers this shard and time.  Call
 * this only after an ID has been issued under the current permit.
 */
void
permit_open_window(int32 shard, int64 ms)
{
	/* Keep the fast path closed, since it would not retry unread tables. */
	if (backend_permit.has_unread_tables)
		return;

	backend_permit.window = *decide_grant(permit_for(shard), shard, ms);

	/*
	 * A Citus worker must refuse a constant shard.  The fast path cannot check
	 * for that, so let it serve only this node's own shard.
	 */
	if (backend_permit.citus.is_worker &&
		backend_permit.granted.no_grants_exist)
		backend_permit.window.first_shard = backend_permit.window.last_shard =
			backend_permit.citus.shard;
	backend_permit.window.from_ms =
		Max(backend_permit.window.from_ms, backend_permit.permit.floor_ms);
	backend_permit.window.until_ms =
		Min(backend_permit.window.until_ms, backend_permit.permit.until_ms);
}

/*
 * Reads the floor and the grants into a permit that covers no timestamp yet.
 * Unless distance_ms is 0, this also reserves for "ms", and returns the mark
 * that is then in the table.  That mark may not be durable yet.
 */
static Reservation
read_tables(int64 ms, int64 distance_ms)
{
	Tables		tables;
	Scope		scope = {MyDatabaseId, .origin = backend_permit.scope.origin};
	GrantList	granted;
	MarkSummary summary;
	Reservation newest = {0};

	permit_end();
	backend_permit.serial++;
	tables = tables_open();

	/*
	 * Read the generation before the rows.  Whoever changes a row after this
	 * point moves the generation, and so ends the permit that we are making.
	 */
	backend_permit.incarnation = shared_incarnation(&scope.generation);
	scope.table = tables.mark_relid;
	backend_permit.grants_relid = tables.grants_relid;
	backend_permit.guarded = tables.guarded;
	backend_permit.citus = citus_read();

	granted = grants_read(tables.grants, clock_wall_ms());
	if (distance_ms > 0)
		newest = mark_reserve(tables.mark, backend_permit.incarnation, ms,
							  distance_ms, &summary, &scope.origin);
	else
		summary = mark_read(tables.mark, backend_permit.incarnation);
	tables_close(&tables);

	/* We access no catalog from here on, so we cannot miss an invalidation. */
	if (!scope_equals(&scope, &backend_permit.scope))
		backend_permit.reservations = (Reservations){0};
	backend_permit.scope = scope;
	backend_permit.permit = reserve_empty_permit(&summary);
	backend_permit.has_unread_tables = !summary.tables_were_read;
	keep_grants(&granted);
	backend_permit.level = durable_level();
	return newest;
}

/*
 * Sets reservations.durable to the highest reservation that is durable
 * already, among our own and those that other backends have cached.
 */
static void
take_durable(Reservation newest)
{
	Reservations others = mark_cache_get(
		&backend_permit.scope, backend_permit.level != SYNC_REP_NO_WAIT);
	Reservation candidates[] = {
		newest, backend_permit.reservations.pending, others.pending,
		backend_permit.reservations.durable, others.durable};

	/*
	 * Check even our own durable mark again, because commits may need a
	 * stronger acknowledgement than when we last checked.
	 */
	backend_permit.reservations.durable = (Reservation){0};
	for (size_t i = 0; i < lengthof(candidates); i++)
	{
		if (candidates[i].mark_ms >
				backend_permit.reservations.durable.mark_ms &&
			candidates[i].mark_ms <= newest.mark_ms &&
			durable_has(candidates[i].lsn, backend_permit.level))
			backend_permit.reservations.durable = candidates[i];
	}
}

/*
 * Waits until the earliest reservation that covers "ms" is durable, and
 * updates the delay that we expect.
 *
 * A pending reservation has already been on its way for at least the expected
 * delay.  So its true delay is the expected delay plus this wait.
 */
static void
await_durable(Reservation newest, int64 ms)
{
	bool sent_earlier =
		backend_permit.reservations.pending.mark_ms > ms &&
		backend_permit.reservations.pending.mark_ms < newest.mark_ms;
	Reservation awaited =
		sent_earlier ? backend_permit.reservations.pending : newest;
	int64 began_ms = clock_monotonic_ms();

	backend_permit.level = durable_await(awaited.lsn);
	backend_permit.reservations.durable = awaited;
	backend_permit.delay_ms =
		reserve_next_delay(backend_permit.delay_ms,
						   clock_monotonic_ms() - began_ms +
							   (sent_earlier ? backend_permit.delay_ms : 0));
}

/*
 * Reads the floor and the grants, but reserves nothing.  So a call that is
 * going to be refused writes nothing and waits for no standby.
 */
void
permit_load(void)
{
	read_tables(0, 0);
	backend_permit.valid = true;
}

/*
 * Tries again to read the tables that were locked at the last renewal, and
 * ends the permit if the floor may have risen.  Every call does this, because
 * the call may be minting for one of those very tables.
 */
void
permit_retry_unread_tables(void)
{
	if (backend_permit.valid && backend_permit.has_unread_tables &&
		backend_permit.permit.until_ms > backend_permit.permit.floor_ms &&
		first_use_read_tables(backend_permit.scope.table))
		permit_end();
}

/*
 * Tries to get a permit that covers "ms".  The floor or the grants may have
 * changed, so the caller must make its decision again.
 *
 * "retries" counts the permits that ran out before this call could use them.
 * Each retry reserves further ahead.  Otherwise a machine that takes longer
 * than snowflake_id.reservation to renew a permit would renew for ever.
 */
void
permit_extend(int64 ms, int retries)
{
	int64 standby_delay_ms = durable_standby_delay_ms();
	int64 retry_delay_ms = (1 << Min(retries, MOST_DOUBLINGS)) - 1;
	int64 distance_ms = reserve_distance_ms(
		setting_limits.reservation_ms,
		Max(backend_permit.delay_ms, Max(standby_delay_ms, retry_delay_ms)));
	Reservation newest;

	if (backend_permit.has_unread_tables)
		first_use_read_tables(backend_permit.scope.table);
	newest = read_tables(ms, distance_ms);
	if (ms >= backend_permit.permit.floor_ms)
	{
		durable_request(newest.lsn);
		take_durable(newest);
		if (backend_permit.reservations.durable.mark_ms <= ms)
			await_durable(newest, ms);
		else
			backend_permit.delay_ms -=
				(backend_permit.delay_ms + DELAY_DECAY - 1) / DELAY_DECAY;

		/*
		 * Keep an earlier reservation that is still pending, because it will
		 * be durable sooner than the newest.
		 */
		if (backend_permit.reservations.pending.mark_ms <=
			backend_permit.reservations.durable.mark_ms)
			backend_permit.reservations.pending = newest;
		mark_cache_put(&backend_permit.scope,
					   backend_permit.level != SYNC_REP_NO_WAIT,
					   &backend_permit.reservations);
		backend_permit.permit.until_ms =
			Min(backend_permit.reservations.durable.mark_ms,
				reserve_renewal_ms(newest.mark_ms, distance_ms));
	}
	backend_permit.valid = true;
}
