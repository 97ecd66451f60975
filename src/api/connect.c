/*
 * connect.c
 *	  A time limit for dblink_connect, which has no dependable one.
 *
 * Where dblink connects synchronously it obeys libpq's connect_timeout but no
 * interrupt; where it connects asynchronously, the reverse.  We arm both.
 */
#include "postgres.h"

#include "executor/spi.h"
#include "miscadmin.h"
#include "storage/latch.h"
#include "utils/builtins.h"
#include "utils/timeout.h"

#include "compat.h"

SQL_FUNCTION(snowflake_connect_within);

static volatile sig_atomic_t timed_out;

static void
on_timeout(void)
{
	timed_out = true;
	QueryCancelPending = true;
	InterruptPending = true;
	SetLatch(MyLatch);
}

static void
set_connect_timeout(const char *seconds)
{
	if (seconds != NULL)
		setenv("PGCONNECT_TIMEOUT", seconds, 1);
	else
		unsetenv("PGCONNECT_TIMEOUT");
}

/* Runs a statement, with the caller's rights, for at most so many seconds. */
Datum
snowflake_connect_within(PG_FUNCTION_ARGS)
{
	static TimeoutId timer = MAX_TIMEOUTS;
	char			*statement = text_to_cstring(PG_GETARG_TEXT_PP(0));
	int32			 seconds = Min(PG_GETARG_INT32(1), SECS_PER_DAY);
	const char		*inherited = getenv("PGCONNECT_TIMEOUT");
	char *volatile saved = inherited ? pstrdup(inherited) : NULL;
	MemoryContext caller = CurrentMemoryContext;

	if (timer == MAX_TIMEOUTS)
		timer = RegisterTimeout(USER_TIMEOUT, on_timeout);
	timed_out = false;
	set_connect_timeout(psprintf("%d", seconds));

	PG_TRY();
	{
		SPI_connect();
		enable_timeout_after(timer, Max(seconds, 1) * 1000);
		SPI_execute(statement, false, 0);
		disable_timeout(timer, false);
		CHECK_FOR_INTERRUPTS();
		SPI_finish();
	}
	PG_CATCH();
	{
		disable_timeout(timer, false);
		set_connect_timeout(saved);
		if (!timed_out)
			PG_RE_THROW();

		/* The cancel was ours, whether or not it has been served. */
		QueryCancelPending = false;
		MemoryContextSwitchTo(caller);
		FlushErrorState();
		ereport(ERROR,
				errcode(ERRCODE_SQLCLIENT_UNABLE_TO_ESTABLISH_SQLCONNECTION),
				errmsg("no connection within %d s", seconds));
	}
	PG_END_TRY();

	set_connect_timeout(saved);
	PG_RETURN_VOID();
}
