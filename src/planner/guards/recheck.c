/*
 * recheck.c
 *	  Keeping a search by time away from a bug that loses updates.
 *
 * When a statement would change or lock a row that another transaction has
 * just updated, it rechecks its conditions on the new version.  From
 * PostgreSQL 18 on, that recheck can look in the wrong partition if the plan
 * prunes during execution.  The README has a reproduction.
 */
#include "postgres.h"

#include "access/transam.h"
#include "nodes/nodeFuncs.h"

#include "compat.h"
#include "planner/guards/guards.h"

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
	while (root->parent_root != NULL)
		root = root->parent_root;
	return rechecks_rows((Node *) root->parse, NULL);
}

static bool
is_not_built_in(Oid function, void *context)
{
	return function >= FirstNormalObjectId;
}

static bool
calls_extension(Node *node, void *context)
{
	return node != NULL &&
		   (check_functions_in_node(node, is_not_built_in, NULL) ||
			expression_tree_walker(node, calls_extension, NULL));
}

/*
 * Once the partitions have their paths, their parent's conditions serve only
 * to prune during execution.  So we take out each that still has a call to
 * make, be it a bound of ours or a half of snowflake_between.
 */
void
recheck_forgo_pruning(PlannerInfo *root, RelOptInfo *parent)
{
	List	 *kept = NIL;
	ListCell *cell;

	if (!recheck_spoils_pruning(root))
		return;
	foreach (cell, parent->baserestrictinfo)
	{
		if (!calls_extension((Node *) lfirst_node(RestrictInfo, cell)->clause,
							 NULL))
			kept = lappend(kept, lfirst(cell));
	}
	parent->baserestrictinfo = kept;
}
