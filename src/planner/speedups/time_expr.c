/*
 * time_expr.c
 *	  Recognizing an expression that is the time in a column of IDs.
 */
#include "postgres.h"

#include "planner/functions.h"
#include "planner/speedups/time_expr.h"

/*
 * Strips PlaceHolderVars.  The planner wraps an expression in one when an
 * outer join might have to null it, as with "LEFT JOIN snowflake_decode(id) ON
 * true".  Our callers deal only with what is evaluated at a table's scan, and
 * there the wrapper has the same value as its contents.
 */
static Node *
unwrapped(Node *node)
{
	while (IsA(node, PlaceHolderVar))
		node = (Node *) ((PlaceHolderVar *) node)->phexpr;
	return node;
}

/*
 * Returns true, and fills in *time_expr, if the expression is
 * snowflake_timestamp(column) or snowflake_decode(column).generated_at for a
 * column of relation "relid".
 *
 * The layout must be a constant.  Wherever we moved any other expression, we
 * would have to repeat PostgreSQL's checks: that it is safe in a parallel
 * worker, is not volatile, and needs no parameter or subplan.
 */
bool
time_expr_match(Node *expression, Index relid, TimeExpr *time_expr)
{
	FunctionKind kind = FUNCTION_TIMESTAMP;
	FuncExpr	*call;
	Node		*id;
	Node		*column;
	Node		*layout;

	expression = unwrapped(expression);
	if (IsA(expression, FieldSelect) &&
		((FieldSelect *) expression)->fieldnum == 1)
	{
		expression = (Node *) ((FieldSelect *) expression)->arg;
		kind = FUNCTION_DECODE;
	}
	call = (FuncExpr *) expression;
	if (!IsA(call, FuncExpr) || !function_is(kind, call->funcid))
		return false;

	id = unwrapped(linitial(call->args));
	column = IsA(id, RelabelType) ? (Node *) ((RelabelType *) id)->arg : id;
	if (!IsA(column, Var) || (Index) ((Var *) column)->varno != relid)
		return false;

	layout = lsecond(function_arguments(call));
	*time_expr = (TimeExpr){call, (Var *) column, id, (Const *) layout};
	return IsA(layout, Const) && !((Const *) layout)->constisnull;
}
