/*
 * comparison.h
 *	  Conditions on the time in an ID, and those on the ID that they imply.
 */
#ifndef SNOWFLAKE_COMPARISON_H
#define SNOWFLAKE_COMPARISON_H

#include "planner/speedups/time_expr.h"

/* The ends at which bounds keep out numbers that are no IDs of the layout. */
#define CLOSED_BELOW 1
#define CLOSED_ABOVE 2
#define CLOSED (CLOSED_BELOW | CLOSED_ABOVE)

typedef struct Comparison
{
	void	*condition; /* as it was passed to comparisons_in */
	TimeExpr time_expr;

	/* Conditions on the ID that all hold if the one on the time does. */
	List *bounds;
	int	  closed;

	/* Whether they can be tested in its place: they pass no other valid ID. */
	bool replaceable;

	/* Whether their limits were worked out as the query was planned. */
	bool constant;
} Comparison;

extern List			*comparisons_in(PlannerInfo *root, RelOptInfo *rel,
									List *conditions);
extern RestrictInfo *comparison_restriction(PlannerInfo		   *root,
											List			   *restrictions,
											const RestrictInfo *condition,
											Expr			   *bound);

#endif /* SNOWFLAKE_COMPARISON_H */
