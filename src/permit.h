/*
 * permit.h
 *	  What this backend may issue without looking at the catalog again.
 */
#ifndef SNOWFLAKE_PERMIT_H
#define SNOWFLAKE_PERMIT_H

#include "durable.h"
#include "slots.h"

typedef struct HeldPermit
{
	bool   valid;
	bool   free;   /* no grants exist */
	int	   level;  /* SYNC_REP_* level at which the mark was acknowledged */
	uint64 serial; /* differs after each renewal */
	Era	   era;
	Permit permit;
} HeldPermit;

/* Only permit.c changes it. */
extern HeldPermit held;

extern void permit_init(void);
extern void permit_end(void);
extern void permit_load(void);
extern void permit_extend(int64 ms, int64 margin_ms);

/* The era is a separate question, for it needs the slot's lock to be final. */
static inline bool
permit_is_held(void)
{
	return held.valid && durable_level() <= held.level;
}

#endif /* SNOWFLAKE_PERMIT_H */
