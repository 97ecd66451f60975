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
	uint64 serial; /* changes whenever the tables are read */
	int	   level; /* the SYNC_REP_* level at which the mark was acknowledged */

	/* The state of the server and the tables when the permit was made. */
	int64	  incarnation;
	Scope	  scope;
	Oid		  grants_relid;
	bool	  guarded;			 /* if not, it lasts one transaction */
	bool	  has_unread_tables; /* see first_use.c */
	GrantList granted;
	CitusNode citus;

	/* The permit, narrowed to the grants for this range of shards. */
	Permit permit;
	int32  first_shard;
	int32  last_shard;

	/*
	 * The shards and times that the fast path may serve: the part of the
	 * permit that lies within the last ID's grant.  Inside the window, only
	 * the slot needs checking.  The window covers no time while the permit is
	 * invalid.
	 */
	Grant window;

	Reservations reservations; /* kept until the scope changes */
	int64		 delay_ms;	   /* how long a mark takes to be durable */
} BackendPermit;

/* Only permit.c changes this variable. */
extern BackendPermit backend_permit;

extern void permit_init(void);
extern void permit_end(void);
extern void permit_load(void);
extern void permit_extend(int64 ms, int retries);
extern void permit_retry_unread_tables(void);
extern void permit_narrow(int32 shard);
extern void permit_open_window(int32 shard, int64 ms);

/*
 * Returns true if the permit is valid, and its mark was acknowledged as
 * strongly as a commit would need now.
 *
 * We do not check the generation here, because it can move at any moment.
 * slots_decide checks it under the slot's spinlock before it issues anything.
 */
static inline bool
permit_is_held(void)
{
	return backend_permit.valid && durable_level() <= backend_permit.level;
}

/*
 * Returns true if a query must not give this shard as a constant.  On a Citus
 * worker with no grants, every other node would mint the same constant shard.
 * So only the node's own shard is allowed.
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
