/*
 * check.c
 *	  Building the checks that a plan makes of rows with undated numbers.
 */
#include "postgres.h"

#include "access/stratnum.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "parser/parse_coerce.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "datums.h"
#include "planner/functions.h"
#include "planner/undated/check.h"

/* The state while we replace an expression's inputs with parameters. */
typedef struct Substitution
{
	List *readings;	 /* the Readings, all of one subject */
	List *inputs;	 /* the check's arguments after the first */
	List *stand_ins; /* a Param per Reading, numbered after the inputs */
} Substitution;

static Param *
parameter_for(Node *value, int number)
{
	Param *parameter = makeNode(Param);

	parameter->paramkind = PARAM_EXTERN;
	parameter->paramid = number;
	parameter->paramtype = exprType(value);
	parameter->paramtypmod = exprTypmod(value);
	parameter->paramcollid = exprCollation(value);
	parameter->location = -1;
	return parameter;
}

static Node *
with_parameters(Node *node, void *context)
{
	Substitution *substitution = context;
	ListCell	 *cell;

	if (node == NULL)
		return NULL;
	foreach (cell, substitution->readings)
	{
		if (((Reading *) lfirst(cell))->subject != node)
			continue;
		substitution->stand_ins =
			lappend(substitution->stand_ins, parameter_for(node, 0));
		return llast(substitution->stand_ins);
	}
	if (!readings_is_input(node))
		return expression_tree_mutator(node, with_parameters, substitution);
	substitution->inputs = list_append_unique(substitution->inputs, node);
	foreach (cell, substitution->inputs)
	{
		if (equal(lfirst(cell), node))
			break;
	}
	return (Node *) parameter_for(
		node, list_cell_number(substitution->inputs, cell) + 1);
}

static Const *
pack(const CheckHeader *header, Node *expression)
{
	StringInfoData packed;

	initStringInfo(&packed);
	appendStringInfo(&packed, "%s.%s%c", get_rel_name(header->relid),
					 get_attname(header->relid, header->number, false), '\0');
	appendBinaryStringInfo(&packed, (const char *) header,
						   sizeof(CheckHeader));
	appendStringInfoString(&packed, nodeToString(expression));
	return makeConst(
		TEXTOID, -1, InvalidOid, -1,
		PointerGetDatum(cstring_to_text_with_len(packed.data, packed.len + 1)),
		false, false);
}

/*
 * Returns true if the node runs a subquery, or uses the result of a subquery
 * that may not have run yet.
 */
static bool
is_costly(Node *node, void *context)
{
	if (node == NULL)
		return false;
	return IsA(node, SubPlan) ||
		   (IsA(node, Param) && ((Param *) node)->paramkind == PARAM_EXEC) ||
		   expression_tree_walker(node, is_costly, NULL);
}

/*
 * Builds "subject >= FIRST_DATED_ID".  If the subject is a time, it is
 * compared with the time of FIRST_DATED_ID instead.  Returns NULL if the
 * subject is neither a bigint nor a timestamptz.
 */
Expr *
check_is_dated(const Reading *reading)
{
	Node *subject = reading->subject;
	Oid	  type = getBaseType(exprType(subject));
	int64 least = type == TIMESTAMPTZOID ?
					  ticks_to_timestamp(
						  &reading->layout,
						  layout_ticks_of(&reading->layout, FIRST_DATED_ID)) :
					  FIRST_DATED_ID;
	Expr *is_dated;

	if (type != INT8OID && type != TIMESTAMPTZOID)
		return NULL;
	is_dated = make_opclause(
		get_opfamily_member(btree_family_of(type), type, type,
							BTGreaterEqualStrategyNumber),
		BOOLOID, false, (Expr *) copyObject(subject),
		(Expr *) makeConst(type, -1, InvalidOid, sizeof(int64),
						   Int64GetDatum(least), false, FLOAT8PASSBYVAL),
		InvalidOid, InvalidOid);
	set_opfuncid((OpExpr *) is_dated);
	return is_dated;
}

