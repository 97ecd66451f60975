/*
 * reserve.c
 *	  The arithmetic of the mark.
 */
#include "core/reserve.h"

#define FIRST_DELAY_LIMIT_MS 500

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
	summary->tables_were_read |= !row->has_unread_tables;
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
					.until_ms = summary->floor_ms,
					.grace_ms = summary->floor_ms - summary->reached_ms};
}

/*
 * Makes the row this incarnation's, with a mark distance_ms beyond "ms",
 * unless more than half of that is left already.  Returns whether the row
 * changed.
 *
 * "ms" must be at or above the floor.  Taking the row over any sooner would
 * lose reserved_ms, which others need while they wait out a restart.
 */
bool
reserve_through(MarkRow *row, const MarkSummary *summary, int64_t incarnation,
				int64_t ms, int64_t distance_ms)
{
	if (row->incarnation == incarnation &&
		ms < reserve_renewal_ms(row->mark_ms, distance_ms))
		return false;
	*row = (MarkRow){incarnation, summary->floor_ms, ms + distance_ms,
					 distance_ms, !summary->tables_were_read};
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
 * How far ahead to set the mark, if it takes delay_ms to become durable.  The
 * next mark is written when half of this is left, and so has twice the time
 * that it should need.
 */
int64_t
reserve_distance_ms(int64_t reservation_ms, int64_t delay_ms)
{
	raise_to(&reservation_ms, 4 * delay_ms);
	return reservation_ms;
}

/*
 * The delay to expect from now on, after a mark took took_ms to become
 * durable.
 *
 * It at most doubles each time.  Else one hour-long outage of a standby would
 * set the mark hours ahead, and a restart would wait that long.
 */
int64_t
reserve_next_delay(int64_t delay_ms, int64_t took_ms)
{
	int64_t limit_ms = 2 * delay_ms;

	raise_to(&limit_ms, FIRST_DELAY_LIMIT_MS);
	return took_ms < limit_ms ? took_ms : limit_ms;
}
