/*
 * slots.c
 *	  The generator's shared memory.
 *
 * Slots know nothing of layouts or databases, so none is ever allocated,
 * evicted or cleaned up.  They live in a pinned DSM segment that the first
 * caller creates, which is why no preloading and no restart are needed.  Only
 * its handle goes in the main segment, which keeps a little room spare.
 */
#include "postgres.h"

#include "storage/dsm.h"
#include "storage/lwlock.h"
#include "storage/shmem.h"
#include "utils/timestamp.h"

#include "clock.h"
#include "reserve.h"
#include "slots.h"

StaticAssertDecl(sizeof(SharedState) < (size_t) 1024 * 1024,
				 "shared memory must stay under 1 MB");

SharedState *slots_shared;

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
initialize(SharedState *shared)
{
	memset(shared, 0, sizeof(SharedState));
	SpinLockInit(&shared->mutex);
	shared->incarnation = draw_incarnation();
	pg_atomic_init_u64(&shared->generation, 0);
	pg_atomic_init_u32(&shared->turn, 0);
	for (int i = 0; i < NUM_SLOTS; i++)
		SpinLockInit(&shared->slots[i].mutex);

	/*
	 * The offset is the wall time at which the monotonic clock read zero, and
	 * that was before the server started.  So a leap before the first call
	 * shows too, less however long the machine had been up by then.
	 */
	shared->clock_offset_ms = clock_wall_ms() - clock_monotonic_ms();
	shared->clock_offset_ms =
		Min(shared->clock_offset_ms, clock_floor_ms(PgStartTime));
}

static SharedState *
attach(void)
{
	dsm_handle	*handle;
	dsm_segment *segment;
	bool		 found;

	if (slots_shared != NULL)
		return slots_shared;

	LWLockAcquire(AddinShmemInitLock, LW_EXCLUSIVE);
	handle = ShmemInitStruct("snowflake_id", sizeof(dsm_handle), &found);
	if (!found)
		*handle = DSM_HANDLE_INVALID;

	if (*handle == DSM_HANDLE_INVALID)
	{
		/* Publish the handle last, so that an error leaves nothing behind. */
		segment = dsm_create(sizeof(SharedState), 0);
		initialize(dsm_segment_address(segment));
		dsm_pin_segment(segment);
		*handle = dsm_segment_handle(segment);
	}
	else if ((segment = dsm_attach(*handle)) == NULL)
		elog(ERROR, "could not attach to the shared memory of snowflake_id");
	dsm_pin_mapping(segment);
	LWLockRelease(AddinShmemInitLock);

	slots_shared = dsm_segment_address(segment);
	return slots_shared;
}

Era
slots_era(void)
{
	SharedState *shared = attach();
	Era			 era;

	SpinLockAcquire(&shared->mutex);
	era.incarnation = shared->incarnation;
	era.generation = pg_atomic_read_u64(&shared->generation);
	SpinLockRelease(&shared->mutex);
	return era;
}

/* Ends every permit on the server. */
void
slots_next_generation(void)
{
	SharedState *shared = attach();

	SpinLockAcquire(&shared->mutex);
	pg_atomic_fetch_add_u64(&shared->generation, 1);
	SpinLockRelease(&shared->mutex);
}

/*
 * Acts as a restart would, in one step: the slots are empty, every database
 * finds its mark foreign, and the clock is believed as it stands.
 */
void
slots_next_incarnation(void)
{
	SharedState *shared = attach();
	int64		 incarnation = draw_incarnation();
	int64		 offset_ms = clock_wall_ms() - clock_monotonic_ms();

	SpinLockAcquire(&shared->mutex);
	shared->incarnation = incarnation;
	shared->clock_offset_ms = offset_ms;
	pg_atomic_fetch_add_u64(&shared->generation, 1);
	SpinLockRelease(&shared->mutex);
}

int64
slots_clock_offset_ms(void)
{
	SharedState *shared = attach();
	int64		 offset_ms;

	SpinLockAcquire(&shared->mutex);
	offset_ms = shared->clock_offset_ms;
	SpinLockRelease(&shared->mutex);
	return offset_ms;
}

/* Never lowers it: a clock that went back and returns has not leapt. */
void
slots_believe_clock_offset(int64 offset_ms)
{
	SharedState *shared = attach();

	SpinLockAcquire(&shared->mutex);
	shared->clock_offset_ms = Max(shared->clock_offset_ms, offset_ms);
	SpinLockRelease(&shared->mutex);
}

uint32
slots_next_turn(void)
{
	return pg_atomic_fetch_add_u32(&attach()->turn, 1);
}

void
slots_count(int32 shard, SlotCounter counter)
{
	Slot *slot = &attach()->slots[shard % NUM_SLOTS];

	SpinLockAcquire(&slot->mutex);
	slot->state.counters[counter]++;
	SpinLockRelease(&slot->mutex);
}

/* A copy of the shard's slot. */
SlotState
slots_read(int32 shard, const Era *era)
{
	Slot	 *slot = &attach()->slots[shard % NUM_SLOTS];
	SlotState state;

	SpinLockAcquire(&slot->mutex);
	state = slot->state;
	SpinLockRelease(&slot->mutex);
	return state.incarnation == era->incarnation ? state : (SlotState){0};
}
