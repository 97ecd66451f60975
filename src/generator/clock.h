/*
 * clock.h
 *	  Reading the wall clock and the monotonic clock, and sleeping.
 */
#ifndef SNOWFLAKE_CLOCK_H
#define SNOWFLAKE_CLOCK_H

#include <time.h>

typedef enum SleepReason
{
	SLEEP_FULL_MILLISECOND,
	SLEEP_CLOCK,
	SLEEP_STANDBY,
	SLEEP_LOCK,
	NUM_SLEEP_REASONS
} SleepReason;

extern void clock_sleep(int64 microseconds, SleepReason reason);
extern void clock_sleep_toward(int64 target_ms, SleepReason reason);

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

#endif /* SNOWFLAKE_CLOCK_H */
