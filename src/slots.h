/*
 * slots.h
 *	  The generator's shared memory.
 */
#ifndef SNOWFLAKE_SLOTS_H
#define SNOWFLAKE_SLOTS_H

#include "port/atomics.h"
#include "storage/spin.h"

#include "decide.h"

#define NUM_SLOTS 8192

/* Not PG_CACHE_LINE_SIZE, whose caution would double the segment. */
#define SLOT_SIZE 64

typedef enum SlotCounter
{
	COUNT_ISSUED,
	COUNT_FULL_WAITS,
	COUNT_CLOCK_WAITS,
	COUNT_REFUSALS,
	NUM_SLOT_COUNTERS
} SlotCounter;

typedef struct SlotState
{
	int64	 incarnation; /* under any other, the slot counts as empty */
	Position position;
	int64	 counters[NUM_SLOT_COUNTERS];
} SlotState;

typedef struct pg_attribute_aligned(SLOT_SIZE) Slot
{
	slock_t	  mutex; /* guards the state */
	SlotState state;
}
Slot;

typedef struct SharedState
{
	slock_t mutex; /* guards the next two, and changes of the third */
	int64	incarnation;
	int64	clock_offset_ms; /* the greatest believed wall minus monotonic */
	pg_atomic_uint64 generation;

	pg_atomic_uint32 turn; /* spreads connections over an owner's shards */

	Slot slots[NUM_SLOTS];
} SharedState;

/* What a permit was made under.  It is void once the generation moves. */
typedef struct Era
{
	int64  incarnation;
	uint64 generation;
} Era;

/* Set by the first call of any function below that is not inline. */
extern SharedState *slots_shared;

extern Era		 slots_era(void);
extern void		 slots_next_generation(void);
extern void		 slots_next_incarnation(void);
extern int64	 slots_clock_offset_ms(void);
extern void		 slots_believe_clock_offset(int64 offset_ms);
extern uint32	 slots_next_turn(void);
extern void		 slots_count(int32 shard, SlotCounter counter);
extern SlotState slots_read(int32 shard, const Era *era);

static inline bool
slots_era_lasts(const Era *era)
{
	return pg_atomic_read_u64(&slots_shared->generation) == era->generation;
}

/*
 * Runs decide() under the shard's spinlock, unless the era is over.
 *
 * The generation must be compared under the lock.  Once a backend of a new
 * incarnation has emptied the slot, nobody of the old one may use it.
 */
static inline bool
slots_decide(const Era *era, const Request *request, const Permit *permit,
			 const Limits *limits, int64 now_ms, Decision *decision)
{
	Slot *slot = &slots_shared->slots[(uint32) request->shard % NUM_SLOTS];
	bool  lasts;

	SpinLockAcquire(&slot->mutex);
	lasts = slots_era_lasts(era);
	if (likely(lasts))
	{
		if (unlikely(slot->state.incarnation != era->incarnation))
			slot->state = (SlotState){.incarnation = era->incarnation};
		*decision =
			decide(&slot->state.position, request, permit, limits, now_ms);
		slot->state.counters[COUNT_ISSUED] += decision->count;
	}
	SpinLockRelease(&slot->mutex);
	return lasts;
}

#endif /* SNOWFLAKE_SLOTS_H */
