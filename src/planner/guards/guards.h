/*
 * guards.h
 *	  The guards against wrong results, which are always on.
 */
#ifndef SNOWFLAKE_GUARDS_H
#define SNOWFLAKE_GUARDS_H

#include "nodes/pathnodes.h"

#include "planner/functions.h"
#include "planner/guards/sources.h"

/* repeats.c */
extern FuncExpr *repeats_make_call_unique(PlannerInfo	 *root,
										  const FuncExpr *call);

/* memoize.c */
extern void memoize_forbid_for_minting(PlannerInfo *root, RelOptInfo *rel,
									   RangeTblEntry *rte);
extern void memoize_forbid_for_placeholders(PlannerInfo *root,
											RelOptInfo	*rel);

/* survey.c */
extern void survey_statement(PlannerInfo *root);

/* misread.c */
extern Const *misread_mark_omitted(const FuncExpr *call);
extern void	  misread_check_call(Source call);
extern void	  misread_check_id(Source id, const Node *layout, bool reads_time);

#endif /* SNOWFLAKE_GUARDS_H */
