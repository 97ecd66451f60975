/*
 * conditions.c
 *	  The conditions that a statement puts on IDs and their times.
 *
 * A time can be tested in many ways: directly, inside any expression, through
 * a subquery's column, or by comparing the ID with a bound, which is a call of
 * snowflake_lower_bound or snowflake_encode.  We turn each into one form, a
 * test with a placeholder for the time, so that trial.c can simply try it on
 * times of its own choosing.
 */
#include "postgres.h"

#include "access/stratnum.h"
#include "catalog/pg_operator.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"

#include "compat.h"
#include "datums.h"
#include "columns/facts.h"
#include "planner/guards/guards.h"

/* Nested subqueries can double an expression at each level. */
#define MOST_SUBSTITUTIONS 200

/* A bound that the planner has replaced by its result. */
typedef struct FoldedBound
{
	int64	  id;
	FuncExpr *call;
} FoldedBound;

/* The making of one predicate's test. */
typedef struct Abstraction
{
	Conditions		*conditions;
	const Predicate *predicate;
	Source			 level; /* where the present node stands */
	int				 substitutions;
	List			*found; /* TimeConditions, which lack their test */
} Abstraction;

void
conditions_note_folded_bound(Statement *statement, FuncExpr *call, int64 id)
{
	MemoryContext caller;
	FoldedBound	 *bound;
	ListCell	 *cell;

	/* The planner folds it again to estimate each partition. */
	foreach (cell, statement->folded_bounds)
	{
		if (((FoldedBound *) lfirst(cell))->id == id)
			return;
	}
	caller = MemoryContextSwitchTo(statement->context);
	bound = palloc(sizeof(FoldedBound));
	*bound = (FoldedBound){id, copyObject(call)};
	statement->folded_bounds = lappend(statement->folded_bounds, bound);
	MemoryContextSwitchTo(caller);
}

/* The bound that the node is, or was before it was folded, or NULL. */
static FuncExpr *
as_bound(const Statement *statement, Node *node)
{
	Const	 *constant = (Const *) node;
	ListCell *cell;

	if (IsA(node, FuncExpr) && exprType(node) == INT8OID &&
		function_is(FUNCTION_READ, ((FuncExpr *) node)->funcid))
		return (FuncExpr *) node;

	/* A number that the user wrote has a place in the query. */
	if (!IsA(node, Const) || constant->consttype != INT8OID ||
		constant->constisnull || constant->location >= 0)
		return NULL;
	foreach (cell, statement->folded_bounds)
	{
		FoldedBound *bound = lfirst(cell);
		int64		 id = DatumGetInt64(constant->constvalue);

		/* BETWEEN includes its end, so people subtract one from that. */
		if (id == bound->id || id == bound->id - 1)
			return bound->call;
	}
	return NULL;
}

/* The bounds in an operand, such as "bound - 1" or a range, in their order. */
static List *
bounds_in(const Conditions *conditions, Source operand)
{
	List	 *bounds = NIL;
	ListCell *cell;
	ListCell *part;

	foreach (cell, sources_of(conditions->parameters, operand))
	{
		Source *source = lfirst(cell);
		Node   *node = source->expression;
		List   *parts = IsA(node, OpExpr)	? ((OpExpr *) node)->args :
						IsA(node, FuncExpr) ? ((FuncExpr *) node)->args :
											  NIL;

		foreach (part, as_bound(conditions->statement, node) != NULL ?
						   list_make1(node) :
						   parts)
		{
			FuncExpr *bound = as_bound(conditions->statement, lfirst(part));

			if (bound == NULL)
				continue;
			bounds = lappend(bounds, palloc(sizeof(Source)));
			*(Source *) llast(bounds) = source_beside(*source, bound);
		}
	}
	return bounds;
}

/* The call whose result is the time in an ID, or NULL. */
static FuncExpr *
as_time_call(Node *node, bool is_first_column)
{
	FieldSelect *field = (FieldSelect *) node;

	if (IsA(node, FieldSelect) && field->fieldnum == 1)
		return as_time_call((Node *) field->arg, true);
	if (IsA(node, FuncExpr) &&
		(function_is(FUNCTION_TIMESTAMP, ((FuncExpr *) node)->funcid) ||
		 (is_first_column &&
		  function_is(FUNCTION_DECODE, ((FuncExpr *) node)->funcid))))
		return (FuncExpr *) node;
	return NULL;
}

