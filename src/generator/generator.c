/*
 * generator.c
 *	  Minting IDs, and why none repeats.
 *
 * An ID is (timestamp, shard, sequence).  Take two IDs of one shard.
 *
 * If one incarnation of a server minted both, they passed through the same
 * slot.  A slot's (timestamp, sequence) changes only under its spinlock, and
 * only rises (decide.h).
 *
 * If a restart, promotion or restore lies between them, the slot was lost.
 * But the earlier ID lay within a permit, and a permit reaches no further than
 * a mark that is flushed and acknowledged (permit.c).  The next incarnation
 * takes that mark as its floor (reserve.c), and the later ID is at or above
 * the floor.
 *
 * If two owners minted them, each timestamp lay within a grant of its owner,
 * and the grants of one shard never overlap in time (grants.c).
 *
 * None of this trusts the clock, which only proposes a timestamp and decides
 * how long we wait.  And nothing can fail once a slot has moved, so an error
 * or a cancel leaves the slot as it was.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "generator/generator.h"
#include "generator/leap.h"
#include "generator/refusal.h"
#include "generator/settings.h"

/* What one call remembers between its attempts. */
typedef struct Attempts
{
	Wait wait;
	int	 renewals;
	bool counted;	  /* the slot's counters include this call's wait */
	bool just_loaded; /* the last thing we did was to read the grants */
	bool needs_whole_lead;
} Attempts;

/*
 * Raises the error for a decision that yields no ID.  But if the cause is the
 * grants and we have not just read them, this ends the permit and returns, so
 * that the caller reads them again.  A permit leaves out the grants that had
 * ended, and the clock may since have gone back into one of those.
 */
static void
reload_or_refuse(const Request *request, const Decision *decision,
				 int64 now_ms, const Attempts *attempts)
{
	if (!attempts->just_loaded && (decision->verdict == VERDICT_NOT_GRANTED ||
								   decision->verdict == VERDICT_WAIT_GRANT))
	{
		permit_end();
		return;
	}
	if (decision->verdict == VERDICT_WAIT_FULL ||
		decision->verdict == VERDICT_WAIT_LAST)
		leap_check_slot(request->shard, backend_permit.incarnation, now_ms);
	slots_count(request->shard, COUNT_REFUSALS);
	refuse_decision(request, decision, &backend_permit.permit, now_ms);
}

/*
 * Returns the limits for this attempt.  Under a lease, the lead is cut to half
 * of the time that the lease has left, so that we wait instead.  A shard that
 * ran ahead to the end of its lease would be refused until the lease is
 * prolonged.
 */
static Limits
limits_for(int32 shard, int64 now_ms, const Attempts *attempts)
{
	const Grant *grant = decide_grant(permit_for(shard), shard, now_ms);
	Limits		 limits = setting_limits;

	if (grant != NULL && grant->until_ms < FOREVER_MS &&
		!attempts->needs_whole_lead)
		limits.max_lead_ms =
			Min(limits.max_lead_ms, (grant->until_ms - now_ms) / 2);
	return limits;
}

static void
wait_for_clock(const Request *request, const Decision *decision,
			   const Limits *limits, Attempts *attempts)
{
	/* Read both clocks again, in this order; decide_wait explains why. */
	int64 monotonic_ms = clock_monotonic_ms();
	int64 now_ms = clock_wall_ms();
	bool  full;

	if (!decide_wait(&attempts->wait, decision, &backend_permit.permit, limits,
					 monotonic_ms, now_ms))
	{
		if (limits->max_lead_ms < setting_limits.max_lead_ms)
			*attempts = (Attempts){.renewals = attempts->renewals,
								   .needs_whole_lead = true};
		else
			reload_or_refuse(request, decision, now_ms, attempts);
		return;
	}
	if (now_ms >= attempts->wait.target_ms)
		return;

	full = decision->verdict == VERDICT_WAIT_FULL &&
		   attempts->wait.target_ms == now_ms + 1;
	if (!attempts->counted)
		slots_count(request->shard,
					full ? COUNT_FULL_WAITS : COUNT_CLOCK_WAITS);
	attempts->counted = true;
	clock_sleep_toward(attempts->wait.target_ms,
					   full ? SLEEP_FULL_MILLISECOND : SLEEP_CLOCK);
}

/*
 * Sleeps off the head start, so that an ID that was taken early is not
 * returned before it is due.  The slot has already moved, so this short sleep
 * must not be interrupted.  We avoid pg_usleep because any signal ends it.
 */
static void
repay_head_start(void)
{
	struct timespec rest = {.tv_nsec = HEAD_START_MS * 1000000L};

	while (nanosleep(&rest, &rest) != 0 && errno == EINTR)
		continue;
}

/*
 * Mints at least one ID, and at most request->count.  The request must be in
 * range for its layout, and the transaction must be able to write.
 */
Run
generate(const Request *request)
{
	Attempts attempts = {0};

	permit_retry_unread_tables();
	for (;;)
	{
		int64	 now_ms;
		Limits	 limits;
		Limits	 with_head_start;
		Decision next;

		if (!permit_is_held())
		{
			CHECK_FOR_INTERRUPTS();
			permit_load();
			attempts.just_loaded = true;
			continue;
		}

		if (request->constant_shard && permit_forbids_constant(request->shard))
		{
			slots_count(request->shard, COUNT_REFUSALS);
			refuse_constant_shard(request->shard);
		}

		now_ms = clock_wall_ms();
		if (is_near_horizon(&request->layout, now_ms))
			warn_of_horizon(&request->layout, now_ms);

		with_head_start = limits =
			limits_for(request->shard, now_ms, &attempts);
		with_head_start.max_lead_ms += decide_head_start_ms(&attempts.wait);

		if (!slots_decide(backend_permit.incarnation,
						  backend_permit.scope.generation, request,
						  permit_for(request->shard), &with_head_start, now_ms,
						  &next))
			permit_end();
		else if (next.verdict == VERDICT_ISSUE)
		{
			permit_open_window(request->shard, next.ms);
			if (next.ms > now_ms + limits.max_lead_ms)
				repay_head_start();
			return (Run){layout_compose(&request->layout, next.ms,
										request->shard,
										next.sequence + next.count - 1),
						 next.count};
		}
		else if (next.verdict == VERDICT_RENEW)
		{
			leap_check(request->shard, now_ms);
			leap_check_slot(request->shard, backend_permit.incarnation,
							now_ms);
			permit_extend(next.ms, attempts.renewals++);
		}
		else if (verdict_is_wait(next.verdict))
			wait_for_clock(request, &next, &limits, &attempts);
		else
			reload_or_refuse(request, &next, now_ms, &attempts);
		attempts.just_loaded = false;
		CHECK_FOR_INTERRUPTS();
	}
}
