/*
 * permit.h
 *	  What this backend may issue without looking at the catalog again.
 */
#ifndef SNOWFLAKE_PERMIT_H
#define SNOWFLAKE_PERMIT_H

#include "generator/citus.h"
#include "generator/durable.h"
#include "generator/grants.h"
#include "generator/mark_cache.h"

typedef struct BackendPermit
{
	bool   valid;
	uint64 serial; /* differs after each renewal */
	int	   level; /* the SYNC_REP_* level at which the mark was acknowledged */

	/* What the permit was made under, and from. */
	int64	  incarnation;
	Scope	  scope;
	Oid		  grants_relid;
	bool	  guarded;			 /* if not, it ends with the transaction */
	bool	  has_unread_tables; /* see first_use.c */
	GrantList granted;
	CitusNode citus;

	/* Narrowed to the grants that bear on this range of shards. */
	Permit permit;
	int32  first_shard;
	int32  last_shard;

	/*
	 * The part of the permit that lies within the last ID's grant.  Within it,
	 * only the slot has a say.  It covers no time while the permit is invalid.
	 */
	Grant window;

	Reservations
		  reservations; /* these outlast the permit, but not its scope */
	int64 delay_ms;		/* how long we expect a reservation to be on its way */
} BackendPermit;

/* Only permit.c changes it. */
extern BackendPermit backend_permit;

extern void permit_init(void);
extern void permit_end(void);
extern void permit_load(void);
extern void permit_extend(int64 ms, int retries);
extern void permit_retry_unread_tables(void);
extern void permit_narrow(int32 shard);
extern void permit_open_window(int32 shard, int64 ms);

/*
 * This leaves out the generation, which can move at any moment.  slots_decide
 * compares that under the slot's spinlock, before it issues anything.
 */
static inline bool
permit_is_held(void)
{
	return backend_permit.valid && durable_level() <= backend_permit.level;
}

/*
 * On a Citus worker with no grants, a constant shard is the same as on every
 * other node, unless it is this node's own.
 */
static inline bool
permit_forbids_constant(int32 shard)
{
	return backend_permit.citus.is_worker &&
		   backend_permit.granted.no_grants_exist &&
		   shard != backend_permit.citus.shard;
}

static inline const Permit *
permit_for(int32 shard)
{
	if (unlikely(shard < backend_permit.first_shard ||
				 shard > backend_permit.last_shard))
		permit_narrow(shard);
	return &backend_permit.permit;
}

#endif /* SNOWFLAKE_PERMIT_H */