static Param *
placeholder_of_type(Oid type)
{
	Param *placeholder = makeNode(Param);

	placeholder->paramkind = PARAM_SUBLINK;
	placeholder->paramtype = type;
	placeholder->paramtypmod = -1;
	placeholder->location = -1;
	return placeholder;
}

/* Notes that "time" is that of the columns which "id" comes from. */
static void
add_subjects(Abstraction *abstraction, Source id, Node *layout, Param *time)
{
	ListCell *cell;

	/* What is computed once, such as the newest time, is others' limit. */
	if (id.is_computed_once)
		return;
	foreach (cell, columns_of(abstraction->conditions->parameters, id))
	{
		Column		  *column = lfirst(cell);
		Minting		   minting = column_minting(column->relid, column->number);
		TimeCondition *condition = palloc(sizeof(TimeCondition));

		*condition = (TimeCondition){abstraction->predicate, column,
									 minting.knows_layout ? minting.layout :
															DEFAULT_LAYOUT,
									 .time = time};
		if (IsA(layout, Const) && !((Const *) layout)->constisnull)
			condition->layout = DatumGetLayout(((Const *) layout)->constvalue);
		if (!column->source.is_computed_once)
			abstraction->found = lappend(abstraction->found, condition);
	}
}

static Node *abstract(Node *node, void *context);

static Node *
abstract_at(Abstraction *abstraction, Source source)
{
	Source outer = abstraction->level;
	Node  *result;

	abstraction->level = source;
	result = abstract(source.expression, abstraction);
	abstraction->level = outer;
	return result;
}

/* For a reference to a value, or a call that reads a time. */
static Node *
abstract_value(Abstraction *abstraction, Node *node)
{
	List	 *sources = sources_of(abstraction->conditions->parameters,
								   source_beside(abstraction->level, node));
	Param	 *placeholder = placeholder_of_type(exprType(node));
	int		  found = list_length(abstraction->found);
	ListCell *cell;

	foreach (cell, sources)
	{
		Source	 *source = lfirst(cell);
		FuncExpr *call =
			as_time_call(source->expression, exprType(node) == TIMESTAMPTZOID);

		if (call != NULL)
			add_subjects(abstraction,
						 source_beside(*source, linitial(call->args)),
						 lsecond(function_arguments(call)), placeholder);
	}

	/* Of several expressions, the first that has a time stands for all. */
	foreach (cell, list_length(abstraction->found) == found ? sources : NIL)
	{
		Source *source = lfirst(cell);
		Node   *result;

		if (source->expression == node || IsA(source->expression, Var) ||
			exprType(source->expression) != exprType(node) ||
			++abstraction->substitutions > MOST_SUBSTITUTIONS)
			continue;
		result = abstract_at(abstraction, *source);
		if (list_length(sources) == 1 ||
			list_length(abstraction->found) > found)
			return result;
	}
	return (Node *) placeholder;
}

static Node *
abstract(Node *node, void *context)
{
	if (node == NULL)
		return NULL;
	node = without_returning(node);
	switch (nodeTag(node))
	{
		case T_Param:
			if (((Param *) node)->paramkind == PARAM_EXTERN)
				return node;
			return abstract_value(context, node);
		case T_Aggref:
		case T_AlternativeSubPlan:
		case T_GroupingFunc:
		case T_PlaceHolderVar:
		case T_SubPlan:
		case T_Var:
		case T_WindowFunc:
			return abstract_value(context, node);
		case T_FieldSelect:
		case T_FuncExpr:
		case T_OpExpr:
		case T_ScalarArrayOpExpr:
			if (as_time_call(node, false) != NULL)
				return abstract_value(context, node);

			/* One predicate within another is judged on its own. */
			if (exprType(node) == BOOLOID &&
				node !=
					((Abstraction *) context)->predicate->source.expression)
				return (Node *) placeholder_of_type(BOOLOID);
			break;
		default:
			break;
	}
	return expression_tree_mutator(node, abstract, context);
}

static void
finish(Abstraction *abstraction, Node *test)
{
	ListCell *cell;

	foreach (cell, abstraction->found)
		((TimeCondition *) lfirst(cell))->test = test;
	abstraction->conditions->on_times =
		list_concat(abstraction->conditions->on_times, abstraction->found);
}