/*
 * Returns "subject is dated OR check", or just the check if the subject's type
 * allows no such test.  check_time passes a dated subject anyway, but only
 * after its arguments are evaluated, so the extra test is worthwhile when the
 * check runs a subquery.
 */
Node *
check_unless_dated(Node *check, const Reading *reading)
{
	Expr *is_dated = check_is_dated(reading);

	return is_dated != NULL ?
			   (Node *) make_orclause(list_make2(is_dated, check)) :
			   check;
}

static FuncExpr *
make_call(CheckHeader header, const Reading *reading, Node *expression,
		  List *inputs)
{
	header.relid = reading->relid;
	header.number = reading->number;
	header.reader = reading->reader;
	header.layout = reading->layout;
	header.subject_is_array =
		exprType(linitial(inputs)) == TIMESTAMPTZARRAYOID;
	header.subject_is_fixed = reading->is_fixed;
	header.subject_is_time = header.subject_is_array ||
							 exprType(linitial(inputs)) == TIMESTAMPTZOID;
	return makeFuncExpr(function_of_check(), BOOLOID,
						lcons(pack(&header, expression), copyObject(inputs)),
						InvalidOid, InvalidOid, COERCE_EXPLICIT_CALL);
}

/*
 * Returns a check whose result is the reading's subject, a time.  The check
 * refuses the subject if it is undated.  The caller puts the check in place of
 * the subject, so that the subject is evaluated only once.
 */
Node *
check_in_passing(const Reading *reading)
{
	FuncExpr *call = make_call((CheckHeader){CHECK_IN_PASSING}, reading, NULL,
							   list_make1(reading->subject));

	call->funcresulttype = exprType(reading->subject);
	return (Node *) call;
}

/*
 * Builds a check.  If "expression" is NULL, the check has nothing to evaluate
 * again, and refuses every undated number that it meets.
 */
static Node *
make_check(CheckHeader header, const Reading *reading, Node *expression,
		   List *inputs)
{
	Expr *call = (Expr *) make_call(header, reading, expression, inputs);

	/*
	 * Until the extension is updated to a version that has check_time,
	 * function_of_check returns a strict substitute.  A null input would make
	 * that call null, and the row would be dropped.  So in that case we fall
	 * back on a check that refuses any undated subject.  A read, or a check
	 * that has no expression, lets the row pass instead.
	 */
	if (func_strict(function_of_check()))
	{
		CoalesceExpr *either = makeNode(CoalesceExpr);

		either->coalescetype = BOOLOID;
		either->args =
			list_make2(call, expression != NULL && header.kind != CHECK_READ ?
								 check_of_subject(reading, header.kind) :
								 makeBoolConst(true, false));
		either->location = -1;
		call = (Expr *) either;
	}

	if (is_costly((Node *) list_copy_tail(inputs, 1), NULL))
		return check_unless_dated((Node *) call, reading);
	return (Node *) call;
}

/*
 * Returns a check that refuses the reading's subject whenever it is undated.
 */
Node *
check_of_subject(const Reading *reading, CheckKind kind)
{
	Node *subject = reading->subject;

	if (exprType(subject) != TIMESTAMPTZOID &&
		exprType(subject) != TIMESTAMPTZARRAYOID)
		subject = coerce_to_target_type(NULL, subject, exprType(subject),
										INT8OID, -1, COERCION_IMPLICIT,
										COERCE_IMPLICIT_CAST, -1);
	return make_check((CheckHeader){kind}, reading, NULL, list_make1(subject));
}

/*
 * Returns a check that uses no value from the current row.  Its subject is the
 * constant 1, which is undated, so judge.c always goes on to apply the rule
 * for "kind": CHECK_COLUMN, CHECK_GROUP or CHECK_ROLLUP.
 */
Node *
check_of_column(const Reading *reading, CheckKind kind)
{
	return make_check((CheckHeader){kind}, reading, NULL,
					  list_make1(make_bigint_constant(1)));
}

