/*
 * standbys.c
 *	  Hiding a commit from the client until the synchronous standbys have it.
 *
 * A cancel ends a commit's wait for the standbys, and the commit then reports
 * success.  That is unsafe if our reply lets another server mint, because a
 * failover could undo the commit that the reply relies on.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "tcop/tcopprot.h"

#include "generator/durable.h"

SQL_FUNCTION(snowflake_await_standbys);

static bool reply_needs_standbys;

/*
 * Disconnects if the transaction has committed but the standbys lack it.  It
 * is too late to raise an error.  So we do what PostgreSQL does to a backend
 * that is terminated during the wait: send nothing more, and exit.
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
 * With an argument, returns at once, but keeps the client from hearing of this
 * transaction's commit unless the standbys have that commit.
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
