/*
 * reserve.c
 *	  The arithmetic of the mark.
 */
#include "core/reserve.h"

#define FIRST_MARGIN_LIMIT_MS 1000

static void
raise_to(int64_t *value, int64_t least)
{
	if (*value < least)
		*value = least;
}

/*
 * Our own marks set no floor, because the slots remember exactly what was
 * issued under them.  Anything under another incarnation's may have been.
 */
void
reserve_summarize(MarkSummary *summary, const MarkRow *row,
				  int64_t incarnation)
{
	raise_to(&summary->highest_ms, row->mark_ms);
	raise_to(&summary->floor_ms, row->floor_ms);
	raise_to(&summary->reached_ms, row->floor_ms);
	if (row->incarnation != incarnation || incarnation == NO_INCARNATION)
	{
		raise_to(&summary->floor_ms, row->mark_ms);
		raise_to(&summary->reached_ms, row->mark_ms - row->reserved_ms);
	}
}

/* It knows the floor, but covers no timestamp and no shard. */
Permit
reserve_empty_permit(const MarkSummary *summary)
{
	return (Permit){.floor_ms = summary->floor_ms,
					.mark_ms = summary->floor_ms,
					.grace_ms = summary->floor_ms - summary->reached_ms};
}

/*
 * Makes the row this incarnation's, with a mark above ms + margin_ms.  Returns
 * whether that changed it.
 *
 * "ms" must be at or above the floor.  Taking the row over any sooner would
 * lose reserved_ms, which others need while they wait out a restart.
 */
bool
reserve_through(MarkRow *row, const MarkSummary *summary, int64_t incarnation,
				int64_t ms, int64_t margin_ms, int64_t reservation_ms)
{
	if (row->incarnation == incarnation && row->mark_ms > ms + margin_ms)
		return false;
	row->incarnation = incarnation;
	row->floor_ms = summary->floor_ms;
	row->reserved_ms = margin_ms + reservation_ms;
	row->mark_ms = ms + row->reserved_ms;
	return true;
}

void
reserve_raise_floor(MarkRow *row, int64_t floor_ms)
{
	raise_to(&row->floor_ms, floor_ms);
	if (row->mark_ms < floor_ms)
	{
		row->mark_ms = floor_ms;
		row->reserved_ms = 0;
	}
}

/*
 * How much further to reserve if a renewal that took took_ms proves to have
 * expired on arrival.  Without it a slow disk or standby livelocks the call.
 *
 * The margin at most doubles each time.  Else one hour-long outage of a
 * standby would set the mark hours ahead, and a restart would wait that long.
 */
int64_t
reserve_next_margin(int64_t margin_ms, int64_t took_ms)
{
	int64_t wanted_ms = 2 * took_ms + 1;
	int64_t limit_ms = 2 * margin_ms;

	raise_to(&limit_ms, FIRST_MARGIN_LIMIT_MS);
	return wanted_ms < limit_ms ? wanted_ms : limit_ms;
}
