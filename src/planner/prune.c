/*
 * prune.c
 *	  Letting a search by time pass over partitions.
 *
 * PostgreSQL prunes partitions before any hook sees a table's conditions.  So
 * as soon as a partitioned or inherited table is opened, we put the bounds of
 * each condition beside it in the query.  They follow from it, so in the same
 * list of ANDed conditions they change no result.  The partitions inherit
 * both, and search.c settles which of the two each one tests.
 */
#include "postgres.h"

#include "access/table.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/restrictinfo.h"
#include "parser/parsetree.h"
#include "partitioning/partbounds.h"
#include "partitioning/partdesc.h"

#include "compat.h"
#include "planner/comparison.h"
#include "planner/planner.h"

/* The table that bounds are wanted for. */
typedef struct Target
{
	PlannerInfo *root;
	Index		 relid;
	bool		 takes_or; /* or else only plain comparisons */
} Target;

/*
 * Some minor releases, 14.23 and 18.3 among them, wrongly prune a default
 * partition if its key is tested by an OR and by IS NOT NULL, which min(id)
 * adds.  We must not lead a query into that, at any level of partitioning.
 */
static bool
may_have_default_partition(PlannerInfo *root, RelOptInfo *rel)
{
	Relation	  table;
	PartitionDesc partitions;

	if (rel->nparts <= 0)
		return false;
	table = table_open(planner_rt_fetch(rel->relid, root)->relid, NoLock);
	partitions =
		PartitionDirectoryLookup(root->glob->partition_directory, table);
	table_close(table, NoLock);

	for (int i = 0; i < partitions->nparts; i++)
	{
		if (!partitions->is_leaf[i])
			return true;
	}
	return partition_bound_has_default(partitions->boundinfo);
}

static List *
bounds_of(const Target *target, Node *clause)
{
	Comparison comparison;
	List	  *bounds = NIL;
	ListCell  *cell;

	/* A bound that read another table would count twice in the join's
	 * estimate. */
	if (!comparison_match(target->root, clause, target->relid, &comparison) ||
		!bms_equal(pull_varnos(target->root, clause),
				   bms_make_singleton((int) target->relid)))
		return NIL;
	foreach (cell, comparison.bounds)
	{
		if (is_opclause(lfirst(cell)) ||
			(target->takes_or && is_orclause(lfirst(cell))))
			bounds = lappend(bounds, lfirst(cell));
	}
	return bounds;
}

static Node *
with_bounds(const Target *target, Node *clauses)
{
	List	 *bounds = NIL;
	ListCell *cell;

	foreach (cell, (List *) clauses)
		bounds = list_concat(bounds, bounds_of(target, lfirst(cell)));
	return (Node *) list_concat_unique((List *) clauses, bounds);
}

/*
 * Adds bounds to each list of conditions that will be applied at the table's
 * scan.  Returns whether conditions from above the node can get there too,
 * which they cannot if an outer join may null the table.
 */
static bool
add_to_join_tree(const Target *target, Node *node)
{
	JoinExpr *join = (JoinExpr *) node;
	bool	  left;
	bool	  right;

	if (IsA(node, RangeTblRef))
		return (Index) ((RangeTblRef *) node)->rtindex == target->relid;
	if (IsA(node, FromExpr))
	{
		FromExpr *from = (FromExpr *) node;
		ListCell *cell;

		foreach (cell, from->fromlist)
		{
			if (add_to_join_tree(target, lfirst(cell)))
			{
				from->quals = with_bounds(target, from->quals);
				return true;
			}
		}
		return false;
	}

	/* By now each right join has been turned into a left one. */
	left = add_to_join_tree(target, join->larg);
	right = add_to_join_tree(target, join->rarg);
	if (join->jointype == JOIN_FULL)
		return false;
	if (right || (left && !IS_OUTER_JOIN(join->jointype)))
		join->quals = with_bounds(target, join->quals);
	return left || (right && join->jointype == JOIN_INNER);
}

/*
 * We learn of a UNION ALL when a table in it is opened.  By then the UNION has
 * been given its conditions, which that table is about to copy.
 */
static void
add_to_union(PlannerInfo *root, RelOptInfo *rel)
{
	Target	  target = {root, rel->relid, false};
	ListCell *cell;
	ListCell *bound;

	foreach (cell, list_copy(rel->baserestrictinfo))
	{
		RestrictInfo *condition = lfirst(cell);

		foreach (bound, bounds_of(&target, (Node *) condition->clause))
		{
			if (comparison_find_bound(rel->baserestrictinfo, condition,
									  lfirst(bound)) == NULL)
				rel->baserestrictinfo =
					lappend(rel->baserestrictinfo,
							make_restrictinfo_at(root, lfirst(bound),
												 condition->security_level));
		}
	}
}

/* For a table that has partitions or children. */
void
prune_add_bounds(PlannerInfo *root, RelOptInfo *rel)
{
	RelOptInfo *parent = parent_of(root, rel);
	Target target = {root, rel->relid, !may_have_default_partition(root, rel)};
	ListCell *cell;

	foreach (cell, planner_rt_fetch(rel->relid, root)->securityQuals)
		lfirst(cell) = with_bounds(&target, lfirst(cell));

	if (parent == NULL)
		add_to_join_tree(&target, (Node *) root->parse->jointree);
	else if (parent->rtekind == RTE_SUBQUERY)
		add_to_union(root, parent);
}

/* Returns NIL unless each clause bounds the table's partition key. */
static List *
bounds_of_join(PlannerInfo *root, RelOptInfo *rel, List *clauses)
{
	List	 *bounds = NIL;
	ListCell *cell;
	ListCell *bound;

	foreach (cell, clauses)
	{
		RestrictInfo *condition = lfirst(cell);
		Comparison	  comparison;

		if (!comparison_match(root, (Node *) condition->clause, rel->relid,
							  &comparison) ||
			!list_member(rel->partexprs[0], comparison.reading.column))
			return NIL;
		foreach (bound, comparison.bounds)
		{
			if (is_opclause(lfirst(bound)))
				bounds = lappend(
					bounds, make_restrictinfo_at(root, lfirst(bound),
												 condition->security_level));
		}
	}
	return bounds;
}

/*
 * On the inner side of a nested loop, the partitions are pruned for each outer
 * row, by the join clauses of the partitioned table's ParamPathInfo.  Those
 * are never tested on rows, since each partition has its own.  Adding to them
 * rules out Memoize, so we leave alone a join that has another key.
 */
void
prune_add_join_bounds(PlannerInfo *root, RelOptInfo *rel)
{
	ListCell *cell;

	foreach (cell, rel->ppilist)
	{
		ParamPathInfo *parameters = lfirst(cell);

		parameters->ppi_clauses = list_concat_copy(
			parameters->ppi_clauses,
			bounds_of_join(root, rel, parameters->ppi_clauses));
	}
}
