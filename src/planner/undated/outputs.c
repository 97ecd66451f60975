/*
 * outputs.c
 *	  Checking what a level of a query does with times after its joins.
 *
 * We check the values that the level stores, the values that it hands to a
 * change above it, and its remaining conditions.  Those conditions are in
 * HAVING, MERGE and ON CONFLICT.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/cost.h"
#include "optimizer/tlist.h"

#include "compat.h"
#include "planner/undated/level.h"
#include "planner/undated/undated.h"

/*
 * Checks a stored value that is a time returned by a subquery, either alone or
 * as an argument of COALESCE.  A separate check would run the subquery a
 * second time, so we wrap the subquery in a check that returns the subquery's
 * result.  Returns false, and changes nothing, if the value has another form
 * or is a sort or grouping key.
 */
static bool
check_subquery_in_place(PlannerInfo *root, TargetEntry *entry)
{
	List *readings = readings_in(source_beside(level_of(root), entry->expr));
	Reading	 *reading = list_length(readings) == 1 ? linitial(readings) : NULL;
	ListCell *cell;

	if (reading == NULL || !IsA(reading->subject, SubPlan) ||
		entry->ressortgroupref != 0)
		return false;
	if (reading->subject == (Node *) entry->expr)
	{
		entry->expr = (Expr *) check_in_passing(reading);
		return true;
	}
	foreach (cell, IsA(entry->expr, CoalesceExpr) ?
					   ((CoalesceExpr *) entry->expr)->args :
					   NIL)
	{
		if (lfirst(cell) != reading->subject)
			continue;
		lfirst(cell) = check_in_passing(reading);
		return true;
	}
	return false;
}

/* Turns an entry's value into "CASE WHEN checks THEN value END". */
static void
check_entry(PlannerInfo *root, TargetEntry *entry)
{
	List *checks = checks_of_value(source_beside(level_of(root), entry->expr),
								   CHECK_VALUE);

	if (checks != NIL)
		entry->expr = level_only_if(make_ands_explicit(checks), entry->expr);
}

/* Checks the values that an action of MERGE or ON CONFLICT stores. */
static void
check_assignments(PlannerInfo *root, List *entries)
{
	ListCell *cell;

	foreach (cell, entries)
	{
		TargetEntry *entry = lfirst(cell);

		if (!entry->resjunk && !check_subquery_in_place(root, entry))
			check_entry(root, entry);
	}
}

/*
 * Returns true if this level is a WITH query whose rows may be used to change
 * data or to fill a new table.
 */
static bool
is_handed_on(const PlannerInfo *root)
{
	PlannerInfo *above = root->parent_root;
	ListCell	*later;

	if (above == NULL)
		return false;
	for_each_from(later, above->parse->cteList,
				  list_length(above->cte_plan_ids) + 1)
	{
		Node *query = lfirst_node(CommonTableExpr, later)->ctequery;

		if (castNode(Query, query)->commandType != CMD_SELECT)
			return true;
	}
	return above->parse->commandType != CMD_SELECT || level_is_stored(above);
}

/*
 * Checks the values of RETURNING, if they may be used to change data or to
 * fill a new table.  We skip a time that is returned unchanged, since the
 * level that uses the time checks it.
 */
static void
check_returning_list(PlannerInfo *root)
{
	List	 *entries = root->parse->returningList;
	ListCell *cell;

	foreach (cell, entries != NIL && is_handed_on(root) ? entries : NIL)
	{
		TargetEntry *entry = lfirst(cell);

		if (!readings_is_bare_time(source_beside(level_of(root), entry->expr)))
			check_entry(root, entry);
	}
}

/*
 * Returns the checks of the level's output.  "may_change" is true if the
 * output has not been planned yet, so that a check can take the place of a
 * value.
 */
static List *
checks_of_target_list(PlannerInfo *root, bool may_change)
{
	bool	  is_stored = level_is_stored(root);
	CheckKind kind = level_value_kind(root);
	List	 *checks = NIL;
	ListCell *cell;

	foreach (cell, level_values_matter(root) ? root->parse->targetList : NIL)
	{
		TargetEntry *entry = lfirst(cell);
		Source		 value = source_beside(level_of(root), entry->expr);

		/* An UPDATE's hidden columns hold the subqueries of "SET (a, b) =". */
		if (entry->resjunk)
		{
			if (root->parse->commandType == CMD_UPDATE)
				checks =
					list_concat(checks, checks_of_correlated(value, kind));
		}
		else if (is_stored && may_change &&
				 list_member_ptr(root->processed_tlist, entry) &&
				 check_subquery_in_place(root, entry))
			checks = list_concat(checks, checks_of_correlated(value, kind));
		else if (is_stored || !readings_is_bare_time(value))
			checks = list_concat(checks, checks_of_value(value, kind));
	}
	return checks;
}

