/*
 * search.c
 *	  Making a search by time use an index on the ID.
 *
 * While a table's scans are planned, each condition on the time has its bounds
 * beside it.  The bounds can use an index on the ID.  They also give the row
 * estimate, since the ID's column has statistics.  The condition can still use
 * an index on the time itself.
 *
 * Afterwards we remove either the condition or its bounds from the filter, so
 * that no row is tested twice.  An index scan keeps its index conditions.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"

#include "planner/speedups/comparison.h"
#include "planner/speedups/speedups.h"

typedef struct Search
{
	RestrictInfo *condition;
	Comparison	 *comparison;
	List		 *bounds;	   /* the comparison's, as RestrictInfos */
	bool		  replaceable; /* a filter may test the bounds alone */
} Search;

/*
 * Returns a Search for each condition on the time.  A partition may already
 * have inherited the bounds from prune.c, and we then reuse those.
 */
static List *
find_searches(PlannerInfo *root, RelOptInfo *rel)
{
	List	 *searches = NIL;
	ListCell *cell;
	ListCell *bound;

	foreach (cell, comparisons_in(root, rel, rel->baserestrictinfo))
	{
		Comparison *comparison = lfirst(cell);
		Search	   *search = palloc(sizeof(Search));

		*search = (Search){comparison->condition, comparison};
		foreach (bound, comparison->bounds)
			search->bounds = lappend(
				search->bounds,
				comparison_restriction(root, rel->baserestrictinfo,
									   search->condition, lfirst(bound)));
		searches = lappend(searches, search);
	}
	return searches;
}

/*
 * Adds a search's bounds to the relation and its indexes.  We build new lists
 * of restrictions, because the planner shares the existing lists.
 */
static void
add_bounds(RelOptInfo *rel, const Search *search)
{
	ListCell *cell;

	rel->baserestrictinfo =
		list_union_ptr(rel->baserestrictinfo, search->bounds);
	foreach (cell, rel->indexlist)
	{
		IndexOptInfo *index = lfirst(cell);

		/*
		 * Add the bounds only where the index keeps the condition.  If its
		 * predicate implies the condition, an index-only scan may have been
		 * planned that cannot return the ID.
		 */
		if (list_member_ptr(index->indrestrictinfo, search->condition))
			index->indrestrictinfo =
				list_union_ptr(index->indrestrictinfo, search->bounds);
		if (index->indpred != NIL && !index->predOK)
			index->predOK = predicate_implied_by(index->indpred,
												 rel->baserestrictinfo, false);
	}

	/* Make the condition's cached selectivity 1, so only the bounds count. */
	search->condition->norm_selec = 1;
}

static void
estimate_rows_again(PlannerInfo *root, RelOptInfo *rel)
{
	double	  former_rows = rel->rows;
	ListCell *cell;

	rel->rows = clamp_row_est(
		rel->tuples * clauselist_selectivity(root, rel->baserestrictinfo, 0,
											 JOIN_INNER, NULL));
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
						 clamp_row_est(path->rows * rel->rows / former_rows);
	}
	for (RelOptInfo *parent = parent_of(root, rel); parent != NULL;
		 parent = parent_of(root, parent))
		parent->rows = clamp_row_est(parent->rows + rel->rows - former_rows);
}

/* Adds the bounds, and the scans that they allow.  Returns the Searches. */
List *
search_begin(PlannerInfo *root, RelOptInfo *rel)
{
	List	 *searches = find_searches(root, rel);
	int		  inherited = list_length(rel->baserestrictinfo);
	ListCell *cell;

	if (searches == NIL)
		return NIL;
	foreach (cell, searches)
		add_bounds(rel, lfirst(cell));
	estimate_rows_again(root, rel);

	/* Inherited bounds have had their index scans planned already. */
	if (list_length(rel->baserestrictinfo) > inherited)
		create_index_paths(root, rel);
	return searches;
}

/*
 * Returns true if an index holds the time, and so could serve the condition.
 */
static bool
is_time_indexed(const RelOptInfo *rel, const TimeExpr *time_expr)
{
	ListCell *cell;
	ListCell *key;
	TimeExpr  indexed;

	foreach (cell, rel->indexlist)
	{
		foreach (key, lfirst_node(IndexOptInfo, cell)->indexprs)
		{
			if (time_expr_match(lfirst(key), rel->relid, &indexed) &&
				time_expr_equal(&indexed, time_expr))
				return true;
		}
	}
	return false;
}

