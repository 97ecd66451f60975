/*
 * beforehand.c
 *	  The checks that cannot wait for the end of a command.
 *
 * Before a command starts, its expressions have not been analyzed.  So we
 * repeat the command's own first steps, which also lock the table and make
 * sure that the caller owns it.
 */
#include "postgres.h"

#include "access/relation.h"
#include "catalog/namespace.h"
#include "catalog/partition.h"
#include "catalog/pg_inherits.h"
#include "commands/prepare.h"
#include "commands/tablecmds.h"
#include "parser/parse_utilcmd.h"
#include "tcop/tcopprot.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "ddl/as_owner.h"
#include "ddl/beforehand.h"
#include "ddl/expressions.h"
#include "planner/undated/undated.h"

/*
 * Returns the statement's text, for the position in an error message.  Inside
 * a routine, the client's text is not this statement's text, so we give none.
 */
static const char *
source_text(void)
{
	return error_context_stack == NULL ? debug_query_string : NULL;
}

/*
 * Returns true if an index has expressions that must be checked before it is
 * built.  A concurrent build commits as it goes, so a refusal at its end would
 * leave the index behind.  After IF NOT EXISTS, we could not tell whether
 * anything was built.
 */
bool
beforehand_takes_index(const IndexStmt *statement)
{
	return (statement->concurrent || statement->if_not_exists) &&
		   expressions_of_index(statement) != NIL;
}

void
beforehand_check_index(const IndexStmt *statement)
{
	Oid relid = RangeVarGetRelidExtended(
		statement->relation,
		statement->concurrent ? ShareUpdateExclusiveLock : ShareLock, 0,
		RangeVarCallbackOwnsRelation, NULL);

	if (statement->idxname == NULL ||
		!OidIsValid(
			get_relname_relid(statement->idxname, get_rel_namespace(relid))))
		expressions_check_index(
			relid, transformIndexStmt(relid, copyObjectImpl(statement),
									  source_text()));
}

/*
 * Locks and returns a table and its descendants.  Returns NIL if the current
 * role does not own them all.  The command will then fail anyway, and we must
 * not run that role's expression on the rows of another role's table.
 */
static List *
own_family(Oid relid)
{
	List	 *family = find_all_inheritors(relid, AccessExclusiveLock, NULL);
	ListCell *cell;

	foreach (cell, family)
	{
		if (!caller_owns(lfirst_oid(cell)))
			return NIL;
	}
	return family;
}

/* Checks a value that is stored in a table and in its descendants. */
static void
check_stored_in_family(Oid relid, Node *value)
{
	Relation  parent = relation_open(relid, NoLock);
	ListCell *cell;

	foreach (cell, own_family(relid))
	{
		Relation table = relation_open(lfirst_oid(cell), NoLock);

		expressions_check_stored(
			table, linitial(map_partition_varattnos(list_make1(value), 1,
													table, parent)));
		relation_close(table, NoLock);
	}
	relation_close(parent, NoLock);
}

/*
 * Checks the values that ALTER COLUMN TYPE ... USING is about to store.  By
 * the end of the command, the column that they were computed from may be gone.
 */
void
beforehand_check_new_types(AlterTableStmt *statement)
{
	Oid		  relid = AlterTableLookupRelation(statement, AccessExclusiveLock);
	ListCell *cell;

	foreach (cell, OidIsValid(relid) ? statement->cmds : NIL)
	{
		AlterTableCmd  *command = lfirst(cell);
		AlterTableStmt *alone;
		List		   *before;
		List		   *after;
		Node		   *value;

		if (command->subtype != AT_AlterColumnType)
			continue;
		alone = copyObject(statement);
		alone->cmds = list_make1(copyObject(command));
		alone = transformAlterTableStmt(relid, alone, source_text(), &before,
										&after);
		value =
			castNode(ColumnDef, linitial_node(AlterTableCmd, alone->cmds)->def)
				->cooked_default;
		if (value != NULL)
			check_stored_in_family(relid, value);
	}
}

/* Forces a prepared statement to be analyzed and planned at its next use. */
static void
forget_plans(void *name)
{
	PreparedStatement *prepared = FetchPreparedStatement(name, false);

	if (prepared != NULL)
		prepared->plansource->is_valid = false;
}

/*
 * Marks the prepared query of CREATE TABLE AS EXECUTE, so that the planner
 * checks the values that the query stores.  A cached plan would lack those
 * checks, so we invalidate the prepared statement first.  A later plain
 * EXECUTE must not have the checks, so we invalidate the statement again when
 * the command's memory context is freed.  That context is the parent of the
 * current one.
 */
static void
mark_prepared_query(const char *name)
{
	MemoryContext command = MemoryContextGetParent(CurrentMemoryContext);
	MemoryContextCallback *callback =
		MemoryContextAllocZero(command, sizeof(MemoryContextCallback));
	PreparedStatement *prepared = FetchPreparedStatement(name, false);
	ListCell		  *cell;

	if (prepared == NULL || prepared->plansource->commandTag != CMDTAG_SELECT)
		return;
	callback->func = forget_plans;
	callback->arg = MemoryContextStrdup(command, name);
	MemoryContextRegisterResetCallback(command, callback);
	forget_plans(callback->arg);

	/*
	 * We make this call because it rebuilds the query_list that we have just
	 * invalidated.  For a statement that returns no rows, it rebuilds nothing
	 * and returns NIL.
	 */
	if (CachedPlanGetTargetList(prepared->plansource, NULL) == NIL)
		return;
	foreach (cell, prepared->plansource->query_list)
		undated_mark_table_query(lfirst(cell));
}

/*
 * Tells the planner to check the values of CREATE TABLE AS or SELECT INTO, as
 * it checks those of an INSERT.  We do not ask that for a materialized view,
 * which is only a cached read and can be refreshed.
 */
void
beforehand_mark_table_query(const CreateTableAsStmt *statement)
{
	Query *query = castNode(Query, statement->query);

	if (statement->objtype != OBJECT_TABLE)
		return;
	if (query->commandType == CMD_SELECT)
		undated_mark_table_query(query);
	else if (!statement->if_not_exists ||
			 !OidIsValid(get_relname_relid(
				 statement->into->rel->relname,
				 RangeVarGetCreationNamespace(statement->into->rel))))
		mark_prepared_query(castNode(ExecuteStmt, query->utilityStmt)->name);
}
