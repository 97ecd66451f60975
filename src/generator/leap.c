/*
 * leap.c
 *	  Refusing to mint IDs whose time would be far in the future.
 *
 * The mark is a stored time that all of this database's IDs lie below.  One ID
 * minted a year ahead would move the mark there, and so stop minting for a
 * year once the clock is corrected.  So we refuse to mint if the clock has
 * leapt ahead.
 *
 * A shard's slot holds its latest position, and all the server's databases
 * share it.  So we also refuse if another database has moved the slot far
 * ahead of both the clock and our mark.
 *
 * We detect a leap by the wall clock's offset from the monotonic clock.  That
 * offset stays the same while time passes normally, and grows when the wall
 * clock leaps.
 */
#include "postgres.h"

#include "access/relation.h"

#include "datums.h"
#include "generator/clock.h"
#include "generator/errcodes.h"
#include "generator/leap.h"
#include "generator/mark.h"
#include "generator/settings.h"
#include "generator/slots.h"

/* Databases that share a shard may lead each other by this much. */
#define MOST_DRAG_MS (INT64CONST(10) * 60 * 1000)

static int64
believed_offset_ms(void)
{
	SharedState *shared = shared_attach();
	int64		 offset_ms;

	SpinLockAcquire(&shared->mutex);
	offset_ms = shared->clock_offset_ms;
	SpinLockRelease(&shared->mutex);
	return offset_ms;
}

/*
 * Accepts an offset as correct.  The stored offset is never lowered, because a
 * clock that went back and then returns has not leapt.
 */
static void
believe_offset(int64 offset_ms)
{
	SharedState *shared = shared_attach();

	SpinLockAcquire(&shared->mutex);
	shared->clock_offset_ms = Max(shared->clock_offset_ms, offset_ms);
	SpinLockRelease(&shared->mutex);
}

static bool
exceeds_max_jump(int64 distance_ms)
{
	return setting_max_jump_s >= 0 && distance_ms / 1000 > setting_max_jump_s;
}

/*
 * Returns the size of the clock's leap if that exceeds max_jump, or else 0.
 *
 * A leap that lands near the mark also gives 0, since it can do no harm.  The
 * clock was wrong when the server started, and has been corrected.
 */
int64
leap_measure_ms(int64 now_ms, int64 highest_mark_ms)
{
	int64 leap_ms = now_ms - clock_monotonic_ms() - believed_offset_ms();

	return exceeds_max_jump(leap_ms) &&
				   exceeds_max_jump(now_ms - highest_mark_ms) ?
			   leap_ms :
			   0;
}

/*
 * Returns true if another database has taken the slot far into the future.
 * Our own IDs lie below our mark, provided that the caller reads the slot
 * first and the mark second.
 */
bool
leap_is_drag(int64 slot_ms, int64 now_ms, int64 highest_mark_ms)
{
	return slot_ms > Max(now_ms, highest_mark_ms) + MOST_DRAG_MS;
}

static int64
read_highest_mark_ms(void)
{
	Relation table = mark_open(AccessShareLock);
	int64	 highest_ms = mark_read(table, NO_INCARNATION).highest_ms;

	relation_close(table, AccessShareLock);
	return highest_ms;
}

/*
 * Raises an error if another database has taken the shard's slot far into the
 * future.  Minting from that slot would move this database's mark into the
 * future too.  After snowflake_reset_mark, it would also repeat the IDs that
 * the reset made us forget.
 */
void
leap_check_slot(int32 shard, int64 incarnation, int64 now_ms)
{
	int64 slot_ms = slots_read(shard, incarnation).position.last_ms;

	if (!leap_is_drag(slot_ms, now_ms, 0) ||
		!leap_is_drag(slot_ms, now_ms, read_highest_mark_ms()))
		return;
	slots_count(shard, COUNT_REFUSALS);
	ereport(
		ERROR, errcode(ERRCODE_CLOCK_BEHIND),
		errmsg("another database has minted shard %d ahead of the clock",
			   shard),
		errdetail("The clock reads %s, and the shard has reached %s.",
				  ms_to_text(now_ms), ms_to_text(slot_ms)),
		errhint(
			"If the clock is right, use another shard, or keep that database off this one and restart the server."));
}

/* Raises an error if the clock has leapt, or else accepts its reading. */
void
leap_check(int32 shard, int64 now_ms)
{
	int64 offset_ms = now_ms - clock_monotonic_ms();

	/* Read the mark only if the offset suggests a leap. */
	if (exceeds_max_jump(offset_ms - believed_offset_ms()))
	{
		int64 leap_ms = leap_measure_ms(now_ms, read_highest_mark_ms());

		if (leap_ms > 0)
		{
			slots_count(shard, COUNT_REFUSALS);
			ereport(
				ERROR, errcode(ERRCODE_CLOCK_LEAPT),
				errmsg("the clock has leapt ahead"),
				errdetail(
					"It reads %s, which is %lld s more than has passed, and snowflake_id.max_jump is %d s.",
					ms_to_text(now_ms), (long long) (leap_ms / 1000),
					setting_max_jump_s),
				errhint(
					"Correct the clock. If it is right, restart the server, or run: LOAD 'snowflake_id'; ALTER SYSTEM SET snowflake_id.max_jump = -1; SELECT pg_reload_conf();"));
		}
	}
	believe_offset(offset_ms);
}
