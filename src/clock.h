/*
 * clock.h
 *	  Reading the two clocks, converting their readings, and sleeping.
 */
#ifndef SNOWFLAKE_CLOCK_H
#define SNOWFLAKE_CLOCK_H

#include <time.h>

#include "datatype/timestamp.h"

#define MS_PER_DAY INT64CONST(86400000)

/* Where timestamptz counts from. */
#define POSTGRES_EPOCH_MS \
	((POSTGRES_EPOCH_JDATE - UNIX_EPOCH_JDATE) * MS_PER_DAY)

typedef enum SleepReason
{
	SLEEP_FULL_MILLISECOND,
	SLEEP_CLOCK,
	SLEEP_STANDBY,
	NUM_SLEEP_REASONS
} SleepReason;

extern int64 clock_ceil_ms(TimestampTz time);
extern int64 clock_floor_ms(TimestampTz time);
extern char *clock_to_text(int64 ms);
extern void	 clock_sleep(int64 microseconds, SleepReason reason);
extern void	 clock_sleep_toward(int64 target_ms, SleepReason reason);

static inline int64
clock_read_ms(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (int64) now.tv_sec * 1000 + (uint32) now.tv_nsec / 1000000;
}

static inline int64
clock_wall_ms(void)
{
	return clock_read_ms(CLOCK_REALTIME);
}

static inline int64
clock_monotonic_ms(void)
{
	return clock_read_ms(CLOCK_MONOTONIC);
}

static inline TimestampTz
clock_to_timestamp(int64 ms)
{
	return (ms - POSTGRES_EPOCH_MS) * 1000;
}

#endif /* SNOWFLAKE_CLOCK_H */
