/*
 * segment.c
 *	  Shared memory that needs no preloading.
 *
 * We use a pinned DSM segment, which its first user creates.  Only the
 * segment's handle goes in the server's main shared memory, where PostgreSQL
 * keeps a little room spare.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "storage/ipc.h"
#include "storage/lwlock.h"
#include "storage/shmem.h"

#include "generator/segment.h"

static shmem_startup_hook_type previous_startup_hook;

static void
suggest_restart(void *arg)
{
	if (geterrcode() != ERRCODE_OUT_OF_MEMORY)
		return;
	errdetail(
		"Shared memory was used up before the first ID, as by a transaction that took too many locks.");
	errhint(
		"Restart the server. To prevent this, add snowflake_id to shared_preload_libraries.");
}

/* Returns the place in main shared memory that holds the segment's handle. */
dsm_handle *
segment_main_handle(void)
{
	ErrorContextCallback advice = {error_context_stack, suggest_restart};
	dsm_handle			*handle;
	bool				 found;

	LWLockAcquire(AddinShmemInitLock, LW_EXCLUSIVE);
	error_context_stack = &advice;
	handle = ShmemInitStruct("snowflake_id", sizeof(dsm_handle), &found);
	error_context_stack = advice.previous;
	if (!found)
		*handle = DSM_HANDLE_INVALID;
	LWLockRelease(AddinShmemInitLock);
	return handle;
}

static void
on_startup(void)
{
	if (previous_startup_hook != NULL)
		previous_startup_hook();
	(void) segment_main_handle();
}

/*
 * If the library is preloaded, this allocates room for the handle at startup.
 * Later, an overflowing lock table may have taken all the spare room.
 */
void
segment_init(void)
{
	if (!process_shared_preload_libraries_in_progress)
		return;
	previous_startup_hook = shmem_startup_hook;
	shmem_startup_hook = on_startup;
}

/*
 * Maps a segment for the rest of the session, and returns its address.  If the
 * handle is not set yet, this first creates the segment, fills it with zeros
 * and calls "initialize" on it.
 */
void *
segment_attach(dsm_handle *handle, Size size,
			   void (*initialize)(void *address))
{
	dsm_segment *segment;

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
	else if (dsm_segment_map_length(segment) < size)
		ereport(
			ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg(
				"the shared memory of snowflake_id was made by an older library"),
			errhint("Restart the server."));
	dsm_pin_mapping(segment);
	LWLockRelease(AddinShmemInitLock);

	return dsm_segment_address(segment);
}