Expr *
check_boolean_test(Expr *value, BoolTestType type)
{
	BooleanTest *test = makeNode(BooleanTest);

	test->arg = value;
	test->booltesttype = type;
	test->location = -1;
	return (Expr *) test;
}

/*
 * Builds "(conditions) IS TRUE AND checks".  Without IS TRUE, AND would go on
 * to the checks for a row whose conditions are null.
 */
Expr *
checks_after(List *conditions, List *checks)
{
	if (conditions != NIL)
		checks =
			lcons(check_boolean_test(make_ands_explicit(conditions), IS_TRUE),
				  checks);
	return make_ands_explicit(checks);
}

/* Returns the check for an expression's readings of one subject. */
static Node *
check_of_expression(Source source, List *readings, CheckKind kind)
{
	Node		*expression = source.expression;
	Reading		*first = linitial(readings);
	Substitution substitution = {readings, list_make1(first->subject)};
	CheckHeader	 header = {kind,
						   .may_be_cursor = kind == CHECK_READ ||
											IsA(expression, RowCompareExpr)};
	bool is_repeatable = exprType(first->subject) == TIMESTAMPTZARRAYOID ||
						 get_typlen(exprType(first->subject)) == sizeof(int64);
	Node	 *repeated;
	Node	 *check;
	ListCell *cell;

	/*
	 * If the subject is a volatile subquery, a check cannot get the time from
	 * it, because the subquery must not run twice.  So we refuse the statement
	 * if the column holds any undated number.  We make no check for a read, or
	 * if the expression or the subquery names the first dated ID.
	 */
	if (IsA(first->subject, SubPlan) &&
		expression_is_volatile(source, first->subject))
		return kind == CHECK_READ || subquery_is_decided(
										 source, (SubPlan *) first->subject) ?
				   makeBoolConst(true, false) :
				   check_of_column(first, CHECK_COLUMN);
	foreach (cell, readings)
	{
		Reading *reading = lfirst(cell);

		header.is_computed |=
			reading->strategy == InvalidStrategy || !reading->is_positive;
	}
	header.is_decided = readings_mention_first_dated_id(expression);
	repeated = with_parameters(expression, &substitution);
	foreach (cell, substitution.stand_ins)
		lfirst_node(Param, cell)->paramid =
			list_length(substitution.inputs) + foreach_current_index(cell) + 1;
	fix_opfuncids(repeated);
	header.readings = list_length(substitution.stand_ins);
	check = is_repeatable && list_length(substitution.inputs) < FUNC_MAX_ARGS ?
				make_check(header, first, repeated, substitution.inputs) :
				check_of_subject(first, kind);
	if (list_length(readings) == 1 && is_costly(first->subject, NULL))
		return bypass_check(check, source, first->subject);
	return check;
}

/* Returns an expression's readings, but not those that subqueries.c checks. */
static List *
readings_to_check(Source expression)
{
	List	 *readings = readings_in(expression);
	ListCell *cell;

	foreach (cell, readings)
	{
		if (((Reading *) lfirst(cell))->is_in_test)
			readings = foreach_delete_current(readings, cell);
	}
	return readings;
}

/*
 * Removes from the list every Reading that has the same subject as the first
 * Reading, and returns the removed Readings.
 */
static List *
take_one_subject(List **readings)
{
	Node	 *subject = ((Reading *) linitial(*readings))->subject;
	List	 *taken = NIL;
	ListCell *cell;

	foreach (cell, *readings)
	{
		if (!equal(((Reading *) lfirst(cell))->subject, subject))
			continue;
		taken = lappend(taken, lfirst(cell));
		*readings = foreach_delete_current(*readings, cell);
	}
	return taken;
}

/*
 * Returns true if the readings need no check.
 *
 * A row that passes a lower limit, as in "time > x", would also pass it at any
 * later time.  In a read, we also allow "time = x".  If x is an undated row's
 * exact false time, we assume that the user took it from such a row, as a
 * keyset page does.
 */
