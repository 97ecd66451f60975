/*
 * check.c
 *	  Building the checks that a plan makes of rows with undated numbers.
 */
#include "postgres.h"

#include "access/stratnum.h"
#include "catalog/pg_class.h"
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
	List *readings;	 /* those of one subject */
	List *inputs;	 /* the check's arguments after the first */
	List *stand_ins; /* the Params for the subject, which are numbered last */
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

/* Builds "subject >= FIRST_DATED_ID", or the same test on that ID's time. */
static Expr *
is_dated(const CheckHeader *header, Node *subject)
{
	Oid	  type = header->subject_is_time ? TIMESTAMPTZOID : INT8OID;
	int64 least = header->subject_is_time ?
					  ticks_to_timestamp(
						  &header->layout,
						  layout_ticks_of(&header->layout, FIRST_DATED_ID)) :
					  FIRST_DATED_ID;
	Expr *clause = make_opclause(
		get_opfamily_member(btree_family_of(type), type, type,
							BTGreaterEqualStrategyNumber),
		BOOLOID, false, (Expr *) copyObject(subject),
		(Expr *) makeConst(type, -1, InvalidOid, sizeof(int64),
						   Int64GetDatum(least), false, FLOAT8PASSBYVAL),
		InvalidOid, InvalidOid);

	set_opfuncid((OpExpr *) clause);
	return clause;
}

/*
 * Builds a check.  If "expression" is NULL, the check has nothing to evaluate
 * again, and refuses every undated number that it meets.
 */
static Node *
make_check(CheckHeader header, const Reading *reading, Node *expression,
		   List *inputs)
{
	Expr *call;

	header.relid = reading->relid;
	header.number = reading->number;
	header.layout = reading->layout;
	header.subject_is_array =
		exprType(linitial(inputs)) == TIMESTAMPTZARRAYOID;
	header.subject_is_time = header.subject_is_array ||
							 exprType(linitial(inputs)) == TIMESTAMPTZOID;
	call = (Expr *) makeFuncExpr(
		function_of_check(), BOOLOID,
		lcons(pack(&header, expression), copyObject(inputs)), InvalidOid,
		InvalidOid, COERCE_EXPLICIT_CALL);

	/*
	 * The function that stands in before an update is strict, so a null input
	 * would drop the row.  We judge such a row by its subject alone.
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

	/*
	 * Test for a dated row first, so only undated rows run a subquery again.
	 */
	if (is_costly((Node *) list_copy_tail(inputs, 1), NULL))
		return (Node *) make_orclause(
			list_make2(is_dated(&header, linitial(inputs)), call));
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
 * Returns the check for an expression's readings of one subject, or NULL if
 * they get no check.
 */
static Node *
check_of_expression(Node *expression, List *readings, CheckKind kind)
{
	Reading		*first = linitial(readings);
	Substitution substitution = {readings, list_make1(first->subject)};
	CheckHeader	 header = {kind,
						   .may_be_cursor = kind == CHECK_READ ||
											IsA(expression, RowCompareExpr)};
	bool is_repeatable = get_typlen(exprType(first->subject)) == sizeof(int64);
	Node	 *repeated;
	Node	 *check;
	ListCell *cell;

	/*
	 * To judge a read, we put the time of the first minted ID in place of the
	 * false time.  We cannot do that inside an array, so there a read gets no
	 * check.
	 *
	 * A foreign table gets a check only on the conditions of a change.  We
	 * cannot look up its first minted ID, and the remote server may be the one
	 * that computes its values.
	 */
	if ((kind == CHECK_READ &&
		 exprType(first->subject) == TIMESTAMPTZARRAYOID) ||
		(kind != CHECK_CHANGE &&
		 get_rel_relkind(first->relid) == RELKIND_FOREIGN_TABLE))
		return NULL;
	foreach (cell, readings)
	{
		Reading *reading = lfirst(cell);

		/*
		 * Two kinds of reading in a subquery's test get no check: any in a
		 * read, and one whose subject may be a parameter of that test.  Such a
		 * parameter has no value outside the test.
		 */
		if (reading->is_in_subplan &&
			(kind == CHECK_READ || is_costly(reading->subject, NULL)))
			return NULL;
		is_repeatable &= !reading->is_in_subplan;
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
		return bypass_check(check, expression, first->subject);
	return check;
}

/* Removes from a list all readings of its first subject, and returns them. */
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
 * later time.  In a read, "time = x" is harmless too: if x is an undated row's
 * exact time, the user can only have got x from such a row.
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
 * Returns true if one of the RestrictInfos already excludes undated numbers,
 * by "id >= c", "id > c" or "id = c" with a constant c that is dated.
 */
static bool
is_kept_out(Node *id, List *restrictions)
{
	ListCell *cell;

	foreach (cell, restrictions)
	{
		OpExpr *clause = (OpExpr *) lfirst_node(RestrictInfo, cell)->clause;
		Const  *limit =
			 is_opclause(clause) ? (Const *) get_rightop(clause) : NULL;

		if (limit != NULL && IsA(limit, Const) &&
			limit->consttype == INT8OID && !limit->constisnull &&
			DatumGetInt64(limit->constvalue) >= FIRST_DATED_ID &&
			equal(get_leftop(clause), id) &&
			get_op_opfamily_strategy(clause->opno, btree_family_of(INT8OID)) >=
				BTEqualStrategyNumber)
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
	List *checks = NIL;
	List *readings;

	if (kind == CHECK_CHANGE)
		condition = readings_spell_out_rows(condition);
	readings = readings_in(condition);
	while (readings != NIL)
	{
		List *same = take_one_subject(&readings);
		Node *check;

		if (!are_harmless(same, kind) &&
			!is_kept_out(((Reading *) linitial(same))->subject,
						 restrictions) &&
			(check = check_of_expression(condition.expression, same, kind)) !=
				NULL)
			checks = lappend(checks, check);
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
 * Collects the checks for a value.  A check evaluates the value more than
 * once.  So if the value is volatile or returns a set, we check its largest
 * parts that are neither.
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
	readings = readings_in(source_beside(search->value, node));
	while (readings != NIL)
	{
		Node *check = check_of_expression(node, take_one_subject(&readings),
										  search->kind);

		if (check != NULL)
			search->checks =
				lappend(search->checks,
						bypass_check(check, search->value.expression, node));
	}
	return false;
}

/*
 * Returns the checks that a value, or each value in a list, does not depend on
 * the false time of an undated number.  The kind is CHECK_VALUE or
 * CHECK_SUMMAND.
 */
List *
checks_of_value(Source value, CheckKind kind)
{
	ValueSearch search = {readings_spell_out_rows(value), kind};

	check_parts(search.value.expression, &search);
	return search.checks;
}
