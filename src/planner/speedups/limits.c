/*
 * limits.c
 *	  Telling whether it is safe to evaluate a search's limit ahead of time.
 */
#include "postgres.h"

#include "access/transam.h"
#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parse_coerce.h"
#include "utils/lsyscache.h"

#include "planner/speedups/speedups.h"

static bool
is_arbitrary_input(Node *argument, void *context)
{
	TYPCATEGORY category = TypeCategory(exprType(argument));

	return !IsA(argument, Const) && category != TYPCATEGORY_DATETIME &&
		   (category != TYPCATEGORY_TIMESPAN || IsA(argument, Param));
}

/*
 * Returns true if a call might raise an error.  We accept a built-in function
 * whose arguments are times and constants, since it can fail only by overflow.
 */
static bool
function_may_fail(Oid function, void *call)
{
	return !get_func_leakproof(function) &&
		   (function >= FirstNormalObjectId ||
			expression_tree_walker(call, is_arbitrary_input, NULL));
}

static bool
may_fail(Node *node, void *context)
{
	bool by_itself = false;

	if (node == NULL)
		return false;
	switch (nodeTag(node))
	{
		case T_Param: /* a subquery runs when its result is first used */
			return ((Param *) node)->paramkind != PARAM_EXTERN;
		case T_FuncExpr:
		case T_OpExpr:
			by_itself = check_functions_in_node(node, function_may_fail, node);
			break;
		case T_BoolExpr:
		case T_CaseExpr:
		case T_CoalesceExpr:
		case T_Const:
		case T_List:
		case T_MinMaxExpr:
		case T_RelabelType:
		case T_SQLValueFunction:
			break;
		default:
			by_itself = true;
	}

	/* An expression that reads a column is never evaluated ahead of time. */
	return (by_itself && !contain_var_clause(node)) ||
		   expression_tree_walker(node, may_fail, NULL);
}

/*
 * Returns true if evaluating the bound's limits ahead of time could raise an
 * error.  The query itself may guard against that error, as in "$1 = '' OR
 * time > $1::timestamptz".
 */
bool
limit_may_fail(Node *bound)
{
	return may_fail(bound, NULL);
}
