/*
 * guards.h
 *	  The guards against wrong results, which are always on.
 */
#ifndef SNOWFLAKE_GUARDS_H
#define SNOWFLAKE_GUARDS_H

#include "nodes/pathnodes.h"

#include "planner/functions.h"
#include "planner/guards/conditions.h"

/* repeats.c */
extern FuncExpr *repeats_make_call_unique(PlannerInfo	 *root,
										  const FuncExpr *call);

/* memoize.c */
extern void memoize_forbid_for_minting(PlannerInfo *root, RelOptInfo *rel,
									   RangeTblEntry *rte);
extern void memoize_forbid_for_placeholders(PlannerInfo *root,
											RelOptInfo	*rel);

/* survey.c */
extern void survey_statement(PlannerInfo *root, RelOptInfo *result);

/* misread.c */
extern Const *misread_mark_omitted(const FuncExpr *call);
extern void	  misread_check_call(Parameters parameters, Source call);
extern void	  misread_check_column(const Column *column, const Node *argument,
								   bool reads_time);

/* replan.c */
extern void replan_at_each_run(PlannerInfo *root);
extern bool replan_can_await_parameters(const PlannerInfo *root);
extern void replan_with_parameters(RelOptInfo *result);

/* recheck.c */
extern bool recheck_spoils_pruning(PlannerInfo *root);
extern bool recheck_spoils_probes(PlannerInfo *root, const RelOptInfo *rel);
extern void recheck_forgo_pruning(PlannerInfo *root, RelOptInfo *parent);

#endif /* SNOWFLAKE_GUARDS_H */
