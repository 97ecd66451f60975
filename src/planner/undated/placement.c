/*
 * placement.c
 *	  Checking the rows that the conditions of a scan or a join pick.
 *
 * A check must come after every condition that could keep a row out.  For a
 * single table, the check is the last filter of the scan.  We add it after the
 * paths are made, so that it changes no estimate and no choice of plan.
 *
 * In a join, the rows that a scan meets depend on the plan.  So where we can,
 * we check the rows that come out of the whole join instead.
 */
#include "postgres.h"

#include <limits.h>

#include "access/sysattr.h"
#include "optimizer/optimizer.h"
#include "optimizer/restrictinfo.h"
#include "parser/parsetree.h"

#include "compat.h"
#include "planner/functions.h"
#include "planner/statement.h"
#include "planner/undated/level.h"
#include "planner/undated/undated.h"

/* The checks' security level.  A plan tests lower levels first. */
#define AFTER_ALL_CONDITIONS UINT_MAX

/*
 * A query level that has a join.  A condition that uses only the listed tables
 * is checked at the level's output, instead of in a scan or a join.
 */
typedef struct JoinedLevel
{
	PlannerInfo *root;
	Relids		 tables;
} JoinedLevel;

/*
 * Collects the conditions that every row of a join has passed, and the tables
 * whose columns reach the join's output unchanged.  We take nothing from the
 * nullable side of an outer join.  From the inner side of a semijoin, we take
 * the conditions but not the tables.
 */
static void
collect_inner_part(JoinedLevel *level, Node *node, bool is_visible,
				   List **conditions)
{
	JoinExpr *join = (JoinExpr *) node;
	ListCell *cell;

	if (IsA(node, RangeTblRef))
	{
		int index = ((RangeTblRef *) node)->rtindex;

		if (is_visible &&
			planner_rt_fetch(index, level->root)->rtekind == RTE_RELATION)
			level->tables = bms_add_member(level->tables, index);
	}
	else if (IsA(node, FromExpr))
	{
		foreach (cell, ((FromExpr *) node)->fromlist)
			collect_inner_part(level, lfirst(cell), is_visible, conditions);
		*conditions =
			list_concat(*conditions, (List *) ((FromExpr *) node)->quals);
	}
	else if (join->jointype != JOIN_FULL)
	{
		collect_inner_part(level, join->larg, is_visible, conditions);
		if (IS_OUTER_JOIN(join->jointype))
			return;
		collect_inner_part(level, join->rarg,
						   is_visible && join->jointype == JOIN_INNER,
						   conditions);
		*conditions = list_concat(*conditions, (List *) join->quals);
	}
}

static bool
has_join(const Node *node)
{
	const List *items =
		IsA(node, FromExpr) ? ((const FromExpr *) node)->fromlist : NIL;

	return list_length(items) == 1 ? has_join(linitial(items)) :
									 items != NIL || IsA(node, JoinExpr);
}

static JoinedLevel *
find_level(const PlannerInfo *root)
{
	ListCell *cell;

	foreach (cell, statement_find(root->planner_cxt)->joined_levels)
	{
		if (((JoinedLevel *) lfirst(cell))->root == root)
			return lfirst(cell);
	}
	return NULL;
}

/*
 * Adds checks to the output of a level that has a join.  We are called as the
 * planner opens each of the level's tables, because that is early enough to
 * make the scans fetch the columns that the checks need.  Only the first call
 * for a level does anything.
 *
 * In two cases we add nothing here, and the scans and joins get the checks
 * instead.  One is a level that aggregates, since it does not output the
 * joined rows.  The other is a statement with PlaceHolderVars, since the
 * planner has not yet settled where to evaluate them.
 */
void
undated_begin_level(PlannerInfo *root)
{
	Statement	*statement = statement_find(root->planner_cxt);
	Query		*query = root->parse;
	JoinedLevel *level;
	List		*conditions = NIL;
	ListCell	*cell;

	if (!has_join((Node *) query->jointree) || find_level(root) != NULL)
		return;
	level = palloc(sizeof(JoinedLevel));
	*level = (JoinedLevel){root};
	statement->joined_levels = lcons(level, statement->joined_levels);
	if (query->hasAggs || query->groupClause != NIL ||
		query->groupingSets != NIL || root->hasHavingQual ||
		root->glob->lastPHId != 0)
		return;

	collect_inner_part(level, (Node *) query->jointree, true, &conditions);
	foreach (cell, conditions)
	{
		Relids tables = pull_varnos(root, lfirst(cell));

		if (!bms_is_empty(tables) && bms_is_subset(tables, level->tables))
			level_add_to_output(
				root,
				level_condition_checks(root, list_make1(lfirst(cell)), NIL));
	}
}

