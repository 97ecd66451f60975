/*
 * aggregates.c
 *	  Checking the times that go into groups, aggregates and windows.
 */
#include "postgres.h"

#include "catalog/pg_aggregate.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/prep.h"
#include "utils/fmgroids.h"

#include "compat.h"
#include "planner/undated/level.h"

typedef struct AggregateSearch
{
	PlannerInfo *root;
	List		*visited; /* needed because the planner's lists share nodes */
	List		*window_checks;
	bool		 has_changed_aggregate;
} AggregateSearch;

/* Returns true for count(x), which asks only whether each x is null. */
static bool
only_counts(const Node *function)
{
	return function != NULL && IsA(function, Aggref) &&
		   ((const Aggref *) function)->aggfnoid == F_COUNT_ANY &&
		   ((const Aggref *) function)->aggdistinct == NIL;
}

/* Returns the checks for the arguments of an aggregate or window function. */
static List *
checks_of_arguments(PlannerInfo *root, Node *function, List *arguments)
{
	Node  *first = arguments != NIL ? linitial(arguments) : NULL;
	Source level = level_of(root);

	if (first == NULL || !level_values_matter(root))
		return NIL;
	if (IsA(first, TargetEntry))
		first = (Node *) ((TargetEntry *) first)->expr;

	/*
	 * The min or max of a time can be traced, so we check it where it is used.
	 */
	if (source_passes_on(function) &&
		readings_is_bare_time(source_beside(level, first)))
		return NIL;
	if (only_counts(function) &&
		(readings_is_bare_time(source_beside(level, first)) ||
		 source_is_whole_row(first) || IsA(first, RowExpr)))
		return NIL;
	return checks_of_value(source_beside(level, arguments), CHECK_SUMMAND);
}

/* Returns true if one of the expressions is the ID that the reading reads. */
static bool
has_id_of(PlannerInfo *root, List *expressions, const Reading *reading)
{
	ListCell *cell;
	ListCell *source;

	foreach (cell, expressions)
	{
		foreach (source,
				 columns_of(source_beside(level_of(root), lfirst(cell))))
		{
			Column *column = lfirst(source);

			if (column->relid == reading->relid &&
				column->number == reading->number)
				return true;
		}
	}
	return false;
}

/*
 * Returns the keys of a GROUP BY, DISTINCT or PARTITION BY that may put rows
 * together by a false time.  A job that removes duplicates would take all the
 * undated rows for one day's.  That cannot happen if the ID is a key too.
 */
static List *
keys_to_check(PlannerInfo *root, List *clauses)
{
	List	 *keys = get_sortgrouplist_exprs(clauses, root->parse->targetList);
	List	 *doubtful = NIL;
	ListCell *cell;
	ListCell *reading;

	foreach (cell, level_values_matter(root) ? keys : NIL)
	{
		foreach (reading,
				 readings_in(source_beside(level_of(root), lfirst(cell))))
		{
			if (!has_id_of(root, keys, lfirst(reading)))
				doubtful = list_append_unique_ptr(doubtful, lfirst(cell));
		}
	}
	return doubtful;
}

static List *
checks_of_keys(PlannerInfo *root, List *clauses)
{
	return checks_of_value(
		source_beside(level_of(root), keys_to_check(root, clauses)),
		CHECK_SUMMAND);
}

static List *
checks_of_window(PlannerInfo *root, WindowFunc *function)
{
	List *checks = list_concat(
		checks_of_arguments(root, (Node *) function, function->args),
		checks_of_arguments(root, NULL,
							make_ands_implicit(function->aggfilter)));
	ListCell *cell;

	foreach (cell, root->parse->windowClause)
	{
		WindowClause *window = lfirst(cell);

		if (window->winref == function->winref)
			checks = list_concat(
				checks, checks_of_keys(root, window->partitionClause));
	}
	return checks;
}

/*
 * Adds "bool_and(tests)" to the level's aggregates, and returns a test that it
 * is not false.  It is null for the total of a ROLLUP over no rows.
 */
