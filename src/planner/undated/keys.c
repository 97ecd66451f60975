/*
 * keys.c
 *	  Checking a GROUP BY, DISTINCT or PARTITION BY whose keys read a time.
 *
 * Undated numbers all read as nearly the same time.  So a job that removes
 * each day's duplicates would keep just one of their rows, and daily totals
 * would count them in the wrong group.
 */
#include "postgres.h"

#include "catalog/pg_aggregate.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/prep.h"
#include "parser/parse_clause.h"
#include "parser/parsetree.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "compat.h"
#include "planner/functions.h"
#include "planner/undated/level.h"

/* Returns true if a key comes from no column but the ID that is read. */
static bool
is_id_of(Source key, const Reading *reading)
{
	List	 *columns = columns_of(key);
	ListCell *cell;

	foreach (cell, columns)
	{
		Source column = ((Column *) lfirst(cell))->source;

		if (column.query != reading->origin.query ||
			!equal(column.expression, reading->origin.expression))
			return false;
	}
	return columns != NIL;
}

/*
 * Returns true if a condition in the join tree excludes the rows in which "id"
 * is undated.  We look only at conditions that every changed row must pass.
 */
static bool
keeps_out(Node *node, void *id)
{
	if (node == NULL)
		return false;
	if (IsA(node, JoinExpr))
		return keeps_out(((JoinExpr *) node)->larg, id);
	if (IsA(node, FromExpr) || IsA(node, List) || is_andclause(node))
		return expression_tree_walker(node, keeps_out, id);
	return condition_keeps_out(node, id);
}

/*
 * Returns true if the statement changes the very table whose time is read, and
 * its own conditions keep that table's undated rows out.
 */
static bool
spares_undated_rows(const PlannerInfo *root, const Reading *reading)
{
	Query *query;

	while (root->parse->commandType == CMD_SELECT && root->parent_root != NULL)
		root = root->parent_root;
	query = root->parse;
	return query->resultRelation != 0 &&
		   rt_fetch(query->resultRelation, query->rtable)->relid ==
			   reading->relid &&
		   keeps_out((Node *) query->jointree,
					 makeVar(query->resultRelation, reading->number,
							 get_atttype(reading->relid, reading->number), -1,
							 InvalidOid, 0));
}

/*
 * Returns true if a key that reads this time needs a test.  No test is needed
 * if the ID itself is also a key, since rows with different IDs then never
 * share a group.  Nor is one needed if the statement leaves the undated rows
 * unchanged.
 */
static bool
needs_test(PlannerInfo *root, List *keys, const Reading *reading)
{
	ListCell *key;

	foreach (key, keys)
	{
		if (is_id_of(source_beside(level_of(root), lfirst(key)), reading))
			return false;
	}
	return !spares_undated_rows(root, reading);
}

/*
 * Returns tests that are false for a row whose key depends on a false time.
 * The tests raise no error themselves.  If there are any, we set *refusal to a
 * check that raises the error, for the caller to evaluate when a test fails.
 * The error names the ID column that the last tested key reads.
 */
static List *
tests_of_keys(PlannerInfo *root, List *clauses, Node **refusal)
{
	List	 *keys = get_sortgrouplist_exprs(clauses, root->parse->targetList);
	List	 *tests = NIL;
	ListCell *key;
	ListCell *cell;

	foreach (key, keys)
	{
		Source value = source_beside(level_of(root), lfirst(key));

		foreach (cell, readings_in(value))
		{
			if (!needs_test(root, keys, lfirst(cell)))
				continue;
			tests = list_concat(tests, checks_of_value(value, CHECK_KEY));
			*refusal = check_of_column(lfirst(cell),
									   level_value_kind(root) == CHECK_VALUE ?
										   CHECK_GROUP :
										   CHECK_ROLLUP);
			break;
		}
	}
	return tests;
}

/* Builds "number = 1", for a bigint. */
static Expr *
is_one(void *number)
{
	return (Expr *) makeFuncExpr(F_INT8EQ, BOOLOID,
								 list_make2(number, make_bigint_constant(1)),
								 InvalidOid, InvalidOid, COERCE_EXPLICIT_CALL);
}

/*
 * Returns the checks of a window's PARTITION BY.  A row passes if the function
 * is row_number, rank, dense_rank or count(*) and returns 1, since the row has
 * then not been taken for another row's duplicate.
 */
