/*
 * search.c
 *	  Making a search by time use an index on the ID.
 *
 * While a table's scans are planned, each condition on the time has its bounds
 * beside it.  The bounds find an index on the ID, and give the row estimate,
 * since that column has statistics.  The condition can still find an index on
 * the time itself.  Afterwards we take one of the two out of the filter again,
 * so that no row is tested twice.  An index scan keeps its index conditions.
 */
#include "postgres.h"

#include "foreign/fdwapi.h"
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
	bool		  replaceable; /* whether a filter may test them alone */
} Search;

/* A partition may have inherited its bounds from prune.c. */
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

/* Lists of restrictions are shared, so we always build new ones. */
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
		 * If the index's predicate implies the condition, an index-only scan
		 * may have been planned that cannot return the ID.
		 */
		if (list_member_ptr(index->indrestrictinfo, search->condition))
			index->indrestrictinfo =
				list_union_ptr(index->indrestrictinfo, search->bounds);
		if (index->indpred != NIL && !index->predOK)
			index->predOK = predicate_implied_by(index->indpred,
												 rel->baserestrictinfo, false);
	}

	/* Estimates use the cached selectivity, and so count only the bounds. */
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

/* Does an index hold the time, so that a scan may test the condition there? */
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
 * Do bounds close the search at both ends, so that only IDs of the layout
 * pass?  Otherwise the scan can meet a negative number, or one that is too
 * wide, and the condition must stay to raise the error.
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

/* It costs next to nothing, and may be the user's own, so it always stays. */
static bool
is_constant_bound(const RestrictInfo *bound)
{
	Node *limit =
		is_opclause(bound->clause) ? get_rightop(bound->clause) : NULL;

	return limit != NULL && IsA(limit, Const);
}

/*
 * Leaves either each condition or its bounds in the filter of an index's
 * scans, or with no index, of all other scans.  Bounds that are not constant
 * are worth it only where an index scan evaluates them once.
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
 * The cheapest filters run first.  But one that reads an ID must come last, or
 * it would meet numbers that the other conditions keep out.  The query may not
 * even have it: min() adds one, and a flattened decode moves one here.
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

		/* An index on the time must go on recognizing the condition. */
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
 * A foreign table gets constant bounds only, which any remote server can test
 * and its indexes can serve.  The others would keep a wrapper from sending
 * joins and aggregates across.
 */
static void
estimate_foreign_table(PlannerInfo *root, RelOptInfo *rel, Oid table)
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
	GetFdwRoutineByRelId(table)->GetForeignRelSize(root, rel, table);
}

/*
 * A wrapper sorts and estimates the conditions before any hook can change
 * them. So we step in ahead of it, in the relation's own copy of its routines.
 */
void
search_prepare_foreign_table(RelOptInfo *rel)
{
	rel->fdwroutine->GetForeignRelSize = estimate_foreign_table;
}
