/*
 * recheck.c
 *	  Keeping a time search from counting, or being tested, twice.
 *
 * search.c leaves a condition on the time beside bounds on the ID that select
 * the same rows.  Each needs its own selectivity while scan paths are built,
 * for the cost of the index that it can use.  After that, one is enough.
 */
#include "postgres.h"

#include "optimizer/cost.h"
#include "optimizer/pathnode.h"
#include "utils/lsyscache.h"

#include "planner/comparison.h"
#include "planner/functions.h"
#include "planner/planner.h"

/* A restriction on the time, and its bounds among the same restrictions. */
typedef struct Bounded
{
	RestrictInfo *restriction;
	Comparison	  comparison;
	List		 *bounds;
} Bounded;

/* Finds each condition on the time that has all its bounds beside it. */
static List *
find_bounded(PlannerInfo *root, List *restrictions, Index relid)
{
	List	 *all_bounded = NIL;
	ListCell *cell;
	ListCell *bound;

	foreach (cell, restrictions)
	{
		Bounded found = {.restriction = lfirst(cell)};

		if (!comparison_match(root, (Node *) found.restriction->clause, relid,
							  &found.comparison))
			continue;
		foreach (bound, comparison_bounds(root, &found.comparison))
			found.bounds = lappend(
				found.bounds,
				find_bound(restrictions, found.restriction, lfirst(bound)));
		if (found.bounds != NIL && !list_member_ptr(found.bounds, NULL))
			all_bounded = lappend(all_bounded, memcpy(palloc(sizeof(found)),
													  &found, sizeof(found)));
	}
	return all_bounded;
}

/* Sets the cached selectivity, so that estimates from now on ignore it. */
static void
leave_out_of_estimates(RestrictInfo *restriction)
{
	restriction->norm_selec = 1;
	restriction->outer_selec = 1;
}

/*
 * In a join the condition stays, since it may be the hash key, and the row
 * estimate is left to it.
 */
static void
settle_joins(PlannerInfo *root, RelOptInfo *rel)
{
	ListCell *cell;
	ListCell *bound;

	foreach (cell, find_bounded(root, rel->joininfo, rel->relid))
	{
		foreach (bound, ((Bounded *) lfirst(cell))->bounds)
			leave_out_of_estimates(lfirst(bound));
	}
}

/*
 * Is the column bounded on both sides, so that only IDs of the layout pass? As
 * in find_bound, what is tested later than this condition does not count.
 */
static bool
is_enclosed(const Bounded *bounded, List *all_bounded)
{
	bool	  below = false;
	bool	  above = false;
	ListCell *cell;

	foreach (cell, all_bounded)
	{
		const Bounded *other = lfirst(cell);

		if (other->restriction->security_level <=
				bounded->restriction->security_level &&
			equal(other->comparison.id, bounded->comparison.id) &&
			equal(other->comparison.layout, bounded->comparison.layout))
		{
			below |= comparison_has_lower_bound(&other->comparison);
			above |= comparison_has_upper_bound(&other->comparison);
		}
	}
	return below && above;
}

/*
 * An open-ended search can meet a negative ID, or one too wide for the layout.
 * So the condition stays, to raise the error, but in its cheapest spelling.
 * An index path may refer to the original, which must not change.
 */
static RestrictInfo *
cheapest_recheck(PlannerInfo *root, const Bounded *bounded)
{
	const FuncExpr *call = bounded->comparison.call;
	RestrictInfo   *recheck = bounded->restriction;
	FuncExpr	   *cheaper = NULL;

	if (function_is(FUNCTION_DECODE, call->funcid))
		cheaper =
			function_call(root, get_func_namespace(call->funcid),
						  "snowflake_timestamp", function_arguments(call));
	if (cheaper != NULL)
	{
		recheck = copyObject(recheck);
		lfirst(list_nth_cell(((OpExpr *) recheck->clause)->args,
							 bounded->comparison.side)) = cheaper;
	}
	leave_out_of_estimates(recheck);
	return recheck;
}

/* Builds a new list, since lists of restrictions are shared.  NULL removes. */
static List *
replaced(List *restrictions, RestrictInfo *old, RestrictInfo *new)
{
	List *others = list_difference_ptr(restrictions, list_make1(old));

	return new != NULL &&list_member_ptr(restrictions, old) ?
			   lappend(others, new) :
			   others;
}

static void
estimate_rows_again(PlannerInfo *root, RelOptInfo *rel)
{
	double	  former_rows = rel->rows;
	ListCell *cell;

	set_baserel_size_estimates(root, rel);
	foreach (cell, rel->ppilist)
	{
		ParamPathInfo *parameters = lfirst(cell);

		parameters->ppi_rows =
			get_parameterized_baserel_size(root, rel, parameters->ppi_clauses);
	}
	foreach (cell, list_concat_copy(rel->pathlist, rel->partial_pathlist))
	{
		Path *path = lfirst(cell);

		path->rows = path->param_info != NULL ?
						 path->param_info->ppi_rows :
						 path->rows * rel->rows / former_rows;
	}
	for (RelOptInfo *parent = parent_of(root, rel); parent != NULL;
		 parent = parent_of(root, parent))
		parent->rows += rel->rows - former_rows;
}

/* In a scan the row estimate is left to the bounds, whose column has
 * statistics. */
static void
settle_scan(PlannerInfo *root, RelOptInfo *rel)
{
	List *all_bounded = find_bounded(root, rel->baserestrictinfo, rel->relid);
	ListCell *cell;
	ListCell *index;

	foreach (cell, all_bounded)
	{
		Bounded		 *bounded = lfirst(cell);
		RestrictInfo *recheck = is_enclosed(bounded, all_bounded) ?
									NULL :
									cheapest_recheck(root, bounded);

		rel->baserestrictinfo =
			replaced(rel->baserestrictinfo, bounded->restriction, recheck);
		foreach (index, rel->indexlist)
		{
			IndexOptInfo *info = lfirst(index);

			info->indrestrictinfo =
				replaced(info->indrestrictinfo, bounded->restriction, recheck);
		}
	}
	if (all_bounded != NIL)
		estimate_rows_again(root, rel);
}

void
recheck_settle(PlannerInfo *root, RelOptInfo *rel, RangeTblEntry *rte)
{
	settle_joins(root, rel);

	/*
	 * A foreign table's wrapper has already sorted and estimated its clauses.
	 */
	if (rte->rtekind == RTE_RELATION && !rte->inh && rel->fdwroutine == NULL &&
		!IS_DUMMY_REL(rel))
		settle_scan(root, rel);
}
