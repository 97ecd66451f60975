/*
 * recent.c
 *	  The latest reservations, shared among backends.
 *
 * Under load, the mark in the table is often still on its way to a standby.  A
 * backend that is new or was idle would have to wait for it, although the one
 * before it is durable and covers the present.  It finds that one here.
 *
 * An entry says only where in the WAL a mark was written.  Its reader checks
 * for itself that this WAL is durable.  Without this memory, minting only
 * waits more often.
 */
#include "postgres.h"

#include "generator/recent.h"
#include "generator/segment.h"
#include "generator/shared.h"

RecentState *recent_state;

static void
initialize(void *address)
{
	SpinLockInit(&((RecentState *) address)->mutex);
}

/* Returns NULL if the memory cannot be had. */
static RecentEntry *
find_entry(const Scope *scope, bool replicated)
{
	if (recent_state == NULL)
		recent_state = segment_attach(&shared_attach()->recent_marks,
									  sizeof(RecentState), initialize);
	if (recent_state == NULL)
		return NULL;
	return &recent_state
				->entries[scope->database % NUM_RECENT_ENTRIES][replicated];
}

/* Returns empty reservations if none is known. */
Reservations
recent_get(const Scope *scope, bool replicated)
{
	RecentEntry *entry = find_entry(scope, replicated);
	RecentEntry	 copy;

	if (entry == NULL)
		return (Reservations){0};
	SpinLockAcquire(&recent_state->mutex);
	copy = *entry;
	SpinLockRelease(&recent_state->mutex);
	return scope_equals(&copy.scope, scope) ? copy.known : (Reservations){0};
}

/* Keeps the entry only if it knows as high a durable mark, and a higher
 * pending one. */
void
recent_put(const Scope *scope, bool replicated, const Reservations *known)
{
	RecentEntry *entry = find_entry(scope, replicated);

	if (entry == NULL)
		return;
	SpinLockAcquire(&recent_state->mutex);
	if (!scope_equals(&entry->scope, scope) ||
		entry->known.durable.mark_ms < known->durable.mark_ms ||
		entry->known.pending.mark_ms <= known->durable.mark_ms)
		*entry = (RecentEntry){*scope, *known};
	SpinLockRelease(&recent_state->mutex);
}