/* Returns a list of conditions, followed by their checks. */
static Node *
with_checks(PlannerInfo *root, Node *conditions)
{
	return (Node *) list_concat_copy(
		(List *) conditions,
		level_condition_checks(root, (List *) conditions, NIL));
}

/*
 * Adds checks to the actions of a MERGE.  A row that fails one action's
 * condition goes on to the next action.  So if a later action could change
 * data, we also refuse a row that fails the condition only because of its
 * false time.
 */
static void
check_merge_actions(PlannerInfo *root)
{
#if HAS_MERGE
	List	 *actions = root->parse->mergeActionList;
	ListCell *cell;
	ListCell *later;

	foreach (cell, actions)
	{
		MergeAction *action = lfirst(cell);
		Source		 condition = source_beside(
				  level_of(root), make_ands_explicit((List *) action->qual));
		bool is_followed = false;

		for_each_from(later, actions, foreach_current_index(cell) + 1)
			is_followed |=
			merge_match_of(lfirst_node(MergeAction, later)) ==
				merge_match_of(action) &&
			lfirst_node(MergeAction, later)->commandType != CMD_NOTHING;
		action->qual = (Node *) list_concat(
			is_followed ? checks_of_value(condition, CHECK_BRANCH) : NIL,
			(List *) with_checks(root, action->qual));
		check_assignments(root, action->targetList);
	}
#endif
}

/*
 * Copies our checks into the path that gets min or max from an index, because
 * that path was made before we added them.
 */
static void
update_min_max_path(PlannerInfo *root)
{
	ListCell *rel;
	ListCell *cell;

	foreach (rel, root->upper_rels[UPPERREL_GROUP_AGG])
	{
		foreach (cell, lfirst_node(RelOptInfo, rel)->pathlist)
		{
			MinMaxAggPath *path = lfirst_node(MinMaxAggPath, cell);

			path->path.pathtarget =
				create_pathtarget(root, root->processed_tlist);
			path->quals = (List *) root->parse->havingQual;
		}
	}
}

/*
 * Adds the checks for a level's output.  This runs after the level's
 * subqueries are planned, and before its joins are.
 */
void
undated_check_outputs(PlannerInfo *root)
{
	Query *query = root->parse;

	aggregates_add_checks(root);
	query->havingQual = with_checks(root, query->havingQual);
	keys_add_checks(root);
	level_add_to_output(root, checks_of_target_list(root, true));
	check_returning_list(root);
	update_min_max_path(root);
	check_merge_actions(root);
	if (query->commandType != CMD_SELECT)
		level_add_to_output(root, negation_checks(root, NULL));
	foreign_keep_output_here(root);
}

/*
 * Adds checks to a level with no FROM.  Such a level has one path, whose
 * conditions are tested once.  We combine them into a single expression, so
 * that the checks come last.
 */
static void
check_lone_row(PlannerInfo *root, const RelOptInfo *rel)
{
	Path			*path = linitial(rel->pathlist);
	GroupResultPath *result;
	List			*checks;

	while (IsA(path, ProjectionPath) || IsA(path, ProjectSetPath))
		path = IsA(path, ProjectionPath) ? ((ProjectionPath *) path)->subpath :
										   ((ProjectSetPath *) path)->subpath;
	if (!IsA(path, GroupResultPath) || root->parse->hasAggs ||
		root->parse->hasWindowFuncs)
		return;
	result = (GroupResultPath *) path;
	checks = list_concat(level_condition_checks(root, result->quals, NIL),
						 checks_of_target_list(root, false));
	if (checks != NIL)
		result->quals = list_make1(checks_after(result->quals, checks));
}

/*
 * Runs when a level has been planned.  Adds the checks of ON CONFLICT, if the
 * level has that clause.  Also adds the checks of a level with no FROM, such
 * as an INSERT of one row, because the planner calls no scan hook for such a
 * level.
 */
void
undated_finish_level(PlannerInfo *root)
{
	OnConflictExpr *conflict = root->parse->onConflict;
	List		   *from = root->parse->jointree->fromlist;
	int index = list_length(from) == 1 && IsA(linitial(from), RangeTblRef) ?
					linitial_node(RangeTblRef, from)->rtindex :
					0;

	if (index != 0 && root->simple_rel_array[index]->rtekind == RTE_RESULT)
		check_lone_row(root, root->simple_rel_array[index]);
	if (conflict != NULL)
	{
		conflict->onConflictWhere =
			with_checks(root, conflict->onConflictWhere);
		check_assignments(root, conflict->onConflictSet);
	}
}
