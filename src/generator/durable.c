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

/*
 * We cap a standby's lag here, since a longer one suggests an outage or a step
 * of the wall clock.
 */
#define LONGEST_BELIEVED_LAG_MS 2500

bool durable_standby_flags;

void
durable_init(void)
{
	durable_standby_flags = version_has_standby_flags(
		strtol(GetConfigOption("server_version_num", false, false), NULL, 10));
}

/*
 * Writes and flushes a no-op WAL record for the standbys to acknowledge, and
 * returns its LSN.
 *
 * A standby that became synchronous after it received our WAL does not reply
 * again until it receives more.  On a quiet server, we would otherwise wait
 * for wal_receiver_status_interval.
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

/* Asks the WAL writer to flush up to "lsn" soon, as an async commit does. */
void
durable_request(XLogRecPtr lsn)
{
	XLogSetAsyncXactLSN(lsn);
}

/*
 * Returns true if WAL up to "lsn" is flushed, and the standbys have
 * acknowledged it at this level.  Never waits.
 */
bool
durable_has(XLogRecPtr lsn, int level)
{
	return !XLogNeedsFlush(lsn) &&
		   (level == SYNC_REP_NO_WAIT || acknowledged_lsn(level) >= lsn);
}

/*
 * Flushes WAL up to "lsn", even if synchronous_commit is off.  Then waits for
 * the standbys that a commit would wait for.  Returns the SYNC_REP_* level
 * that was acknowledged.
 *
 * We cannot use SyncRepWaitForLSN, because it swallows a cancel and returns as
 * if the standby had answered.  Its wait queue is private, so we poll.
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
 * Returns how long the synchronous standbys have lately taken to acknowledge
 * WAL, as the WAL senders measure it, or 0.  A new backend has no measurement
 * of its own, and without this its first reservation could be too short.
 *
 * We ignore a standby that is behind the acknowledged position, because
 * commits are not waiting for that standby.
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
 * Returns true if a wait for the standbys would end within the limit.  A
 * standby that has hung looks just like an idle standby, so we send a record
 * for them to acknowledge.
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
