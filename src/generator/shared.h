/*
 * shared.h
 *	  The generator's shared memory.
 *
 * Its size, its offsets and its locking can never change.  After "make
 * install" on a running server, backends that loaded an earlier release go on
 * using the same segment beside new ones.  Further shared state goes after
 * it, with a flag in the padding that tells whether the creator made that.
 */
#ifndef SNOWFLAKE_SHARED_H
#define SNOWFLAKE_SHARED_H

#include "port/atomics.h"
#include "storage/spin.h"

#include "core/decide.h"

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
	int64	 incarnation; /* the slot is empty if this is not current */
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
	/* Guards incarnation and clock_offset_ms, and changes of generation. */
	slock_t mutex;

	/* A random name for this life of the server, which goes into the mark. */
	int64 incarnation;

	/*
	 * The greatest believed value of wall clock minus monotonic; see leap.c.
	 */
	int64 clock_offset_ms;

	/* A permit is void once this differs from the value it was made under. */
	pg_atomic_uint64 generation;

	/* Counts choices of a local shard, to spread them; see local_shard.c. */
	pg_atomic_uint32 turn;

	/*
	 * False if release 1.0 created the segment, which 1.1 asks.  It lies in
	 * padding that 1.0 zeroes, and never changes.
	 */
	bool created_after_1_0;

	/*
	 * Whether a RecentState follows this struct, as it does from release 1.2
	 * on.  Earlier ones zero this padding too, and never look past the slots.
	 */
	bool has_recent_marks;

	Slot slots[NUM_SLOTS];
} SharedState;

/* NULL until the first call of a function below that is not inline. */
extern SharedState *shared_state;

extern SharedState *shared_attach(void);
extern ErrorData   *shared_try_attach(void);
extern int64		shared_incarnation(uint64 *generation);
extern void			shared_next_generation(void);
extern void			shared_next_incarnation(void);

static inline bool
shared_generation_is(uint64 generation)
{
	return pg_atomic_read_u64(&shared_state->generation) == generation;
}

#endif /* SNOWFLAKE_SHARED_H */
