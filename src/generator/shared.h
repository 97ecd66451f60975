/*
 * shared.h
 *	  The generator's shared memory.
 *
 * The offsets of its fields and the rules for locking them must not change.
 * After "make install" on a running server, backends that hold the old library
 * share this memory with backends that hold the new library.
 *
 * If a change is ever unavoidable, register the handle in segment.c with a
 * different size.  PostgreSQL then refuses whichever library comes second.
 */
#ifndef SNOWFLAKE_SHARED_H
#define SNOWFLAKE_SHARED_H

#include "port/atomics.h"
#include "storage/dsm.h"
#include "storage/spin.h"

#include "core/decide.h"
#include "generator/mark.h"

#define NUM_SLOTS 8192

/* PG_CACHE_LINE_SIZE is a cautious 128, which would double the segment. */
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

/* Databases can collide on an entry, which costs only an occasional wait. */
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

	/* The second entry of a pair is for backends that wait for standbys. */
	CachedMarks entries[NUM_CACHED_DATABASES][2];
} MarkCache;

/* NOLINTNEXTLINE(*Padding): other libraries on the server know this order. */
typedef struct SharedState
{
	/* Guards incarnation and clock_offset_ms, and changes of generation. */
	slock_t mutex;

	/* A random name for this life of the server, which goes into the mark. */
	int64 incarnation;

	/* The highest accepted offset of the wall clock; see leap.c. */
	int64 clock_offset_ms;

	/*
	 * A permit ends once this differs from the value that it was made under.
	 */
	pg_atomic_uint64 generation;

	/* Counts choices of a local shard, so connections take shards in turn. */
	pg_atomic_uint32 turn;

	/* The handle of progress.c's segment, or zero until that is created. */
	dsm_handle progress_segment;

	Slot	  slots[NUM_SLOTS];
	MarkCache mark_cache;
} SharedState;

/*
 * This is NULL until shared_attach has run.  The functions below attach as
 * needed, except for the inline shared_generation_is.
 */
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
