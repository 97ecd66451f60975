/*
 * bounds.h
 *	  Turning the limit of a time search into an ID.
 */
#ifndef SNOWFLAKE_BOUNDS_H
#define SNOWFLAKE_BOUNDS_H

#include "nodes/pathnodes.h"

/* Each bound is inclusive, and is null if the layout has no such ID. */
typedef enum Bound
{
	FIRST_ID_FROM,
	FIRST_ID_AFTER,
	LAST_ID_UNTIL,
	LAST_ID_BEFORE
} Bound;

extern Node *bound_expression(PlannerInfo *root, Bound bound, Node *time,
							  Const *layout);

#endif /* SNOWFLAKE_BOUNDS_H */
