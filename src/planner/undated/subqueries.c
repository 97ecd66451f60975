/*
 * subqueries.c
 *	  Checking a time that is compared with the rows of a subquery.
 *
 * In "time < ALL (subquery)" or "x > ANY (SELECT time ...)", the comparison is
 * called the subquery's test.  The test is evaluated once for each of the
 * subquery's rows, so the checks must be inside the test to see those rows.
 * But checks should run only after the statement's other conditions have
 * passed.  So we leave the original subquery alone, and run a copy of it
 * afterwards, with the checks added to the copy's test.  The copy's result is
 * ignored.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"

#include "planner/undated/check.h"

typedef struct TestSearch
{
	Source	  whole;
	CheckKind kind;
	bool	  is_positive; /* in a condition, with only AND and OR above */
	List	**checks;
} TestSearch;

static void
add_check(const TestSearch *search, SubPlan *plan, Node *check)
{
	*search->checks = lappend(
		*search->checks, bypass_check(check, search->whole, (Node *) plan));
}

/*
 * Returns the kind of check for a test whose false result matters as much as
 * its true result, because the test is under NOT or is part of a value.
 *
 * In the condition of a change, we use CHECK_VALUE.  Elsewhere we use the more
 * lenient CHECK_SUMMAND, which passes an undated row if the test treats the
 * row as it would treat a null time.  A search for recent rows may therefore
 * leave undated rows out without an error.
 */
static CheckKind
value_kind(const TestSearch *search)
{
	return search->kind == CHECK_CHANGE ? CHECK_VALUE : CHECK_SUMMAND;
}

/* Returns a test with its checks, or NULL if it needs none. */
static Expr *
checked_test(const TestSearch *search, Source test)
{
	List *original = list_make1(test.expression);
	List *checks;

	if (search->is_positive)
	{
		checks = checks_of_condition(test, search->kind, NIL);
		return checks != NIL ? checks_after(original, checks) : NULL;
	}
	checks = search->kind != CHECK_READ ?
				 checks_of_value(test, value_kind(search)) :
				 NIL;
	return checks != NIL ? make_ands_explicit(list_concat(checks, original)) :
						   NULL;
}

/*
 * Adds checks for the test of a volatile subquery, which must not be run
 * again.  If the time comes from the outer query's row, we refuse the
 * statement when that row is undated.  Otherwise we refuse the statement if
 * the column holds any undated number.  A read is not checked.
 */
static void
check_bluntly(const TestSearch *search, SubPlan *plan, List *readings)
{
	ListCell *cell;

	foreach (cell, search->kind != CHECK_READ ? readings : NIL)
	{
		Reading *reading = lfirst(cell);

		add_check(search, plan,
				  IsA(reading->subject, Var) ?
					  check_of_subject(reading, search->kind) :
					  check_of_column(reading, CHECK_COLUMN));
	}
}

static void
check_test(const TestSearch *search, SubPlan *plan)
{
	Source test =
		source_beside(level_with_results(search->whole, plan), plan->testexpr);
	Expr	*checked = checked_test(search, test);
	SubPlan *again;
	List	*readings;
	Node	*check;

	if (checked == NULL)
		return;
	readings = readings_in(test);
	if (expression_is_volatile(search->whole, plan))
	{
		if (!subquery_is_decided(search->whole, plan))
			check_bluntly(search, plan, readings);
		return;
	}
	again = copyObject(plan);
	again->testexpr = (Node *) copyObject(checked);
	check =
		(Node *) make_orclause(list_make2(again, makeBoolConst(true, false)));

	/*
	 * The check runs the subquery a second time.  If the test's only time
	 * comes from the outer query's row, we skip that unless the row is
	 * undated.
	 */
	if (list_length(readings) == 1 &&
		IsA(((Reading *) linitial(readings))->subject, Var))
		check = check_unless_dated(check, linitial(readings));
	add_check(search, plan, check);
}

/*
 * Checks the test of a hashed subquery.  Such a test consists of equalities,
 * each with a value of the outer row on its left.  A read needs no check of an
 * equality; see are_harmless in check.c.  In any other statement, we check
 * each left-hand value.
 */
static void
check_hashed_test(const TestSearch *search, SubPlan *plan)
{
	ListCell *equality;
	ListCell *cell;

	foreach (equality, search->kind != CHECK_READ ?
						   make_ands_implicit((Expr *) plan->testexpr) :
						   NIL)
	{
		Source value =
			source_beside(search->whole, get_leftop(lfirst(equality)));

		foreach (cell, checks_of_value(value, value_kind(search)))
			add_check(search, plan, lfirst(cell));
	}
}

static bool
find_tests(Node *node, void *context)
{
	TestSearch search = *(TestSearch *) context;
	SubPlan	  *plan = (SubPlan *) node;

	if (node == NULL)
		return false;
	if (IsA(plan, SubPlan) && plan->testexpr != NULL &&
		!readings_mention_first_dated_id(search.whole.expression))
		(plan->useHashTable ? check_hashed_test : check_test)(&search, plan);
	if (readings_is_input(node))
		return false;
	search.is_positive &= is_andclause(node) || is_orclause(node);
	return expression_tree_walker(node, find_tests, &search);
}

/*
 * Returns true if the query level "own", or any level nested in it, calls a
 * volatile function.
 */
static bool
has_volatile_level(const PlannerInfo *own)
{
	ListCell *cell;

	foreach (cell, own->glob->subroots)
	{
		PlannerInfo *other = lfirst(cell);
		PlannerInfo *above = other;

		while (above != NULL && above != own)
			above = above->parent_root;
		if (above == own && contain_volatile_functions((Node *) other->parse))
			return true;
	}
	return false;
}

static bool
runs_volatile_subquery(Node *node, void *level)
{
	return node != NULL &&
		   ((IsA(node, SubPlan) &&
			 has_volatile_level(
				 level_of_subplan(*(Source *) level, (SubPlan *) node)
					 .root)) ||
			expression_tree_walker(node, runs_volatile_subquery, level));
}

/* Like contain_volatile_functions, but also looks inside subqueries. */
bool
expression_is_volatile(Source level, void *expression)
{
	return contain_volatile_functions(expression) ||
		   runs_volatile_subquery(expression, &level);
}

/*
 * Returns true if a subquery, or the expression around it, contains
 * FIRST_DATED_ID.  The error's hints advise that, so we assume that the user
 * has decided what becomes of the undated rows.
 */
bool
subquery_is_decided(Source whole, const SubPlan *plan)
{
	Query *query = level_of_subplan(whole, plan).query;

	return readings_mention_first_dated_id((Node *) list_make3(
		whole.expression, query->targetList, query->jointree));
}

/*
 * Returns the checks for the subqueries' tests in a condition or a value.
 * There are none if the expression names the first dated ID, because we then
 * assume that the user has decided what becomes of the undated rows.
 */
List *
checks_of_subquery_tests(Source expression, CheckKind kind)
{
	List *checks = NIL;

	find_tests(expression.expression,
			   &(TestSearch){expression, kind,
							 kind == CHECK_READ || kind == CHECK_CHANGE,
							 &checks});
	return checks;
}
