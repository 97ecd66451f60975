/*
 * clock.c
 *	  Sleeping, under a wait event that tells why.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "storage/latch.h"

#include "compat.h"
#include "datums.h"
#include "generator/clock.h"

/* A sleeper wakes this often, in case the clock is stepped meanwhile. */
#define LONGEST_SLEEP_US 50000

static uint32
wait_event_for(SleepReason reason)
{
	static const char *const names[NUM_SLEEP_REASONS] pg_attribute_unused() = {
		[SLEEP_FULL_MILLISECOND] = "SnowflakeFullMillisecond",
		[SLEEP_CLOCK] = "SnowflakeClock",
		[SLEEP_STANDBY] = "SnowflakeStandby",
		[SLEEP_LOCK] = "SnowflakeLock",
	};
	static uint32 events[NUM_SLEEP_REASONS];

	if (events[reason] == 0)
		events[reason] = WaitEventExtensionNew(names[reason]);
	return events[reason];
}

/* Sleeps, but may return early.  Honours cancel and statement_timeout. */
void
clock_sleep(int64 microseconds, SleepReason reason)
{
	uint32 event = wait_event_for(reason);

	/* A latch's timeout is in whole milliseconds, too coarse for this. */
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

/* Sleeps until the wall clock reads target_ms, but may return early. */
void
clock_sleep_toward(int64 target_ms, SleepReason reason)
{
	int64 remaining = ms_to_timestamp(target_ms) - GetCurrentTimestamp();

	if (remaining > 0)
		clock_sleep(remaining, reason);
}
