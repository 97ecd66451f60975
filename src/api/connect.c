/*
 * connect.c
 *	  A time limit for dblink_connect.
 *
 * Where dblink connects synchronously, libpq obeys connect_timeout and we have
 * nothing to do.  Where dblink connects asynchronously, libpq ignores that
 * option.  But dblink can then be interrupted, so we bring the deadline of
 * statement_timeout forward.
 */
#include "postgres.h"

#include "executor/spi.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/timeout.h"
#include "utils/timestamp.h"

#include "compat.h"

SQL_FUNCTION(snowflake_connect_within);

static void
execute(const char *statement)
{
	SPI_connect();
	SPI_execute(statement, false, 0);
	SPI_finish();
}

static void
set_statement_deadline(TimestampTz deadline)
{
	if (deadline == DT_NOEND)
		disable_timeout(STATEMENT_TIMEOUT, true);
	else
		enable_timeout_at(STATEMENT_TIMEOUT, deadline);
}

/*
 * Runs a statement with a time limit.  The caller's own statement_timeout
 * still applies if it is sooner, and is restored afterwards.
 */
static void
execute_within(const char *statement, int32 seconds)
{
	TimestampTz	  ours = GetCurrentTimestamp() + seconds * USECS_PER_SEC;
	TimestampTz	  theirs = get_timeout_active(STATEMENT_TIMEOUT) ?
							   get_timeout_finish_time(STATEMENT_TIMEOUT) :
							   DT_NOEND;
	MemoryContext caller = CurrentMemoryContext;

	if (theirs <= ours)
	{
		execute(statement);
		return;
	}

	PG_TRY();
	{
		set_statement_deadline(ours);
		execute(statement);
		set_statement_deadline(DT_NOEND);
		CHECK_FOR_INTERRUPTS();
	}
	PG_CATCH();
	{
		bool expired = !get_timeout_active(STATEMENT_TIMEOUT);

		set_statement_deadline(theirs);
		if (!expired || geterrcode() != ERRCODE_QUERY_CANCELED)
			PG_RE_THROW();
		MemoryContextSwitchTo(caller);
		FlushErrorState();
		ereport(ERROR,
				errcode(ERRCODE_SQLCLIENT_UNABLE_TO_ESTABLISH_SQLCONNECTION),
				errmsg("no connection within %d s", seconds));
	}
	PG_END_TRY();

	set_statement_deadline(theirs);
}

/* Runs a statement with the caller's rights, within a limit in seconds. */
Datum
snowflake_connect_within(PG_FUNCTION_ARGS)
{
	char *statement = text_to_cstring(PG_GETARG_TEXT_PP(0));

	if (DBLINK_CONNECTS_ASYNCHRONOUSLY)
		execute_within(statement, PG_GETARG_INT32(1));
	else
		execute(statement);
	PG_RETURN_VOID();
}
