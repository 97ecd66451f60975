/*
 * slots.h
 *	  Each shard's position and counters.
 *
 * Slots know nothing of layouts or databases, so a slot is never allocated,
 * evicted or cleaned up.  Shards that are NUM_SLOTS apart share a slot.
 */
#ifndef SNOWFLAKE_SLOTS_H
#define SNOWFLAKE_SLOTS_H

#include "generator/shared.h"

extern void		 slots_count(int32 shard, SlotCounter counter);
extern SlotState slots_read(int32 shard, int64 incarnation);

static inline Slot *
slot_of(SharedState *shared, int32 shard)
{
	return &shared->slots[(uint32) shard % NUM_SLOTS];
}

/*
 * Runs decide() under the shard's spinlock, and returns true.  Returns false
 * instead if the generation has moved since the permit was made.
 *
 * The generation must be compared under the lock.  Once a backend of a new
 * incarnation has emptied the slot, no backend with a permit from the old
 * incarnation may use that slot.
 */
static inline bool
slots_decide(int64 incarnation, uint64 generation, const Request *request,
			 const Permit *permit, const Limits *limits, int64 now_ms,
			 Decision *decision)
{
	Slot *slot = slot_of(shared_state, request->shard);
	bool  current;

	SpinLockAcquire(&slot->mutex);
	current = shared_generation_is(generation);
	if (likely(current))
	{
		if (unlikely(slot->state.incarnation != incarnation))
			slot->state = (SlotState){.incarnation = incarnation};
		*decision =
			decide(&slot->state.position, request, permit, limits, now_ms);
		slot->state.counters[COUNT_ISSUED] += decision->count;
	}
	SpinLockRelease(&slot->mutex);
	return current;
}

/*
 * Runs decide_at_once() under the shard's spinlock, and returns the sequence
 * number or -1.  The result is also -1 if the generation has moved, or if the
 * slot is from another incarnation and slots_decide must first empty it.
 */
static inline int64
slots_decide_at_once(int64 incarnation, uint64 generation,
					 const Request *request, int64 now_ms)
{
	Slot *slot = slot_of(shared_state, request->shard);
	int64 sequence = -1;

	SpinLockAcquire(&slot->mutex);
	if (likely(shared_generation_is(generation) &&
			   slot->state.incarnation == incarnation))
		sequence =
			decide_at_once(&slot->state.position, &request->layout, now_ms);
	slot->state.counters[COUNT_ISSUED] += sequence >= 0;
	SpinLockRelease(&slot->mutex);
	return sequence;
}

#endif /* SNOWFLAKE_SLOTS_H */
