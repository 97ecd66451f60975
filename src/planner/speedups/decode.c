/*
 * decode.c
 *	  Turning snowflake_decode in FROM into three plain expressions.
 *
 * A function scan is restarted, and fills a tuplestore, for every row.  But
 * the planner simplifies each function in FROM and then tries to inline it.
 * So we simplify the call to a twin, a set-returning SQL function that selects
 * the three fields.  Once the twin is inlined, the scan disappears, and
 * conditions on the fields apply to the ID's table.
 *
 * The twin is valid only as a whole FROM item, and a support function is not
 * told where its call stands.  Most of this file works out whether the call is
 * a whole FROM item.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/transam.h"
#include "catalog/pg_language.h"
#include "catalog/pg_proc.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "planner/speedups/speedups.h"

/* Returns true for snowflake_decode, or an SQL function that could call it. */
static bool
function_may_decode(Oid function, void *context)
{
	HeapTuple	 tuple = SearchSysCache1(PROCOID, ObjectIdGetDatum(function));
	Form_pg_proc form;
	bool		 inlinable;

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for function %u", function);
	form = (Form_pg_proc) GETSTRUCT(tuple);

	/*
	 * A set-returning function becomes a subquery, and is planned separately.
	 */
	inlinable = form->prolang == SQLlanguageId && !form->proretset &&
				function >= FirstNormalObjectId;
	ReleaseSysCache(tuple);
	return inlinable || function_is(FUNCTION_DECODE, function);
}

/* Returns true if simplifying the node could meet a decode of a column. */
static bool
expression_may_decode(Node *node, void *context)
{
	if (node == NULL)
		return false;
	return (check_functions_in_node(node, function_may_decode, NULL) &&
			contain_var_clause(node)) ||
		   expression_tree_walker(node, expression_may_decode, NULL);
}

/*
 * Returns true if a FROM item is one snowflake_decode, with no other inside.
 */
static bool
is_lone_decode(const RangeTblEntry *rte)
{
	FuncExpr *call =
		(FuncExpr *) linitial_node(RangeTblFunction, rte->functions)->funcexpr;

	return list_length(rte->functions) == 1 && !rte->funcordinality &&
		   IsA(call, FuncExpr) && function_is(FUNCTION_DECODE, call->funcid) &&
		   !expression_may_decode((Node *) call->args, NULL);
}

/*
 * Returns true if the call being simplified, which reads a column, must be a
 * whole FROM item.
 *
 * A function in FROM that reads a column is lateral.  The planner sets
 * hasLateralRTEs after it has simplified those functions, and before it
 * simplifies any other expression with columns.  So while the flag is unset,
 * our call is somewhere inside a function in FROM.  If every FROM item that
 * could contain the call is a lone snowflake_decode, our call must be one of
 * those items.
 */
static bool
is_from_item(PlannerInfo *root)
{
	bool	  found = false;
	ListCell *cell;

	if (root->hasLateralRTEs)
		return false;
	foreach (cell, root->parse->rtable)
	{
		RangeTblEntry *rte = lfirst(cell);

		if (rte->rtekind != RTE_FUNCTION ||
			!expression_may_decode((Node *) rte->functions, NULL))
			continue;
		if (!is_lone_decode(rte))
			return false;
		found = true;
	}
	return found;
}

/*
 * Returns true if the expression is just a stored column.  Any other
 * expression would be copied into each of the three fields, so a chain of
 * decodes would triple in size with each link.
 */
static bool
is_plain_column(const Query *query, Node *expression)
{
	Var			  *column = (Var *) expression;
	RangeTblEntry *rte;
	TargetEntry	  *output;

	if (IsA(expression, RelabelType))
		column = (Var *) ((RelabelType *) expression)->arg;
	if (!IsA(column, Var) || column->varlevelsup > 0)
		return false;
	rte = rt_fetch(column->varno, query->rtable);
	if (rte->rtekind == RTE_JOIN)
		return is_plain_column(
			query, list_nth(rte->joinaliasvars, column->varattno - 1));
	if (rte->rtekind != RTE_SUBQUERY)
		return rte->rtekind == RTE_RELATION || rte->rtekind == RTE_CTE;
	query = rte->subquery;
	output = get_tle_by_resno(query->targetList, column->varattno);
	return query->setOperations == NULL &&
		   is_plain_column(query, (Node *) output->expr);
}

FuncExpr *
decode_flatten(PlannerInfo *root, const FuncExpr *call)
{
	static const char *const fields[] = {
		"snowflake_timestamp", "snowflake_shard", "snowflake_sequence"};
	List *arguments = function_arguments(call);

	if (!is_from_item(root) ||
		!is_plain_column(root->parse, linitial(arguments)) ||
		!IsA(lsecond(arguments), Const) ||
		!function_is_allowed(root, call->funcid))
		return NULL;
	for (size_t i = 0; i < lengthof(fields); i++)
	{
		if (function_call(root, get_func_namespace(call->funcid), fields[i],
						  arguments) == NULL)
			return NULL;
	}
	return function_call_internal(root, "decoded_fields", arguments);
}