List *
keys_checks_of_window(PlannerInfo *root, WindowFunc *function)
{
	List	 *arms = NIL;
	Node	 *refusal = NULL;
	List	 *tests = NIL;
	ListCell *cell;

	foreach (cell, root->parse->windowClause)
	{
		WindowClause *window = lfirst(cell);

		if (window->winref == function->winref)
			tests = tests_of_keys(root, window->partitionClause, &refusal);
	}
	if (tests == NIL)
		return NIL;
	if (function->winfnoid == F_ROW_NUMBER || function->winfnoid == F_RANK_ ||
		function->winfnoid == F_DENSE_RANK_ || function->winfnoid == F_COUNT_)
		arms = list_make1(is_one(copyObject(function)));
	arms = list_concat(arms, list_make2(make_ands_explicit(tests), refusal));
	return list_make1(
		bypass_check((Node *) make_orclause(arms),
					 source_beside(level_of(root), root->parse->targetList),
					 (Node *) function));
}

/* Adds an aggregate to the level.  "argument" is NULL for count(*). */
static Expr *
add_aggregate(PlannerInfo *root, Oid function, Oid type, Expr *argument)
{
	Aggref *aggregate = makeNode(Aggref);

	aggregate->aggfnoid = function;
	aggregate->aggtype = type;
	aggregate->aggstar = argument == NULL;
	if (argument != NULL)
	{
		aggregate->aggargtypes = list_make1_oid(type);
		aggregate->args =
			list_make1(makeTargetEntry(argument, 1, NULL, false));
	}
	aggregate->aggkind = AGGKIND_NORMAL;
	aggregate->aggno = aggregate->aggtransno = aggregate->location = -1;
	preprocess_aggrefs(root, (Node *) aggregate);
	root->parse->hasAggs = true;

	/* Do not aggregate below a join; aggregates_add_checks says why. */
	forgo_eager_aggregation(root);
	return (Expr *) aggregate;
}

/*
 * Checks GROUP BY.  A group can mix undated rows with minted ones, and its
 * output shows only one of those rows, so an aggregate must test them all.  A
 * group of one row passes, since nothing has been put together.
 *
 * A statement that only adds rows, such as INSERT, is refused only for a group
 * that HAVING and LIMIT let through.  But a DELETE or UPDATE may pick rows
 * because their group was left out, so there the check comes before HAVING.
 */
static void
check_groups(PlannerInfo *root)
{
	Query *query = root->parse;
	Node  *refusal = NULL;
	List  *tests = tests_of_keys(root, query->groupClause, &refusal);
	Expr  *all_pass;
	Expr  *check;

	if (tests == NIL)
		return;
	all_pass =
		add_aggregate(root, F_BOOL_AND, BOOLOID, make_ands_explicit(tests));
	check = make_orclause(list_make3(
		check_boolean_test(all_pass, IS_NOT_FALSE),
		is_one(add_aggregate(root, F_COUNT_, INT8OID, NULL)), refusal));
	if (level_value_kind(root) == CHECK_SUMMAND)
		level_add_to_output(root, list_make1(check));
	else
		query->havingQual = (Node *) list_make1(
			make_ands_explicit(lcons(check, (List *) query->havingQual)));
}

static void
check_distinct(PlannerInfo *root)
{
	Node *refusal = NULL;
	List *tests = tests_of_keys(root, root->parse->distinctClause, &refusal);

	if (tests == NIL)
		return;
	level_add_to_output(root, list_make1(make_orclause(list_make2(
								  make_ands_explicit(tests), refusal))));

	/*
	 * Under LIMIT, the planner does not compute a costly column until the
	 * duplicates are gone, unless the column is a sort key.  For a DELETE or
	 * UPDATE, the check must see the duplicates too, so we give it a sort
	 * group reference, as if it were a sort key.
	 */
	if (level_value_kind(root) == CHECK_VALUE)
		assignSortGroupRef(llast(root->processed_tlist),
						   root->processed_tlist);
}

/* Adds the checks of a level's GROUP BY and DISTINCT. */
void
keys_add_checks(PlannerInfo *root)
{
	if (!level_values_matter(root))
		return;
	check_groups(root);
	check_distinct(root);
}
