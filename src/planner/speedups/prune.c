/*
 * prune.c
 *	  Letting a search by time skip partitions.
 *
 * PostgreSQL prunes partitions before any hook sees a table's conditions.  So
 * as soon as a partitioned or inherited table is opened, we add the bounds of
 * each condition to the query, beside that condition.  The condition implies
 * its bounds, so ANDing them to it changes no result.  The partitions inherit
 * both, and search.c decides whether each partition tests the condition or the
 * bounds.
 */
#include "postgres.h"

#include "access/table.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "partitioning/partbounds.h"
#include "partitioning/partdesc.h"

#include "planner/speedups/comparison.h"
#include "planner/speedups/speedups.h"

/* The table that bounds are wanted for. */
typedef struct Target
{
	PlannerInfo *root;
	RelOptInfo	*rel;
	bool		 takes_or; /* if false, add only plain comparisons */
} Target;

/*
 * Returns true if the table has a default partition, or has subpartitions that
 * might include one.  We add no OR to such a table.
 *
 * Some minor releases, 14.23 and 18.3 among them, wrongly prune a default
 * partition if its key is tested both by an OR and by IS NOT NULL.  min(id)
 * adds such an IS NOT NULL.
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

/*
 * Returns true if a bound may be added for pruning.
 *
 * A limit that is not constant is evaluated as the executor starts, before any
 * condition could guard it.  So it must not be able to fail.  We also leave
 * out an OR of such limits, which would be copied to every partition at a cost
 * that few queries repay.
 */
static bool
may_prune_by(const Target *target, Node *bound)
{
	if (!contain_mutable_functions(bound) &&
		pull_paramids((Expr *) bound) == NULL)
		return is_opclause(bound) || (target->takes_or && is_orclause(bound));
	return is_opclause(bound) && !limit_may_fail(bound);
}

static Node *
with_bounds(const Target *target, Node *clauses)
{
	ListCell *cell;
	ListCell *bound;

	foreach (cell, comparisons_in(target->root, target->rel, (List *) clauses))
	{
		Comparison *comparison = lfirst(cell);

		/*
		 * Skip a join clause, which its bound would make count twice in
		 * estimates.
		 */
		if (!bms_equal(pull_varnos(target->root, comparison->condition),
					   target->rel->relids))
			continue;
		foreach (bound, comparison->bounds)
		{
			if (may_prune_by(target, lfirst(bound)))
				clauses = (Node *) list_append_unique((List *) clauses,
													  lfirst(bound));
		}
	}
	return clauses;
}

/*
 * Adds bounds to each list of conditions that will be applied at the table's
 * scan.  Returns true if the table is under this node and conditions from
 * above the node can reach its scan.  They cannot if an outer join may null
 * the table.
 */
static bool
add_to_join_tree(const Target *target, Node *node)
{
	JoinExpr *join = (JoinExpr *) node;
	bool	  left;
	bool	  right;

	if (IsA(node, RangeTblRef))
		return (Index) ((RangeTblRef *) node)->rtindex == target->rel->relid;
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

/* Adds bounds to the conditions on a table that has partitions or children. */
void
prune_add_bounds(PlannerInfo *root, RelOptInfo *rel)
{
	Target	  target = {root, rel, !may_have_default_partition(root, rel)};
	ListCell *cell;

	foreach (cell, planner_rt_fetch(rel->relid, root)->securityQuals)
		lfirst(cell) = with_bounds(&target, lfirst(cell));

	if (!IS_OTHER_REL(rel))
		add_to_join_tree(&target, (Node *) root->parse->jointree);
}

/*
 * Returns the join clauses' bounds, or NIL unless all are on the partition
 * key.
 */
static List *
bounds_of_join(PlannerInfo *root, RelOptInfo *rel, List *clauses)
{
	List	 *comparisons = comparisons_in(root, rel, clauses);
	List	 *bounds = NIL;
	ListCell *cell;
	ListCell *bound;

	if (comparisons == NIL ||
		list_length(comparisons) < list_length(clauses) ||
		recheck_spoils_pruning(root))
		return NIL;
	foreach (cell, comparisons)
	{
		Comparison *comparison = lfirst(cell);

		if (!list_member(rel->partexprs[0], comparison->time_expr.column))
			return NIL;
		foreach (bound, comparison->bounds)
		{
			if (is_opclause(lfirst(bound)))
				bounds = lappend(bounds, comparison_restriction(
											 root, NIL, comparison->condition,
											 lfirst(bound)));
		}
	}
	return bounds;
}

/*
 * Lets a nested loop prune its inner side by a join on the time.
 *
 * The partitions are pruned for each outer row, by the join clauses in the
 * partitioned table's ParamPathInfo.  So we add the bounds to those clauses.
 * That costs nothing for each row, since each partition tests its own clauses.
 * But the added bounds keep the planner from using Memoize.  So we add them
 * only if every join clause compares the time of the partition key.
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
