/*
 * generator.h
 *	  Minting IDs.  generator.c explains why none repeats.
 */
#ifndef SNOWFLAKE_GENERATOR_H
#define SNOWFLAKE_GENERATOR_H

#include "generator/clock.h"
#include "generator/permit.h"
#include "generator/slots.h"

/* Consecutive IDs from one millisecond, taken under one lock. */
typedef struct Run
{
	int64 last_id;
	int32 count;
} Run;

extern Run generate(const Request *request);

static inline bool
is_near_horizon(const Layout *layout, int64 now_ms)
{
	return layout_horizon_ms(layout) - now_ms < 365 * MS_PER_DAY;
}

/*
 * The fast path.  Mints one ID with the clock's current time, if the permit's
 * window covers that time and the slot has a sequence number left.  Otherwise
 * returns false and changes nothing, and the caller must use generate().
 */
static ALWAYS_INLINE bool
generate_at_once(const Request *request, int64 *id)
{
	int64 now_ms = clock_wall_ms();
	int64 sequence;

	if (unlikely(now_ms >= backend_permit.window.until_ms ||
				 now_ms < backend_permit.window.from_ms ||
				 request->shard < backend_permit.window.first_shard ||
				 request->shard > backend_permit.window.last_shard ||
				 now_ms < request->layout.epoch_ms ||
				 is_near_horizon(&request->layout, now_ms) ||
				 durable_level() > backend_permit.level))
		return false;

	sequence =
		slots_decide_at_once(backend_permit.incarnation,
							 backend_permit.scope.generation, request, now_ms);
	if (unlikely(sequence < 0))
		return false;
	*id = layout_compose(&request->layout, now_ms, request->shard, sequence);
	return true;
}

#endif /* SNOWFLAKE_GENERATOR_H */
