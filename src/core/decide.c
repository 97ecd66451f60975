/*
 * decide.c
 *	  Whether a wait for the clock is worth starting, or going on with.
 */
#include "core/decide.h"

/* A wall clock may tick more coarsely than the monotonic one. */
#define TICK_SLACK_MS 20

/* So many lost races earn a call its head start. */
#define RACES_FOR_HEAD_START 10

/*
 * How far behind the clock may be for this verdict to be waited out.  Beyond
 * max_wait, each allows for the distance that a sound clock would show.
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
 * How much earlier than others this call may take a millisecond.  A caller
 * with a wider sequence can fill each one for us before we wake, so without
 * this we could lose for ever.  With it, we race only those who have also had
 * to wait, and who wake when we do.
 */
int64_t
decide_head_start_ms(const Wait *wait)
{
	return wait->races_lost >= RACES_FOR_HEAD_START ? HEAD_START_MS : 0;
}

/*
 * Returns true to sleep toward wait->target_ms, which may have passed already,
 * or false to give up.
 *
 * Read both clocks after the decision, the monotonic one first.  Then being
 * descheduled at any point cannot look like a clock that went back or stalled.
 */
bool
decide_wait(Wait *wait, const Decision *decision, const Permit *permit,
			const Limits *limits, int64_t monotonic_ms, int64_t now_ms)
{
	/* Another call's head start is no fault of the clock's. */
	int64_t patience_ms =
		decide_patience_ms(decision->verdict, permit, limits) + HEAD_START_MS;
	int64_t gap_ms;

	/* Losing a race after the clock got there is not the clock's fault. */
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
