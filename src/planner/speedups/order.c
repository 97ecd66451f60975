/*
 * order.c
 *	  Letting an index on the ID return rows in the order of their time.
 *
 * The time never falls as the ID rises, and is null where the ID is.  So an
 * index on (a, id, b) is also in the order (a, time, id, b).  We offer scans
 * of it under that description, and PostgreSQL does the rest: LIMIT, min and
 * max, grouping, incremental sorts, and merging partitions.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"

#include "compat.h"
#include "planner/speedups/speedups.h"
#include "planner/speedups/time_expr.h"

static Oid *
with_element(const Oid *array, int length, int place, Oid element)
{
	Oid *copy =
		memcpy(palloc(length * sizeof(Oid)), array, length * sizeof(Oid));

	copy[place] = element;
	return copy;
}

/*
 * Returns a copy of the index that claims to sort by the time in place of the
 * ID, and by nothing after that.  We change only the fields that describe the
 * order, so clauses are still matched to the ID.
 */
static IndexOptInfo
sorted_by_time(const IndexOptInfo *index, int column, Expr *time)
{
	IndexOptInfo disguise = *index;

	disguise.indextlist =
		lappend(list_truncate(list_copy(index->indextlist), column),
				makeTargetEntry(time, (AttrNumber) (column + 1), NULL, false));
	disguise.sortopfamily =
		with_element(index->sortopfamily, index->nkeycolumns, column,
					 btree_family_of(TIMESTAMPTZOID));
	disguise.opcintype = with_element(index->opcintype, index->nkeycolumns,
									  column, TIMESTAMPTZOID);
	return disguise;
}

static void
add_paths_of_index(PlannerInfo *root, IndexOptInfo *index, int column,
				   Expr *time)
{
	IndexOptInfo disguise = sorted_by_time(index, column, time);
	ListCell	*cell;

	/*
	 * Trying the index is costly, so skip it if the query neither fixes nor
	 * sorts by its first column.  Its order cannot then reach the time.
	 */
	if (column > 0 &&
		build_index_pathkeys(root, &disguise, ForwardScanDirection) == NIL)
		return;

	foreach (cell, hypothetical_paths(root, index, disguise, NIL))
	{
		IndexPath *scan = lfirst(cell);
		Path	  *path = &scan->path;
		List	  *own_order =
			build_index_pathkeys(root, index, scan->indexscandir);
		bool partial = path->parallel_aware;

		/*
		 * PostgreSQL already has any scan whose order does not reach the time.
		 */
		if (path->param_info != NULL ||
			pathkeys_contained_in(path->pathkeys, own_order))
			continue;
		path->pathkeys = truncate_useless_pathkeys(
			root, index->rel, list_union_ptr(path->pathkeys, own_order));

		/* Cost it again, since the disguise hid the index's correlation. */
		cost_index(scan, root, 1, partial);
		if (!partial)
			add_path(index->rel, path);
		else if (path->parallel_workers > 0)
			add_partial_path(index->rel, path);
	}
}

/*
 * Returns false if the relation is a partition and the time's column is in a
 * placeholder.  To merge partitions, PostgreSQL has each scan compute the sort
 * key.  With a placeholder in the key, PostgreSQL can mistake the parent's
 * expression for the partition's, and so read the wrong column.
 */
static bool
can_be_sort_key(const RelOptInfo *rel, Expr *time)
{
	List *columns = pull_var_clause((Node *) time, PVC_INCLUDE_PLACEHOLDERS);

	return !IS_OTHER_REL(rel) || IsA(linitial(columns), Var);
}

void
order_add_paths(PlannerInfo *root, RelOptInfo *rel)
{
	ListCell *key;
	ListCell *cell;
	ListCell *index;

	/*
	 * Offer nothing if this level may be the subquery by which PostgreSQL gets
	 * min or max from an index, and it has alternative subplans.  PostgreSQL
	 * can lose such a subplan there.
	 */
	if (root->hasAlternativeSubPlans && root->parent_root != NULL &&
		root->parent_root->parse->hasAggs)
		return;
	foreach (key, root->query_pathkeys)
	{
		foreach (cell,
				 eclass_members_for(lfirst_node(PathKey, key)->pk_eclass, rel))
		{
			EquivalenceMember *member = lfirst(cell);
			TimeExpr		   time_expr;

			/* A time that an outer join can null has extra relids; skip it. */
			if (!bms_equal(member->em_relids, rel->relids) ||
				!time_expr_match((Node *) member->em_expr, rel->relid,
								 &time_expr) ||
				!can_be_sort_key(rel, member->em_expr))
				continue;
			foreach (index, rel->indexlist)
			{
				int column =
					index_find_column(lfirst(index), time_expr.column);

				if (column >= 0)
					add_paths_of_index(root, lfirst(index), column,
									   member->em_expr);
			}
		}
	}
}
