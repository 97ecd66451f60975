/*
 * recheck.c
 *	  Keeping a search by time away from two bugs that lose updates.
 *
 * When a statement would change or lock a row that another transaction has
 * just updated, it rechecks its conditions on the new version.  From
 * PostgreSQL 18 on, that recheck can look in the wrong partition if the plan
 * prunes during execution.  In every version, it can lose the row to an index
 * condition of a join.  The README has reproductions.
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

/* A recheck restarts every subplan, so it counts anywhere in the statement. */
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
 * Once the partitions have their paths, their parent's conditions serve only
 * to prune during execution.  Even a constant bound can do that, beside
 * another column of the key.  So a search by time gives up all of them.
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
 * The recheck throws the new version away once it has failed an index
 * condition, though a later row of the join's outer side might have matched
 * it.
 */
bool
recheck_spoils_probes(PlannerInfo *root, const RelOptInfo *rel)
{
	PlanRowMark *mark = get_plan_rowmark(root->rowMarks, rel->relid);

	return bms_is_member((int) rel->relid, root->all_result_relids) ||
		   (mark != NULL && mark->strength != LCS_NONE);
}
