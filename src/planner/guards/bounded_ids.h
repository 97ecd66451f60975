/*
 * bounded_ids.h
 *	  Recognizing a comparison of an ID with a bound that was made from a time.
 */
#ifndef SNOWFLAKE_BOUNDED_IDS_H
#define SNOWFLAKE_BOUNDED_IDS_H

#include "planner/guards/sources.h"

/* An ID compared with a bound, as in "id < snowflake_lower_bound(time)". */
typedef struct BoundedId
{
	Node *id;
	Node *layout;
	int	  strategy; /* B-tree's, with the ID on the left; 0 for a range */
} BoundedId;

extern void	 bounded_ids_note_folded(MemoryContext	 planner,
									 const FuncExpr *call, int64 bound);
extern List *bounded_ids_in(Source comparison);

#endif /* SNOWFLAKE_BOUNDED_IDS_H */
