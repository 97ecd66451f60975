/*
 * durable.h
 *	  Making WAL as durable as a commit would.
 */
#ifndef SNOWFLAKE_DURABLE_H
#define SNOWFLAKE_DURABLE_H

#include "access/xact.h"
#include "replication/walsender.h"

#include "compat.h"

extern bool durable_standby_flags;

extern void durable_init(void);
extern int	durable_await(XLogRecPtr lsn);

/*
 * The SYNC_REP_* acknowledgement that a commit here and now would wait for.
 * remote_apply counts as flush, which is all that a promotion needs.
 */
static inline int
durable_level(void)
{
	if (!SyncRepRequested() ||
		!sync_standbys_configured(durable_standby_flags))
		return SYNC_REP_NO_WAIT;
	return synchronous_commit == SYNCHRONOUS_COMMIT_REMOTE_WRITE ?
			   SYNC_REP_WAIT_WRITE :
			   SYNC_REP_WAIT_FLUSH;
}

#endif /* SNOWFLAKE_DURABLE_H */
