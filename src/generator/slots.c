/*
 * slots.c
 *	  Each shard's position and counters.
 */
#include "postgres.h"

#include "generator/slots.h"

void
slots_count(int32 shard, SlotCounter counter)
{
	Slot *slot = slot_of(shared_attach(), shard);

	SpinLockAcquire(&slot->mutex);
	slot->state.counters[counter]++;
	SpinLockRelease(&slot->mutex);
}

/* Returns a copy of the slot, or zeros if it is another incarnation's. */
SlotState
slots_read(int32 shard, int64 incarnation)
{
	Slot	 *slot = slot_of(shared_attach(), shard);
	SlotState state;

	SpinLockAcquire(&slot->mutex);
	state = slot->state;
	SpinLockRelease(&slot->mutex);
	return state.incarnation == incarnation ? state : (SlotState){0};
}
