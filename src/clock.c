/*
 * clock.c
 *	  Converting clock readings, and sleeping.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "storage/latch.h"
#include "utils/timestamp.h"

#include "clock.h"
#include "decide.h"
#include "snowflake_id.h"

/* Look up this often, in case the clock is stepped meanwhile. */
#define LONGEST_SLEEP_US 50000

/* The millisecond that holds a time.  Infinities become +-FOREVER_MS. */
int64
clock_floor_ms(TimestampTz time)
{
	if (TIMESTAMP_NOT_FINITE(time))
		return TIMESTAMP_IS_NOBEGIN(time) ? -FOREVER_MS : FOREVER_MS;
	return POSTGRES_EPOCH_MS + time / 1000 - (time % 1000 < 0);
}

/* The first millisecond that starts at or after a time. */
int64
clock_ceil_ms(TimestampTz time)
{
	return clock_floor_ms(time) +
		   (!TIMESTAMP_NOT_FINITE(time) && time % 1000 != 0);
}

/* For messages. */
char *
clock_to_text(int64 ms)
{
	return pstrdup(timestamptz_to_str(clock_to_timestamp(ms)));
}

static uint32
wait_event_for(SleepReason reason)
{
	static const char *const names[NUM_SLEEP_REASONS] pg_attribute_unused() = {
		[SLEEP_FULL_MILLISECOND] = "SnowflakeFullMillisecond",
		[SLEEP_CLOCK] = "SnowflakeClock",
		[SLEEP_STANDBY] = "SnowflakeStandby",
	};
	static uint32 events[NUM_SLEEP_REASONS];

	if (events[reason] == 0)
		events[reason] = WaitEventExtensionNew(names[reason]);
	return events[reason];
}

/* May return early.  Honours cancel and statement_timeout. */
void
clock_sleep(int64 microseconds, SleepReason reason)
{
	uint32 event = wait_event_for(reason);

	/* A latch counts in whole milliseconds, too coarse for the rest of one. */
	if (microseconds <= 1000)
	{
		pgstat_report_wait_start(event);
		pg_usleep(microseconds);
		pgstat_report_wait_end();
	}
	else
	{
		(void) WaitLatch(MyLatch,
						 WL_LATCH_SET | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH,
						 Min(microseconds, LONGEST_SLEEP_US) / 1000, event);
		ResetLatch(MyLatch);
	}
	CHECK_FOR_INTERRUPTS();
}

/* Sleeps until the wall clock reads target_ms, or for less. */
void
clock_sleep_toward(int64 target_ms, SleepReason reason)
{
	int64 remaining = clock_to_timestamp(target_ms) - GetCurrentTimestamp();

	if (remaining > 0)
		clock_sleep(remaining, reason);
}
