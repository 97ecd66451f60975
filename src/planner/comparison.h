/*
 * comparison.h
 *	  Conditions on the time in an ID, and the range of IDs that they imply.
 */
#ifndef SNOWFLAKE_COMPARISON_H
#define SNOWFLAKE_COMPARISON_H

#include "access/stratnum.h"
#include "nodes/pathnodes.h"

/* A condition "snowflake_timestamp(id, layout) <strategy> limit". */
typedef struct Comparison
{
	Var			  *id;
	Node		  *layout;
	StrategyNumber strategy;
	Node		  *limit;

	/* The call that reads the ID, and which operand, 0 or 1, holds it. */
	FuncExpr *call;
	int		  side;
} Comparison;

extern bool	 comparison_match(PlannerInfo *root, Node *clause, Index relid,
							  Comparison *comparison);
extern List *comparison_bounds(PlannerInfo		*root,
							   const Comparison *comparison);

static inline bool
comparison_has_lower_bound(const Comparison *comparison)
{
	return comparison->strategy >= BTEqualStrategyNumber;
}

static inline bool
comparison_has_upper_bound(const Comparison *comparison)
{
	return comparison->strategy <= BTEqualStrategyNumber;
}

#endif /* SNOWFLAKE_COMPARISON_H */
