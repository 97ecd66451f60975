/*
 * datums.h
 *	  Converting between PostgreSQL's values and those of src/core.
 */
#ifndef SNOWFLAKE_DATUMS_H
#define SNOWFLAKE_DATUMS_H

#include "fmgr.h"
#include "utils/timestamp.h"

#include "core/layout.h"

#define DatumGetLayout(datum) layout_unpack(DatumGetUInt64(datum))
#define LayoutGetDatum(layout) UInt64GetDatum(layout_pack(layout))
#define PG_GETARG_LAYOUT(n) DatumGetLayout(PG_GETARG_DATUM(n))

/* The zero point of timestamptz, in Unix milliseconds. */
#define POSTGRES_EPOCH_MS \
	((POSTGRES_EPOCH_JDATE - UNIX_EPOCH_JDATE) * MS_PER_DAY)

static inline TimestampTz
ms_to_timestamp(int64 ms)
{
	return (ms - POSTGRES_EPOCH_MS) * 1000;
}

/* Formats a time for a message, in palloc'd memory. */
static inline char *
ms_to_text(int64 ms)
{
	return pstrdup(timestamptz_to_str(ms_to_timestamp(ms)));
}

/* Rounds a time down to a millisecond.  Infinities become +-FOREVER_MS. */
static inline int64
timestamp_floor_ms(TimestampTz time)
{
	if (TIMESTAMP_NOT_FINITE(time))
		return TIMESTAMP_IS_NOBEGIN(time) ? -FOREVER_MS : FOREVER_MS;
	return POSTGRES_EPOCH_MS + time / 1000 - (time % 1000 < 0);
}

/* Rounds a time up to a millisecond. */
static inline int64
timestamp_ceil_ms(TimestampTz time)
{
	return timestamp_floor_ms(time) +
		   (!TIMESTAMP_NOT_FINITE(time) && time % 1000 != 0);
}

/* Returns the time at which a tick of the layout begins. */
static inline TimestampTz
ticks_to_timestamp(const Layout *layout, int64 ticks)
{
	return ms_to_timestamp(layout->epoch_ms) + ticks * layout_tick_us(layout);
}

/* Returns the time at which the layout's last tick begins. */
static inline TimestampTz
layout_horizon(const Layout *layout)
{
	return ticks_to_timestamp(layout, layout_max_ticks(layout));
}

/*
 * Returns the tick that contains a time.  A time before the epoch gives -1,
 * and a time after the last tick gives the last tick plus one.
 */
static inline int64
timestamp_floor_ticks(const Layout *layout, TimestampTz time)
{
	TimestampTz epoch = ms_to_timestamp(layout->epoch_ms);
	uint64		ticks;

	if (time < epoch)
		return -1;

	/* Subtract as unsigned, since the distance can overflow int64. */
	ticks = ((uint64) time - (uint64) epoch) / (uint64) layout_tick_us(layout);
	return time == DT_NOEND || ticks > (uint64) layout_max_ticks(layout) ?
			   layout_max_ticks(layout) + 1 :
			   (int64) ticks;
}

/*
 * Returns the first tick that begins at or after a time.  If the layout has no
 * such tick, returns the last tick plus one.
 */
static inline int64
timestamp_ceil_ticks(const Layout *layout, TimestampTz time)
{
	if (time > layout_horizon(layout))
		return layout_max_ticks(layout) + 1;
	return time == DT_NOBEGIN ? 0 :
								timestamp_floor_ticks(layout, time - 1) + 1;
}

#endif /* SNOWFLAKE_DATUMS_H */
