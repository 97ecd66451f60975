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

/* A longer lag is taken for an outage, or for a step of the wall clock. */
#define LONGEST_BELIEVED_LAG_MS 2500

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
static XLogRecPtr
prompt_standbys(void)
{
	static char nothing;
	XLogRecPtr	lsn;

	XLogBeginInsert();
	XLogRegisterData(&nothing, sizeof(nothing));

	/* The record must not cause a checkpoint, or a switch of WAL file. */
	XLogSetRecordFlags(XLOG_MARK_UNIMPORTANT);
	lsn = XLogInsert(RM_XLOG_ID, XLOG_NOOP);
	XLogFlush(lsn);
	return lsn;
}

static XLogRecPtr
acknowledged_lsn(int level)
{
	XLogRecPtr lsn;

	LWLockAcquire(SyncRepLock, LW_SHARED);
	lsn = WalSndCtl->lsn[level];
	LWLockRelease(SyncRepLock);
	return lsn;
}

/*
 * Has the WAL writer flush up to "lsn" soon, as an asynchronous commit does.
 */
void
durable_request(XLogRecPtr lsn)
{
	XLogSetAsyncXactLSN(lsn);
}

/* Is WAL up to "lsn" flushed, and acknowledged at this level?  Never waits. */
bool
durable_has(XLogRecPtr lsn, int level)
{
	return !XLogNeedsFlush(lsn) &&
		   (level == SYNC_REP_NO_WAIT || acknowledged_lsn(level) >= lsn);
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
	while (!durable_has(lsn, level = durable_level()))
	{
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

/*
 * How long the synchronous standbys have lately taken to acknowledge WAL, by
 * the WAL senders' own measure, or 0.  This spares a backend's first
 * reservation from being too short.  A standby that is behind the acknowledged
 * position is not one that commits wait for.
 */
int64
durable_standby_delay_ms(void)
{
	XLogRecPtr acknowledged;
	TimeOffset lag_us = 0;

	if (durable_level() == SYNC_REP_NO_WAIT)
		return 0;

	acknowledged = acknowledged_lsn(SYNC_REP_WAIT_FLUSH);
	for (int i = 0; i < max_wal_senders; i++)
	{
		WalSnd *sender = &WalSndCtl->walsnds[i];

		SpinLockAcquire(&sender->mutex);
		if (sender->pid != 0 && sender->sync_standby_priority > 0 &&
			sender->flush >= acknowledged)
			lag_us = Max(lag_us, sender->flushLag);
		SpinLockRelease(&sender->mutex);
	}
	return Min(lag_us / 1000, LONGEST_BELIEVED_LAG_MS);
}

/*
 * Would a wait for the standbys end within the limit?  A standby that has hung
 * looks just like an idle one, so this sends them something to acknowledge.
 */
bool
durable_standbys_answer(int64 limit_ms)
{
	int64	   deadline_ms = clock_monotonic_ms() + limit_ms;
	XLogRecPtr lsn;

	if (durable_level() == SYNC_REP_NO_WAIT || RecoveryInProgress())
		return true;

	lsn = prompt_standbys();
	while (!durable_has(lsn, durable_level()))
	{
		if (clock_monotonic_ms() > deadline_ms)
			return false;
		clock_sleep(1000, SLEEP_STANDBY);
	}
	return true;
}
