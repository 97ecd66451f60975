/*
 * simulate.c
 *	  Drives the shipped decision code through seeded histories.
 *
 * Each step runs one instruction of one backend, or a fault, so a backend can
 * be descheduled anywhere.  The servers have separate clocks and hand shards
 * to one another.  The oracle is that each server's (millisecond, sequence)
 * increases strictly on each shard, and stays within that server's turn.
 *
 * Usage: simulate [first seed] [seeds] [steps per seed].  Prints TAP.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/reserve.h"

#define SERVERS 3
#define BACKENDS 4
#define SHARDS 3
#define START_MS INT64_C(1800000000000)

typedef enum Step
{
	READ_CLOCK,
	DECIDE,
	RESERVE,
	FLUSH,
	WAIT
} Step;

typedef struct Backend
{
	Step	 step;
	Request	 request;
	Decision decision;
	Wait	 wait;
	int64_t	 now_ms;
	int64_t	 margin_ms;
	int64_t	 renewal_began_ms;
	Permit	 permit;
	int64_t	 generation;	  /* of the permit; 0 if there is none */
	int64_t	 pending_mark_ms; /* seen in the row, but not known flushed */
	Grant	 grants[SHARDS];
} Backend;

typedef struct Server
{
	int64_t	 skew_ms;
	int64_t	 incarnation;
	int64_t	 generation;
	Limits	 limits;
	MarkRow	 row;
	MarkRow	 flushed_row;
	Grant	 grants[SHARDS];
	Position slots[SHARDS];
	Backend	 backends[BACKENDS];
} Server;

typedef struct World
{
	uint64_t seed;
	uint64_t random;
	bool	 sound_clocks;
	int64_t	 monotonic_ms;
	Server	 servers[SERVERS];
	int		 owner[SHARDS];
	int64_t	 owned_since_ms[SHARDS];
	int64_t	 next_key[SERVERS][SHARDS];
} World;

/* Narrow sequences, so that milliseconds fill; the last lives only briefly. */
static const Layout layouts[] = {
	{START_MS - 100000, 40, 2, 1},
	{START_MS - 100000, 40, 2, 3},
	{START_MS + 200, 11, 2, 2},
};

static World   world;
static int64_t verdicts[VERDICT_NOT_GRANTED + 1];
static int64_t refusals;

#define CHECK(condition) check(condition, #condition)

static void
check(bool holds, const char *condition)
{
	if (holds)
		return;
	printf("Bail out! seed %" PRIu64 ": %s\n", world.seed, condition);
	exit(1);
}

static int
random_below(int limit)
{
	world.random = world.random * UINT64_C(6364136223846793005) + 1;
	return (int) ((world.random >> 33) % (uint64_t) limit);
}

static int64_t
wall_ms(const Server *server)
{
	return START_MS + world.monotonic_ms + server->skew_ms;
}

static MarkSummary
summarize(const Server *server)
{
	MarkSummary summary = {0};

	reserve_summarize(&summary, &server->row, server->incarnation);
	return summary;
}

static void
load_permit(const Server *server, Backend *backend)
{
	MarkSummary summary = summarize(server);

	backend->permit = reserve_empty_permit(&summary);
	backend->permit.grants = backend->grants;
	backend->permit.ngrants = SHARDS;
	memcpy(backend->grants, server->grants, sizeof(backend->grants));
	backend->generation = server->generation;
}

static void
begin_call(Backend *backend)
{
	backend->request = (Request){layouts[random_below(3)],
								 random_below(SHARDS), 1 + random_below(3)};
	backend->wait = (Wait){0};
	backend->margin_ms = 0;
	backend->step = READ_CLOCK;
}

