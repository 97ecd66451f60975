/*
 * statement.c
 *	  What we remember while a statement that reads IDs is planned.
 *
 * Several can be under way at once, since planning one may run a function that
 * plans another.  Each entry is known by the planner's memory context, lives
 * in it, and leaves the list when that is freed, after an error too.
 */
#include "postgres.h"

#include "planner/statement.h"

static dlist_head statements = DLIST_STATIC_INIT(statements);

/* Returns NULL if the statement reads no ID, so that we can leave it alone. */
Statement *
statement_find(MemoryContext context)
{
	dlist_iter each;

	dlist_foreach(each, &statements)
	{
		Statement *statement = dlist_container(Statement, node, each.cur);

		if (statement->context == context)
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
statement_note(MemoryContext context)
{
	Statement *statement = statement_find(context);

	if (statement != NULL)
		return statement;
	statement = MemoryContextAllocZero(context, sizeof(Statement));
	statement->context = context;
	statement->on_reset.func = forget;
	statement->on_reset.arg = statement;
	MemoryContextRegisterResetCallback(context, &statement->on_reset);
	dlist_push_head(&statements, &statement->node);
	return statement;
}
