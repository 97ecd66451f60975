/*
 * memoize.c
 *	  Keeping a Memoize node from handing one row's values to another.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"

#include "compat.h"
#include "planner/guards/guards.h"

/*
 * Forbids Memoize above a relation and its parents.  The planner does not
 * cache a relation whose output list is volatile, so we set the flag in which
 * it remembers that.
 */
static void
forbid_memoize(PlannerInfo *root, RelOptInfo *rel)
{
	for (; rel != NULL; rel = parent_of(root, rel))
		rel->reltarget->has_volatile_expr = VOLATILITY_VOLATILE;
}

static bool query_mints(PlannerInfo *root);

static bool
is_minting_function(Oid function, void *context)
{
	return function_is(FUNCTION_MINT, function);
}

static bool
expression_mints(Node *node, void *context)
{
	PlannerInfo *root = context;

	if (node == NULL)
		return false;
	if (IsA(node, SubPlan) &&
		query_mints(
			list_nth(root->glob->subroots, ((SubPlan *) node)->plan_id - 1)))
		return true;
	return check_functions_in_node(node, is_minting_function, NULL) ||
		   expression_tree_walker(node, expression_mints, root);
}

/*
 * Returns true if a planned subquery mints, at any depth.  We reach the lower
 * levels through their PlannerInfos rather than through the Query, because
 * only the planned form of a level has its SQL functions inlined.
 */
static bool
query_mints(PlannerInfo *root)
{
	if (root == NULL)
		return false;
	for (int i = 1; i < root->simple_rel_array_size; i++)
	{
		RelOptInfo *rel = root->simple_rel_array[i];

		if (rel != NULL && query_mints(rel->subroot))
			return true;
	}
	return expression_mints((Node *) root->init_plans, root) ||
		   query_tree_walker(root->parse, expression_mints, root,
							 QTW_IGNORE_RC_SUBQUERIES |
								 QTW_IGNORE_JOINALIASES);
}

/*
 * Forbids Memoize above a lateral relation that mints.
 *
 * A Memoize node caches a lateral relation's rows by its parameters, and so
 * would repeat their IDs.  The planner avoids caching volatile rows, but it
 * does not look inside a function scan or a subquery.
 */
void
memoize_forbid_for_minting(PlannerInfo *root, RelOptInfo *rel,
						   RangeTblEntry *rte)
{
	List *expressions;

	if (rte->rtekind == RTE_RELATION || bms_is_empty(rel->lateral_relids))
		return;

	expressions =
		list_make3(rte->functions, rte->values_lists, rte->tablefunc);
	if (expression_mints((Node *) expressions, root) ||
		query_mints(rel->subroot))
		forbid_memoize(root, rel);
}

/*
 * Forbids Memoize above a scan that computes a lateral placeholder.
 *
 * Under an outer join, a decoded field becomes a placeholder.  That
 * placeholder is computed at another table's scan, from the ID of a row
 * outside the join.  Before version 18, Memoize leaves that ID out of its key,
 * and so would return one row's fields for another row.  A lateral subquery
 * that reads an ID has the same fault.
 */
void
memoize_forbid_for_placeholders(PlannerInfo *root, RelOptInfo *rel)
{
	ListCell *cell;

	if (MEMOIZE_SEES_PLACEHOLDERS)
		return;
	foreach (cell, root->placeholder_list)
	{
		PlaceHolderInfo *placeholder = lfirst(cell);

		if (!bms_is_empty(placeholder->ph_lateral) &&
			bms_equal(placeholder->ph_eval_at, IS_OTHER_REL(rel) ?
												   rel->top_parent_relids :
												   rel->relids))
			forbid_memoize(root, rel);
	}
}
