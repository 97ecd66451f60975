/*
 * permit.h
 *	  What this backend may issue without looking at the catalog again.
 */
#ifndef SNOWFLAKE_PERMIT_H
#define SNOWFLAKE_PERMIT_H

#include "generator/durable.h"
#include "generator/grants.h"
#include "generator/slots.h"

typedef struct HeldPermit
{
	bool	  valid;
	int		  level;  /* SYNC_REP_* level at which the mark was acknowledged */
	uint64	  serial; /* differs after each renewal */
	int64	  incarnation;
	uint64	  generation;
	GrantList granted;

	/* Narrowed to the grants that bear on this range of shards. */
	Permit permit;
	int32  first_shard;
	int32  last_shard;
} HeldPermit;

/* Only permit.c changes it. */
extern HeldPermit held;

extern void permit_init(void);
extern void permit_end(void);
extern void permit_load(void);
extern void permit_extend(int64 ms, int64 margin_ms);
extern void permit_narrow(int32 shard);

/*
 * This leaves out the generation, which can move at any moment.  slots_decide
 * compares that under the slot's spinlock, before it issues anything.
 */
static inline bool
permit_is_held(void)
{
	return held.valid && durable_level() <= held.level;
}

static inline const Permit *
permit_for(int32 shard)
{
	if (unlikely(shard < held.first_shard || shard > held.last_shard))
		permit_narrow(shard);
	return &held.permit;
}

#endif /* SNOWFLAKE_PERMIT_H */
