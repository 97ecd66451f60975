/*
 * segment.c
 *	  Shared memory that needs no preloading.
 *
 * Each piece is a pinned DSM segment that its first user creates.  Only the
 * handle goes in the main segment, which keeps a little room spare.
 */
#include "postgres.h"

#include "storage/dsm.h"
#include "storage/lwlock.h"
#include "storage/shmem.h"

#include "generator/segment.h"

/* Maps the segment for the rest of the session.  A new one starts as zeros. */
void *
segment_attach(const char *name, Size size, void (*initialize)(void *address))
{
	dsm_handle	*handle;
	dsm_segment *segment;
	bool		 found;

	LWLockAcquire(AddinShmemInitLock, LW_EXCLUSIVE);
	handle = ShmemInitStruct(name, sizeof(dsm_handle), &found);
	if (!found)
		*handle = DSM_HANDLE_INVALID;

	if (*handle == DSM_HANDLE_INVALID)
	{
		/* Publish the handle last, so that an error leaves nothing behind. */
		segment = dsm_create(size, 0);
		initialize(memset(dsm_segment_address(segment), 0, size));
		dsm_pin_segment(segment);
		*handle = dsm_segment_handle(segment);
	}
	else if ((segment = dsm_attach(*handle)) == NULL)
		elog(ERROR, "could not attach to the shared memory of %s", name);
	dsm_pin_mapping(segment);
	LWLockRelease(AddinShmemInitLock);

	return dsm_segment_address(segment);
}
