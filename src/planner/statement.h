/*
 * statement.h
 *	  What we remember while a statement that reads IDs is planned.
 */
#ifndef SNOWFLAKE_STATEMENT_H
#define SNOWFLAKE_STATEMENT_H

#include "lib/ilist.h"
#include "nodes/pathnodes.h"

#include "planner/functions.h"

typedef struct Statement
{
	dlist_node			  node;
	PlannerGlobal		 *glob;
	MemoryContextCallback on_reset;

	/* For misread.c: the query levels and the columns that it has checked. */
	List *checked_levels[NUM_FUNCTION_KINDS];
	List *checked_columns;
} Statement;

extern Statement *statement_find(PlannerInfo *root);
extern Statement *statement_note(PlannerInfo *root);

#endif /* SNOWFLAKE_STATEMENT_H */
