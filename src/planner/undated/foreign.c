/*
 * foreign.c
 *	  Checking the rows of a foreign table.
 *
 * A foreign data wrapper sends as much of a statement to the remote server as
 * it can.  It never sends a check, but it may send a join, a grouping or a
 * change whose rows the check must see.  So where a check is needed, we keep
 * that work on this server.
 *
 * The planner gives each foreign table its own copy of the wrapper's routines.
 * We can therefore replace or remove a routine for one statement.
 */
#include "postgres.h"

#include "foreign/fdwapi.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/restrictinfo.h"

#include "planner/functions.h"
#include "planner/undated/level.h"
#include "planner/undated/undated.h"

/*
 * Returns true if a condition's check can be added after the wrapper has
 * decided what to send.  The wrapper then does not see the check, and may
 * still send joins and aggregates to the remote server.
 *
 * That is safe in a read whose condition calls a function that reads IDs.  If
 * the wrapper sends the call, the remote server makes its own check.  If the
 * wrapper does not, it must fetch the column, and our check can use that
 * column too.  The condition must use just one column, because a second column
 * might not be fetched, and would then look null to the check.
 */
static bool
can_hide_check(const PlannerInfo *root, const RestrictInfo *condition)
{
	Node *clause = (Node *) condition->clause;
	List *columns = pull_var_clause(clause, PVC_RECURSE_PLACEHOLDERS);

	return !level_feeds_change(root) && expression_reads_ids(clause) &&
		   list_length(list_union(NIL, columns)) == 1;
}

/*
 * Returns true if the condition is an OR that decides what becomes of the
 * undated rows without using their time, as the error's hints advise.  Either
 * the OR is true for every undated row, or each arm that reads a time excludes
 * those rows.  A check could then never refuse a row, and would only slow the
 * scan.
 */
static bool
settles_undated_rows(PlannerInfo *root, Expr *condition)
{
	List *arms = is_orclause(condition) ? ((BoolExpr *) condition)->args : NIL;
	ListCell *arm;
	ListCell *cell;

	foreach (arm, arms)
	{
		foreach (cell, readings_in(source_beside(level_of(root), lfirst(arm))))
		{
			Expr *is_dated = check_is_dated(lfirst(cell));
			List *undated = is_dated != NULL ?
								list_make1(negate_clause((Node *) is_dated)) :
								NIL;

			if (!predicate_implied_by(list_make1(condition), undated, false) &&
				!predicate_refuted_by(list_make1(lfirst(arm)), undated, true))
				return false;
		}
	}
	return arms != NIL;
}

static bool
finds_call(Node *node, void *function)
{
	return node != NULL &&
		   ((IsA(node, FuncExpr) &&
			 ((FuncExpr *) node)->funcid == *(Oid *) function) ||
			expression_tree_walker(node, finds_call, function));
}

static bool
has_check(List *expressions)
{
	return finds_call((Node *) expressions, &(Oid){function_of_check()});
}

/*
 * Lets the wrapper send a join to the remote server, unless a check would then
 * be lost.  Two kinds of check could be lost.  One is a check of the join's
 * own conditions.  The other is a check that negation.c added to the scan of a
 * changed table after the wrapper had chosen which conditions to send.
 */
static void
on_foreign_join(PlannerInfo *root, RelOptInfo *join, RelOptInfo *outer,
				RelOptInfo *inner, JoinType type, JoinPathExtraData *extra)
{
	List *scanned =
		list_concat_copy(outer->baserestrictinfo, inner->baserestrictinfo);

	if ((level_feeds_change(root) &&
		 has_check(extract_actual_clauses(scanned, false))) ||
		placement_join_filters(root, join, extra->restrictlist) != NIL)
		return;
	GetFdwRoutineByServerId(join->serverid)
		->GetForeignJoinPaths(root, join, outer, inner, type, extra);
}

/*
 * Adds the checks that the wrapper must see as it decides what to send and
 * what to fetch.  Returns the conditions whose checks can wait.  The caller
 * adds those checks once the wrapper has decided.
 */
List *
undated_check_foreign_scan(PlannerInfo *root, RelOptInfo *rel)
{
	List	 *shown = NIL;
	List	 *hidden = NIL;
	ListCell *cell;

	foreach (cell, rel->baserestrictinfo)
	{
		RestrictInfo *condition = lfirst(cell);

		if (settles_undated_rows(root, condition->clause))
			continue;
		if (can_hide_check(root, condition))
			hidden = lappend(hidden, condition);
		else
			shown = lappend(shown, condition);
	}
	undated_check_scan(root, rel, shown);
	return hidden;
}

/* Runs once a foreign table has its paths, and before any join is tried. */
void
undated_finish_foreign_scan(PlannerInfo *root, RelOptInfo *rel)
{
	placement_check_target(root, rel);
	if (rel->fdwroutine->GetForeignJoinPaths != NULL)
		rel->fdwroutine->GetForeignJoinPaths = on_foreign_join;
}

/*
 * Stops each wrapper from having the remote server change or group the rows,
 * if the level has checks in its output or in HAVING.  Those checks run on
 * this server, and would otherwise never see the rows.
 */
void
foreign_keep_output_here(PlannerInfo *root)
{
	List	 *foreign = NIL;
	ListCell *cell;

	for (int i = 1; i < root->simple_rel_array_size; i++)
	{
		RelOptInfo *rel = root->simple_rel_array[i];

		if (rel != NULL && rel->fdwroutine != NULL)
			foreign = lappend(foreign, rel);
	}
	if (foreign == NIL ||
		!has_check(list_make2(root->processed_tlist, root->parse->havingQual)))
		return;
	foreach (cell, foreign)
	{
		RelOptInfo *rel = lfirst(cell);

		rel->fdwroutine->PlanDirectModify = NULL;
		if (root->parse->groupClause != NIL)
			rel->fdwroutine->GetForeignUpperPaths = NULL;
	}
}
