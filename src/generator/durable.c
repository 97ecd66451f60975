/*
 * durable.c
 *	  Making WAL as durable as a commit would.
 */
#include "postgres.h"

#include "access/xloginsert.h"
#include "catalog/pg_control.h"
#include "storage/lwlock.h"

#include "generator/clock.h"
#include "generator/durable.h"

#define FIRST_POLL_US 100
#define LONGEST_POLL_US 10000

bool durable_standby_flags;

void
durable_init(void)
{
	durable_standby_flags = version_has_standby_flags(
		strtol(GetConfigOption("server_version_num", false, false), NULL, 10));
}

/*
 * A standby that became synchronous after it got our WAL says nothing until it
 * gets more, which on a quiet server takes wal_receiver_status_interval.
 */
static void
prompt_standbys(void)
{
	static char nothing;

	XLogBeginInsert();
	XLogRegisterData(&nothing, sizeof(nothing));
	XLogFlush(XLogInsert(RM_XLOG_ID, XLOG_NOOP));
}

/*
 * Flushes WAL up to "lsn", whatever synchronous_commit says, and waits for the
 * standbys that it asks for.  Returns the level that was acknowledged.
 *
 * SyncRepWaitForLSN will not do: it swallows a cancel and returns as if the
 * standby had answered.  Its queue is private, so we poll.
 */
int
durable_await(XLogRecPtr lsn)
{
	int64 poll_us = FIRST_POLL_US;
	int	  level;

	XLogFlush(lsn);
	while ((level = durable_level()) != SYNC_REP_NO_WAIT)
	{
		XLogRecPtr acknowledged;

		LWLockAcquire(SyncRepLock, LW_SHARED);
		acknowledged = WalSndCtl->lsn[level];
		LWLockRelease(SyncRepLock);
		if (acknowledged >= lsn)
			break;

		clock_sleep(poll_us, SLEEP_STANDBY);
		if (poll_us < LONGEST_POLL_US)
		{
			poll_us += poll_us / 4;
			if (poll_us >= LONGEST_POLL_US)
				prompt_standbys();
		}
	}
	return level;
}
