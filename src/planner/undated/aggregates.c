/*
 * aggregates.c
 *	  Checking the times that go into aggregates and window functions.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/fmgroids.h"

#include "compat.h"
#include "planner/undated/level.h"

typedef struct AggregateSearch
{
	PlannerInfo *root;
	List		*visited; /* needed because the planner's lists share nodes */
	bool		 has_changed_aggregate;
} AggregateSearch;

/* Returns true for count(x), which asks only whether each x is null. */
static bool
only_counts(const Node *function)
{
	return IsA(function, Aggref) &&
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
	 * A function such as min or max returns one of its input times unchanged.
	 * We can trace that time, so we check it where it is used.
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

/* Adds the checks of window functions to the level's output. */
static bool
check_windows(Node *node, void *root)
{
	WindowFunc *function = (WindowFunc *) node;

	if (node == NULL || !IsA(node, WindowFunc))
		return expression_tree_walker(node, check_windows, root);
	level_add_to_output(root, keys_checks_of_window(root, function));
	level_add_to_output(root, checks_of_arguments(root, node, function->args));
	level_add_to_output(
		root,
		checks_of_value(source_beside(level_of(root), function->aggfilter),
						CHECK_SUMMAND));
	return false;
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

	if (node == NULL || list_member_ptr(search->visited, node))
		return false;
	if (IsA(node, Aggref))
	{
		search->visited = lappend(search->visited, node);
		search->has_changed_aggregate |=
			check_aggregate(search->root, (Aggref *) node);
		return false;
	}
	return expression_tree_walker(node, check_aggregates, search);
}

/*
 * Adds checks to the level's aggregates and window functions.  The
 * planner finds an aggregate's result by comparing expressions.  So all copies
 * of an aggregate must change in the same way, including those in sort keys.
 */
void
aggregates_add_checks(PlannerInfo *root)
{
	AggregateSearch search = {root};
	ListCell *class;
	ListCell *member;

	if (root->parse->hasAggs)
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
	if (root->parse->hasWindowFuncs && level_values_matter(root))
		check_windows((Node *) root->parse->targetList, root);

	/*
	 * Stop the planner from aggregating below a join.  To do that, it would
	 * use copies of the aggregates that it made before we added the checks.
	 */
	if (search.has_changed_aggregate)
		forgo_eager_aggregation(root);
}
