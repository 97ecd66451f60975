/*
 * survey.c
 *	  Going through a planned statement for each place that reads an ID.
 *
 * We wait until every level has been planned.  By then views are expanded and
 * SQL functions inlined, and unused expressions have been dropped.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/restrictinfo.h"

#include "planner/guards/bounded_ids.h"
#include "planner/guards/guards.h"

typedef struct Survey
{
	Source		level;
	Bitmapset **visited_plans;
} Survey;

static void survey_level(Survey survey);

static void
survey_subplan(Survey outer, const SubPlan *plan)
{
	if (bms_is_member(plan->plan_id, *outer.visited_plans))
		return;
	*outer.visited_plans = bms_add_member(*outer.visited_plans, plan->plan_id);
	survey_level(
		(Survey){level_of_subplan(outer.level, plan), outer.visited_plans});
}

static bool
is_reading_call(const FuncExpr *call)
{
	return IsA(call, FuncExpr) &&
		   (function_is(FUNCTION_TIMESTAMP, call->funcid) ||
			function_is(FUNCTION_DECODE, call->funcid) ||
			(function_is(FUNCTION_READ, call->funcid) &&
			 exprType(linitial(call->args)) == INT8OID));
}

static bool
survey_expression(Node *node, void *context)
{
	Survey	  here = *(Survey *) context;
	ListCell *cell;

	if (node == NULL || IsA(node, Query))
		return false;
	CHECK_FOR_INTERRUPTS();
	if (is_reading_call((FuncExpr *) node))
		misread_check_call(source_beside(here.level, node));
	foreach (cell, bounded_ids_in(source_beside(here.level, node)))
	{
		BoundedId *bounded = lfirst(cell);

		misread_check_id(source_beside(here.level, bounded->id),
						 bounded->layout, true);
	}
	if (IsA(node, SubPlan))
	{
		survey_subplan(here, (SubPlan *) node);
		here.level = level_with_results(here.level, (SubPlan *) node);
	}
	return expression_tree_walker(node, survey_expression, &here);
}

static void
survey_level(Survey survey)
{
	PlannerInfo *root = survey.level.root;
	ListCell	*cell;

	check_stack_depth();
	foreach (cell, root->init_plans)
		survey_subplan(survey, lfirst(cell));
	query_tree_walker(root->parse, survey_expression, &survey,
					  QTW_IGNORE_RC_SUBQUERIES | QTW_IGNORE_JOINALIASES);

	for (int i = 1; i < root->simple_rel_array_size; i++)
	{
		RelOptInfo *rel = root->simple_rel_array[i];
		RelOptInfo *parent = rel != NULL ? parent_of(root, rel) : NULL;

		/* The expressions of a merged UNION ALL arm are not in the Query. */
		if (parent != NULL && parent->rtekind == RTE_SUBQUERY)
		{
			survey_expression((Node *) rel->reltarget->exprs, &survey);
			survey_expression(
				(Node *) extract_actual_clauses(rel->baserestrictinfo, false),
				&survey);
		}
		if (rel != NULL && rel->subroot != NULL)
			survey_level((Survey){level_of_subquery(survey.level, rel),
								  survey.visited_plans});
	}
}

/* Warns of, or refuses, each read of a column with the wrong layout. */
void
survey_statement(PlannerInfo *root)
{
	Bitmapset *visited_plans = NULL;

	survey_level((Survey){level_of(root), &visited_plans});
}