static void
check_issue(const Server *server, const Backend *backend)
{
	const Decision *issued = &backend->decision;
	const Layout   *layout = &backend->request.layout;
	int				shard = backend->request.shard;
	int64_t		   *next_key = &world.next_key[server - world.servers][shard];
	int64_t			key = issued->ms * 8 + issued->sequence;
	int64_t			sequence = issued->sequence + issued->count - 1;
	int64_t			id = layout_compose(layout, issued->ms, shard, sequence);

	CHECK(key >= *next_key);
	*next_key = key + issued->count;

	/* A former owner may lag behind, but only below the handover. */
	if (server == &world.servers[world.owner[shard]])
		CHECK(issued->ms >= world.owned_since_ms[shard]);
	else
		CHECK(issued->ms < world.owned_since_ms[shard]);
	CHECK(issued->ms >= server->grants[shard].from_ms);
	CHECK(issued->ms < server->grants[shard].until_ms);

	CHECK(issued->ms < server->flushed_row.mark_ms);
	CHECK(issued->ms >= server->row.floor_ms);
	CHECK(issued->ms <= backend->now_ms + server->limits.max_lead_ms);
	CHECK(issued->count >= 1 && issued->count <= backend->request.count);
	CHECK(id >= 0 && id <= layout_max_id(layout));
	CHECK(layout_ms_of(layout, id) == issued->ms);
	CHECK(layout_shard_of(layout, id) == shard);
	CHECK(layout_sequence_of(layout, id) == sequence);
}

static void
run_decide(Server *server, Backend *backend)
{
	Position *slot = &server->slots[backend->request.shard];
	Position  before = *slot;

	if (backend->generation != server->generation)
		load_permit(server, backend);
	backend->decision = decide(slot, &backend->request, &backend->permit,
							   &server->limits, backend->now_ms);
	verdicts[backend->decision.verdict]++;

	if (backend->decision.verdict == VERDICT_ISSUE)
		check_issue(server, backend);
	else
		CHECK(memcmp(slot, &before, sizeof(before)) == 0);

	if (backend->decision.verdict == VERDICT_RENEW)
		backend->step = RESERVE;
	else if (verdict_is_wait(backend->decision.verdict))
		backend->step = WAIT;
	else
		begin_call(backend);
}

static void
run_reserve(Server *server, Backend *backend)
{
	MarkSummary summary = summarize(server);

	load_permit(server, backend);
	backend->step = READ_CLOCK;
	if (backend->decision.ms < summary.floor_ms)
		return;
	reserve_through(&server->row, &summary, server->incarnation,
					backend->decision.ms, backend->margin_ms,
					server->limits.reservation_ms);
	backend->pending_mark_ms = server->row.mark_ms;
	backend->renewal_began_ms = world.monotonic_ms;
	backend->step = FLUSH;
}

static void
run_wait(const Server *server, Backend *backend)
{
	Verdict verdict = backend->decision.verdict;

	backend->step = READ_CLOCK;
	if (decide_wait(&backend->wait, &backend->decision, &backend->permit,
					&server->limits, world.monotonic_ms, wall_ms(server)))
	{
		CHECK(backend->wait.target_ms - wall_ms(server) <=
			  decide_patience_ms(verdict, &backend->permit, &server->limits));
		return;
	}
	/* Restarts, stale readings and full milliseconds are never errors. */
	CHECK(!world.sound_clocks || verdict == VERDICT_WAIT_GRANT);
	refusals++;
	begin_call(backend);
}

static void
run_backend(Server *server, Backend *backend)
{
	switch (backend->step)
	{
		case READ_CLOCK:
			backend->now_ms = wall_ms(server);
			backend->step = DECIDE;
			break;
		case DECIDE:
			run_decide(server, backend);
			break;
		case RESERVE:
			run_reserve(server, backend);
			break;
		case FLUSH:
			server->flushed_row = server->row;
			backend->permit.mark_ms = backend->pending_mark_ms;
			backend->margin_ms = reserve_next_margin(
				backend->margin_ms,
				world.monotonic_ms - backend->renewal_began_ms);
			backend->step = READ_CLOCK;
			break;
		case WAIT:
			run_wait(server, backend);
			break;
	}
}

