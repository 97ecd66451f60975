/*
 * local_shard.c
 *	  Choosing this server's shard for a connection.
 *
 * Where there are grants, a wrong choice cannot repeat an ID, because the
 * generator checks the grants for itself.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "generator/clock.h"
#include "generator/local_shard.h"
#include "generator/permit.h"
#include "generator/refusal.h"
#include "generator/settings.h"
#include "generator/shared.h"

/* How suitable a grant is for a connection, from worst to best. */
typedef enum Fitness
{
	GRANT_UNUSABLE,
	GRANT_BEGINS_SOON,
	GRANT_ENDS_SOON, /* may end before we mint, as after a release */
	GRANT_LASTS
} Fitness;

static Fitness
fitness_of(const Grant *grant, int64 now_ms)
{
	int64 patience_ms = decide_patience_ms(
		VERDICT_WAIT_GRANT, &backend_permit.permit, &setting_limits);

	if (!grant_has_room(grant, now_ms) ||
		grant->from_ms - now_ms > patience_ms + setting_limits.max_lead_ms)
		return GRANT_UNUSABLE;
	if (grant->from_ms > now_ms)
		return GRANT_BEGINS_SOON;
	return grant->until_ms - now_ms > setting_limits.reservation_ms ?
			   GRANT_LASTS :
			   GRANT_ENDS_SOON;
}

static int64
width_of(const Grant *grant)
{
	return (int64) grant->last_shard - grant->first_shard + 1;
}

/*
 * Returns "shard" if no other shard is fitter.  Otherwise returns one of the
 * fittest shards, which connections take in turn.  Returns NO_SHARD if the
 * owner has no usable grant.
 */
static int32
choose(int32 shard, int64 now_ms)
{
	const Grant *current =
		shard < 0 ? NULL : decide_grant(permit_for(shard), shard, now_ms);
	const Grant *grants = backend_permit.granted.grants;
	Fitness		 best = GRANT_UNUSABLE;
	int64		 candidates = 0;
	int64		 turn;

	for (int i = 0; i < backend_permit.granted.ngrants; i++)
	{
		Fitness fitness = fitness_of(&grants[i], now_ms);

		if (fitness > best)
		{
			best = fitness;
			candidates = 0;
		}
		if (fitness == best)
			candidates += width_of(&grants[i]);
	}
	if (best == GRANT_UNUSABLE)
		return NO_SHARD;
	if (current != NULL && fitness_of(current, now_ms) == best)
		return shard;

	turn = pg_atomic_fetch_add_u32(&shared_state->turn, 1) % candidates;
	for (const Grant *grant = grants;; grant++)
	{
		if (fitness_of(grant, now_ms) != best)
			continue;
		if (turn < width_of(grant))
			return (int32) (grant->first_shard + turn);
		turn -= width_of(grant);
	}
}

/*
 * Returns the local shard of a database that has no grants, or NO_SHARD.  The
 * Citus node's shard overrides snowflake_id.shard, because Citus copies a
 * database's settings to every node.
 */
static int32
shard_without_grants(const CitusNode *citus)
{
	return OidIsValid(citus->relid) ? citus->shard : setting_shard;
}

static int32
require_shard_without_grants(void)
{
	int32 shard = shard_without_grants(&backend_permit.citus);

	if (shard == NO_SHARD && OidIsValid(backend_permit.citus.relid))
		refuse_unnumbered_node();
	if (shard == NO_SHARD)
		refuse_unset_shard();
	return shard;
}

/*
 * Returns the shards that local_shard may return, now or later, with a Grant
 * for each range.  If there are none, the list is empty and no error is
 * raised.
 */
GrantList
local_shard_candidates(const GrantList *granted)
{
	GrantList candidates = {
		.grants = palloc((granted->ngrants + 1) * sizeof(Grant))};
	CitusNode citus = citus_read();
	int32	  shard = shard_without_grants(&citus);

	if (granted->no_grants_exist && shard != NO_SHARD)
		candidates.grants[candidates.ngrants++] =
			(Grant){shard, shard, -FOREVER_MS, FOREVER_MS};
	for (int i = 0; !granted->no_grants_exist && i < granted->ngrants; i++)
	{
		if (grant_has_room(&granted->grants[i], clock_wall_ms()))
			candidates.grants[candidates.ngrants++] = granted->grants[i];
	}
	return candidates;
}

int32
local_shard(void)
{
	static int32  shard = NO_SHARD;
	static uint64 settled_serial = 0;
	const Grant	 *grant;
	bool		  just_loaded = false;
	int64		  now_ms;
	int32		  chosen;

	for (;;)
	{
		while (!backend_permit.valid ||
			   !shared_generation_is(backend_permit.scope.generation))
		{
			CHECK_FOR_INTERRUPTS();
			permit_load();
			just_loaded = true;
		}
		if (backend_permit.granted.no_grants_exist)
			return require_shard_without_grants();
		if (settled_serial == backend_permit.serial)
			return shard;

		now_ms = Max(clock_wall_ms(), backend_permit.permit.floor_ms);
		if ((chosen = choose(shard, now_ms)) >= 0)
			break;

		/*
		 * The clock may have gone back into a grant that the permit omits, so
		 * refuse only if we have just read the grants.
		 */
		if (just_loaded)
			refuse_no_shard();
		permit_end();
	}
	shard = chosen;

	/*
	 * If the grant has begun and never ends, the choice holds for as long as
	 * this permit does.  Later calls then need not read the clock.
	 */
	grant = decide_grant(permit_for(shard), shard, now_ms);
	if (grant->from_ms <= now_ms && grant->until_ms == FOREVER_MS)
		settled_serial = backend_permit.serial;
	return shard;
}
