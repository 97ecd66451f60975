/*
 * statement.c
 *	  What we remember while a statement that reads IDs is planned.
 *
 * Several can be under way at once, since planning one may run a function that
 * plans another.  Each entry lives in the planner's memory, and leaves the
 * list when that is freed, after an error too.
 */
#include "postgres.h"

#include "planner/statement.h"

static dlist_head statements = DLIST_STATIC_INIT(statements);

/* Returns NULL if the statement reads no ID, so that we can leave it alone. */
Statement *
statement_find(PlannerInfo *root)
{
	dlist_iter each;

	dlist_foreach(each, &statements)
	{
		Statement *statement = dlist_container(Statement, node, each.cur);

		if (statement->glob == root->glob)
			return statement;
	}
	return NULL;
}

static void
forget(void *statement)
{
	dlist_delete(&((Statement *) statement)->node);
}

/* Records that the statement reads an ID. */
Statement *
statement_note(PlannerInfo *root)
{
	Statement *statement = statement_find(root);

	if (statement != NULL)
		return statement;
	statement = MemoryContextAllocZero(root->planner_cxt, sizeof(Statement));
	statement->glob = root->glob;
	statement->on_reset.func = forget;
	statement->on_reset.arg = statement;
	MemoryContextRegisterResetCallback(root->planner_cxt,
									   &statement->on_reset);
	dlist_push_head(&statements, &statement->node);
	return statement;
}