static Expr *
add_bool_and(PlannerInfo *root, List *tests)
{
	Aggref *all = makeNode(Aggref);

	all->aggfnoid = F_BOOL_AND;
	all->aggtype = BOOLOID;
	all->aggargtypes = list_make1_oid(BOOLOID);
	all->args =
		list_make1(makeTargetEntry(make_ands_explicit(tests), 1, NULL, false));
	all->aggkind = AGGKIND_NORMAL;
	all->aggno = all->aggtransno = all->location = -1;
	preprocess_aggrefs(root, (Node *) all);
	root->parse->hasAggs = true;
	return check_boolean_test((Expr *) all, IS_NOT_FALSE);
}

/*
 * Returns the checks of GROUP BY's keys.
 *
 * A group can mix undated rows with minted ones, and its output shows only one
 * of those rows.  So an aggregate must test every row.  But HAVING or LIMIT
 * may yet leave the group out, so we refuse only when the group is output.
 */
static List *
checks_of_groups(PlannerInfo *root)
{
	List	 *checks = NIL;
	ListCell *cell;

	foreach (cell, keys_to_check(root, root->parse->groupClause))
	{
		Source key = source_beside(level_of(root), lfirst(cell));
		List  *tests = checks_of_value(key, CHECK_KEY);

		if (tests != NIL)
			checks =
				lappend(checks, make_orclause(list_make2(
									add_bool_and(root, tests),
									check_of_column(linitial(readings_in(key)),
													CHECK_VALUE))));
	}
	return checks;
}

/*
 * Adds checks to an aggregate's FILTER, which sees each of its input rows.
 * Returns true if it added any.
 */
static bool
check_aggregate(PlannerInfo *root, Aggref *aggregate)
{
	List *checks = list_concat(
		level_condition_checks(root, make_ands_implicit(aggregate->aggfilter),
							   NIL),
		checks_of_arguments(root, (Node *) aggregate, aggregate->args));

	if (checks != NIL)
		aggregate->aggfilter =
			checks_after(make_ands_implicit(aggregate->aggfilter), checks);
	return checks != NIL;
}

static bool
check_aggregates(Node *node, void *context)
{
	AggregateSearch *search = context;
	WindowFunc		*window = (WindowFunc *) node;

	if (node == NULL || list_member_ptr(search->visited, node))
		return false;
	if (IsA(node, Aggref))
	{
		search->visited = lappend(search->visited, node);
		search->has_changed_aggregate |=
			check_aggregate(search->root, (Aggref *) node);
		return false;
	}
	expression_tree_walker(node, check_aggregates, search);
	if (IsA(window, WindowFunc) && !list_member(search->visited, window))
	{
		search->visited = lappend(search->visited, window);
		search->window_checks = list_concat(
			search->window_checks, checks_of_window(search->root, window));
	}
	return false;
}

/*
 * Adds checks to the level's groups, aggregates and window functions.  The
 * planner finds an aggregate's result by comparing expressions.  So all copies
 * of an aggregate must change in the same way, including those in sort keys.
 */
void
aggregates_add_checks(PlannerInfo *root)
{
	AggregateSearch search = {root};
	List		   *of_groups;
	ListCell *class;
	ListCell *member;

	if (root->parse->hasAggs || root->parse->hasWindowFuncs)
	{
		check_aggregates((Node *) root->processed_tlist, &search);
		check_aggregates(root->parse->havingQual, &search);
		foreach (class, root->eq_classes)
		{
			foreach (member, lfirst_node(EquivalenceClass, class)->ec_members)
				check_aggregates(
					(Node *) lfirst_node(EquivalenceMember, member)->em_expr,
					&search);
		}
	}
	of_groups = checks_of_groups(root);
	level_add_to_output(root, of_groups);
	level_add_to_output(root, search.window_checks);
	level_add_to_output(root,
						checks_of_keys(root, root->parse->distinctClause));

	/*
	 * To aggregate below a join, the planner would use a list of the
	 * aggregates that it made before we changed them.
	 */
	if (search.has_changed_aggregate || of_groups != NIL)
		forgo_eager_aggregation(root);
}
