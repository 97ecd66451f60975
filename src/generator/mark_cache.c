/*
 * mark_cache.c
 *	  The latest reservations, shared among backends.
 *
 * Under load, the mark in the table is often still on its way to a standby.  A
 * backend that is new or was idle would have to wait for that mark, although
 * the previous mark is durable and covers the present.  This cache tells such
 * a backend about the previous mark.
 *
 * An entry says only where in the WAL a mark was written.  The backend that
 * reads the entry checks for itself that this WAL is durable.
 */
#include "postgres.h"

#include "generator/mark_cache.h"
#include "generator/shared.h"

static CachedMarks *
find_entry(MarkCache *cache, const Scope *scope, bool replicated)
{
	return &cache->entries[scope->database % NUM_CACHED_DATABASES][replicated];
}

/* Returns the cached reservations for a scope, or zeros if there are none. */
Reservations
mark_cache_get(const Scope *scope, bool replicated)
{
	MarkCache  *cache = &shared_attach()->mark_cache;
	CachedMarks copy;

	SpinLockAcquire(&cache->mutex);
	copy = *find_entry(cache, scope, replicated);
	SpinLockRelease(&cache->mutex);
	return scope_equals(&copy.scope, scope) ? copy.known : (Reservations){0};
}

/*
 * Caches a backend's reservations.  The existing entry is kept only if it has
 * the same scope, a durable mark at least as high as ours, and a pending mark
 * above our durable mark.
 */
void
mark_cache_put(const Scope *scope, bool replicated, const Reservations *known)
{
	MarkCache	*cache = &shared_attach()->mark_cache;
	CachedMarks *entry = find_entry(cache, scope, replicated);

	SpinLockAcquire(&cache->mutex);
	if (!scope_equals(&entry->scope, scope) ||
		entry->known.durable.mark_ms < known->durable.mark_ms ||
		entry->known.pending.mark_ms <= known->durable.mark_ms)
		*entry = (CachedMarks){*scope, *known};
	SpinLockRelease(&cache->mutex);
}
