/*
 * standbys.c
 *	  Telling nobody of a commit until the synchronous standbys have it.
 *
 * A cancel ends a commit's wait for them, and the commit then reports success.
 * That will not do where the answer lets another server mint: a failover could
 * take back what the answer promised.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "tcop/tcopprot.h"

#include "generator/durable.h"

SQL_FUNCTION(snowflake_await_standbys);

static bool reply_needs_standbys;

/*
 * It is too late here to raise an error.  So we do as PostgreSQL does for a
 * backend that is terminated during the wait: send no more, and disconnect.
 */
static void
on_transaction_event(XactEvent event, void *arg)
{
	if (event == XACT_EVENT_COMMIT && reply_needs_standbys &&
		!durable_has(XactLastCommitEnd, durable_level()))
	{
		ereport(
			WARNING,
			errmsg(
				"closing the connection, because the commit has not been replicated"));
		whereToSendOutput = DestNone;
		ProcDiePending = true;
		InterruptPending = true;
	}
	if (event == XACT_EVENT_COMMIT || event == XACT_EVENT_ABORT ||
		event == XACT_EVENT_PREPARE)
		reply_needs_standbys = false;
}

/*
 * With no argument, waits until the standbys have all that has been committed.
 * With one, keeps the client from hearing of this transaction's commit before
 * they do.
 */
Datum
snowflake_await_standbys(PG_FUNCTION_ARGS)
{
	static bool registered = false;

	PreventCommandDuringRecovery("await_standbys()");
	if (PG_NARGS() == 0)
	{
		durable_await(GetFlushRecPtr(NULL));
		PG_RETURN_VOID();
	}
	if (!registered)
		RegisterXactCallback(on_transaction_event, NULL);
	registered = reply_needs_standbys = true;
	PG_RETURN_VOID();
}
