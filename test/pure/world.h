/*
 * world.h
 *	  The simulated servers that the shipped generator runs on.
 *
 * generator.c, permit.c, mark_cache.c, slots.c and src/core are linked as they
 * ship.  server.c stands in for the files below them, which need a real
 * PostgreSQL, and simulate.c supplies the schedule, the faults and the checks.
 */
#ifndef SIM_WORLD_H
#define SIM_WORLD_H

#include <ucontext.h>

#include "generator/generator.h"

#define SERVERS 3
#define BACKENDS 4
#define SHARDS 6
#define MOST_ROWS 3
#define MOST_GRANTS 6
#define WAL_RECORDS 4096
#define START_MS INT64_C(1800000000000)

/* The mark's table. */
typedef struct Rows
{
	int		count;
	MarkRow rows[MOST_ROWS];
} Rows;

/* An LSN is an index into the server's WAL, modulo WAL_RECORDS. */
typedef struct WalRecord
{
	Rows  after;
	int64 flushed_at_ms; /* by the monotonic clock */
} WalRecord;

typedef struct Backend
{
	ucontext_t context;
	bool	   running; /* if not, its next turn starts a new call */
	bool	   locking; /* it has the tables open */
	int		   synchronous_commit;
	int64	   last_clock_ms;

	/* Its private memory, which is swapped in for each turn. */
	BackendPermit held;
	Grant		  grants_read[MOST_GRANTS];
	Grant		  grants_kept[MOST_GRANTS];
} Backend;

typedef struct Server
{
	int64		skew_ms;
	Limits		limits;
	SharedState shared;
	int			ngrants;
	Grant		grants[MOST_GRANTS];

	WalRecord  wal[WAL_RECORDS];
	XLogRecPtr written;
	XLogRecPtr requested;
	XLogRecPtr flushed;
	XLogRecPtr acknowledged;
	int64	   standby_delay_ms;
	bool reports_delay; /* as a WAL sender does, unless it has been idle */

	Backend backends[BACKENDS];
} Server;

/* What a history must have met to prove anything. */
typedef enum Event
{
	EVENT_AT_ONCE,
	EVENT_RUN,
	EVENT_RENEWED_AHEAD,
	EVENT_WAIT_FOR_STANDBY,
	EVENT_WAIT_FULL,
	EVENT_WAIT_CLOCK,
	EVENT_NARROWED,
	EVENT_CLOCK_BEHIND,
	EVENT_BEFORE_EPOCH,
	EVENT_PAST_HORIZON,
	EVENT_NOT_GRANTED,
	EVENT_SEVERAL_ROWS,
	EVENT_PROMOTION_LOST_WAL,
	EVENT_LEASE_EXTENDED,
	NUM_EVENTS
} Event;

extern int64 monotonic_ms;
extern int64 events[NUM_EVENTS];

/* Whose turn it is. */
extern Server  *server;
extern Backend *backend;

/* simulate.c */
extern void			  check(bool holds, const char *condition);
extern void			  end_turn(void);
extern _Noreturn void end_call_refused(Verdict verdict);

#define CHECK(condition) check(condition, #condition)

/* server.c */
extern void		   server_enter(void);
extern int64	   server_wall_ms(const Server *on);
extern MarkSummary server_summary(const Server *on, XLogRecPtr lsn,
								  int64 incarnation);
extern Rows		  *server_write(Server *on);
extern void		   server_flush(Server *on, XLogRecPtr lsn);
extern void		   server_replicate(Server *on);

#endif /* SIM_WORLD_H */
