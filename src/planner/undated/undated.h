/*
 * undated.h
 *	  Putting the checks of undated numbers into a plan.  See the README.
 */
#ifndef SNOWFLAKE_UNDATED_H
#define SNOWFLAKE_UNDATED_H

#include "nodes/pathnodes.h"

/* level.c */
extern void undated_mark_table_query(Query *query);

/* placement.c */
extern void undated_begin_level(PlannerInfo *root);
extern void undated_check_scan(PlannerInfo *root, RelOptInfo *rel,
							   List *conditions);
extern void undated_check_conditions(PlannerInfo *root, RelOptInfo *rel,
									 List *conditions);
extern void undated_check_join(PlannerInfo *root, RelOptInfo *join,
							   RelOptInfo *outer, List *conditions);

/* foreign.c */
extern List *undated_check_foreign_scan(PlannerInfo *root, RelOptInfo *rel);
extern void	 undated_finish_foreign_scan(PlannerInfo *root, RelOptInfo *rel);

/* outputs.c */
extern void undated_check_outputs(PlannerInfo *root);
extern void undated_finish_level(PlannerInfo *root);

#endif /* SNOWFLAKE_UNDATED_H */
