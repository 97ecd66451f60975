/*
 * comparison.c
 *	  Conditions on the time in an ID, and the range of IDs that they imply.
 */
#include "postgres.h"

#include "access/nbtree.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "compat.h"
#include "planner/comparison.h"
#include "planner/functions.h"

/*
 * The planner wraps an expression in a PlaceHolderVar when an outer join might
 * have to null it, as with "LEFT JOIN snowflake_decode(id) ON true".  Unless
 * one still can, the wrapper has the same value as what is inside.
 */
static Node *
unwrapped(Node *node)
{
	while (IsA(node, PlaceHolderVar) &&
		   !placeholder_is_nullable((PlaceHolderVar *) node))
		node = (Node *) ((PlaceHolderVar *) node)->phexpr;
	return node;
}

/*
 * The call in snowflake_timestamp(...) or snowflake_decode(...).generated_at
 */
static FuncExpr *
call_that_reads_time(Node *operand)
{
	FunctionKind kind = FUNCTION_TIMESTAMP;

	operand = unwrapped(operand);
	if (IsA(operand, FieldSelect) && ((FieldSelect *) operand)->fieldnum == 1)
	{
		operand = (Node *) ((FieldSelect *) operand)->arg;
		kind = FUNCTION_DECODE;
	}
	if (IsA(operand, FuncExpr) &&
		function_is(kind, ((FuncExpr *) operand)->funcid))
		return (FuncExpr *) operand;
	return NULL;
}

static Oid
btree_family_of(Oid type)
{
	return lookup_type_cache(type, TYPECACHE_BTREE_OPFAMILY)->btree_opf;
}

/* Can it be worked out once more, before any row of the relation is read? */
static bool
is_known_before_scan(PlannerInfo *root, Node *expression, Index relid)
{
	return !contain_volatile_functions(expression) &&
		   !contain_subplans(expression) &&
		   !bms_is_member((int) relid, pull_varnos(root, expression));
}

/* Tries the operand on one side, 0 or 1, as the time in the ID. */
static bool
match_side(PlannerInfo *root, OpExpr *clause, int side, Index relid,
		   Comparison *comparison)
{
	FuncExpr *call = call_that_reads_time(list_nth(clause->args, side));
	Node	 *id;
	int		  strategy;

	/*
	 * The call may be dropped from the plan, and its privilege check with it.
	 */
	if (call == NULL || !function_is_allowed(root, call->funcid))
		return false;
	id = unwrapped(linitial(call->args));
	if (IsA(id, RelabelType))
		id = (Node *) ((RelabelType *) id)->arg;
	if (!IsA(id, Var) || (Index) ((Var *) id)->varno != relid)
		return false;

	/*
	 * This family compares dates and both kinds of timestamp with one another.
	 */
	strategy = get_op_opfamily_strategy(clause->opno,
										btree_family_of(TIMESTAMPTZOID));
	if (strategy == InvalidStrategy)
		return false;

	*comparison = (Comparison){
		.id = (Var *) id,
		.layout = lsecond(function_arguments(call)),
		.strategy = side == 0 ? strategy : BTCommuteStrategyNumber(strategy),
		.limit = list_nth(clause->args, 1 - side),
		.call = call,
		.side = side};
	return is_known_before_scan(root, comparison->limit, relid) &&
		   is_known_before_scan(root, comparison->layout, relid);
}

/* Is the clause a condition on the time in a column of relation "relid"? */
bool
comparison_match(PlannerInfo *root, Node *clause, Index relid,
				 Comparison *comparison)
{
	return is_opclause(clause) &&
		   list_length(((OpExpr *) clause)->args) == 2 &&
		   (match_side(root, (OpExpr *) clause, 0, relid, comparison) ||
			match_side(root, (OpExpr *) clause, 1, relid, comparison));
}

/* Builds "id <strategy> function(time, layout)", or returns NULL. */
static Node *
make_bound(PlannerInfo *root, const Comparison *comparison, int16 strategy,
		   const char *function)
{
	Oid	  operator_id = get_opfamily_member(btree_family_of(INT8OID), INT8OID,
											INT8OID, strategy);
	Node *time = comparison->limit;
	FuncExpr *limit_id;
	Expr	 *bound;

	if (getBaseType(exprType(time)) != TIMESTAMPTZOID)
		time = (Node *) function_call_internal(root, "comparable_time",
											   list_make1(time));
	limit_id = time == NULL ?
				   NULL :
				   function_call_internal(
					   root, function, list_make2(time, comparison->layout));
	if (limit_id == NULL)
		return NULL;

	/* Simplifying also copies, so that the bound shares no node with the
	 * clause. */
	bound = make_opclause(operator_id, BOOLOID, false,
						  (Expr *) linitial(comparison->call->args),
						  (Expr *) limit_id, InvalidOid, InvalidOid);
	return eval_const_expressions(root, (Node *) bound);
}

/*
 * Conditions on the ID itself that, for any ID of the layout, all hold exactly
 * when the comparison does.  NIL if they cannot be built.
 */
List *
comparison_bounds(PlannerInfo *root, const Comparison *comparison)
{
	List *bounds = NIL;

	if (comparison_has_lower_bound(comparison))
		bounds = lappend(
			bounds,
			make_bound(root, comparison, BTGreaterEqualStrategyNumber,
					   comparison->strategy == BTGreaterStrategyNumber ?
						   "first_id_after" :
						   "first_id_from"));
	if (comparison_has_upper_bound(comparison))
		bounds = lappend(
			bounds, make_bound(root, comparison, BTLessEqualStrategyNumber,
							   comparison->strategy == BTLessStrategyNumber ?
								   "last_id_before" :
								   "last_id_until"));
	return list_member_ptr(bounds, NULL) ? NIL : bounds;
}
