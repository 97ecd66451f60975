/*
 * durable.h
 *	  Making WAL as durable as a commit would.
 */
#ifndef SNOWFLAKE_DURABLE_H
#define SNOWFLAKE_DURABLE_H

#include "access/xact.h"
#include "replication/syncrep.h"
#include "replication/walsender.h"

#include "compat.h"

/* Whether the running server keeps flags in sync_standbys_status. */
extern bool durable_standby_flags;

extern void	 durable_init(void);
extern void	 durable_request(XLogRecPtr lsn);
extern bool	 durable_has(XLogRecPtr lsn, int level);
extern int	 durable_await(XLogRecPtr lsn);
extern int64 durable_standby_delay_ms(void);
extern bool	 durable_standbys_answer(int64 limit_ms);

/*
 * Returns true if any synchronous standby is configured.  We prefer the flag
 * that the checkpointer keeps to our own copy of the setting, because a busy
 * backend does not reload its configuration.
 */
static inline bool
sync_standbys_configured(void)
{
	uint8 status = *(volatile uint8 *) &WalSndCtl->sync_standbys_status;

	if (!durable_standby_flags)
		return status != 0;
	if (status & SYNC_STANDBY_INIT)
		return (status & SYNC_STANDBY_DEFINED) != 0;
	return SyncRepStandbyNames != NULL && SyncRepStandbyNames[0] != '\0';
}

/*
 * Returns the SYNC_REP_* level that a commit in this backend would wait for
 * now.  remote_apply counts as flush, because a promotion needs no more.
 */
static inline int
durable_level(void)
{
	if (!SyncRepRequested() || !sync_standbys_configured())
		return SYNC_REP_NO_WAIT;
	return synchronous_commit == SYNCHRONOUS_COMMIT_REMOTE_WRITE ?
			   SYNC_REP_WAIT_WRITE :
			   SYNC_REP_WAIT_FLUSH;
}

#endif /* SNOWFLAKE_DURABLE_H */
