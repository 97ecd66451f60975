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
	List		*window_checks;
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

static List *
checks_of_window(PlannerInfo *root, WindowFunc *function)
{
	Source filter = source_beside(level_of(root), function->aggfilter);

	if (!level_values_matter(root))
		return NIL;
	return list_concat(keys_checks_of_window(root, function),
					   list_concat(checks_of_arguments(root, (Node *) function,
													   function->args),
								   checks_of_value(filter, CHECK_SUMMAND)));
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
	level_add_to_output(root, search.window_checks);

	/*
	 * To aggregate below a join, the planner would use a list of the
	 * aggregates that it made before we changed them.
	 */
	if (search.has_changed_aggregate)
		forgo_eager_aggregation(root);
}
