/*
 * recent.h
 *	  The latest reservations, shared among backends.
 */
#ifndef SNOWFLAKE_RECENT_H
#define SNOWFLAKE_RECENT_H

#include "storage/spin.h"

#include "generator/mark.h"
#include "generator/shared.h"

/*
 * Databases share entries, which costs them nothing but a wait now and then.
 */
#define NUM_RECENT_ENTRIES 256

/* What a reservation is good for.  Lowering a mark changes one of these. */
typedef struct Scope
{
	Oid		   database;
	Oid		   table;
	uint64	   generation;
	MarkOrigin origin;
} Scope;

typedef struct Reservations
{
	Reservation durable; /* the highest that has been seen durable */
	Reservation pending; /* the next to be durable, if it is higher */
} Reservations;

typedef struct RecentEntry
{
	Scope		 scope;
	Reservations known;
} RecentEntry;

/* Like SharedState, this can never change. */
typedef struct RecentState
{
	slock_t mutex; /* guards the entries */

	/* The second of each pair is for backends that wait for standbys. */
	RecentEntry entries[NUM_RECENT_ENTRIES][2];
} RecentState;

extern Reservations recent_get(const Scope *scope, bool replicated);
extern void			recent_put(const Scope *scope, bool replicated,
							   const Reservations *known);

/* Returns NULL if an earlier release made the memory. */
static inline RecentState *
recent_state_after(SharedState *shared)
{
	return shared->has_recent_marks ? (RecentState *) (shared + 1) : NULL;
}

static inline bool
scope_equals(const Scope *a, const Scope *b)
{
	return a->database == b->database && a->table == b->table &&
		   a->generation == b->generation &&
		   origin_equals(&a->origin, &b->origin);
}

#endif /* SNOWFLAKE_RECENT_H */
