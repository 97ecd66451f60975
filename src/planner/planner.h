/*
 * planner.h
 *	  What the support functions and hooks of module.c call.
 *
 * A function that takes a call returns its replacement, or NULL to keep it.
 */
#ifndef SNOWFLAKE_PLANNER_H
#define SNOWFLAKE_PLANNER_H

#include "nodes/pathnodes.h"
#include "nodes/supportnodes.h"

/* repeats.c */
extern FuncExpr *repeats_make_call_unique(PlannerInfo	 *root,
										  const FuncExpr *call);
extern void		 repeats_forbid_memoize(PlannerInfo *root, RelOptInfo *rel,
										RangeTblEntry *rte);

/* copy.c */
extern FuncExpr *copy_allow_batching(const FuncExpr *call);

/* decode.c */
extern FuncExpr *decode_flatten(PlannerInfo *root, const FuncExpr *call);

/* misread.c */
extern void misread_check(PlannerInfo *root, const FuncExpr *call);

/* search.c */
extern void search_add_bounds(PlannerInfo *root, RelOptInfo *rel);

/* recheck.c */
extern void recheck_settle(PlannerInfo *root, RelOptInfo *rel,
						   RangeTblEntry *rte);

/* The partitioned table or UNION ALL that a relation is part of, or NULL. */
static inline RelOptInfo *
parent_of(PlannerInfo *root, const RelOptInfo *rel)
{
	if (rel->reloptkind != RELOPT_OTHER_MEMBER_REL)
		return NULL;
	return root
		->simple_rel_array[root->append_rel_array[rel->relid]->parent_relid];
}

/*
 * The RestrictInfo in the list that holds a condition's bound, or NULL.  One
 * at a higher security level does not count: it may be tested only after a
 * user's function has seen the row, and so cannot stand in for a policy.
 */
static inline RestrictInfo *
find_bound(List *restrictions, const RestrictInfo *condition, Node *bound)
{
	ListCell *cell;

	foreach (cell, restrictions)
	{
		RestrictInfo *restriction = lfirst(cell);

		if (restriction->security_level <= condition->security_level &&
			equal(restriction->clause, bound))
			return restriction;
	}
	return NULL;
}

#endif /* SNOWFLAKE_PLANNER_H */