/*
 * Returns true if bounds limit the search at both ends, so that only IDs of
 * the layout pass.  Otherwise the scan can meet a number that is negative or
 * too wide, and the condition must stay so that it raises the error.
 */
static bool
is_closed(const Search *search, List *searches)
{
	int		  closed = 0;
	ListCell *cell;

	foreach (cell, searches)
	{
		const Search *other = lfirst(cell);

		if (other->condition->security_level <=
				search->condition->security_level &&
			other->comparison->replaceable &&
			time_expr_equal(&other->comparison->time_expr,
							&search->comparison->time_expr))
			closed |= other->comparison->closed;
	}
	return closed == CLOSED;
}

/*
 * Returns true for a comparison with a constant.  Such a bound always stays in
 * the filter, because it costs next to nothing and may be the user's own.
 */
static bool
is_constant_bound(const RestrictInfo *bound)
{
	Node *limit =
		is_opclause(bound->clause) ? get_rightop(bound->clause) : NULL;

	return limit != NULL && IsA(limit, Const);
}

/*
 * Returns the restrictions with either each condition or its bounds removed.
 * The result is the filter for scans of "index", or for all other scans if
 * "index" is NULL.
 *
 * Bounds that are not constant replace their condition only in a scan of an
 * index on the ID, which evaluates them once rather than for each row.
 */
static List *
settled(List *restrictions, List *searches, const IndexOptInfo *index)
{
	List	 *needless = NIL;
	List	 *needed = NIL;
	ListCell *cell;
	ListCell *each;

	foreach (cell, searches)
	{
		Search *search = lfirst(cell);

		if (search->replaceable &&
			(search->comparison->constant ||
			 (index != NULL &&
			  index_find_column(index, search->comparison->time_expr.column) >=
				  0)))
		{
			needless = lappend(needless, search->condition);
			needed = list_concat(needed, search->bounds);
		}
		foreach (each, search->bounds)
		{
			if (!is_constant_bound(lfirst(each)))
				needless = lappend(needless, lfirst(each));
		}
	}
	return list_difference_ptr(restrictions,
							   list_difference_ptr(needless, needed));
}

/*
 * Raises the cost of each filter that reads an ID, because the cheapest
 * filters run first.  Such a filter must run last, or it would meet numbers
 * that the other conditions keep out.  The user may not even have written the
 * filter: min() adds one, and flattening a decode moves one here.
 */
static void
read_ids_last(const RelOptInfo *rel)
{
	ListCell *cell;

	foreach (cell, rel->baserestrictinfo)
	{
		RestrictInfo *condition = lfirst(cell);

		if (expression_reads_ids((Node *) condition->clause))
			condition->eval_cost.per_tuple += rel->baserestrictcost.per_tuple;
	}
}

void
search_finish(RelOptInfo *rel, List *searches)
{
	ListCell *cell;

	read_ids_last(rel);
	if (searches == NIL)
		return;
	foreach (cell, searches)
	{
		Search *search = lfirst(cell);

		/* Keep the condition if an index on the time may need to match it. */
		search->replaceable =
			search->comparison->replaceable && is_closed(search, searches) &&
			!is_time_indexed(rel, &search->comparison->time_expr);
	}

	rel->baserestrictinfo = settled(rel->baserestrictinfo, searches, NULL);
	foreach (cell, rel->indexlist)
	{
		IndexOptInfo *index = lfirst(cell);

		index->indrestrictinfo =
			settled(index->indrestrictinfo, searches, index);
	}
}

/*
 * Adds bounds to a foreign table.  We add only constant bounds, which any
 * remote server can test and serve from its indexes.  Other bounds would keep
 * the wrapper from pushing down joins and aggregates.
 */
void
search_bound_foreign_table(PlannerInfo *root, RelOptInfo *rel)
{
	ListCell *cell;
	ListCell *bound;

	foreach (cell, find_searches(root, rel))
	{
		Search *search = lfirst(cell);
		bool	constant = true;

		foreach (bound, search->bounds)
			constant &= is_constant_bound(lfirst(bound));
		if (constant)
			add_bounds(rel, search);
		else
			rel->baserestrictinfo =
				list_difference_ptr(rel->baserestrictinfo, search->bounds);
	}
}
