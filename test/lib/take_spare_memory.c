/*
 * take_spare_memory.c
 *	  A module that, once loaded, has used up the server's spare shared memory.
 *
 * A lock table that overflows does the same, but whether it leaves a few bytes
 * depends on the version and on the settings.
 */
#include "postgres.h"

#include "fmgr.h"
#include "storage/shmem.h"

PG_MODULE_MAGIC;

extern PGDLLEXPORT void _PG_init(void);

void
_PG_init(void)
{
	while (ShmemAllocNoError(1) != NULL)
		continue;
}
