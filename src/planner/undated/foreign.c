/*
 * foreign.c
 *	  Checking the rows of a foreign table.
 *
 * A foreign data wrapper sends as much of a statement to the remote server as
 * it can.  It never sends a check, but it may send the work that the check was
 * to stand beside.  So where a check is needed, we keep that work here.
 *
 * The planner gives each foreign table its own copy of the wrapper's routines.
 * We can therefore replace or remove a routine for one statement.
 */
#include "postgres.h"

#include "catalog/pg_class.h"
#include "catalog/pg_inherits.h"
#include "executor/spi.h"
#include "foreign/fdwapi.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/restrictinfo.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "planner/functions.h"
#include "planner/undated/level.h"
#include "planner/undated/undated.h"

/*
 * Returns true if the wrapper need not know of a condition's check.
 *
 * Knowing of a check stops the wrapper from sending joins and aggregates. That
 * is needless for a read whose condition calls a reading function on a single
 * column.  If the wrapper keeps that condition here, it fetches the column for
 * our check too.  If it sends the call, the remote server makes its own check.
 */
static bool
can_be_checked_unseen(const PlannerInfo *root, const RestrictInfo *condition)
{
	Node *clause = (Node *) condition->clause;
	List *columns = pull_var_clause(clause, PVC_RECURSE_PLACEHOLDERS);

	return !level_feeds_change(root) && expression_reads_ids(clause) &&
		   list_length(list_union(NIL, columns)) == 1;
}

/* Lets the wrapper send a join, unless a change must check its conditions. */
static void
on_foreign_join(PlannerInfo *root, RelOptInfo *join, RelOptInfo *outer,
				RelOptInfo *inner, JoinType type, JoinPathExtraData *extra)
{
	if (!level_feeds_change(root) ||
		level_condition_checks(
			root, extract_actual_clauses(extra->restrictlist, false), NIL) ==
			NIL)
		GetFdwRoutineByServerId(join->serverid)
			->GetForeignJoinPaths(root, join, outer, inner, type, extra);
}

/*
 * Adds the checks that the wrapper must see as it decides what to send and
 * what to fetch.  Returns the conditions whose checks are to be added after
 * that.
 */
List *
undated_check_foreign_scan(PlannerInfo *root, RelOptInfo *rel)
{
	List	 *seen = NIL;
	List	 *unseen = NIL;
	ListCell *cell;

	foreach (cell, rel->baserestrictinfo)
	{
		if (can_be_checked_unseen(root, lfirst(cell)))
			unseen = lappend(unseen, lfirst(cell));
		else
			seen = lappend(seen, lfirst(cell));
	}
	undated_check_scan(root, rel, seen);
	if (rel->fdwroutine->GetForeignJoinPaths != NULL)
		rel->fdwroutine->GetForeignJoinPaths = on_foreign_join;
	return unseen;
}

static bool
has_check(Node *node, void *check)
{
	return node != NULL && ((IsA(node, FuncExpr) &&
							 ((FuncExpr *) node)->funcid == *(Oid *) check) ||
							expression_tree_walker(node, has_check, check));
}

/*
 * If a level checks its output, this stops each wrapper from having the remote
 * server change or group the rows.  The checks would never see them.
 */
void
foreign_keep_output_here(PlannerInfo *root)
{
	List *output = list_make2(root->processed_tlist, root->parse->havingQual);

	for (int i = 1; i < root->simple_rel_array_size; i++)
	{
		RelOptInfo *rel = root->simple_rel_array[i];

		if (rel == NULL || rel->fdwroutine == NULL)
			continue;
		if (!has_check((Node *) output, &(Oid){function_of_check()}))
			return;
		rel->fdwroutine->PlanDirectModify = NULL;
		if (root->parse->groupClause != NIL)
			rel->fdwroutine->GetForeignUpperPaths = NULL;
	}
}

/* Returns true if a table, or one of its descendants, is a foreign table. */
bool
foreign_holds_rows_of(Oid relid)
{
	ListCell *cell;

	foreach (cell, find_all_inheritors(relid, NoLock, NULL))
	{
		if (get_rel_relkind(lfirst_oid(cell)) == RELKIND_FOREIGN_TABLE)
			return true;
	}
	return false;
}

/*
 * Finds the least number between "from" and "to" in a column, by a query that
 * runs with the current role's rights.  Returns false if there is none.
 */
bool
foreign_find_least(Oid relid, AttrNumber number, int64 from, int64 to,
				   int64 *least)
{
	const char *column = quote_identifier(get_attname(relid, number, false));
	const char *table = quote_qualified_identifier(
		get_namespace_name(get_rel_namespace(relid)), get_rel_name(relid));
	bool is_found;
	bool isnull;

	SPI_connect();
	if (SPI_execute(
			psprintf("SELECT t.%s::pg_catalog.int8 FROM %s t"
					 " WHERE t.%s OPERATOR(pg_catalog.>=) " INT64_FORMAT
					 " AND t.%s OPERATOR(pg_catalog.<=) " INT64_FORMAT
					 " ORDER BY t.%s LIMIT 1",
					 column, table, column, from, column, to, column),
			true, 0) != SPI_OK_SELECT)
		elog(ERROR, "could not search table %s", table);
	is_found = SPI_processed > 0;
	if (is_found)
		*least = DatumGetInt64(SPI_getbinval(
			SPI_tuptable->vals[0], SPI_tuptable->tupdesc, 1, &isnull));
	SPI_finish();
	return is_found;
}
