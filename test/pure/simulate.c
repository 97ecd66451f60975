/*
 * simulate.c
 *	  Drives the shipped generator through seeded histories.
 *
 * Each backend is a coroutine.  A step gives one of them a turn, or lets a
 * standby catch up, or is a fault.  The servers have separate clocks, and hand
 * blocks of shards to one another.
 *
 * Usage: simulate [first seed] [seeds] [steps per seed].  Prints TAP.
 */
#include "postgres.h"

#include <sanitizer/asan_interface.h>

#include "world.h"

/* PostgreSQL's headers point these at functions that are not linked. */
#undef printf

#define BLOCKS 3
#define STACK_SIZE 65536

typedef enum Weather
{
	STEADY, /* no faults at all */
	SOUND_CLOCKS,
	ANY_FAULT
} Weather;

typedef struct World
{
	uint64	seed;
	uint64	random;
	Weather weather;
	int		owner[BLOCKS];
	int64	owned_since_ms[BLOCKS];

	/* The least (millisecond, sequence) that a server has not issued on a
	 * shard. */
	int64 next_key[SERVERS][SHARDS];

	/*
	 * The same for synchronous commits, which alone a promotion must respect.
	 */
	int64 next_replicated_key[SERVERS][SHARDS];
} World;

static const int   block_of[SHARDS] = {0, 1, 1, 2, 2, 2};
static const Grant blocks[BLOCKS] = {
	{0, 0, 0, FOREVER_MS}, {1, 2, 0, FOREVER_MS}, {3, 5, 0, FOREVER_MS}};

/* Narrow sequences, so that milliseconds fill; the last lives only briefly. */
static const Layout layouts[] = {
	{START_MS - 100000, 40, 3, 1, TICK_1MS, false},
	{START_MS - 100000, 40, 3, 3, TICK_1MS, false},
	{START_MS + 100, 9, 3, 2, TICK_1MS, false},
};

static World	   world;
static Server	   servers[SERVERS];
static char		   stacks[SERVERS][BACKENDS][STACK_SIZE];
static ucontext_t  scheduler;
static const void *scheduler_stack;
static size_t	   scheduler_stack_size;

int64	 monotonic_ms;
int64	 events[NUM_EVENTS];
Server	*server;
Backend *backend;

void
check(bool holds, const char *condition)
{
	if (holds)
		return;
	printf("Bail out! seed %llu: %s\n", (unsigned long long) world.seed,
		   condition);
	fflush(stdout);
	_Exit(1);
}

static int
random_below(int limit)
{
	world.random = world.random * UINT64_C(6364136223846793005) + 1;
	return (int) ((world.random >> 33) % (uint64) limit);
}

/* Like swapcontext, which AddressSanitizer cannot follow. */
static void
switch_context(ucontext_t *from, ucontext_t *to, const void *stack,
			   size_t size)
{
	volatile bool returned = false;

	getcontext(from);
	if (!returned)
	{
		returned = true;
		__sanitizer_start_switch_fiber(NULL, stack, size);
		setcontext(to);
	}
	__sanitizer_finish_switch_fiber(NULL, NULL, NULL);
}

void
end_turn(void)
{
	switch_context(&backend->context, &scheduler, scheduler_stack,
				   scheduler_stack_size);
}

void
end_call_refused(Verdict verdict)
{
	if (verdict == VERDICT_BEFORE_EPOCH)
		events[EVENT_BEFORE_EPOCH]++;
	else if (verdict == VERDICT_PAST_HORIZON)
		events[EVENT_PAST_HORIZON]++;
	else if (verdict == VERDICT_NOT_GRANTED || verdict == VERDICT_WAIT_GRANT)
		events[EVENT_NOT_GRANTED]++;
	else
	{
		/* Restarts, stale readings and full milliseconds are never errors. */
		CHECK(world.weather == ANY_FAULT);
		events[EVENT_CLOCK_BEHIND]++;
	}
	backend->running = false;
	end_turn();
	abort();
}

