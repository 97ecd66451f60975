/*
 * The protocol between members and their coordinator, for spin.
 *
 * Two members want the one shard.  A request, once sent, can arrive at any
 * later time, any number of times, or never.  A member can give up or crash
 * with a request outstanding.  The wait of a commit for the coordinator's
 * standby can be cancelled, and the standby promoted, at any time.
 *
 * Two things are checked:
 *   - The members' grants never overlap in time, so no ID can repeat.
 *   - From every state, a member that retries while nothing else fails either
 *     gets the shard or finds the other member holding it.
 *
 * -DREPLY_EARLY and -DNO_TOMBSTONE each take one protection out, and -DNO_RETRY
 * leaves out the second check.
 */

#define LAST_TIME 1
#define FOREVER 9

/*
 * A member uses its tokens in turn: the first member two, and the second one,
 * which keeps the search short.  The rest are for the final retry.
 */
#define TOKENS 3
#define ALL_TOKENS 6
#define OWNER(token) (token / TOKENS)
#define CURRENT(m) (m * TOKENS + drawn[m])
#define SPARE(m) (drawn[m] < TOKENS - 1 - m)

#define MAX(a, b) ((a) > (b) -> (a) : (b))
#define MIN(a, b) ((a) < (b) -> (a) : (b))

mtype = {live, ended, refused_in_use, refused_no_shard};

/* A row of assignments, or of grants.  A state of 0 is no row. */
typedef Row {
	mtype state;
	byte from;
	byte upto
};

byte now;

/* The coordinator. */
Row primary[ALL_TOKENS];
Row standby[ALL_TOKENS];

/* The members.  A member holds a token from its first request until it leaves. */
Row grant[ALL_TOKENS];
byte drawn[2];
bool holds_token[2];
bool released[2];
Row reply[2]; /* sent, but not yet recorded; the membership's row is locked */

/*
 * The network.  Once a member has drawn a token, a request for it may arrive,
 * with a lease or without.  So may its return, once the member has released.
 */
#define WAS_DRAWN(m, token) (token < CURRENT(m) + holds_token[m])
#define WAS_RETURNED(token) (return_at[token] > 0)
byte return_at[ALL_TOKENS]; /* the mark that it carries, plus one */

hidden Row answer;
hidden Row saved[ALL_TOKENS];
hidden byte next_token;
hidden byte i, j, start;
hidden byte may_reply;

#define SET(row, a, b, c) row.state = a; row.from = b; row.upto = c
#define COPY_ROWS(target, source) \
	for (i : 0 .. ALL_TOKENS - 1) { SET(target[i], source[i].state, source[i].from, source[i].upto) }

/* snowflake_catalog.end_assignment */
inline end_assignment(token, at) {
	if
	:: primary[token].state == live -> SET(primary[token], ended, primary[token].from, MAX(primary[token].from, MIN(primary[token].upto, at)))
	:: else
	fi
}

/* snowflake_catalog.assign_shards, which leaves its result in "answer". */
inline assign(token, leased) {
	SET(answer, 0, 0, 0);
	if
	:: primary[token].state == live -> primary[token].upto = MAX(primary[token].upto, (leased -> now + 1 : FOREVER))
	:: primary[token].state == ended
	:: else ->
		start = now;
		for (i : 0 .. ALL_TOKENS - 1) {
			if
			:: primary[i].state == live && primary[i].upto > now ->
				answer.state = (OWNER(i) == OWNER(token) -> refused_in_use : refused_no_shard)
			:: else -> start = MAX(start, primary[i].upto)
			fi
		}
		if
		:: answer.state == 0 ->
			for (i : 0 .. ALL_TOKENS - 1) { end_assignment(i, primary[i].upto) }
			SET(primary[token], live, start, (leased -> start + 1 : FOREVER))
		:: else
		fi
	fi;
	if
	:: answer.state == 0 -> SET(answer, primary[token].state, primary[token].from, primary[token].upto)
	:: else
	fi
}

/* snowflake_catalog.return_shards */
inline give_back(token) {
	end_assignment(token, return_at[token] - 1);
#ifndef NO_TOMBSTONE
	primary[token].state = ended
#endif
}

inline drop_token(m) {
	holds_token[m] = false; released[m] = false; drawn[m]++
}

/* The end of snowflake_catalog.finish_joining, which checks the start of a known grant. */
inline record(m) {
	if
	:: grant[CURRENT(m)].state == 0 || grant[CURRENT(m)].from == reply[m].from ->
		SET(grant[CURRENT(m)], live, reply[m].from, reply[m].upto);
		if
		:: reply[m].state == ended -> drop_token(m)
		:: else
		fi
	:: else
	fi
}

