/*
 * speedups.h
 *	  The speed-ups, which snowflake_id.enable_rewrites turns off, and the
 *	  protections against planner bugs that they need, which stay on.
 *
 * A function that takes a call returns its replacement, or NULL to keep the
 * call.
 */
#ifndef SNOWFLAKE_SPEEDUPS_H
#define SNOWFLAKE_SPEEDUPS_H

#include "nodes/pathnodes.h"

#include "planner/functions.h"

/* copy.c */
extern FuncExpr *copy_allow_batching(const FuncExpr *call);

/* decode.c */
extern FuncExpr *decode_flatten(PlannerInfo *root, const FuncExpr *call);

/* prune.c */
extern void prune_add_bounds(PlannerInfo *root, RelOptInfo *rel);
extern void prune_add_join_bounds(PlannerInfo *root, RelOptInfo *rel);

/* search.c */
extern List *search_begin(PlannerInfo *root, RelOptInfo *rel);
extern void	 search_finish(RelOptInfo *rel, List *searches);
extern void	 search_bound_foreign_table(PlannerInfo *root, RelOptInfo *rel);

/* joins.c */
extern void joins_add_paths(PlannerInfo *root, RelOptInfo *rel);

/* order.c */
extern void order_add_paths(PlannerInfo *root, RelOptInfo *rel);

/* recheck.c */
extern bool recheck_spoils_pruning(PlannerInfo *root);
extern bool recheck_spoils_probes(PlannerInfo *root, const RelOptInfo *rel);
extern void recheck_forgo_pruning(PlannerInfo *root, RelOptInfo *parent);

/* limits.c */
extern bool limit_may_fail(Node *bound);

/* hypothetical_paths.c */
extern int	 index_find_column(const IndexOptInfo *index, const Var *id);
extern List *hypothetical_paths(PlannerInfo *root, IndexOptInfo *index,
								IndexOptInfo disguise, List *join_clauses);

#endif /* SNOWFLAKE_SPEEDUPS_H */