static bool
is_granted(int shard, int64 ms)
{
	for (int i = 0; i < server->ngrants; i++)
	{
		const Grant *grant = &server->grants[i];

		if (shard >= grant->first_shard && shard <= grant->last_shard &&
			ms >= grant->from_ms && ms < grant->until_ms)
			return true;
	}
	return false;
}

/*
 * The oracle.  It sees only the IDs, and the state of the simulated servers.
 */
static void
check_run(const Request *request, Run run)
{
	const Layout *layout = &request->layout;
	int			  shard = request->shard;
	int			  block = block_of[shard];
	int			  here = (int) (server - servers);
	int64		  ms = layout->epoch_ms + layout_ticks_of(layout, run.last_id);
	int64		  last_key = ms * 8 + layout_sequence_of(layout, run.last_id);

	CHECK(run.count >= 1 && run.count <= request->count);
	CHECK(run.last_id >= 0 && run.last_id <= layout_max_id(layout));
	CHECK(layout_shard_of(layout, run.last_id) == shard);
	CHECK(layout_sequence_of(layout, run.last_id) >= run.count - 1);
	CHECK(last_key - (run.count - 1) >= world.next_key[here][shard]);
	world.next_key[here][shard] = last_key + 1;

	/* A former owner may lag behind, but only below the handover. */
	CHECK(is_granted(shard, ms));
	CHECK(here == world.owner[block] || ms < world.owned_since_ms[block]);

	CHECK(ms <= backend->last_clock_ms + server->limits.max_lead_ms);
	CHECK(ms >=
		  server_summary(server, server->written, server->shared.incarnation)
			  .floor_ms);
	CHECK(ms <
		  server_summary(server, server->flushed, NO_INCARNATION).highest_ms);
	if (backend->synchronous_commit != SYNCHRONOUS_COMMIT_LOCAL_FLUSH)
	{
		CHECK(ms < server_summary(server, server->acknowledged, NO_INCARNATION)
					   .highest_ms);
		world.next_replicated_key[here][shard] = last_key + 1;
	}
}

/* Makes calls for ever, as the SQL functions do. */
static void
run_backend(void)
{
	__sanitizer_finish_switch_fiber(NULL, &scheduler_stack,
									&scheduler_stack_size);
	for (;;)
	{
		Request request = {
			layouts[random_below(world.weather == STEADY ? 2 : 3)],
			random_below(SHARDS), 1 + random_below(3)};
		Run run = {.count = 1};

		if (world.weather != STEADY && random_below(20) == 0)
			synchronous_commit = backend->synchronous_commit =
				random_below(3) ? SYNCHRONOUS_COMMIT_ON :
								  SYNCHRONOUS_COMMIT_LOCAL_FLUSH;

		if (request.count == 1 && generate_at_once(&request, &run.last_id))
			events[EVENT_AT_ONCE]++;
		else
			run = generate(&request);
		check_run(&request, run);

		events[EVENT_RUN] += run.count > 1;
		events[EVENT_RENEWED_AHEAD] +=
			backend_permit.reservations.pending.mark_ms >
			backend_permit.reservations.durable.mark_ms;
		events[EVENT_NARROWED] +=
			backend_permit.permit.ngrants < backend_permit.granted.ngrants;
		events[EVENT_SEVERAL_ROWS] +=
			server->wal[server->written % WAL_RECORDS].after.count > 1;
	}
}

static void
give_turn(int index)
{
	char *stack = stacks[server - servers][index];

	backend = &server->backends[index];
	if (!backend->running)
	{
		backend->running = true;
		ASAN_UNPOISON_MEMORY_REGION(stack, STACK_SIZE);
		getcontext(&backend->context);
		backend->context.uc_stack =
			(stack_t){.ss_sp = stack, .ss_size = STACK_SIZE};
		makecontext(&backend->context, run_backend, 0);
	}
	server_enter();
	backend_permit = backend->held;
	switch_context(&scheduler, &backend->context, stack, STACK_SIZE);
	backend->held = backend_permit;
}

/* An error, which leaves the backend's private memory as it stands. */
static void
cancel(Backend *victim)
{
	victim->running = false;
	victim->locking = false;
}

