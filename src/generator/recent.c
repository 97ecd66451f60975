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

static RecentEntry *
find_entry(RecentState *state, const Scope *scope, bool replicated)
{
	return &state->entries[scope->database % NUM_RECENT_ENTRIES][replicated];
}

/* Returns empty reservations if none is known. */
Reservations
recent_get(const Scope *scope, bool replicated)
{
	RecentState *state = recent_state_after(shared_attach());
	RecentEntry	 copy;

	if (state == NULL)
		return (Reservations){0};
	SpinLockAcquire(&state->mutex);
	copy = *find_entry(state, scope, replicated);
	SpinLockRelease(&state->mutex);
	return scope_equals(&copy.scope, scope) ? copy.known : (Reservations){0};
}

/*
 * Keeps the entry that is there only if it knows as high a durable mark, and a
 * higher pending one.
 */
void
recent_put(const Scope *scope, bool replicated, const Reservations *known)
{
	RecentState *state = recent_state_after(shared_attach());
	RecentEntry *entry;

	if (state == NULL)
		return;
	entry = find_entry(state, scope, replicated);
	SpinLockAcquire(&state->mutex);
	if (!scope_equals(&entry->scope, scope) ||
		entry->known.durable.mark_ms < known->durable.mark_ms ||
		entry->known.pending.mark_ms <= known->durable.mark_ms)
		*entry = (RecentEntry){*scope, *known};
	SpinLockRelease(&state->mutex);
}
