/*
 * forecast.c
 *	  What the generator would answer, without asking it for an ID.
 *
 * Each function that looks for an obstacle to minting returns a phrase that
 * describes the obstacle, or NULL if there is none.
 */
#include "postgres.h"

#include "access/xlog.h"
#include "miscadmin.h"

#include "api/forecast.h"
#include "generator/clock.h"
#include "generator/leap.h"
#include "generator/settings.h"
#include "generator/slots.h"

/* We report a longer wait for the clock as if it were a refusal. */
#define LONGEST_SOUND_WAIT_MS 2000

typedef struct Question
{
	const Layout *layout;
	Permit		  permit;
	int64		  longest_wait_ms;
} Question;

static Question
make_question(const Situation *situation, const MarkSummary *summary,
			  int64 longest_wait_ms)
{
	Question question = {&situation->layout, reserve_empty_permit(summary),
						 longest_wait_ms};

	question.permit.grants = situation->granted.grants;
	question.permit.ngrants = situation->granted.ngrants;
	return question;
}

/* Looks for an obstacle to minting one shard from the given position. */
static const char *
find_obstacle(const Question *question, int32 shard, Position position)
{
	Request	 request = {*question->layout, shard, 1};
	int64	 now_ms = clock_wall_ms();
	Decision next = decide(&position, &request, &question->permit,
						   &setting_limits, now_ms);
	Wait	 wait = {0};

	CHECK_FOR_INTERRUPTS();
	if (verdict_is_wait(next.verdict) &&
		decide_wait(&wait, &next, &question->permit, &setting_limits, 0,
					now_ms))
	{
		if (wait.target_ms - now_ms <= question->longest_wait_ms)
			return NULL;
		if (next.verdict == VERDICT_WAIT_FLOOR)
			return psprintf(
				"minting must wait %lld ms for the clock to reach the mark",
				(long long) (wait.target_ms - now_ms));
	}
	switch (next.verdict)
	{
		case VERDICT_ISSUE:
		case VERDICT_RENEW:
			break;
		case VERDICT_WAIT_FULL:
		case VERDICT_WAIT_LAST:
			return psprintf(
				"the clock is %lld ms behind the last ID of shard %d",
				(long long) (next.ms - now_ms), shard);
		case VERDICT_WAIT_FLOOR:
			return psprintf("the clock is %lld ms behind the mark",
							(long long) (next.ms - now_ms));
		case VERDICT_WAIT_GRANT:
		case VERDICT_NOT_GRANTED:
			return psprintf("no grant to owner \"%s\" covers the present",
							setting_owner);
		case VERDICT_BEFORE_EPOCH:
			return "the clock is before the layout's epoch";
		case VERDICT_PAST_HORIZON:
			return "the layout has run out of time";
	}
	return NULL;
}

/* Looks for an obstacle that stops every shard, even with an empty slot. */
static const char *
find_database_obstacle(const Question *question)
{
	const char *obstacle = find_obstacle(question, 0, (Position){0});

	for (int i = 0; obstacle != NULL && i < question->permit.ngrants; i++)
	{
		int32 shard = question->permit.grants[i].first_shard;

		if (shard <= layout_max_shard(question->layout))
			obstacle = find_obstacle(question, shard, (Position){0});
	}
	return obstacle;
}

/* Looks for a shard whose only obstacle is the position in its slot. */
static const char *
find_slot_obstacle(const Question *question, const Situation *situation)
{
	for (int32 shard = 0;
		 shard < NUM_SLOTS && shard <= layout_max_shard(question->layout);
		 shard++)
	{
		Position position = slots_read(shard, situation->incarnation).position;
		const char *obstacle;

		if (position.last_ms == 0 ||
			find_obstacle(question, shard, (Position){0}) != NULL)
			continue;
		if (leap_is_drag(position.last_ms, clock_wall_ms(),
						 situation->present.highest_ms))
			return psprintf(
				"another database has minted shard %d ahead of the clock",
				shard);
		if ((obstacle = find_obstacle(question, shard, position)) != NULL)
			return obstacle;
	}
	return NULL;
}

/*
 * Looks for an obstacle to minting now.
 *
 * On a standby, the mark is another incarnation's and the slots are empty,
 * just as after a promotion.  The primary's whole reservation always lies
 * ahead of a standby, so there we do not report a wait for the clock.
 */
const char *
forecast_now(const Situation *situation)
{
	Question question = make_question(
		situation, &situation->present,
		RecoveryInProgress() ? FOREVER_MS : LONGEST_SOUND_WAIT_MS);
	const char *obstacle = find_database_obstacle(&question);
	int64		leap_ms =
		leap_measure_ms(clock_wall_ms(), situation->present.highest_ms);

	if (obstacle != NULL)
		return obstacle;
	if (leap_ms > 0)
		return psprintf("the clock has leapt %lld s ahead",
						(long long) (leap_ms / 1000));
	return find_slot_obstacle(&question, situation);
}

/*
 * Looks for an obstacle to minting after a restart.  The first call may then
 * have to wait for the clock to reach the mark.  We do not report that wait,
 * because the operator chose its length with snowflake_id.reservation.
 */
const char *
forecast_after_restart(const Situation *situation)
{
	Question question =
		make_question(situation, &situation->restarted, FOREVER_MS);

	return find_database_obstacle(&question);
}
