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
 * Assert that no field has moved.  The offsets are those of a platform with
 * 64-bit pointers and atomics.  That is enough, since a change that affects
 * any platform would show on this one.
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
	 * The offset is the wall time at which the monotonic clock read zero.
	 * That was before the server started, so we cap the offset at the server's
	 * start time.  A leap before the first call is then detected too, though
	 * it looks smaller by however long the machine had been up when the server
	 * started.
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
 * Tries to attach, and returns the error that this raised, or NULL.  We use a
 * subtransaction because PostgreSQL may raise the error with a lock held, and
 * only a rollback is sure to release that lock.
 */
ErrorData *
shared_try_attach(void)
{
	MemoryContext context = CurrentMemoryContext;
	ResourceOwner owner = CurrentResourceOwner;
	ErrorData *volatile error = NULL;

	/*
	 * A parallel query cannot start a subtransaction.  Its caller gets any
	 * error in the ordinary way, when it first uses the memory.
	 */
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

/*
 * Returns the current incarnation.  If "generation" is not NULL, it receives
 * the generation as of the same instant.
 */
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
 * Has the effect of a restart, in one atomic step.  The slots count as empty,
 * every database takes its mark for another incarnation's, and the clock's
 * present reading is accepted.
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
