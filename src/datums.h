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

/* Where timestamptz counts from, in Unix milliseconds. */
#define POSTGRES_EPOCH_MS \
	((POSTGRES_EPOCH_JDATE - UNIX_EPOCH_JDATE) * MS_PER_DAY)

static inline TimestampTz
ms_to_timestamp(int64 ms)
{
	return (ms - POSTGRES_EPOCH_MS) * 1000;
}

/* For messages. */
static inline char *
ms_to_text(int64 ms)
{
	return pstrdup(timestamptz_to_str(ms_to_timestamp(ms)));
}

/* The millisecond that holds a time.  Infinities become +-FOREVER_MS. */
static inline int64
timestamp_floor_ms(TimestampTz time)
{
	if (TIMESTAMP_NOT_FINITE(time))
		return TIMESTAMP_IS_NOBEGIN(time) ? -FOREVER_MS : FOREVER_MS;
	return POSTGRES_EPOCH_MS + time / 1000 - (time % 1000 < 0);
}

/* The first millisecond that starts at or after a time. */
static inline int64
timestamp_ceil_ms(TimestampTz time)
{
	return timestamp_floor_ms(time) +
		   (!TIMESTAMP_NOT_FINITE(time) && time % 1000 != 0);
}

/* When a tick of the layout begins. */
static inline TimestampTz
ticks_to_timestamp(const Layout *layout, int64 ticks)
{
	return ms_to_timestamp(layout->epoch_ms) + ticks * layout_tick_us(layout);
}

/* When the layout's last tick begins. */
static inline TimestampTz
layout_horizon(const Layout *layout)
{
	return ticks_to_timestamp(layout, layout_max_ticks(layout));
}

/* The tick that holds a time: -1 before the first, or one past the last. */
static inline int64
timestamp_floor_ticks(const Layout *layout, TimestampTz time)
{
	TimestampTz epoch = ms_to_timestamp(layout->epoch_ms);
	uint64		ticks;

	if (time < epoch)
		return -1;

	/* Unsigned, because the distance can exceed the range of int64. */
	ticks = ((uint64) time - (uint64) epoch) / (uint64) layout_tick_us(layout);
	return time == DT_NOEND || ticks > (uint64) layout_max_ticks(layout) ?
			   layout_max_ticks(layout) + 1 :
			   (int64) ticks;
}

/* The first tick that begins at or after a time, or one past the last. */
static inline int64
timestamp_ceil_ticks(const Layout *layout, TimestampTz time)
{
	if (time > layout_horizon(layout))
		return layout_max_ticks(layout) + 1;
	return time == DT_NOBEGIN ? 0 :
								timestamp_floor_ticks(layout, time - 1) + 1;
}

#endif /* SNOWFLAKE_DATUMS_H */
