/*
 * joins.c
 *	  Making a join on the time use an index on the ID.
 *
 * For the inner side of a nested loop, we offer index scans whose conditions
 * are the bounds of the join clauses.  The bounds appear nowhere else, so
 * every other plan for the join is estimated and run as it would be without
 * us.  The join clause itself stays, as the scan's filter.
 */
#include "postgres.h"

#include "access/stratnum.h"
#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "optimizer/restrictinfo.h"
#include "utils/lsyscache.h"

#include "compat.h"
#include "planner/speedups/comparison.h"
#include "planner/speedups/speedups.h"

/* The number of IDs that fill a millisecond in the default layout. */
#define CROWDED_MILLISECOND 1024

/* A clause that PostgreSQL matches and costs in place of some bounds. */
typedef struct JoinProbe
{
	Var			 *column;
	RestrictInfo *stand_in;
	List		 *bounds;
} JoinProbe;

static bool
is_time_member(PlannerInfo *root, RelOptInfo *rel, EquivalenceClass *class,
			   EquivalenceMember *member, void *context)
{
	TimeExpr time_expr;

	return time_expr_match((Node *) member->em_expr, rel->relid, &time_expr);
}

/*
 * Returns the join clauses that a scan of this relation could test.
 * Equalities must be generated, since the planner keeps them in equivalence
 * classes.
 */
static List *
clauses_for_scan(PlannerInfo *root, RelOptInfo *rel)
{
	List	 *clauses = NIL;
	ListCell *cell;

	if (rel->has_eclass_joins)
		clauses = generate_implied_equalities_for_column(
			root, rel, is_time_member, NULL, rel->lateral_referencers);
	foreach (cell, rel->joininfo)
	{
		/*
		 * Give up if an outer join has a clause on its other side alone.  That
		 * clause may be what keeps a limit from raising an error.
		 */
		if (!bms_overlap(lfirst_node(RestrictInfo, cell)->clause_relids,
						 rel->relids))
			return NIL;
		if (!restriction_is_or_clause(lfirst(cell)) &&
			join_clause_is_movable_to(lfirst(cell), rel))
			clauses = lappend(clauses, lfirst(cell));
	}
	return clauses;
}

/*
 * Builds "id = x" to stand in for the two bounds of an equality on the time.
 * Those bounds select a single millisecond, but PostgreSQL would estimate that
 * two bounds with unknown values select a ninth of the table.
 */
static RestrictInfo *
equality_stand_in(PlannerInfo *root, const RestrictInfo *lower_bound)
{
	OpExpr *equality = copyObject((OpExpr *) lower_bound->clause);

	equality->opno = get_opfamily_member(btree_family_of(INT8OID), INT8OID,
										 INT8OID, BTEqualStrategyNumber);
	equality->opfuncid = get_opcode(equality->opno);
	return make_restrictinfo_at(root, (Expr *) equality,
								lower_bound->security_level);
}

static List *
add_probe(List *probes, Var *column, RestrictInfo *stand_in, List *bounds)
{
	JoinProbe *probe = palloc(sizeof(JoinProbe));

	*probe = (JoinProbe){column, stand_in, bounds};
	return lappend(probes, probe);
}

static List *
probes_of(PlannerInfo *root, const Comparison *comparison)
{
	RestrictInfo *condition = comparison->condition;
	List		 *bounds = NIL;
	List		 *probes = NIL;
	ListCell	 *cell;

	foreach (cell, comparison->bounds)
	{
		RestrictInfo *bound =
			comparison_restriction(root, NIL, condition, lfirst(cell));

		/*
		 * The bound must use the same relations as the condition.  Only then
		 * is a scan that uses the bound sure to test the condition too.
		 */
		if (is_opclause(bound->clause) &&
			bms_equal(bound->clause_relids, condition->clause_relids))
			bounds = lappend(bounds, bound);
	}

	if (is_opclause(condition->clause) && list_length(bounds) == 2)
		return add_probe(NIL, comparison->time_expr.column,
						 equality_stand_in(root, linitial(bounds)), bounds);
	foreach (cell, bounds)
		probes = add_probe(probes, comparison->time_expr.column, lfirst(cell),
						   list_make1(lfirst(cell)));
	return probes;
}

/*
 * Replaces the stand-ins in an index path with their bounds.  Returns how many
 * join clauses the index serves, or 0 if the path uses no stand-in.
 */
static int
install_bounds(IndexPath *scan, List *probes)
{
	bool	  found = false;
	int		  served = 0;
	ListCell *cell;
	ListCell *each;

	foreach (cell, scan->indexclauses)
	{
		IndexClause *clause = lfirst(cell);

		served += bms_membership(clause->rinfo->clause_relids) == BMS_MULTIPLE;
		foreach (each, probes)
		{
			JoinProbe *probe = lfirst(each);

			if (clause->rinfo == probe->stand_in)
			{
				clause->indexquals = probe->bounds;
				found = true;
			}
		}
	}
	return found ? served : 0;
}

static void
add_paths_of_index(PlannerInfo *root, IndexOptInfo *index, List *probes)
{
	List	 *stand_ins = NIL;
	ListCell *cell;

	foreach (cell, probes)
	{
		JoinProbe *probe = lfirst(cell);

		if (index_find_column(index, probe->column) >= 0)
			stand_ins = lappend(stand_ins, probe->stand_in);
	}
	if (stand_ins == NIL)
		return;

	foreach (cell, hypothetical_paths(root, index, *index, stand_ins))
	{
		Path *path = lfirst(cell);
		int	  served = install_bounds((IndexPath *) path, probes);

		if (served == 0)
			continue;

		/*
		 * Redo the ParamPathInfo, which counted the stand-ins as join clauses.
		 */
		path->param_info =
			get_baserel_parampathinfo(root, index->rel, PATH_REQ_OUTER(path));
		path->rows = path->param_info->ppi_rows;

		/*
		 * Charge for reading a crowded millisecond if a further join clause
		 * filters the rows.  Only this plan would then pay for the rows that
		 * are discarded.  If all the rows join, any other plan pays for them
		 * too.
		 */
		if (list_length(path->param_info->ppi_clauses) > served)
			path->total_cost +=
				CROWDED_MILLISECOND * (cpu_index_tuple_cost + cpu_tuple_cost);
		add_path(index->rel, path);
	}
}

void
joins_add_paths(PlannerInfo *root, RelOptInfo *rel)
{
	List	 *probes = NIL;
	ListCell *cell;

	if (recheck_spoils_probes(root, rel))
		return;
	foreach (cell, comparisons_in(root, rel, clauses_for_scan(root, rel)))
		probes = list_concat(probes, probes_of(root, lfirst(cell)));

	/*
	 * Offer no scan of a partition where pruning is unsafe (recheck.c).  A
	 * nested loop would prune the partitions by the join's other keys.
	 */
	if (probes == NIL || (IS_OTHER_REL(rel) && recheck_spoils_pruning(root)))
		return;
	foreach (cell, rel->indexlist)
		add_paths_of_index(root, lfirst(cell), probes);
}