/* Loses shared memory and whatever was not flushed; rereads the settings. */
static void
crash(Server *server)
{
	server->row = server->flushed_row;
	server->incarnation++;
	server->generation++;
	server->limits.max_wait_ms = random_below(2) ? 0 : random_below(30);
	server->limits.reservation_ms = 1 + random_below(40);
	memset(server->slots, 0, sizeof(server->slots));
	for (int i = 0; i < BACKENDS; i++)
		begin_call(&server->backends[i]);
}

/*
 * Moves a shard: by release, or by letting a lease run out while its holder
 * knows nothing.  Permits are not ended, since safety must not depend on it.
 */
static void
hand_over(int shard)
{
	Server *from = &world.servers[world.owner[shard]];
	Grant  *grant = &from->grants[shard];
	int owner = (world.owner[shard] + 1 + random_below(SERVERS - 1)) % SERVERS;
	Server *to = &world.servers[owner];

	if (grant->until_ms == FOREVER_MS)
	{
		from->flushed_row = from->row;
		grant->until_ms = summarize(from).highest_ms;
		if (grant->until_ms < grant->from_ms)
			grant->until_ms = grant->from_ms;
	}
	world.owner[shard] = owner;
	world.owned_since_ms[shard] = grant->until_ms;
	to->grants[shard] = (Grant){
		shard, shard, grant->until_ms,
		random_below(2) ? FOREVER_MS : grant->until_ms + random_below(300)};
	to->generation++;
}

static void
run_fault(Server *server)
{
	int fault = random_below(8);

	if (fault < 2)
		crash(server);
	else if (fault == 2)
		hand_over(random_below(SHARDS));
	else if (fault == 3)
		begin_call(&server->backends[random_below(BACKENDS)]); /* cancel */
	else if (world.sound_clocks)
		world.monotonic_ms += random_below(20);
	else if (fault == 4)
	{
		reserve_raise_floor(&server->row,
							wall_ms(server) + random_below(40) - 20);
		server->flushed_row = server->row;
		server->generation++;
	}
	else
		server->skew_ms = random_below(120) - 60;
}

static void
run_history(uint64_t seed, long steps)
{
	static const int64_t leads[] = {0, 0, 5, FOREVER_MS};

	world =
		(World){.seed = seed, .random = seed, .sound_clocks = seed % 3 == 0};
	for (int i = 0; i < SERVERS; i++)
	{
		world.servers[i].limits.max_lead_ms = leads[random_below(4)];
		crash(&world.servers[i]);
	}
	for (int shard = 0; shard < SHARDS; shard++)
		world.servers[0].grants[shard] = (Grant){shard, shard, 0, FOREVER_MS};

	for (long step = 0; step < steps; step++)
	{
		Server *server = &world.servers[random_below(SERVERS)];

		if (random_below(60) == 0)
			world.monotonic_ms++;
		if (random_below(500) == 0)
			run_fault(server);
		else
			run_backend(server, &server->backends[random_below(BACKENDS)]);
	}
}

int
main(int argc, char **argv)
{
	uint64_t first = argc > 1 ? strtoull(argv[1], NULL, 10) : 1;
	uint64_t seeds = argc > 2 ? strtoull(argv[2], NULL, 10) : 200;
	long	 steps = argc > 3 ? strtol(argv[3], NULL, 10) : 100000;
	int		 tests = 0;

	for (uint64_t seed = first; seed < first + seeds; seed++)
		run_history(seed, steps);

	/* A history that never met a case proves nothing about it. */
	for (int i = 0; i <= VERDICT_NOT_GRANTED; i++)
		printf("%sok %d - verdict %d reached %" PRId64 " times\n",
			   verdicts[i] ? "" : "not ", ++tests, i, verdicts[i]);
	printf("%sok %d - %" PRId64 " waits refused\n", refusals ? "" : "not ",
		   ++tests, refusals);
	printf("1..%d\n", tests);
	return 0;
}
