/*
 * decide.c
 *	  Deciding whether to start or continue a wait for the clock, or give up.
 */
#include "core/decide.h"

/* A wall clock may tick more coarsely than the monotonic one. */
#define TICK_SLACK_MS 20

/* A call gets a head start once it has lost this many races. */
#define RACES_FOR_HEAD_START 10

/*
 * Returns how far the clock may be behind for a call with this verdict to wait
 * rather than fail.  That is max_wait, plus the gap that even a correct clock
 * would show, such as the one millisecond after a full one.
 */
int64_t
decide_patience_ms(Verdict verdict, const Permit *permit, const Limits *limits)
{
	switch (verdict)
	{
		case VERDICT_WAIT_FULL:
			return limits->max_wait_ms + 1;
		case VERDICT_WAIT_FLOOR:
			return limits->max_wait_ms + permit->grace_ms;
		case VERDICT_WAIT_GRANT:
			return limits->max_wait_ms + limits->reservation_ms;
		default:
			return limits->max_wait_ms;
	}
}

/*
 * Returns this call's head start, which is how much further ahead of the clock
 * its timestamp may be than max_lead allows.
 *
 * A caller with a wider sequence can use up our sequence numbers in each
 * millisecond before we wake, so without a head start we could lose for ever.
 * With a head start, we race only against calls that have also had to wait,
 * and those wake when we do.
 */
int64_t
decide_head_start_ms(const Wait *wait)
{
	return wait->races_lost >= RACES_FOR_HEAD_START ? HEAD_START_MS : 0;
}

/*
 * Returns true if the caller should sleep toward wait->target_ms, or false if
 * it should give up.  The target may have passed already.
 *
 * The caller must read both clocks after the decision, the monotonic clock
 * first.  Then a process that is descheduled at any point cannot mistake its
 * own pause for a clock that went back or stalled.
 */
bool
decide_wait(Wait *wait, const Decision *decision, const Permit *permit,
			const Limits *limits, int64_t monotonic_ms, int64_t now_ms)
{
	/* Another call's head start can put the shard ahead of a correct clock. */
	int64_t patience_ms =
		decide_patience_ms(decision->verdict, permit, limits) + HEAD_START_MS;
	int64_t gap_ms;

	/*
	 * Start timing the wait.  Also start again if the clock reached the last
	 * target but another call was quicker, since the clock was not at fault.
	 */
	if (wait->target_ms == 0 || now_ms >= wait->target_ms)
	{
		wait->races_lost += wait->target_ms != 0;
		wait->began_ms = monotonic_ms;
	}
	wait->target_ms = decision->ms - limits->max_lead_ms;

	gap_ms = wait->target_ms - now_ms;
	return gap_ms <= patience_ms && monotonic_ms - wait->began_ms + gap_ms <=
										patience_ms + TICK_SLACK_MS;
}
