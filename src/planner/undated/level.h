/*
 * level.h
 *	  What the checks need to know about one level of a query.
 */
#ifndef SNOWFLAKE_LEVEL_H
#define SNOWFLAKE_LEVEL_H

#include "planner/undated/check.h"

extern bool		 level_feeds_change(const PlannerInfo *root);
extern bool		 level_values_matter(const PlannerInfo *root);
extern bool		 level_is_stored(const PlannerInfo *root);
extern CheckKind level_value_kind(const PlannerInfo *root);
extern List		*level_condition_checks(PlannerInfo *root, List *conditions,
										List *restrictions);
extern Expr		*level_only_if(Expr *condition, Expr *value);
extern void		 level_add_to_output(PlannerInfo *root, List *checks);

/* aggregates.c */
extern void aggregates_add_checks(PlannerInfo *root);

/* foreign.c */
extern void foreign_keep_output_here(PlannerInfo *root);

/* keys.c */
extern void	 keys_add_checks(PlannerInfo *root);
extern List *keys_checks_of_window(PlannerInfo *root, WindowFunc *function);

/* placement.c */
extern void	 placement_check_target(PlannerInfo *root, RelOptInfo *rel);
extern List *placement_join_filters(PlannerInfo *root, const RelOptInfo *join,
									List *conditions);

/* negation.c */
extern List *negation_checks(PlannerInfo *root, const RelOptInfo *target);

#endif /* SNOWFLAKE_LEVEL_H */
