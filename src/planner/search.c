/*
 * search.c
 *	  Making a search by time use the index and the partitions on the ID.
 *
 * Beside "snowflake_timestamp(id) >= x" we put "id >= first_id_from(x)".  The
 * bound follows from the condition, so in the same list of ANDed conditions it
 * changes no result, whatever the join.  The condition stays, and can still be
 * served by an index or a partition key on the time itself.  recheck.c deals
 * with it once those have had their chance.
 */
#include "postgres.h"

#include "optimizer/restrictinfo.h"
#include "parser/parsetree.h"

#include "planner/comparison.h"
#include "planner/planner.h"

static List *
bounds_of(PlannerInfo *root, Node *clause, Index relid)
{
	Comparison comparison;

	return comparison_match(root, clause, relid, &comparison) ?
			   comparison_bounds(root, &comparison) :
			   NIL;
}

static List *
with_bounds(PlannerInfo *root, List *clauses, Index relid)
{
	List	 *bounds = NIL;
	ListCell *cell;

	foreach (cell, clauses)
		bounds = list_concat(bounds, bounds_of(root, lfirst(cell), relid));
	return list_concat_unique(clauses, bounds);
}

static void
add_to_join_tree(PlannerInfo *root, Node *node, Index relid)
{
	ListCell *cell;

	/* CREATE INDEX and CLUSTER plan with a query that has no join tree. */
	if (node == NULL)
		return;
	if (IsA(node, FromExpr))
	{
		FromExpr *from = (FromExpr *) node;

		from->quals = (Node *) with_bounds(root, (List *) from->quals, relid);
		foreach (cell, from->fromlist)
			add_to_join_tree(root, lfirst(cell), relid);
	}
	else if (IsA(node, JoinExpr))
	{
		JoinExpr *join = (JoinExpr *) node;

		/*
		 * A full join reads every row anyway, and may have to be a merge join,
		 * which takes no inequality.
		 */
		if (join->jointype != JOIN_FULL)
			join->quals =
				(Node *) with_bounds(root, (List *) join->quals, relid);
		add_to_join_tree(root, join->larg, relid);
		add_to_join_tree(root, join->rarg, relid);
	}
}

/*
 * Before PostgreSQL 19 the hook runs only for tables, so we learn of a UNION
 * ALL when a table in it is built.  By then the UNION has been given its
 * conditions, which each member is about to copy.
 */
static void
add_to_union(PlannerInfo *root, RelOptInfo *rel)
{
	ListCell *cell;
	ListCell *bound;

	foreach (cell, rel->baserestrictinfo)
	{
		RestrictInfo *condition = lfirst(cell);

		foreach (bound,
				 bounds_of(root, (Node *) condition->clause, rel->relid))
		{
			RestrictInfo *added;

			if (find_bound(rel->baserestrictinfo, condition, lfirst(bound)) !=
				NULL)
				continue;
			added = make_simple_restrictinfo(root, lfirst(bound));
			added->security_level = condition->security_level;
			rel->baserestrictinfo = lappend(rel->baserestrictinfo, added);
		}
	}
}

void
search_add_bounds(PlannerInfo *root, RelOptInfo *rel)
{
	RelOptInfo *parent = parent_of(root, rel);
	ListCell   *cell;

	foreach (cell, planner_rt_fetch(rel->relid, root)->securityQuals)
		lfirst(cell) = with_bounds(root, lfirst(cell), rel->relid);

	if (parent == NULL)
		add_to_join_tree(root, (Node *) root->parse->jointree, rel->relid);
	else if (parent->rtekind == RTE_SUBQUERY)
		add_to_union(root, parent);
}
