/*
 * decide.h
 *	  Deciding whether a call issues an ID, waits, renews its permit or fails.
 *
 * The decision is a pure function of its arguments.  This file includes no
 * PostgreSQL header, so that the simulation tests the code that ships.  The
 * functions that the fast path runs are inline.
 */
#ifndef SNOWFLAKE_DECIDE_H
#define SNOWFLAKE_DECIDE_H

#include "core/layout.h"

/*
 * How much earlier than the others a call with a head start may take a
 * millisecond; see decide_head_start_ms.  Every other call must allow for this
 * distance, so it cannot depend on a setting.
 */
#define HEAD_START_MS 1

/* How far a shard has minted.  All zeros means that it was never used. */
typedef struct Position
{
	int64_t last_ms;
	int64_t next_sequence;
} Position;

/* The right to put timestamps [from_ms, until_ms) into some shards' IDs. */
typedef struct Grant
{
	int32_t first_shard;
	int32_t last_shard;
	int64_t from_ms;
	int64_t until_ms;
} Grant;

/* A backend may issue timestamps [floor_ms, until_ms) within these grants. */
typedef struct Permit
{
	int64_t		 floor_ms;
	int64_t		 until_ms; /* at or below a durable mark */
	int64_t		 grace_ms; /* how far a correct clock may trail the floor */
	const Grant *grants;
	int			 ngrants;
} Permit;

typedef struct Limits
{
	int64_t max_wait_ms;
	int64_t reservation_ms;
	int64_t max_lead_ms;
} Limits;

typedef struct Request
{
	Layout	layout;
	int32_t shard;
	int32_t count;			/* at most this many IDs; at least 1 */
	bool	constant_shard; /* the query gives the shard as a constant */
} Request;

typedef enum Verdict
{
	VERDICT_ISSUE,
	VERDICT_RENEW, /* the timestamp is beyond the permit */

	/* The timestamp is ahead of the clock, because of: */
	VERDICT_WAIT_FULL,	/* a millisecond with no sequence left */
	VERDICT_WAIT_LAST,	/* the shard's last ID */
	VERDICT_WAIT_FLOOR, /* the permit's floor */
	VERDICT_WAIT_GRANT, /* a grant that has not begun */

	VERDICT_BEFORE_EPOCH,
	VERDICT_PAST_HORIZON,
	VERDICT_NOT_GRANTED
} Verdict;

typedef struct Decision
{
	Verdict verdict;
	int32_t count;	  /* how many IDs to issue */
	int64_t ms;		  /* the earliest timestamp that the next ID can have */
	int64_t sequence; /* the sequence number of the first ID to issue */
} Decision;

/* The state of one call's wait for the clock.  All zeros means no wait yet. */
typedef struct Wait
{
	int64_t target_ms;	/* the wait ends when the wall clock reads this */
	int64_t began_ms;	/* by the monotonic clock */
	int64_t races_lost; /* how often others took the awaited millisecond */
} Wait;

extern int64_t decide_patience_ms(Verdict verdict, const Permit *permit,
								  const Limits *limits);
extern int64_t decide_head_start_ms(const Wait *wait);
extern bool	   decide_wait(Wait *wait, const Decision *decision,
						   const Permit *permit, const Limits *limits,
						   int64_t monotonic_ms, int64_t now_ms);

static inline bool
verdict_is_wait(Verdict verdict)
{
	return verdict >= VERDICT_WAIT_FULL && verdict <= VERDICT_WAIT_GRANT;
}

/*
 * Returns true if the grant covers "ms" or any later time.  A grant that was
 * released before it was used is empty, and covers no time at all.
 */
static inline bool
grant_has_room(const Grant *grant, int64_t ms)
{
	return ms < grant->until_ms && grant->from_ms < grant->until_ms;
}

/* Returns the shard's earliest grant that covers "ms" or later, or NULL. */
static inline const Grant *
decide_grant(const Permit *permit, int32_t shard, int64_t ms)
{
	const Grant *earliest = NULL;

	for (int i = 0; i < permit->ngrants; i++)
	{
		const Grant *grant = &permit->grants[i];

		if (shard >= grant->first_shard && shard <= grant->last_shard &&
			grant_has_room(grant, ms) &&
			(earliest == NULL || grant->from_ms < earliest->from_ms))
			earliest = grant;
	}
	return earliest;
}

/*
 * Finds the earliest timestamp that would give the shard a new ID and that the
 * floor and the grants allow.  The verdict says whether that timestamp can be
 * issued now.  The position changes only if the verdict is VERDICT_ISSUE.
 *
 * Uniqueness does not depend on now_ms, so it may be stale or simply wrong.
 */
static inline Decision
decide(Position *position, const Request *request, const Permit *permit,
	   const Limits *limits, int64_t now_ms)
{
	int64_t	 capacity = layout_max_sequence(&request->layout) + 1;
	int64_t	 horizon_ms = layout_horizon_ms(&request->layout);
	int64_t	 latest_ms = now_ms + limits->max_lead_ms;
	Decision next = {.verdict = VERDICT_WAIT_LAST, .ms = position->last_ms};
	const Grant *grant;

	/*
	 * The sequence number can be beyond our capacity, because a layout with a
	 * wider sequence may have used this shard.
	 */
	if (position->next_sequence >= capacity)
		next = (Decision){.verdict = VERDICT_WAIT_FULL, .ms = next.ms + 1};
	if (next.ms < permit->floor_ms)
		next =
			(Decision){.verdict = VERDICT_WAIT_FLOOR, .ms = permit->floor_ms};
	if (next.ms < now_ms)
		next.ms = now_ms;
	grant = decide_grant(permit, request->shard, next.ms);
	if (grant != NULL && next.ms < grant->from_ms)
		next = (Decision){.verdict = VERDICT_WAIT_GRANT, .ms = grant->from_ms};

	if (now_ms < request->layout.epoch_ms)
		next.verdict = VERDICT_BEFORE_EPOCH;
	else if (next.ms > horizon_ms && latest_ms >= horizon_ms)
		next.verdict = VERDICT_PAST_HORIZON;
	else if (grant == NULL)
		next.verdict = VERDICT_NOT_GRANTED;
	else if (next.ms > latest_ms)
		return next; /* with the VERDICT_WAIT_* chosen above */
	else if (next.ms >= permit->until_ms)
		next.verdict = VERDICT_RENEW;
	else
	{
		next.verdict = VERDICT_ISSUE;
		next.sequence =
			next.ms == position->last_ms ? position->next_sequence : 0;
		next.count = request->count;
		if (next.count > capacity - next.sequence)
			next.count = (int32_t) (capacity - next.sequence);
		*position = (Position){next.ms, next.sequence + next.count};
	}
	return next;
}

/*
 * A shortcut for the commonest case of decide(): the caller wants one ID, and
 * knows that its permit allows now_ms.  Returns the ID's sequence number, or
 * -1 if the shard has filled that millisecond or is already past it.
 */
static inline int64_t
decide_at_once(Position *position, const Layout *layout, int64_t now_ms)
{
	if (now_ms > position->last_ms)
		*position = (Position){now_ms, 0};
	else if (now_ms < position->last_ms ||
			 position->next_sequence > layout_max_sequence(layout))
		return -1;
	return position->next_sequence++;
}

#endif /* SNOWFLAKE_DECIDE_H */
