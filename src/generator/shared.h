/*
 * shared.h
 *	  The generator's shared memory.
 *
 * Its offsets and its locking must not change, because after "make install"
 * on a running server, backends that hold the old library use it beside new
 * ones.  If they ever must, register the handle in segment.c with another
 * size.  PostgreSQL then refuses whichever library comes second.
 */
#ifndef SNOWFLAKE_SHARED_H
#define SNOWFLAKE_SHARED_H

#include "port/atomics.h"
#include "storage/dsm.h"
#include "storage/spin.h"

#include "core/decide.h"
#include "generator/mark.h"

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

/* Databases share entries, which costs them only a wait now and then. */
#define NUM_CACHED_DATABASES 256

typedef struct CachedMarks
{
	Scope		 scope;
	Reservations known;
} CachedMarks;

/* See mark_cache.c. */
typedef struct MarkCache
{
	slock_t mutex; /* guards the entries */

	/* The second of each pair is for backends that wait for standbys. */
	CachedMarks entries[NUM_CACHED_DATABASES][2];
} MarkCache;

/* NOLINTNEXTLINE(*Padding): other libraries on the server know this order. */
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

	/* The segment of progress.c, or zero until that is first needed. */
	dsm_handle progress_segment;

	Slot	  slots[NUM_SLOTS];
	MarkCache mark_cache;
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
