/*
 * conditions.c
 *	  The conditions that a statement puts on IDs and their times.
 *
 * A time can be tested in many ways: directly, inside any expression, through
 * a subquery's column, or by comparing the ID with snowflake_lower_bound.  We
 * turn each into one form, a test with a placeholder for the time, so that
 * undated.c can simply try it on times of its own choosing.
 */
#include "postgres.h"

#include "access/stratnum.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"

#include "planner/guards/guards.h"

/* Nested subqueries can double an expression at each level. */
#define MOST_SUBSTITUTIONS 200

/* A call of snowflake_lower_bound that the planner has replaced by its result.
 */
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

/* The call of snowflake_lower_bound that the node is or was, or NULL. */
static FuncExpr *
as_lower_bound(const Statement *statement, Node *node)
{
	Const	 *constant = (Const *) node;
	ListCell *cell;

	if (exprType(node) != INT8OID)
		return NULL;
	if (IsA(node, FuncExpr) &&
		function_is(FUNCTION_READ, ((FuncExpr *) node)->funcid))
		return (FuncExpr *) node;

	/* A number that the user wrote has a place in the query. */
	if (!IsA(node, Const) || constant->constisnull || constant->location >= 0)
		return NULL;
	foreach (cell, statement->folded_bounds)
	{
		if (((FoldedBound *) lfirst(cell))->id ==
			DatumGetInt64(constant->constvalue))
			return ((FoldedBound *) lfirst(cell))->call;
	}
	return NULL;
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

	/* What is computed once, such as the newest time, is a limit for others.
	 */
	if (id.is_computed_once || !IsA(layout, Const) ||
		((Const *) layout)->constisnull)
		return;
	foreach (cell, columns_of(abstraction->conditions->parameters, id))
	{
		TimeCondition *condition = palloc(sizeof(TimeCondition));

		*condition = (TimeCondition){abstraction->predicate, lfirst(cell),
									 (Const *) layout, .time = time};
		if (!condition->column->source.is_computed_once)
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
	Source	 *only = list_length(sources) == 1 ? linitial(sources) : NULL;
	ListCell *cell;

	foreach (cell, sources)
	{
		Source	 *source = lfirst(cell);
		FuncExpr *call =
			as_time_call(source->expression, exprType(node) == TIMESTAMPTZOID);

		if (call == NULL)
			continue;
		add_subjects(abstraction, source_beside(*source, linitial(call->args)),
					 lsecond(function_arguments(call)), placeholder);
		only = NULL;
	}
	if (only == NULL || only->expression == node ||
		IsA(only->expression, Var) ||
		exprType(only->expression) != exprType(node) ||
		++abstraction->substitutions > MOST_SUBSTITUTIONS)
		return (Node *) placeholder;
	return abstract_at(abstraction, *only);
}

static Node *
abstract(Node *node, void *context)
{
	if (node == NULL)
		return NULL;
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
		misread_check_column(((TimeCondition *) lfirst(cell))->column,
							 (Const *) layout, true);
	finish(&abstraction,
		   (Node *) make_opclause(operator_id, BOOLOID, false, (Expr *) time,
								  (Expr *) abstract_at(&abstraction, limit),
								  InvalidOid, InvalidOid));
}

/* For one side of a comparison, if it is an ID. */
static void
add_comparison(Conditions *conditions, const Predicate *predicate, Node *id,
			   int strategy, Node *other)
{
	Source	  level = predicate->source;
	ListCell *cell;

	foreach (cell,
			 sources_of(conditions->parameters, source_beside(level, other)))
	{
		Source	 *source = lfirst(cell);
		Node	 *value = source->expression;
		FuncExpr *bound = as_lower_bound(conditions->statement, value);

		if (bound != NULL && strategy != InvalidStrategy)
			add_bound(conditions, predicate, source_beside(level, id),
					  strategy, source_beside(*source, linitial(bound->args)),
					  lsecond(bound->args));
		else if (IsA(value, Const) || IsA(value, Param))
			conditions->on_bare_ids = list_concat(
				conditions->on_bare_ids,
				columns_of(conditions->parameters, source_beside(level, id)));
	}
}

void
conditions_add(Conditions *conditions, const Predicate *predicate)
{
	Source		source = predicate->source;
	OpExpr	   *operator=(OpExpr *) source.expression;
	FuncExpr   *call = (FuncExpr *) source.expression;
	Abstraction abstraction = {conditions, predicate};

	if (IsA(operator, OpExpr) && list_length(operator->args) == 2)
	{
		int strategy =
			get_op_opfamily_strategy(operator->opno, btree_family_of(INT8OID));

		add_comparison(conditions, predicate, linitial(operator->args),
					   strategy, lsecond(operator->args));
		add_comparison(conditions, predicate, lsecond(operator->args),
					   strategy != InvalidStrategy ?
						   BTMaxStrategyNumber + 1 - strategy :
						   InvalidStrategy,
					   linitial(operator->args));
	}
	else if (IsA(operator, ScalarArrayOpExpr))
	{
		List *operands = ((ScalarArrayOpExpr *) operator)->args;

		add_comparison(conditions, predicate, linitial(operands),
					   InvalidStrategy, lsecond(operands));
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
