/*
 * statement.h
 *	  What we remember while a statement that reads IDs is planned.
 */
#ifndef SNOWFLAKE_STATEMENT_H
#define SNOWFLAKE_STATEMENT_H

#include "lib/ilist.h"
#include "nodes/pg_list.h"
#include "utils/hsearch.h"

typedef struct Statement
{
	dlist_node			  node;
	MemoryContext		  context; /* the planner's */
	MemoryContextCallback on_reset;

	HTAB *folded_bounds; /* see bounded_ids.c */
	List *joined_levels; /* see placement.c */
	List *warnings;		 /* those that misread.c has given */
} Statement;

extern Statement *statement_find(MemoryContext context);
extern Statement *statement_note(MemoryContext context);

#endif /* SNOWFLAKE_STATEMENT_H */
