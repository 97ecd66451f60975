/*
 * repeats.c
 *	  Keeping a plan from using one minted ID in place of two.
 *
 * The generator never returns an ID twice.  But PostgreSQL has two ways to
 * reuse a value that it has computed, and applies them to volatile calls too.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"

#include "planner/functions.h"
#include "planner/planner.h"

/*
 * A plan node takes any expression from its input if it finds an equal one
 * there.  So in "SELECT next_snowflake_id(5), next_snowflake_id(5) ... ORDER
 * BY 1" the second column would be a copy of the first.  We make each call
 * unequal to every other through its input collation, which equal() compares
 * and our functions never read.
 */
FuncExpr *
repeats_make_call_unique(PlannerInfo *root, const FuncExpr *call)
{
	static Oid calls = 0;
	Query	  *query = root->parse;
	FuncExpr  *unique;

	/* SQL says that a repetition of a GROUP BY expression is that value. */
	if (contain_volatile_functions((Node *) get_sortgrouplist_exprs(
			query->groupClause, query->targetList)))
		return NULL;

	unique = copyObject((FuncExpr *) call);
	unique->inputcollid = ++calls;
	return unique;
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
 * Does a subquery that has been planned mint, at any depth?  Only the planned
 * form of each level has its SQL functions inlined, so the levels below are
 * reached through their PlannerInfos, not through the Query.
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
 * A Memoize node caches a lateral relation's rows by its parameters.  The
 * planner forgoes that if they are volatile, but does not look inside a
 * function scan or a subquery.  So we look.
 */
void
repeats_forbid_memoize(PlannerInfo *root, RelOptInfo *rel, RangeTblEntry *rte)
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
