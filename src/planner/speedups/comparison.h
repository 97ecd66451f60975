/*
 * comparison.h
 *	  Conditions on the time in an ID, and those on the ID that they imply.
 */
#ifndef SNOWFLAKE_COMPARISON_H
#define SNOWFLAKE_COMPARISON_H

#include "planner/speedups/time_expr.h"

/*
 * Flags for the ends of the range at which the bounds exclude numbers that are
 * not IDs of the layout: negative numbers below, and too wide ones above.
 */
#define CLOSED_BELOW 1
#define CLOSED_ABOVE 2
#define CLOSED (CLOSED_BELOW | CLOSED_ABOVE)

typedef struct Comparison
{
	void	*condition; /* as it was passed to comparisons_in */
	TimeExpr time_expr;

	/* Conditions on the ID that all hold if the condition on the time does. */
	List *bounds;
	int	  closed;

	/*
	 * True if the bounds select exactly the same valid IDs as the condition on
	 * the time, so that they can replace it.
	 */
	bool replaceable;

	/* True if the bounds' limits were reduced to constants during planning. */
	bool constant;
} Comparison;

extern List			*comparisons_in(PlannerInfo *root, RelOptInfo *rel,
									List *conditions);
extern RestrictInfo *comparison_restriction(PlannerInfo		   *root,
											List			   *restrictions,
											const RestrictInfo *condition,
											Expr			   *bound);

#endif /* SNOWFLAKE_COMPARISON_H */
