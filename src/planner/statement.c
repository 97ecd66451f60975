/*
 * statement.c
 *	  What we remember while a statement that reads IDs is planned.
 *
 * Several statements can be in planning at once, since planning one statement
 * may run a function that plans another.  We identify each by the planner's
 * memory context, and allocate its entry there.  The entry leaves the list
 * when that context is freed, even after an error.
 */
#include "postgres.h"

#include "planner/statement.h"

static dlist_head statements = DLIST_STATIC_INIT(statements);

/* Returns the statement's entry, or NULL if it has read no ID so far. */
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

/* Records that the statement reads an ID, and returns its entry. */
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