/* Returns true if undated_begin_level has dealt with this condition. */
static bool
is_checked_at_output(PlannerInfo *root, const RestrictInfo *condition)
{
	JoinedLevel *level = find_level(root);
	int			 index = -1;

	if (level == NULL || !condition->is_pushed_down ||
		bms_is_empty(condition->clause_relids) ||
		condition->security_level < root->qual_security_level)
		return false;
	while ((index = bms_next_member(condition->clause_relids, index)) >= 0)
	{
		RelOptInfo *rel = root->simple_rel_array[index];

		if (rel == NULL ||
			!bms_is_subset(IS_OTHER_REL(rel) ? rel->top_parent_relids :
											   rel->relids,
						   level->tables))
			return false;
	}
	return true;
}

static List *
checks_of_restriction(PlannerInfo *root, RestrictInfo *condition,
					  List *restrictions)
{
	if (is_checked_at_output(root, condition))
		return NIL;
	return level_condition_checks(root, list_make1(condition->clause),
								  restrictions);
}

/*
 * Wraps checks in RestrictInfos that are tested last.  "beside" is the join
 * condition that they belong to, or NULL for a scan.
 */
static List *
as_last_filters(PlannerInfo *root, List *checks, const RestrictInfo *beside)
{
	List	 *filters = NIL;
	ListCell *cell;

	foreach (cell, checks)
	{
		RestrictInfo *filter =
			make_restrictinfo_at(root, lfirst(cell), AFTER_ALL_CONDITIONS);

		filter->leakproof = false;
		if (beside != NULL)
		{
			filter->is_pushed_down = beside->is_pushed_down;
			filter->required_relids = beside->required_relids;
		}
		filters = lappend(filters, filter);
	}
	return filters;
}

/*
 * Turns an index-only scan into a plain index scan if the index lacks a column
 * that the checks need.  That can happen because a scan of a partial index
 * leaves out any condition that the index's predicate implies.
 */
static void
fetch_columns_for(const RelOptInfo *rel, List *checks)
{
	ListCell *cell;

	foreach (cell, list_concat_copy(rel->pathlist, rel->partial_pathlist))
	{
		IndexPath *path = lfirst(cell);
		Bitmapset *missing = NULL;

		if (path->path.pathtype != T_IndexOnlyScan)
			continue;
		pull_varattnos((Node *) checks, rel->relid, &missing);
		for (int i = 0; i < path->indexinfo->ncolumns; i++)
		{
			if (path->indexinfo->canreturn[i])
				missing = bms_del_member(
					missing, path->indexinfo->indexkeys[i] -
								 FirstLowInvalidHeapAttributeNumber);
		}
		if (!bms_is_empty(missing))
			path->path.pathtype = T_IndexScan;
	}
}

/*
 * Returns the expressions that an item of FROM computes, which are its
 * function calls or the entries of its VALUES list.  We leave out a time that
 * is passed on unchanged, since such a time is checked where it is used.
 */
static List *
computed_by_item(PlannerInfo *root, const RangeTblEntry *rte)
{
	List	 *computed = NIL;
	ListCell *cell;
	ListCell *value;

	foreach (cell, rte->functions)
	{
		Node *call = lfirst_node(RangeTblFunction, cell)->funcexpr;

		if (!readings_is_time_call(call))
			computed = lappend(computed, call);
	}
	foreach (cell, source_values_rows(level_of(root), rte))
	{
		foreach (value, (List *) lfirst(cell))
		{
			if (!readings_is_bare_time(
					source_beside(level_of(root), lfirst(value))))
				computed = lappend(computed, lfirst(value));
		}
	}
	return computed;
}

/*
 * Returns the checks for the expressions that a scan computes itself.  A scan
 * does that if it is an arm of a UNION ALL, lies under an outer join, calls a
 * function or is a VALUES list.  We must check them here, because a condition
 * or a higher plan node sees such an expression only as a column.
 */