/* For "id <strategy> snowflake_lower_bound(limit, layout)". */
static void
add_bound(Conditions *conditions, const Predicate *predicate, Source id,
		  int strategy, Source limit, Node *layout)
{
	Abstraction abstraction = {conditions, predicate};
	Param	   *time = placeholder_of_type(TIMESTAMPTZOID);
	Oid			operator_id =
		get_opfamily_member(btree_family_of(TIMESTAMPTZOID), TIMESTAMPTZOID,
							TIMESTAMPTZOID, (int16) strategy);
	ListCell *cell;

	add_subjects(&abstraction, id, layout, time);
	foreach (cell, abstraction.found)
		misread_check_column(((TimeCondition *) lfirst(cell))->column, layout,
							 true);
	finish(&abstraction,
		   (Node *) make_opclause(operator_id, BOOLOID, false, (Expr *) time,
								  (Expr *) abstract_at(&abstraction, limit),
								  InvalidOid, InvalidOid));
}

static bool
is_constant(const Conditions *conditions, Source value)
{
	List	 *sources = sources_of(conditions->parameters, value);
	ListCell *cell;

	foreach (cell, sources)
	{
		Node *node = ((Source *) lfirst(cell))->expression;

		if (!IsA(node, Const) && !IsA(node, Param))
			return false;
	}
	return sources != NIL;
}

/* For "left <operator> right", if the left side is an ID. */
static void
add_comparison(Conditions *conditions, const Predicate *predicate, Node *left,
			   Oid operator_id, Node *right)
{
	Source id = source_beside(predicate->source, left);
	List  *bounds = bounds_in(conditions, source_beside(id, right));
	int	   strategy =
		get_op_opfamily_strategy(operator_id, btree_family_of(INT8OID));
	ListCell *cell;

	if (bounds == NIL && is_constant(conditions, source_beside(id, right)))
		conditions->on_bare_ids = list_concat(
			conditions->on_bare_ids, columns_of(conditions->parameters, id));

	/* Equality looks one ID up, and picks no rows by their time. */
	if (strategy == BTEqualStrategyNumber ||
		(strategy == InvalidStrategy &&
		 operator_id != OID_RANGE_ELEM_CONTAINED_OP))
		return;
	foreach (cell, bounds)
	{
		Source *bound = lfirst(cell);
		List   *arguments = ((FuncExpr *) bound->expression)->args;
		int		in_range = lnext(bounds, cell) != NULL ?
							   BTGreaterEqualStrategyNumber :
							   BTLessStrategyNumber;

		add_bound(conditions, predicate, id,
				  strategy != InvalidStrategy ? strategy : in_range,
				  source_beside(*bound, linitial(arguments)),
				  llast(arguments));
	}
}

static void
add_both_ways(Conditions *conditions, const Predicate *predicate, Node *one,
			  Oid operator_id, Node *other)
{
	add_comparison(conditions, predicate, one, operator_id, other);
	add_comparison(conditions, predicate, other, get_commutator(operator_id),
				   one);
}

void
conditions_add(Conditions *conditions, const Predicate *predicate)
{
	Source			   source = predicate->source;
	OpExpr			  *pair = (OpExpr *) source.expression;
	ScalarArrayOpExpr *list = (ScalarArrayOpExpr *) source.expression;
	RowCompareExpr	  *rows = (RowCompareExpr *) source.expression;
	FuncExpr		  *call = (FuncExpr *) source.expression;
	Abstraction		   abstraction = {conditions, predicate};

	if (IsA(pair, OpExpr) && list_length(pair->args) == 2)
		add_both_ways(conditions, predicate, linitial(pair->args), pair->opno,
					  lsecond(pair->args));
	else if (IsA(list, ScalarArrayOpExpr))
		add_comparison(conditions, predicate, linitial(list->args), list->opno,
					   lsecond(list->args));
	else if (IsA(rows, RowCompareExpr))
	{
		/* A time in a row is let be, since keyset pages are made of those. */
		add_both_ways(conditions, predicate, linitial(rows->largs),
					  linitial_oid(rows->opnos), linitial(rows->rargs));
		return;
	}
	else if (IsA(call, FuncExpr) && function_is(FUNCTION_READ, call->funcid))
	{
		/* snowflake_between, where it could not be inlined. */
		Source id = source_beside(source, linitial(call->args));

		add_bound(conditions, predicate, id, BTGreaterEqualStrategyNumber,
				  source_beside(source, lsecond(call->args)),
				  llast(call->args));
		add_bound(conditions, predicate, id, BTLessStrategyNumber,
				  source_beside(source, lthird(call->args)),
				  llast(call->args));
		return;
	}
	finish(&abstraction, abstract_at(&abstraction, source));
}
