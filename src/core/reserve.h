/*
 * reserve.h
 *	  The arithmetic of the mark.
 *
 * These are pure functions, like those of decide.h.  mark.c stores the mark.
 */
#ifndef SNOWFLAKE_RESERVE_H
#define SNOWFLAKE_RESERVE_H

#include "core/decide.h"

typedef struct MarkRow
{
	int64_t incarnation;	   /* the life of the server that set mark_ms */
	int64_t floor_ms;		   /* no new ID may be earlier than this */
	int64_t mark_ms;		   /* every ID so far is earlier than this */
	int64_t reserved_ms;	   /* how far ahead the mark was set */
	bool	has_unread_tables; /* see generator/first_use.c */
} MarkRow;

/*
 * All the mark's rows combined, as one incarnation sees them.  Start with
 * zeros, and pass each row to reserve_summarize.
 */
typedef struct MarkSummary
{
	int64_t floor_ms;
	int64_t reached_ms;		  /* a correct clock reads at least this */
	int64_t highest_ms;		  /* the highest mark, whoever set it */
	bool	tables_were_read; /* some row has no unread tables */
} MarkSummary;

/* No server has this incarnation, so to it every row is another's. */
#define NO_INCARNATION 0

extern void	   reserve_summarize(MarkSummary *summary, const MarkRow *row,
								 int64_t incarnation);
extern Permit  reserve_empty_permit(const MarkSummary *summary);
extern bool	   reserve_through(MarkRow *row, const MarkSummary *summary,
							   int64_t incarnation, int64_t ms,
							   int64_t distance_ms);
extern void	   reserve_raise_floor(MarkRow *row, int64_t floor_ms);
extern int64_t reserve_distance_ms(int64_t reservation_ms, int64_t delay_ms);
extern int64_t reserve_next_delay(int64_t delay_ms, int64_t took_ms);

/* Returns the timestamp at which the next mark is due to be written. */
static inline int64_t
reserve_renewal_ms(int64_t mark_ms, int64_t distance_ms)
{
	return mark_ms - distance_ms / 2;
}

#endif /* SNOWFLAKE_RESERVE_H */