static List *
checks_of_scan_outputs(PlannerInfo *root, const RelOptInfo *rel,
					   List *conditions)
{
	List *outputs = list_copy(rel->reltarget->exprs);
	List *checks = checks_of_value(
		source_beside(
			level_of(root),
			computed_by_item(root, planner_rt_fetch(rel->relid, root))),
		level_value_kind(root));
	ListCell *cell;

	foreach (cell, pull_var_clause(
					   (Node *) extract_actual_clauses(conditions, false),
					   PVC_INCLUDE_PLACEHOLDERS))
	{
		if (IsA(lfirst(cell), PlaceHolderVar))
			outputs = list_append_unique(outputs, lfirst(cell));
	}
	foreach (cell, outputs)
	{
		Source output = source_beside(level_of(root), lfirst(cell));

		/*
		 * A column or a whole row is checked where it is used.  An arm of a
		 * UNION ALL outputs its whole row as a RowExpr.
		 */
		if (IsA(output.expression, Var) || IsA(output.expression, RowExpr))
			continue;
		while (IsA(output.expression, PlaceHolderVar))
			output.expression =
				(Node *) ((PlaceHolderVar *) output.expression)->phexpr;
		if (!IsA(output.expression, Var) && !readings_is_bare_time(output))
			checks = list_concat(
				checks, checks_of_value(output, level_value_kind(root)));
	}
	return checks;
}

static void
add_to_scan(PlannerInfo *root, RelOptInfo *rel, List *checks)
{
	List	 *filters = as_last_filters(root, checks, NULL);
	ListCell *cell;

	if (checks == NIL)
		return;
	rel->baserestrictinfo = list_concat_copy(rel->baserestrictinfo, filters);
	foreach (cell, rel->indexlist)
	{
		IndexOptInfo *index = lfirst(cell);

		index->indrestrictinfo =
			list_concat_copy(index->indrestrictinfo, filters);
	}
	fetch_columns_for(rel, checks);
}

/* Adds to a scan the checks of some of its RestrictInfos. */
void
undated_check_conditions(PlannerInfo *root, RelOptInfo *rel, List *conditions)
{
	List	 *checks = NIL;
	ListCell *cell;

	foreach (cell, conditions)
		checks =
			list_concat(checks, checks_of_restriction(root, lfirst(cell),
													  rel->baserestrictinfo));
	add_to_scan(root, rel, checks);
}

/* Adds the checks of negation.c, if the scan is of a table that is changed. */
void
placement_check_target(PlannerInfo *root, RelOptInfo *rel)
{
	if (bms_is_member((int) rel->relid, root->all_result_relids))
		add_to_scan(root, rel, negation_checks(root, rel));
}

/*
 * Adds checks to a scan.  "conditions" are the scan's RestrictInfos as they
 * were before we rewrote any of them to make the scan faster.
 */
void
undated_check_scan(PlannerInfo *root, RelOptInfo *rel, List *conditions)
{
	undated_check_conditions(root, rel, conditions);
	if (level_values_matter(root))
		add_to_scan(root, rel, checks_of_scan_outputs(root, rel, conditions));
	placement_check_target(root, rel);
}

static bool
lacks_checks(const JoinPath *path, const RelOptInfo *outer)
{
	return (IsA(path, NestPath) || IsA(path, MergePath) ||
			IsA(path, HashPath)) &&
		   bms_equal(path->outerjoinpath->parent->relids, outer->relids) &&
		   (path->joinrestrictinfo == NIL ||
			llast_node(RestrictInfo, path->joinrestrictinfo)->security_level !=
				AFTER_ALL_CONDITIONS);
}

/* Returns the checks of a join's conditions, as RestrictInfos. */
List *
placement_join_filters(PlannerInfo *root, const RelOptInfo *join,
					   List *conditions)
{
	List	 *filters = NIL;
	ListCell *cell;

	foreach (cell, conditions)
	{
		RestrictInfo *condition = lfirst(cell);

		/*
		 * Do not check an outer join's ON condition if it could be a merge
		 * key.  The check would be an extra join condition, and a right or
		 * full merge join allows none besides its keys.
		 */
		if (RINFO_IS_PUSHED_DOWN(condition, join->relids) ||
			condition->mergeopfamilies == NIL)
			filters = list_concat(
				filters, as_last_filters(
							 root, checks_of_restriction(root, condition, NIL),
							 condition));
	}
	return filters;
}

/* Adds checks to the join paths that were just made with this outer side. */
void
undated_check_join(PlannerInfo *root, RelOptInfo *join, RelOptInfo *outer,
				   List *conditions)
{
	List	 *filters = placement_join_filters(root, join, conditions);
	ListCell *cell;

	foreach (cell, filters != NIL ? list_concat_copy(join->pathlist,
													 join->partial_pathlist) :
									NIL)
	{
		JoinPath *path = lfirst(cell);

		if (!lacks_checks(path, outer))
			continue;
		path->joinrestrictinfo =
			list_concat_copy(path->joinrestrictinfo, filters);

		/* A merge join with a filter must be able to rewind its inner side. */
		if (IsA(path, MergePath) && ((MergePath *) path)->skip_mark_restore)
		{
			((MergePath *) path)->skip_mark_restore = false;
			((MergePath *) path)->materialize_inner = true;
		}
	}
}
