/*
 * limits.c
 *	  Telling whether a search's limit can be worked out ahead of time.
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
	return argument != NULL && !IsA(argument, Const) &&
		   (IsA(argument, List) ||
			(TypeCategory(exprType(argument)) != TYPCATEGORY_DATETIME &&
			 TypeCategory(exprType(argument)) != TYPCATEGORY_TIMESPAN));
}

/* PostgreSQL's own arithmetic on times can only overflow. */
static bool
function_may_fail(Oid function, void *call)
{
	return !get_func_leakproof(function) &&
		   (function >= FirstNormalObjectId ||
			expression_tree_walker(call, is_arbitrary_input, NULL));
}

/* A subquery's result is a parameter, which is worked out on its first use. */
static bool
may_fail(Node *node, void *enclosing_or)
{
	if (node == NULL)
		return false;
	if (IsA(node, Param))
		return enclosing_or != NULL &&
			   ((Param *) node)->paramkind == PARAM_EXEC;
	return ((IsA(node, CoerceToDomain) ||
			 check_functions_in_node(node, function_may_fail, node)) &&
			!contain_var_clause(node)) ||
		   expression_tree_walker(node, may_fail,
								  is_orclause(node) ? node : enclosing_or);
}

/*
 * Could it raise an error to work out the bound's limits ahead of time?  The
 * query may guard against that, as in "$1 = '' OR time > $1::timestamptz".
 */
bool
limit_may_fail(Node *bound)
{
	return may_fail(bound, NULL);
}
