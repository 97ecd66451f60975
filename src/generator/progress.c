/*
 * progress.c
 *	  Which tables the first use of a mark has read, shared among backends.
 *
 * Tables are read in the order of their OIDs.  So it is enough to remember the
 * last OID that was reached, and which tables were skipped on the way.
 *
 * This record is lost at a restart, and when there is no room for it.  The
 * only consequence is that some tables are read twice.
 */
#include "postgres.h"

#include "generator/progress.h"
#include "generator/segment.h"
#include "generator/shared.h"

#define MOST_MARKS 64
#define MOST_SKIPPED 250

typedef struct MarkProgress
{
	uint64 serial; /* 0 if the entry is free */
	Scope  mark;
	Oid	   reached; /* each table up to this one was read or skipped */
	int	   nskipped;
	Oid	   skipped[MOST_SKIPPED];
} MarkProgress;

typedef struct SharedProgress
{
	slock_t		 mutex; /* guards all the rest */
	uint64		 last_serial;
	MarkProgress entries[MOST_MARKS];
} SharedProgress;

static SharedProgress *shared;

static void
initialize(void *address)
{
	SpinLockInit(&((SharedProgress *) address)->mutex);
}

static void
lock_entries(void)
{
	if (shared == NULL)
		shared = segment_attach(&shared_attach()->progress_segment,
								sizeof(SharedProgress), initialize);
	SpinLockAcquire(&shared->mutex);
}

/*
 * Takes the spinlock, and returns the claim's entry, or NULL if the claim has
 * lapsed.  The caller must release the spinlock in either case.
 */
static MarkProgress *
lock_entry(ProgressClaim claim)
{
	lock_entries();
	return claim.serial != 0 &&
				   shared->entries[claim.place].serial == claim.serial ?
			   &shared->entries[claim.place] :
			   NULL;
}

/* Returns the table's index among the skipped tables, or -1. */
static int
find_skipped(const MarkProgress *entry, Oid table)
{
	for (int i = 0; i < entry->nskipped; i++)
	{
		if (entry->skipped[i] == table)
			return i;
	}
	return -1;
}

/* Claims the mark's entry, or else a free entry, or else the oldest. */
ProgressClaim
progress_claim(const Scope *mark)
{
	ProgressClaim claim = {0, PG_UINT64_MAX};
	bool		  found = false;

	lock_entries();
	for (int i = 0; i < MOST_MARKS && !found; i++)
	{
		const MarkProgress *entry = &shared->entries[i];

		found = entry->serial != 0 && scope_equals(&entry->mark, mark);
		if (found || entry->serial < claim.serial)
			claim = (ProgressClaim){i, entry->serial};
	}
	if (!found)
	{
		claim.serial = ++shared->last_serial;
		shared->entries[claim.place] = (MarkProgress){claim.serial, *mark};
	}
	SpinLockRelease(&shared->mutex);
	return claim;
}

bool
progress_is_held(ProgressClaim claim)
{
	bool is_held = lock_entry(claim) != NULL;

	SpinLockRelease(&shared->mutex);
	return is_held;
}

bool
progress_has_read(ProgressClaim claim, Oid table)
{
	const MarkProgress *entry = lock_entry(claim);
	bool				has_read = entry != NULL && table <= entry->reached &&
					find_skipped(entry, table) < 0;

	SpinLockRelease(&shared->mutex);
	return has_read;
}

/*
 * Records that a table was read or skipped.
 *
 * "previous" is the last table before this one that the caller skipped, or
 * InvalidOid.  If there was no room to record that skip, "reached" must not
 * move past it, or the skipped table would count as read.
 */
void
progress_note(ProgressClaim claim, Oid table, bool was_read, Oid previous)
{
	MarkProgress *entry = lock_entry(claim);
	int			  place;

	if (entry != NULL && was_read && (place = find_skipped(entry, table)) >= 0)
		entry->skipped[place] = entry->skipped[--entry->nskipped];
	else if (entry != NULL && previous <= entry->reached &&
			 entry->reached < table &&
			 (was_read || entry->nskipped < MOST_SKIPPED))
	{
		entry->reached = table;
		if (!was_read)
			entry->skipped[entry->nskipped++] = table;
	}
	SpinLockRelease(&shared->mutex);
}

void
progress_release(ProgressClaim claim)
{
	MarkProgress *entry = lock_entry(claim);

	if (entry != NULL)
		entry->serial = 0;
	SpinLockRelease(&shared->mutex);
}