static bool
are_harmless(List *readings, CheckKind kind)
{
	int		  least = kind == CHECK_READ ? BTEqualStrategyNumber :
										   BTGreaterEqualStrategyNumber;
	ListCell *cell;

	foreach (cell, readings)
	{
		Reading *reading = lfirst(cell);

		if (!reading->is_positive || reading->strategy < least)
			return false;
	}
	return true;
}

/*
 * Returns true if the condition rules out every undated value of "id".  We
 * recognize "id >= c", "id > c" and "id = c", where c is a large enough
 * constant.
 */
bool
condition_keeps_out(const Node *condition, const Node *id)
{
	Const *limit =
		is_opclause(condition) ? (Const *) get_rightop(condition) : NULL;
	int strategy;

	if (limit == NULL || !IsA(limit, Const) || limit->consttype != INT8OID ||
		limit->constisnull || !equal(get_leftop(condition), id))
		return false;
	strategy = get_op_opfamily_strategy(((const OpExpr *) condition)->opno,
										btree_family_of(INT8OID));
	return strategy >= BTEqualStrategyNumber &&
		   DatumGetInt64(limit->constvalue) >=
			   FIRST_DATED_ID - (strategy == BTGreaterStrategyNumber);
}

static bool
is_kept_out(Node *id, List *restrictions)
{
	ListCell *cell;

	foreach (cell, restrictions)
	{
		if (condition_keeps_out(
				(Node *) lfirst_node(RestrictInfo, cell)->clause, id))
			return true;
	}
	return false;
}

/*
 * Returns the checks for a row that has passed a condition.  The row has also
 * passed "restrictions", a list of RestrictInfos, which may make a check
 * needless.  The kind is CHECK_READ or CHECK_CHANGE.
 */
List *
checks_of_condition(Source condition, CheckKind kind, List *restrictions)
{
	List *checks;
	List *readings;

	if (kind == CHECK_CHANGE)
		condition = readings_spell_out_rows(condition);
	checks = list_concat(checks_of_subquery_tests(condition, kind),
						 checks_of_correlated(condition, kind));
	readings = readings_to_check(condition);
	while (readings != NIL)
	{
		List *same = take_one_subject(&readings);

		if (!are_harmless(same, kind) &&
			!is_kept_out(((Reading *) linitial(same))->subject, restrictions))
			checks =
				lappend(checks, check_of_expression(condition, same, kind));
	}
	return checks;
}

typedef struct ValueSearch
{
	Source	  value;
	CheckKind kind;
	List	 *checks;
} ValueSearch;

/*
 * Collects the checks for a value.  A check evaluates its expression again and
 * expects a single, repeatable result.  So if the value is volatile or returns
 * a set, we check the largest subexpressions that are not volatile and do not
 * return sets.
 */
static bool
check_parts(Node *node, void *context)
{
	ValueSearch *search = context;
	List		*readings;

	if (node == NULL ||
		(IsA(node, TargetEntry) && ((TargetEntry *) node)->resjunk))
		return false;
	if (IsA(node, List) || IsA(node, TargetEntry) || IsA(node, CaseWhen) ||
		(!readings_is_input(node) &&
		 (contain_volatile_functions(node) || expression_returns_set(node))))
		return expression_tree_walker(node, check_parts, search);
	readings = readings_to_check(source_beside(search->value, node));
	while (readings != NIL)
	{
		Node *check =
			check_of_expression(source_beside(search->value, node),
								take_one_subject(&readings), search->kind);

		search->checks =
			lappend(search->checks, bypass_check(check, search->value, node));
	}
	return false;
}

/*
 * Returns checks that refuse a row if the value depends on an undated number's
 * false time.  The value may be a list of values.  "kind" says exactly when a
 * check refuses; see CheckKind.
 */
List *
checks_of_value(Source value, CheckKind kind)
{
	ValueSearch search = {readings_spell_out_rows(value), kind};

	check_parts(search.value.expression, &search);
	return list_concat(
		search.checks,
		list_concat(checks_of_subquery_tests(search.value, kind),
					checks_of_correlated(search.value, kind)));
}