static void
reconnect(Backend *victim)
{
	cancel(victim);
	victim->held = (BackendPermit){0};
	victim->synchronous_commit = SYNCHRONOUS_COMMIT_ON;
}

static void
next_generation(Server *on)
{
	pg_atomic_fetch_add_u64(&on->shared.generation, 1);
}

/* Loses shared memory and the WAL after "lsn", and rereads the settings. */
static void
restart_from(Server *on, XLogRecPtr lsn)
{
	on->written = on->requested = on->flushed = lsn;
	on->shared.incarnation++;
	pg_atomic_init_u64(&on->shared.generation, 0);
	memset(on->shared.slots, 0, SHARDS * sizeof(Slot));
	memset(&on->shared.mark_cache, 0, sizeof(on->shared.mark_cache));
	on->limits.max_wait_ms = random_below(2) ? 0 : random_below(30);
	on->limits.reservation_ms = 1 + random_below(40);
	for (int i = 0; i < BACKENDS; i++)
		reconnect(&on->backends[i]);
}

static void
promote_standby(Server *on)
{
	events[EVENT_PROMOTION_LOST_WAL] += on->acknowledged < on->flushed;
	restart_from(on, on->acknowledged);
	memcpy(world.next_key[on - servers],
		   world.next_replicated_key[on - servers], sizeof(world.next_key[0]));
}

/* What a transaction that changes a table does as it commits. */
static void
commit(Server *on)
{
	server_flush(on, on->written);
	on->acknowledged = on->written;
}

/* A change that freezes the mark cannot happen while a renewal has it open. */
static bool
can_freeze(const Server *on)
{
	for (int i = 0; i < BACKENDS; i++)
	{
		if (on->backends[i].locking)
			return false;
	}
	return true;
}

/* Each server keeps two grants for a block; the newer is at an even index. */
static Grant *
newest_grant(int owner, int block)
{
	return &servers[owner].grants[2 * block];
}

/*
 * Moves a block: by release, or by letting a lease run out while its holder
 * knows nothing.  Its permits are not ended, since safety must not need that.
 */
static void
hand_over(int block)
{
	int	   from = world.owner[block];
	int	   to = (from + 1 + random_below(SERVERS - 1)) % SERVERS;
	Grant *ending = newest_grant(from, block);
	Grant *starting = newest_grant(to, block);

	if (!can_freeze(&servers[from]) || !can_freeze(&servers[to]))
		return;
	if (ending->until_ms == FOREVER_MS)
	{
		ending->until_ms =
			Max(ending->from_ms,
				server_summary(&servers[from], servers[from].written,
							   NO_INCARNATION)
					.highest_ms);
		commit(&servers[from]);
	}
	world.owner[block] = to;
	world.owned_since_ms[block] = ending->until_ms;
	starting[1] = starting[0];
	starting[0] = blocks[block];
	starting->from_ms = ending->until_ms;
	if (random_below(2))
		starting->until_ms = starting->from_ms + random_below(100);
	next_generation(&servers[to]);
}

/* This takes no lock and ends no permit. */
static void
extend_lease(int block)
{
	Grant *lease = newest_grant(world.owner[block], block);

	if (lease->until_ms == FOREVER_MS)
		return;
	lease->until_ms += random_below(100);
	events[EVENT_LEASE_EXTENDED]++;
}

/*
 * A restored dump adds a row, from a server whose clock may have been ahead.
 */
static void
restore_row(Server *on)
{
	Rows *table;

	if (!can_freeze(on) ||
		on->wal[on->written % WAL_RECORDS].after.count == MOST_ROWS)
		return;
	table = server_write(on);
	table->rows[table->count++] =
		(MarkRow){-1, 0, server_wall_ms(on) + random_below(60) - 20, 10};
	next_generation(on);
	commit(on);
}

static void
advance(Server *on)
{
	reserve_raise_floor(&server_write(on)->rows[0],
						server_wall_ms(on) + random_below(40) - 20);
	next_generation(on);
	commit(on);
}

