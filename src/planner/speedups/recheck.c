/*
 * recheck.c
 *	  Keeping a search by time away from two bugs that lose updates.
 *
 * When a statement would change or lock a row that another transaction has
 * just updated, it rechecks its conditions on the new version.  From
 * PostgreSQL 18 on, that recheck can look in the wrong partition if the plan
 * prunes during execution.  In every version, the recheck can miss the row if
 * a join reaches it through an index condition.  planner/README shows how to
 * reproduce both bugs.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "optimizer/prep.h"
#include "optimizer/restrictinfo.h"

#include "compat.h"
#include "planner/speedups/speedups.h"

static bool
rechecks_rows(Node *node, void *context)
{
	Query *query = (Query *) node;

	if (node == NULL || !IsA(node, Query))
		return expression_tree_walker(node, rechecks_rows, NULL);
	return query->rowMarks != NIL ||
		   (query->commandType != CMD_SELECT &&
			query->commandType != CMD_INSERT) ||
		   query_tree_walker(query, rechecks_rows, NULL, 0);
}

/*
 * Returns true if pruning during execution is unsafe in this statement.  A
 * recheck restarts every subplan, so a recheck at any level counts.
 */
bool
recheck_spoils_pruning(PlannerInfo *root)
{
	ListCell *cell;

	if (!RECHECK_SPOILS_PRUNING)
		return false;
	foreach (cell, root->glob->subroots)
	{
		if (rechecks_rows((Node *) lfirst_node(PlannerInfo, cell)->parse,
						  NULL))
			return true;
	}
	for (; root != NULL; root = root->parent_root)
	{
		if (rechecks_rows((Node *) root->parse, NULL))
			return true;
	}
	return false;
}

/*
 * Turns off pruning during execution for a search by time, where that is
 * unsafe.
 *
 * Once the partitions have their paths, their parent's conditions serve only
 * for such pruning.  We remove all of them, because even a constant bound can
 * prune during execution when it is combined with another column of the key.
 */
void
recheck_forgo_pruning(PlannerInfo *root, RelOptInfo *parent)
{
	if (expression_reads_ids((Node *) extract_actual_clauses(
			parent->baserestrictinfo, false)) &&
		recheck_spoils_pruning(root))
		parent->baserestrictinfo = NIL;
}

/*
 * Returns true if the statement changes or locks this relation's rows, so that
 * a join must not reach them through an index condition of ours.  The recheck
 * discards a row's new version once it fails an index condition, although a
 * later row of the join's outer side might have matched it.
 */
bool
recheck_spoils_probes(PlannerInfo *root, const RelOptInfo *rel)
{
	PlanRowMark *mark = get_plan_rowmark(root->rowMarks, rel->relid);

	return bms_is_member((int) rel->relid, root->all_result_relids) ||
		   (mark != NULL && mark->strength != LCS_NONE);
}
