/*
 * server.c
 *	  Stand-ins for the tables, the WAL, the standby and the clocks.
 *
 * Each ends the backend's turn wherever a real one could be descheduled while
 * holding no spinlock or buffer lock.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/inval.h"
#include "utils/memutils.h"

#include "generator/first_use.h"
#include "generator/leap.h"
#include "generator/refusal.h"
#include "generator/settings.h"
#include "generator/table_locks.h"
#include "world.h"

/* PostgreSQL's variables, and those of the files that are left out. */
volatile sig_atomic_t InterruptPending;
MemoryContext		  TopMemoryContext;
Oid					  MyDatabaseId = 5;
int					  max_wal_senders = 1;
int					  synchronous_commit;
char				 *SyncRepStandbyNames;
static WalSndCtlData  senders = {.sync_standbys_status = 1};
WalSndCtlData		 *WalSndCtl = &senders;
bool				  durable_standby_flags = false;
Limits				  setting_limits;
SharedState			 *shared_state;

/* Points those at the server and the backend whose turn it is. */
void
server_enter(void)
{
	shared_state = &server->shared;
	setting_limits = server->limits;
	synchronous_commit = backend->synchronous_commit;
}

int64
server_wall_ms(const Server *on)
{
	return START_MS + monotonic_ms + on->skew_ms;
}

/* The build renames clock_gettime to this. */
int
clock_gettime(clockid_t clock, struct timespec *now)
{
	int64 ms = clock == CLOCK_REALTIME ? server_wall_ms(server) : monotonic_ms;

	*now = (struct timespec){ms / 1000, ms % 1000 * 1000000};
	if (clock == CLOCK_REALTIME)
		backend->last_clock_ms = ms;
	end_turn();
	return 0;
}

void
clock_sleep_toward(int64 target_ms, SleepReason reason)
{
	events[reason == SLEEP_CLOCK ? EVENT_WAIT_CLOCK : EVENT_WAIT_FULL]++;
	CHECK(target_ms - backend->last_clock_ms <=
		  setting_limits.max_wait_ms + HEAD_START_MS +
			  Max(backend_permit.permit.grace_ms,
				  setting_limits.reservation_ms));
	end_turn();
}

/* The build renames nanosleep to this. */
int
nanosleep(const struct timespec *length, struct timespec *rest)
{
	backend->last_clock_ms += length->tv_nsec / 1000000;
	return 0;
}

/* The rows as of a point in the WAL, added up. */
MarkSummary
server_summary(const Server *on, XLogRecPtr lsn, int64 incarnation)
{
	const Rows *table = &on->wal[lsn % WAL_RECORDS].after;
	MarkSummary summary = {0};

	for (int i = 0; i < table->count; i++)
		reserve_summarize(&summary, &table->rows[i], incarnation);
	return summary;
}

/* Appends a record, and returns its rows for the caller to change. */
Rows *
server_write(Server *on)
{
	Rows before = on->wal[on->written % WAL_RECORDS].after;

	CHECK(on->written - on->acknowledged < WAL_RECORDS - 1);
	on->wal[++on->written % WAL_RECORDS].after = before;
	return &on->wal[on->written % WAL_RECORDS].after;
}

void
server_flush(Server *on, XLogRecPtr lsn)
{
	while (on->flushed < lsn)
		on->wal[++on->flushed % WAL_RECORDS].flushed_at_ms = monotonic_ms;
}

/* A turn of the WAL writer and the standby. */
void
server_replicate(Server *on)
{
	server_flush(on, on->requested);
	while (on->acknowledged < on->flushed &&
		   monotonic_ms >=
			   on->wal[(on->acknowledged + 1) % WAL_RECORDS].flushed_at_ms +
				   on->standby_delay_ms)
		on->acknowledged++;
}

void
durable_request(XLogRecPtr lsn)
{
	end_turn();
	server->requested = Max(server->requested, lsn);
}

bool
durable_has(XLogRecPtr lsn, int level)
{
	end_turn();
	return lsn <= (level == SYNC_REP_NO_WAIT ? server->flushed :
											   server->acknowledged);
}

int
durable_await(XLogRecPtr lsn)
{
	end_turn();
	server_flush(server, lsn);
	events[EVENT_WAIT_FOR_STANDBY] += durable_level() != SYNC_REP_NO_WAIT;
	while (!durable_has(lsn, durable_level()))
		continue;
	return durable_level();
}

int64
durable_standby_delay_ms(void)
{
	return server->reports_delay ? server->standby_delay_ms : 0;
}

Tables
tables_open(void)
{
	end_turn();
	backend->locking = true;
	return (Tables){.mark_relid = 1, .grants_relid = 2, .guarded = true};
}

void
tables_close(const Tables *tables)
{
	end_turn();
	backend->locking = false;
}

GrantList
grants_read(Relation table, int64 now_ms)
{
	GrantList list = {.grants = backend->grants_read};

	for (int i = 0; i < server->ngrants; i++)
	{
		if (server->grants[i].until_ms > now_ms)
			list.grants[list.ngrants++] = server->grants[i];
	}
	end_turn();
	return list;
}

MarkSummary
mark_read(Relation table, int64 incarnation)
{
	return server_summary(server, server->written, incarnation);
}

/* As in mark.c, the rows are added up first, and the first is reread under its
 * lock. */
Reservation
mark_reserve(Relation table, int64 incarnation, int64 ms, int64 distance_ms,
			 MarkSummary *summary, MarkOrigin *origin)
{
	MarkRow row;

	*summary = mark_read(table, incarnation);
	end_turn();
	row = server->wal[server->written % WAL_RECORDS].after.rows[0];
	reserve_summarize(summary, &row, incarnation);
	if (ms < summary->floor_ms)
		return (Reservation){0};
	if (reserve_through(&row, summary, incarnation, ms, distance_ms))
		server_write(server)->rows[0] = row;
	return (Reservation){row.mark_ms, server->written};
}

SharedState *
shared_attach(void)
{
	return shared_state;
}

int64
shared_incarnation(uint64 *generation)
{
	end_turn();
	*generation = pg_atomic_read_u64(&shared_state->generation);
	return shared_state->incarnation;
}

void
refuse_decision(const Request *request, const Decision *decision,
				const Permit *permit, int64 now_ms)
{
	end_call_refused(decision->verdict);
}

CitusNode
citus_read(void)
{
	return (CitusNode){InvalidOid, false, NO_SHARD};
}

/* permit.c allocates only its copy of the grants. */
void *
MemoryContextAlloc(MemoryContext context, Size size)
{
	CHECK(size <= sizeof(backend->grants_kept));
	return backend->grants_kept;
}

/* The rest have no part in uniqueness, or are never reached. */

void
pfree(void *pointer)
{
}

void
leap_check(int32 shard, int64 now_ms)
{
}

void
leap_check_slot(int32 shard, int64 incarnation, int64 now_ms)
{
}

bool
first_use_read_tables(Oid mark)
{
	abort();
}

void
warn_of_horizon(const Layout *layout, int64 now_ms)
{
}

void
CacheRegisterRelcacheCallback(RelcacheCallbackFunction function,
							  Datum					   argument)
{
}

void
RegisterXactCallback(XactCallback callback, void *argument)
{
}

void
refuse_constant_shard(int32 shard)
{
	abort();
}

void
ProcessInterrupts(void)
{
	abort();
}

/*
 * A spinlock is never contended, unless a turn has ended while one was held.
 */
int
s_lock(volatile slock_t *lock, const char *file, int line,
	   const char *function)
{
	abort();
}
