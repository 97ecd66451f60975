/*
 * shared.c
 *	  The generator's shared memory.
 */
#include "postgres.h"

#include "access/xact.h"
#include "utils/resowner.h"

#include "core/reserve.h"
#include "datums.h"
#include "generator/clock.h"
#include "generator/segment.h"
#include "generator/settings.h"
#include "generator/shared.h"

/* The struct's size includes padding at its end, which the segment lacks. */
#define SEGMENT_SIZE (offsetof(SharedState, mark_cache) + sizeof(MarkCache))

/*
 * The numbers are those of a platform with 64-bit pointers and atomics, where
 * a change for any platform would show.
 */
#if SIZEOF_VOID_P == 8 && !defined(PG_HAVE_ATOMIC_U64_SIMULATION)
#define FROZEN_AT(field, offset) \
	StaticAssertDecl(offsetof(SharedState, field) == (offset), \
					 #field " must stay where it is")

FROZEN_AT(mutex, 0);
FROZEN_AT(incarnation, 8);
FROZEN_AT(clock_offset_ms, 16);
FROZEN_AT(generation, 24);
FROZEN_AT(turn, 32);
FROZEN_AT(progress_segment, 36);
FROZEN_AT(slots[0].mutex, 64);
FROZEN_AT(slots[0].state.incarnation, 72);
FROZEN_AT(slots[0].state.position.last_ms, 80);
FROZEN_AT(slots[0].state.position.next_sequence, 88);
FROZEN_AT(slots[0].state.counters[COUNT_ISSUED], 96);
FROZEN_AT(slots[0].state.counters[COUNT_FULL_WAITS], 104);
FROZEN_AT(slots[0].state.counters[COUNT_CLOCK_WAITS], 112);
FROZEN_AT(slots[0].state.counters[COUNT_REFUSALS], 120);
FROZEN_AT(slots[1].mutex, 128);
FROZEN_AT(mark_cache, 524352);
StaticAssertDecl(sizeof(CachedMarks) == 72, "an entry must keep its size");
#endif

SharedState *shared_state;

static int64
draw_incarnation(void)
{
	int64 incarnation = NO_INCARNATION;

	while (incarnation == NO_INCARNATION)
	{
		if (!pg_strong_random(&incarnation, sizeof(incarnation)))
			ereport(ERROR, errcode(ERRCODE_INTERNAL_ERROR),
					errmsg("could not generate a random number"));
	}
	return incarnation;
}

static void
initialize(void *address)
{
	SharedState *shared = address;

	SpinLockInit(&shared->mutex);
	shared->incarnation = draw_incarnation();
	pg_atomic_init_u64(&shared->generation, 0);
	pg_atomic_init_u32(&shared->turn, 0);
	for (int i = 0; i < NUM_SLOTS; i++)
		SpinLockInit(&shared->slots[i].mutex);
	SpinLockInit(&shared->mark_cache.mutex);

	/*
	 * The offset is the wall time at which the monotonic clock read zero, and
	 * that was before the server started.  So a leap before the first call
	 * shows too, less however long the machine had been up by then.
	 */
	shared->clock_offset_ms = clock_wall_ms() - clock_monotonic_ms();
	shared->clock_offset_ms =
		Min(shared->clock_offset_ms, timestamp_floor_ms(PgStartTime));
}

SharedState *
shared_attach(void)
{
	if (shared_state == NULL)
	{
		settings_require();
		shared_state =
			segment_attach(segment_main_handle(), SEGMENT_SIZE, initialize);
	}
	return shared_state;
}

/*
 * Returns the error that attaching raises, or NULL.  PostgreSQL may raise it
 * with a lock held, which only a rollback is sure to release.
 */
ErrorData *
shared_try_attach(void)
{
	MemoryContext context = CurrentMemoryContext;
	ResourceOwner owner = CurrentResourceOwner;
	ErrorData *volatile error = NULL;

	/* A parallel query can start no subtransaction, and so gets the error. */
	if (shared_state != NULL || IsInParallelMode())
		return NULL;
	BeginInternalSubTransaction(NULL);
	PG_TRY();
	{
		shared_attach();
	}
	PG_CATCH();
	{
		MemoryContextSwitchTo(context);
		error = CopyErrorData();
		FlushErrorState();
	}
	PG_END_TRY();
	RollbackAndReleaseCurrentSubTransaction();
	MemoryContextSwitchTo(context);
	CurrentResourceOwner = owner;
	return error;
}

/* Also gives the generation that goes with it, if that is asked for. */
int64
shared_incarnation(uint64 *generation)
{
	SharedState *shared = shared_attach();
	int64		 incarnation;

	SpinLockAcquire(&shared->mutex);
	incarnation = shared->incarnation;
	if (generation != NULL)
		*generation = pg_atomic_read_u64(&shared->generation);
	SpinLockRelease(&shared->mutex);
	return incarnation;
}

/* Ends every permit on the server. */
void
shared_next_generation(void)
{
	SharedState *shared = shared_attach();

	SpinLockAcquire(&shared->mutex);
	pg_atomic_fetch_add_u64(&shared->generation, 1);
	SpinLockRelease(&shared->mutex);
}

/*
 * Acts as a restart would, in one step: the slots are empty, every database
 * finds its mark foreign, and the clock is believed as it stands.
 */
void
shared_next_incarnation(void)
{
	SharedState *shared = shared_attach();
	int64		 incarnation = draw_incarnation();
	int64		 offset_ms = clock_wall_ms() - clock_monotonic_ms();

	SpinLockAcquire(&shared->mutex);
	shared->incarnation = incarnation;
	shared->clock_offset_ms = offset_ms;
	pg_atomic_fetch_add_u64(&shared->generation, 1);
	SpinLockRelease(&shared->mutex);
}
