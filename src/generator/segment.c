/*
 * segment.c
 *	  Shared memory that needs no preloading.
 *
 * It is a pinned DSM segment that its first user creates.  Only the handle
 * goes in the server's main segment, which keeps a little room spare.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "storage/dsm.h"
#include "storage/ipc.h"
#include "storage/lwlock.h"
#include "storage/shmem.h"

#include "generator/segment.h"

static shmem_startup_hook_type previous_startup_hook;

/* Returns NULL if there is no room for it, which lasts until a restart. */
static dsm_handle *
find_handle(void)
{
	MemoryContext context = CurrentMemoryContext;
	dsm_handle *volatile handle = NULL;
	uint32 holdoff_count;

	LWLockAcquire(AddinShmemInitLock, LW_EXCLUSIVE);
	holdoff_count = InterruptHoldoffCount;
	PG_TRY();
	{
		bool found;

		handle = ShmemInitStruct("snowflake_id", sizeof(dsm_handle), &found);
		if (!found)
			*handle = DSM_HANDLE_INVALID;
	}
	PG_CATCH();
	{
		/*
		 * ShmemInitStruct undoes its work and releases its lock before it
		 * raises this error, so we can go on without a rollback.  But raising
		 * any error resets the count that our own lock relies on.
		 */
		if (geterrcode() != ERRCODE_OUT_OF_MEMORY)
			PG_RE_THROW();
		MemoryContextSwitchTo(context);
		FlushErrorState();
		InterruptHoldoffCount = holdoff_count;
	}
	PG_END_TRY();
	LWLockRelease(AddinShmemInitLock);
	return handle;
}

static void
on_startup(void)
{
	if (previous_startup_hook != NULL)
		previous_startup_hook();
	(void) find_handle();
}

/* An overflowing lock table takes all spare room, so claim ours first. */
void
segment_init(void)
{
	if (!process_shared_preload_libraries_in_progress)
		return;
	previous_startup_hook = shmem_startup_hook;
	shmem_startup_hook = on_startup;
}

/*
 * Maps the segment for the rest of the session.  A new one starts as zeros.
 * Returns NULL if the server has no room for its handle.
 */
void *
segment_attach(Size size, void (*initialize)(void *address))
{
	dsm_handle	*handle = find_handle();
	dsm_segment *segment;

	if (handle == NULL)
		return NULL;

	LWLockAcquire(AddinShmemInitLock, LW_EXCLUSIVE);
	if (*handle == DSM_HANDLE_INVALID)
	{
		/* Publish the handle last, so that an error leaves nothing behind. */
		segment = dsm_create(size, 0);
		initialize(memset(dsm_segment_address(segment), 0, size));
		dsm_pin_segment(segment);
		*handle = dsm_segment_handle(segment);
	}
	else if ((segment = dsm_attach(*handle)) == NULL)
		elog(ERROR, "could not attach to the shared memory of snowflake_id");
	dsm_pin_mapping(segment);
	LWLockRelease(AddinShmemInitLock);

	return dsm_segment_address(segment);
}
