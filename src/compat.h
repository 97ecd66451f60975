/*
 * compat.h
 *	  Every difference between the supported PostgreSQL versions.
 */
#ifndef SNOWFLAKE_COMPAT_H
#define SNOWFLAKE_COMPAT_H

#include "access/xlog.h"
#include "fmgr.h"
#include "replication/syncrep.h"
#include "replication/walsender_private.h"
#include "utils/guc.h"
#include "utils/wait_event.h"

#if PG_VERSION_NUM < 140000
#error "snowflake_id needs PostgreSQL 14 or later"
#endif

#if PG_VERSION_NUM < 150000
#define MarkGUCPrefixReserved(prefix) EmitWarningsOnPlaceholders(prefix)
#define GetFlushRecPtr(timeline) GetFlushRecPtr()
#endif

#if PG_VERSION_NUM < 160000
#define rd_firstRelfilelocatorSubid rd_firstRelfilenodeSubid

/* We hide our symbols as 16 does, so the entry points need exporting. */
#if defined(__GNUC__) && !defined(WIN32)
#undef PGDLLEXPORT
#define PGDLLEXPORT __attribute__((visibility("default")))
#endif
extern PGDLLEXPORT void _PG_init(void);
#define SQL_FUNCTION(name) \
	extern PGDLLEXPORT Datum name(PG_FUNCTION_ARGS); \
	PG_FUNCTION_INFO_V1(name)

#define make_range_compat(...) make_range(__VA_ARGS__)
#else
#define SQL_FUNCTION(name) PG_FUNCTION_INFO_V1(name)
#define make_range_compat(...) make_range(__VA_ARGS__, NULL)
#endif

#if PG_VERSION_NUM < 170000
#define WaitEventExtensionNew(name) PG_WAIT_EXTENSION
#endif

/*
 * Is any synchronous standby configured?  This asks the checkpointer's copy,
 * because a busy backend does not reload its own.  The field changed in the
 * minor releases of May 2025.
 */
static inline bool
sync_standbys_defined(void)
{
	volatile WalSndCtlData *control = WalSndCtl;

#ifdef SYNC_STANDBY_INIT
	bits8 status = control->sync_standbys_status;

	if (status & SYNC_STANDBY_INIT)
		return (status & SYNC_STANDBY_DEFINED) != 0;
	return SyncRepStandbyNames != NULL && SyncRepStandbyNames[0] != '\0';
#else
	return control->sync_standbys_defined;
#endif
}

#endif /* SNOWFLAKE_COMPAT_H */
