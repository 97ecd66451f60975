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

#endif /* SNOWFLAKE_DATUMS_H */
