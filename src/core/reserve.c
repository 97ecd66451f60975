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
 * Adds one row to the summary.
 *
 * A mark that another incarnation wrote raises the floor, because any
 * timestamp below that mark may have been issued.  A mark that we wrote does
 * not, because the slots remember exactly what we issued.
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

/* Returns a permit that has the floor, but covers no timestamp or shard. */
Permit
reserve_empty_permit(const MarkSummary *summary)
{
	return (Permit){.floor_ms = summary->floor_ms,
					.until_ms = summary->floor_ms,
					.grace_ms = summary->floor_ms - summary->reached_ms};
}

/*
 * Sets the row's mark to distance_ms beyond "ms", under this incarnation.
 * Does nothing if the row is ours already and its mark is still more than half
 * of that distance ahead.  Returns whether the row changed.
 *
 * "ms" must be at or above the floor.  To take the row over sooner would
 * overwrite reserved_ms, which other backends need while they wait for the
 * clock after a restart.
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
 * Returns how far ahead to set the mark, if a mark takes delay_ms to become
 * durable.  The distance is at least four times the delay.  The next mark is
 * written when half of the distance is left, so it has twice the time that it
 * should need.
 */
int64_t
reserve_distance_ms(int64_t reservation_ms, int64_t delay_ms)
{
	raise_to(&reservation_ms, 4 * delay_ms);
	return reservation_ms;
}

/*
 * Returns the delay to expect of the next mark, given that the last mark took
 * took_ms to become durable.
 *
 * Beyond FIRST_DELAY_LIMIT_MS, the delay at most doubles each time.  Otherwise
 * a single hour-long outage of a standby would set the mark hours ahead, and a
 * restart would wait that long.
 */
int64_t
reserve_next_delay(int64_t delay_ms, int64_t took_ms)
{
	int64_t limit_ms = 2 * delay_ms;

	raise_to(&limit_ms, FIRST_DELAY_LIMIT_MS);
	return took_ms < limit_ms ? took_ms : limit_ms;
}
