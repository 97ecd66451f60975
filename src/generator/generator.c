/*
 * generator.c
 *	  Minting IDs, and why none repeats.
 *
 * An ID is (timestamp, shard, sequence).  Take two IDs of one shard.
 *
 * If one incarnation of a server minted both, they passed through one slot,
 * whose (timestamp, sequence) only rises, under its spinlock (decide.h).
 *
 * If a restart, promotion or restore lies between them, the slot was lost.
 * But the earlier ID was below its permit's mark, and a permit is held only
 * once that mark is flushed and acknowledged (permit.c).  The next incarnation
 * finds the mark and makes it its floor (reserve.c), and the later ID is at or
 * above that.
 *
 * If two owners minted them, each timestamp lay within a grant of its owner,
 * and the grants of one shard never overlap in time (grants.c).
 *
 * None of this trusts the clock.  It only proposes a timestamp, and decides
 * how long we wait.  And nothing can fail once a slot has moved, so an error
 * or a cancel leaves the slot as it was.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "core/layout_text.h"
#include "core/reserve.h"
#include "datums.h"
#include "generator/clock.h"
#include "generator/generator.h"
#include "generator/leap.h"
#include "generator/permit.h"
#include "generator/refusal.h"
#include "generator/settings.h"

/* What one call remembers between its attempts. */
typedef struct Attempts
{
	Wait  wait;
	int64 margin_ms;
	bool  counted;
} Attempts;

static pg_noinline void
warn_of_horizon(const Layout *layout, int64 now_ms)
{
	static bool warned = false;

	if (warned || now_ms > layout_horizon_ms(layout))
		return;
	warned = true;
	ereport(
		WARNING,
		errmsg("layout \"%s\" has less than a year left", LAYOUT_TEXT(layout)),
		errdetail("Its last millisecond is %s.",
				  ms_to_text(layout_horizon_ms(layout))));
}

static RAISES_ERROR
refuse(const Request *request, const Decision *decision, int64 now_ms)
{
	slots_count(request->shard, COUNT_REFUSALS);
	refuse_decision(request, decision, &held.permit, now_ms);
}

static pg_noinline void
reserve(const Request *request, const Decision *decision, int64 now_ms,
		Attempts *attempts)
{
	int64 began_ms = clock_monotonic_ms();

	leap_check(request->shard, now_ms);
	permit_extend(decision->ms, attempts->margin_ms);
	attempts->margin_ms = reserve_next_margin(attempts->margin_ms,
											  clock_monotonic_ms() - began_ms);
}

static pg_noinline void
wait_for_clock(const Request *request, const Decision *decision,
			   Attempts *attempts)
{
	/* Fresh readings, in this order: see decide_wait. */
	int64 monotonic_ms = clock_monotonic_ms();
	int64 now_ms = clock_wall_ms();
	bool  full;

	if (!decide_wait(&attempts->wait, decision, &held.permit, &setting_limits,
					 monotonic_ms, now_ms))
		refuse(request, decision, now_ms);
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
 * Returns at least one ID.  The request must be in range for its layout, and
 * the transaction able to write.
 */
Run
generate(const Request *request)
{
	Attempts attempts = {0};

	for (;;)
	{
		int64	 now_ms;
		Decision next;

		if (unlikely(!permit_is_held()))
		{
			CHECK_FOR_INTERRUPTS();
			permit_load();
			continue;
		}

		now_ms = clock_wall_ms();
		if (unlikely(layout_horizon_ms(&request->layout) - now_ms <
					 HORIZON_WARNING_MS))
			warn_of_horizon(&request->layout, now_ms);

		if (!slots_decide(held.incarnation, held.generation, request,
						  permit_for(request->shard), &setting_limits, now_ms,
						  &next))
			permit_end();
		else if (likely(next.verdict == VERDICT_ISSUE))
			return (Run){layout_compose(&request->layout, next.ms,
										request->shard,
										next.sequence + next.count - 1),
						 next.count};
		else if (next.verdict == VERDICT_RENEW)
			reserve(request, &next, now_ms, &attempts);
		else if (verdict_is_wait(next.verdict))
			wait_for_clock(request, &next, &attempts);
		else
			refuse(request, &next, now_ms);
		CHECK_FOR_INTERRUPTS();
	}
}
