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

#include "planner/functions.h"

/* repeats.c */
extern FuncExpr *repeats_make_call_unique(PlannerInfo	 *root,
										  const FuncExpr *call);
extern void		 repeats_forbid_memoize(PlannerInfo *root, RelOptInfo *rel,
										RangeTblEntry *rte);

/* copy.c */
extern FuncExpr *copy_allow_batching(const FuncExpr *call);

/* decode.c */
extern FuncExpr *decode_flatten(PlannerInfo *root, const FuncExpr *call);
extern void		 decode_forbid_memoize(PlannerInfo *root, RelOptInfo *rel);

/* misread.c */
extern void misread_check_as_written(PlannerInfo *root, FunctionKind kind);
extern void misread_check_as_planned(PlannerInfo *root);

/* prune.c */
extern void prune_add_bounds(PlannerInfo *root, RelOptInfo *rel);
extern void prune_add_join_bounds(PlannerInfo *root, RelOptInfo *rel);

/* search.c */
extern List *search_begin(PlannerInfo *root, RelOptInfo *rel);
extern void	 search_finish(RelOptInfo *rel, List *searches);
extern void	 search_prepare_foreign_table(RelOptInfo *rel);

/* joins.c */
extern void joins_add_paths(PlannerInfo *root, RelOptInfo *rel);

/* order.c */
extern void order_add_paths(PlannerInfo *root, RelOptInfo *rel);

/* limits.c */
extern bool limit_may_fail(Node *bound);

/* recheck.c */
extern bool recheck_spoils_pruning(PlannerInfo *root);
extern void recheck_forgo_pruning(PlannerInfo *root, RelOptInfo *parent);

/* trial.c */
extern int	 trial_find_column(const IndexOptInfo *index, const Var *id);
extern List *trial_index_paths(PlannerInfo *root, IndexOptInfo *index,
							   IndexOptInfo disguise, List *join_clauses);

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
 * Keeps a Memoize node from caching the relation's rows.  The planner forgoes
 * that if the relation's output list is volatile, and this is the flag in
 * which it caches its verdict on that list.
 */
static inline void
forbid_memoize(PlannerInfo *root, RelOptInfo *rel)
{
	for (; rel != NULL; rel = parent_of(root, rel))
		rel->reltarget->has_volatile_expr = VOLATILITY_VOLATILE;
}

#endif /* SNOWFLAKE_PLANNER_H */