inline check_grants() {
	for (i : 0 .. TOKENS - 1) {
		for (j : TOKENS .. ALL_TOKENS - 1) {
			assert(MAX(grant[i].from, grant[j].from) >= MIN(grant[i].upto, grant[j].upto))
		}
	}
}

/* The commit of a request.  The wait for the standby may have been cancelled. */
inline commit(acknowledged) {
	if
	:: acknowledged -> COPY_ROWS(standby, primary); may_reply = true
#ifdef REPLY_EARLY
	:: else -> may_reply = true
#else
	:: else -> may_reply = false
#endif
	fi
}

/* A request arrives.  Its member may be waiting for this very copy, or not. */
inline deliver_assign(m, token, leased, acknowledged, awaited) {
	assign(token, leased);
	if
	:: answer.state == live || answer.state == ended ->
		commit(acknowledged);
		if
		:: may_reply && awaited && token == CURRENT(m) && holds_token[m] && !released[m] && reply[m].state == 0 ->
			SET(reply[m], answer.state, answer.from, answer.upto)
		:: else
		fi
	:: else
	fi
}

inline deliver_return(m, token, acknowledged, awaited) {
	give_back(token);
	commit(acknowledged);
	if
	:: may_reply && awaited && token == CURRENT(m) && released[m] -> drop_token(m)
	:: else
	fi
}

/* snowflake_catalog.begin_leaving, when the member's mark is "mark". */
inline release(m, mark) {
	released[m] = true;
	return_at[CURRENT(m)] = mark + 1;
	grant[CURRENT(m)].upto = MAX(grant[CURRENT(m)].from, MIN(grant[CURRENT(m)].upto, mark))
}

/* snowflake_evict, whose caller vouches that the member minted nothing from now on. */
inline evict(m, acknowledged) {
	SET(reply[m], 0, 0, 0);
	for (j : m * TOKENS .. m * TOKENS + TOKENS - 1) {
		grant[j].upto = MAX(grant[j].from, MIN(grant[j].upto, now));
		end_assignment(j, now)
	}
	commit(acknowledged)
}

/* snowflake_join, with nothing failing.  It only looks, and puts all back. */
inline retry(m) {
	COPY_ROWS(saved, primary);
	next_token = CURRENT(m);
	if
	:: released[m] -> give_back(next_token); next_token++
	:: else
	fi;
	assign(next_token, false);
	if
	:: answer.state == ended -> next_token++; assign(next_token, false)
	:: else
	fi;
	assert(answer.state == live || answer.state == refused_no_shard);
	COPY_ROWS(primary, saved)
}

active [2] proctype member()
{
	byte token;
	bool acknowledged, awaited;

end:
	do
	:: d_step { SPARE(_pid) && !holds_token[_pid] -> holds_token[_pid] = true }
	:: d_step { reply[_pid].state != 0 -> record(_pid); SET(reply[_pid], 0, 0, 0); check_grants(); skip }
	:: d_step { reply[_pid].state != 0 -> SET(reply[_pid], 0, 0, 0) } /* a crash, or a timeout */
	:: atomic {
		holds_token[_pid] && !released[_pid] && reply[_pid].state == 0 ->
		select (token : 0 .. LAST_TIME + 1); /* the member's clock can read anything */
		d_step { release(_pid, token); token = 0 }
	}
	:: atomic {
		select (token : _pid * TOKENS .. _pid * TOKENS + TOKENS - 2);
		select (acknowledged : 0 .. 1);
		select (awaited : 0 .. 1);
		if
		:: d_step { WAS_DRAWN(_pid, token) -> deliver_assign(_pid, token, true, acknowledged, awaited); skip }
		:: d_step { WAS_DRAWN(_pid, token) -> deliver_assign(_pid, token, false, acknowledged, awaited); skip }
		:: d_step { WAS_RETURNED(token) -> deliver_return(_pid, token, acknowledged, awaited); skip }
		:: d_step { primary[token].state == live -> evict(_pid, acknowledged); skip }
		:: skip
		fi;
		token = 0; acknowledged = false; awaited = false
	}
	od
}

active proctype world()
{
end:
	do
	:: d_step { now < LAST_TIME -> now++ }
	:: d_step { COPY_ROWS(standby, primary); skip } /* the standby catches up */
	:: d_step { COPY_ROWS(primary, standby); skip } /* it is promoted */
#ifndef NO_RETRY
	:: d_step { retry(0); retry(1); skip }
#endif
	od
}
