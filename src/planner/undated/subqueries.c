/*
 * subqueries.c
 *	  Checking a time that is compared with the rows of a subquery.
 *
 * In "time < ALL (subquery)" or "x > ANY (SELECT time ...)", the comparison is
 * called the subquery's test.  It is evaluated once for each of the subquery's
 * rows, so its checks must be inside it too.  But they should run only after
 * the statement's other conditions.  So our check is a second run of the
 * subquery, with the checks in its test, whose result is ignored.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"

#include "planner/undated/check.h"

typedef struct TestSearch
{
	Source	  whole;
	CheckKind kind;
	bool	  is_positive; /* in a condition, with only AND and OR above */
	List	**checks;
} TestSearch;

/*
 * Returns a test with its checks, or NULL if it needs none.  Under NOT or the
 * like, failing a test by a false time is as bad as passing it.  A read may do
 * that, since it is how a search for recent rows leaves an undated row out.
 */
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
	if (search->kind == CHECK_READ)
		return NULL;
	checks = checks_of_value(test, search->kind == CHECK_CHANGE ||
										   search->kind == CHECK_VALUE ?
									   CHECK_VALUE :
									   CHECK_SUMMAND);
	return checks != NIL ? make_ands_explicit(list_concat(checks, original)) :
						   NULL;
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
	again = copyObject(plan);
	again->testexpr = (Node *) copyObject(checked);
	check =
		(Node *) make_orclause(list_make2(again, makeBoolConst(true, false)));

	/* A column of the outer row tells beforehand whether the run is needed. */
	readings = readings_in(test);
	if (list_length(readings) == 1 &&
		IsA(((Reading *) linitial(readings))->subject, Var))
		check = check_unless_dated(check, linitial(readings));
	*search->checks =
		lappend(*search->checks,
				bypass_check(check, search->whole.expression, (Node *) plan));
}

static bool
find_tests(Node *node, void *context)
{
	TestSearch search = *(TestSearch *) context;
	SubPlan	  *plan = (SubPlan *) node;

	if (node == NULL)
		return false;
	if (IsA(plan, SubPlan) && plan->testexpr != NULL && !plan->useHashTable)
		check_test(&search, plan);
	if (readings_is_input(node))
		return false;
	search.is_positive &= is_andclause(node) || is_orclause(node);
	return expression_tree_walker(node, find_tests, &search);
}

/* Returns the checks for the subqueries' tests in a condition or a value. */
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