static void
run_fault(Server *on)
{
	Backend *victim = &on->backends[random_below(BACKENDS)];

	switch (random_below(world.weather == SOUND_CLOCKS ? 8 : 12))
	{
		case 0:
			restart_from(on, on->flushed);
			break;
		case 1:
			promote_standby(on);
			break;
		case 2:
			hand_over(random_below(BLOCKS));
			break;
		case 3:
			extend_lease(random_below(BLOCKS));
			break;
		case 4:
			cancel(victim);
			break;
		case 5:
			reconnect(victim);
			break;
		case 6:
			on->standby_delay_ms = random_below(2) ? 0 : random_below(30);
			on->reports_delay = random_below(2);
			break;
		case 7:
			monotonic_ms += random_below(20);
			break;
		case 8:
			advance(on);
			break;
		case 9:
			restore_row(on);
			break;
		default:
			on->skew_ms = random_below(120) - 60;
	}
}

static void
begin_history(uint64 seed, Weather weather)
{
	static const int64 leads[] = {0, 0, 5, FOREVER_MS};

	world = (World){.seed = seed, .random = seed, .weather = weather};
	monotonic_ms = 0;
	memset(servers, 0, sizeof(servers));
	for (Server *on = servers; on < servers + SERVERS; on++)
	{
		on->wal[0].after.count = 1;
		on->ngrants = MOST_GRANTS;
		on->limits.max_lead_ms =
			weather == STEADY ? 0 : leads[random_below(4)];
		restart_from(on, 0);
	}
	for (int block = 0; block < BLOCKS; block++)
		*newest_grant(0, block) = blocks[block];
}

static void
run_steps(long steps)
{
	for (long step = 0; step < steps; step++)
	{
		server = &servers[world.weather == STEADY ? 0 : random_below(SERVERS)];
		if (random_below(100) == 0)
			monotonic_ms++;
		if (world.weather != STEADY && random_below(600) == 0)
			run_fault(server);
		else if (random_below(20) == 0)
			server_replicate(server);
		else
			give_turn(random_below(BACKENDS));
	}
}

/*
 * Under steady load nobody waits for the standby once things have settled, not
 * even a new connection, and the mark stays as near as the delay allows.
 */
static bool
is_smooth(int64 delay_ms)
{
	int64 waits;
	bool  near = true;

	begin_history((uint64) delay_ms, STEADY);
	servers[0].limits.reservation_ms = 40;
	servers[0].standby_delay_ms = delay_ms;
	servers[0].reports_delay = true;
	run_steps(50000);

	waits = events[EVENT_WAIT_FOR_STANDBY];
	for (int i = 0; i < 200; i++)
	{
		reconnect(&servers[0].backends[0]);
		run_steps(1500);
		near &= server_summary(servers, servers[0].written, NO_INCARNATION)
						.highest_ms -
					server_wall_ms(servers) <=
				Max(40, 5 * delay_ms);
	}
	return near && events[EVENT_WAIT_FOR_STANDBY] == waits;
}

int
main(int argc, char **argv)
{
	static const int64 delays_ms[] = {0, 4, 38, 80};
	uint64			   first = argc > 1 ? strtoull(argv[1], NULL, 10) : 1;
	uint64			   seeds = argc > 2 ? strtoull(argv[2], NULL, 10) : 60;
	long			   steps = argc > 3 ? strtol(argv[3], NULL, 10) : 100000;
	int				   tests = 0;

	for (uint64 seed = first; seed < first + seeds; seed++)
	{
		begin_history(seed, seed % 3 == 0 ? SOUND_CLOCKS : ANY_FAULT);
		run_steps(steps);
	}

	/* A history that never met a case proves nothing about it. */
	for (int i = 0; i < NUM_EVENTS; i++)
		printf("%sok %d - event %d met %lld times\n", events[i] ? "" : "not ",
			   ++tests, i, (long long) events[i]);
	for (size_t i = 0; i < lengthof(delays_ms); i++)
		printf("%sok %d - no wait with the standby %d ms away\n",
			   is_smooth(delays_ms[i]) ? "" : "not ", ++tests,
			   (int) delays_ms[i]);
	printf("1..%d\n", tests);
	return 0;
}
