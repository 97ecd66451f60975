/*
 * decode.c
 *	  Turning snowflake_decode in FROM into three plain expressions.
 *
 * A function scan is restarted, and fills a tuplestore, for every row.  But
 * the planner simplifies each function in FROM and then tries to inline it.
 * If we answer with a set-returning SQL twin that selects the three fields,
 * the scan disappears, and conditions on the fields apply to the ID's table.
 *
 * The twin is valid only as a whole FROM item, and a support function is not
 * told where its call stands.  Most of this file works that out.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_language.h"
#include "catalog/pg_proc.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "planner/functions.h"
#include "planner/planner.h"

static HeapTuple
catalog_entry_of(Oid function)
{
	HeapTuple tuple = SearchSysCacheCopy1(PROCOID, ObjectIdGetDatum(function));

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for function %u", function);
	return tuple;
}

/* Is it snowflake_decode, or an SQL function that could be inlined to that? */
static bool
function_may_decode(Oid function, void *context)
{
	return function_is(FUNCTION_DECODE, function) ||
		   ((Form_pg_proc) GETSTRUCT(catalog_entry_of(function)))->prolang ==
			   SQLlanguageId;
}

static bool
expression_may_decode(Node *node, void *context)
{
	return node != NULL &&
		   (check_functions_in_node(node, function_may_decode, NULL) ||
			expression_tree_walker(node, expression_may_decode, NULL));
}

/* Is the item just such a call, with no other inside it? */
static bool
item_is_only(PlannerInfo *root, const RangeTblEntry *rte, const FuncExpr *call)
{
	FuncExpr *item =
		(FuncExpr *) linitial_node(RangeTblFunction, rte->functions)->funcexpr;
	List *arguments;

	if (list_length(rte->functions) > 1 || rte->funcordinality ||
		!IsA(item, FuncExpr) || item->funcid != call->funcid ||
		expression_may_decode((Node *) item->args, NULL))
		return false;

	/* The call's arguments have been put in order and simplified already. */
	arguments =
		expand_function_arguments(item->args, false, item->funcresulttype,
								  catalog_entry_of(item->funcid));
	return equal(eval_const_expressions(root, (Node *) arguments), call->args);
}

/*
 * Is this call a FROM item of its own?
 *
 * A call that reads columns makes its item lateral.  The planner notes that in
 * hasLateralRTEs after it has dealt with the functions in FROM, and before it
 * simplifies any other expression with columns.  So until then, the call is
 * somewhere in a lateral function item.
 *
 * Those are dealt with in order.  Suppose the first that could hold the call
 * consists of an equal call.  Had its turn passed, we would have given it the
 * answer that we are about to give, and it would be a function no more.  So
 * this is its turn.
 */
static bool
is_from_item(PlannerInfo *root, const FuncExpr *call)
{
	ListCell *cell;

	if (root->hasLateralRTEs || !contain_var_clause((Node *) call->args))
		return false;
	foreach (cell, root->parse->rtable)
	{
		RangeTblEntry *rte = lfirst(cell);

		if (rte->rtekind == RTE_FUNCTION && rte->lateral &&
			expression_may_decode((Node *) rte->functions, NULL))
			return item_is_only(root, rte, call);
	}
	return false;
}

FuncExpr *
decode_flatten(PlannerInfo *root, const FuncExpr *call)
{
	static const char *const fields[] = {
		"snowflake_timestamp", "snowflake_shard", "snowflake_sequence"};
	List *arguments;

	/* With such arguments the twin would not be inlined, and would be slower.
	 */
	if (!is_from_item(root, call) ||
		contain_volatile_functions((Node *) call->args) ||
		contain_subplans((Node *) call->args) ||
		!function_is_allowed(root, call->funcid))
		return NULL;

	arguments = function_arguments(call);
	for (size_t i = 0; i < lengthof(fields); i++)
	{
		if (function_call(root, get_func_namespace(call->funcid), fields[i],
						  arguments) == NULL)
			return NULL;
	}
	return function_call_internal(root, "decoded_fields", arguments);
}
