/*
 * correlated.c
 *	  Checking a time that is passed into a correlated subquery.
 *
 * PostgreSQL plans the subqueries in expressions before those in FROM.
 * Suppose that a statement reads its IDs only inside a subquery in FROM, such
 * as a view with LIMIT.  Our hooks are then not yet active when the subqueries
 * in expressions are planned, so those subqueries get no checks.
 *
 * We put a check in the outer query instead.  For an undated row, the check
 * runs the subquery again with the present in place of the false time, and
 * refuses the row if the outcome changes; see proofs_of.  A read gets no such
 * check, because a read is judged by the first minted ID, and not by the
 * present.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/fmgroids.h"
#include "utils/timestamp.h"

#include "planner/undated/check.h"

typedef struct Replacement
{
	Source level;
	Node  *subject;
	Node  *time;
} Replacement;

/*
 * Returns the SubPlan if the node is a subquery, or else NULL.  For an
 * AlternativeSubPlan we return the first alternative, because that is the one
 * that takes arguments from the outer query.
 */
static SubPlan *
plan_of(Node *node)
{
	if (IsA(node, AlternativeSubPlan))
		node = linitial(((AlternativeSubPlan *) node)->subplans);
	return IsA(node, SubPlan) ? (SubPlan *) node : NULL;
}

/* Collects the subqueries that take arguments. */
static bool
find_subqueries(Node *node, void *found)
{
	SubPlan *plan = node != NULL ? plan_of(node) : NULL;

	if (plan != NULL && plan->args != NIL)
		*(List **) found = lappend(*(List **) found, node);
	if (node == NULL || readings_is_input(node) ||
		(IsA(node, TargetEntry) && ((TargetEntry *) node)->resjunk))
		return false;
	return expression_tree_walker(node, find_subqueries, found);
}

/*
 * Builds "now() - interval '1 ms'" to serve as the present.  We subtract a
 * millisecond because we assume that every row is older than now().
 */
static Node *
the_present(void)
{
	Interval *tick = palloc0(sizeof(Interval));
	Expr *now = (Expr *) makeFuncExpr(F_NOW, TIMESTAMPTZOID, NIL, InvalidOid,
									  InvalidOid, COERCE_EXPLICIT_CALL);

	tick->time = 1000;
	return (Node *) makeFuncExpr(
		F_TIMESTAMPTZ_MI_INTERVAL, TIMESTAMPTZOID,
		list_make2(now,
				   makeConst(INTERVALOID, -1, InvalidOid, sizeof(Interval),
							 IntervalPGetDatum(tick), false, false)),
		InvalidOid, InvalidOid, COERCE_EXPLICIT_CALL);
}

static Source
arguments_of(Source level, const SubPlan *plan)
{
	return readings_spell_out_rows(source_beside(level, plan->args));
}

static Node *
replace_subject(Node *node, void *context)
{
	Replacement *replacement = context;

	if (node == NULL)
		return NULL;
	if (equal(node, replacement->subject))
		return copyObject(replacement->time);
	if (IsA(node, SubPlan))
	{
		SubPlan *plan = copyObject((SubPlan *) node);

		plan->args =
			(List *) arguments_of(replacement->level, plan).expression;
		node = (Node *) plan;
	}
	else if (readings_is_input(node) && plan_of(node) == NULL)
		return copyObject(node);
	return expression_tree_mutator(node, replace_subject, replacement);
}

/* Returns a copy of an expression, with a time in place of the subject. */
static Node *
at_time(Source expression, Node *subject, Node *time)
{
	return replace_subject(expression.expression,
						   &(Replacement){expression, subject, time});
}

static Node *
as_row(Node *value)
{
	RowExpr *row = makeNode(RowExpr);

	row->args = list_make1(value);
	row->row_typeid = RECORDOID;
	row->colnames = list_make1(makeString("value"));
	row->location = -1;
	return (Node *) row;
}

/*
 * Builds a test that two values are identical.  We wrap each value in a row,
 * because record_image_eq works even for a type that has no equality operator.
 */
static Node *
make_same_test(Node *a, Node *b)
{
	return (Node *) makeFuncExpr(F_RECORD_IMAGE_EQ, BOOLOID,
								 list_make2(as_row(copyObject(a)), as_row(b)),
								 InvalidOid, InvalidOid, COERCE_EXPLICIT_CALL);
}

/*
 * Returns a list of boolean expressions.  If any of them is true for a row,
 * the row's false time does not affect the outcome.
 *
 * A condition must still hold with the present in place of the false time.
 * For a value, the subquery's result must stay the same when the false time is
 * replaced by null, or else when it is replaced by the present.  We accept
 * null so that a search for recent rows may leave out an undated row, just as
 * it would leave out a row with a null time.
 */
static List *
proofs_of(Source whole, Node *subquery, Node *subject, CheckKind kind)
{
	Source value = source_beside(whole, subquery);
	Node  *null = (Node *) makeNullConst(TIMESTAMPTZOID, -1, InvalidOid);

	if (kind == CHECK_CHANGE)
		return list_make1(at_time(whole, subject, the_present()));
	return list_make2(
		make_same_test(subquery, at_time(value, subject, null)),
		make_same_test(subquery, at_time(value, subject, the_present())));
}

/*
 * Returns the check for one time that is passed into a subquery, or NULL if no
 * check is needed.
 *
 * We cannot rerun anything volatile.  Nor can we rerun the subquery of "SET
 * (a, b) = (SELECT ...)", because it delivers its results by setting
 * parameters.  In those cases we refuse each undated row, unless the
 * expression or the subquery names the first dated ID, as the error's hints
 * advise.
 */
static Node *
check_of_argument(Source whole, Node *subquery, const Reading *reading,
				  CheckKind kind)
{
	SubPlan *plan = plan_of(subquery);
	Node	*refusal = check_of_subject(reading, kind);

	if (plan->subLinkType == MULTIEXPR_SUBLINK ||
		expression_is_volatile(whole, kind == CHECK_CHANGE ? whole.expression :
															 subquery))
		return subquery_is_decided(whole, plan) ? NULL : refusal;
	return check_unless_dated(
		(Node *) make_orclause(lappend(
			proofs_of(whole, subquery, reading->subject, kind), refusal)),
		reading);
}

/* Returns the checks for the subqueries in a condition or a value. */
List *
checks_of_correlated(Source whole, CheckKind kind)
{
	List	 *subqueries = NIL;
	List	 *checks = NIL;
	ListCell *subquery;
	ListCell *cell;

	if (kind != CHECK_READ)
		find_subqueries(whole.expression, &subqueries);
	foreach (subquery, subqueries)
	{
		foreach (cell,
				 readings_in(arguments_of(whole, plan_of(lfirst(subquery)))))
		{
			Reading *reading = lfirst(cell);
			Node	*check =
				   exprType(reading->subject) == TIMESTAMPTZOID ?
					   check_of_argument(whole, lfirst(subquery), reading, kind) :
					   NULL;

			if (check != NULL)
				checks = lappend(checks,
								 bypass_check(check, whole, lfirst(subquery)));
		}
	}
	return checks;
}
