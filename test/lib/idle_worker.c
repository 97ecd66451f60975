/*
 * idle_worker.c
 *	  A module that, once loaded, has started a background worker in the
 *	  current database.  The worker only waits, and so has no transaction ID.
 */
#include "postgres.h"

#include "fmgr.h"
#include "miscadmin.h"
#include "postmaster/bgworker.h"
#include "storage/latch.h"
#include "tcop/tcopprot.h"

PG_MODULE_MAGIC;

extern PGDLLEXPORT void _PG_init(void);
extern PGDLLEXPORT void idle_worker_main(Datum database);

void
idle_worker_main(Datum database)
{
	pqsignal(SIGTERM, die);
	BackgroundWorkerUnblockSignals();
	BackgroundWorkerInitializeConnectionByOid(DatumGetObjectId(database),
											  InvalidOid, 0);
	for (;;)
	{
		WaitLatch(MyLatch, WL_LATCH_SET | WL_EXIT_ON_PM_DEATH, -1, 0);
		ResetLatch(MyLatch);
		CHECK_FOR_INTERRUPTS();
	}
}

void
_PG_init(void)
{
	BackgroundWorker worker = {
		.bgw_name = "idle worker",
		.bgw_type = "idle worker",
		.bgw_flags =
			BGWORKER_SHMEM_ACCESS | BGWORKER_BACKEND_DATABASE_CONNECTION,
		.bgw_start_time = BgWorkerStart_RecoveryFinished,
		.bgw_restart_time = BGW_NEVER_RESTART,
		.bgw_library_name = MODULE_PATH,
		.bgw_function_name = "idle_worker_main",
		.bgw_main_arg = ObjectIdGetDatum(MyDatabaseId)};

	if (MyBgworkerEntry == NULL)
		RegisterDynamicBackgroundWorker(&worker, NULL);
}
