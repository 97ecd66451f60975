/*
 * survey.c
 *	  Going through a planned statement for all that it does with IDs.
 *
 * We wait until every level has been planned.  By then views are expanded and
 * SQL functions inlined, and what is not used has been dropped.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/restrictinfo.h"

#include "planner/guards/guards.h"

typedef struct Survey
{
	Parameters parameters;
	Bitmapset *visited_plans;
	List	  *calls;	   /* Predicates whose expression reads an ID */
	List	  *predicates; /* and those whose expression is a test */
} Survey;

/* Where the walk has got to. */
typedef struct Place
{
	Survey	 *survey;
	Predicate predicate;
	bool	  picks_rows;
} Place;

static void survey_level(Survey *survey, PlannerInfo *root,
						 bool may_be_negated);

/* Notes what a subplan's parameters stand for, and goes through it. */
static void
survey_subplan(Survey *survey, const Predicate *within, const SubPlan *plan)
{
	Source		 outer = within->source;
	PlannerInfo *inner =
		list_nth(outer.root->glob->subroots, plan->plan_id - 1);
	ListCell *id;
	ListCell *argument;

	forboth(id, plan->parParam, argument, plan->args)
		survey->parameters[lfirst_int(id)] =
		source_beside(outer, lfirst(argument));
	foreach (id, plan->setParam != NIL ? plan->setParam : plan->paramIds)
	{
		Source *parameter = &survey->parameters[lfirst_int(id)];

		if (plan->subLinkType == EXISTS_SUBLINK ||
			plan->subLinkType == CTE_SUBLINK)
			break;
		*parameter = output_of(inner, foreach_current_index(id) + 1);
		parameter->is_computed_once = plan->setParam != NIL;
	}
	if (bms_is_member(plan->plan_id, survey->visited_plans))
		return;
	survey->visited_plans =
		bms_add_member(survey->visited_plans, plan->plan_id);
	survey_level(survey, inner, within->may_be_negated);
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
is_test(Node *node)
{
	if (IsA(node, OpExpr) &&
		((OpExpr *) node)->location == LOCATION_OF_DERIVED_BOUND)
		return false;
	return (IsA(node, OpExpr) || IsA(node, ScalarArrayOpExpr) ||
			IsA(node, RowCompareExpr) || IsA(node, FuncExpr)) &&
		   exprType(node) == BOOLOID;
}

/* Might this pick a row for failing a test that lies beneath it? */
static bool
may_negate(Node *node)
{
	return is_notclause(node) || IsA(node, BooleanTest) || IsA(node, CaseExpr);
}

static List *
with_copy(List *list, const Predicate *predicate)
{
	return lappend(
		list, memcpy(palloc(sizeof(Predicate)), predicate, sizeof(Predicate)));
}

static bool
survey_expression(Node *node, void *context)
{
	Place	   here = *(Place *) context;
	Survey	  *survey = here.survey;
	Predicate *predicate = &here.predicate;

	if (node == NULL || IsA(node, Query))
		return false;
	CHECK_FOR_INTERRUPTS();
	predicate->source.expression = node;
	if (is_reading_call((FuncExpr *) node))
		survey->calls = with_copy(survey->calls, predicate);
	if (here.picks_rows && is_test(node))
		survey->predicates = with_copy(survey->predicates, predicate);
	if (IsA(node, SubPlan))
		survey_subplan(survey, predicate, (SubPlan *) node);
	predicate->may_be_negated |= may_negate(node);

	/* All the WHERE clauses of one level count as one AND. */
	if (IsA(node, FromExpr) ||
		(IsA(node, JoinExpr) && ((JoinExpr *) node)->jointype == JOIN_INNER))
	{
		predicate->conjunctions = list_make1(predicate->source.root);
		predicate->is_conjunct = true;
	}
	else if (is_andclause(node) || IsA(node, JoinExpr) || IsA(node, List))
	{
		/* The planner has turned a clause's topmost AND into a list. */
		if (!predicate->is_conjunct || IsA(node, JoinExpr))
			predicate->conjunctions =
				lcons(node, list_copy(predicate->conjunctions));
		predicate->is_conjunct = true;
	}
	else
		predicate->is_conjunct = false;

	/* A check of new rows picks none. */
	here.picks_rows &= !IsA(node, WithCheckOption);

	/* NOT EXISTS has become such a join. */
	if (IsA(node, JoinExpr) && ((JoinExpr *) node)->jointype == JOIN_ANTI)
	{
		survey_expression(((JoinExpr *) node)->larg, &here);
		predicate->may_be_negated = true;
		survey_expression(((JoinExpr *) node)->rarg, &here);
		return survey_expression(((JoinExpr *) node)->quals, &here);
	}

	/* An OR's arms are a list too, but the walker passes them one by one. */
	return expression_tree_walker(node, survey_expression, &here);
}

static void
survey_level(Survey *survey, PlannerInfo *root, bool may_be_negated)
{
	Place place = {
		survey,
		{{root->parse, root}, list_make1(root), false, may_be_negated},
		true};
	ListCell *cell;

	check_stack_depth();
	foreach (cell, root->init_plans)
		survey_subplan(survey, &place.predicate, lfirst(cell));
	query_tree_walker(root->parse, survey_expression, &place,
					  QTW_IGNORE_RC_SUBQUERIES | QTW_IGNORE_JOINALIASES);

	for (int i = 1; i < root->simple_rel_array_size; i++)
	{
		RelOptInfo *rel = root->simple_rel_array[i];
		RelOptInfo *parent = rel != NULL ? parent_of(root, rel) : NULL;

		/* What an arm of a UNION ALL computes is no longer in the query. */
		if (parent != NULL && parent->rtekind == RTE_SUBQUERY)
		{
			survey_expression((Node *) rel->reltarget->exprs, &place);
			survey_expression(
				(Node *) extract_actual_clauses(rel->baserestrictinfo, false),
				&place);
		}
		if (rel == NULL || rel->subroot == NULL)
			continue;
		foreach (cell, rel->subplan_params)
		{
			PlannerParamItem *parameter = lfirst(cell);

			survey->parameters[parameter->paramId] =
				source_beside(place.predicate.source, parameter->item);
		}
		survey_level(survey, rel->subroot, may_be_negated);
	}
}

/* Warns of, or refuses, each use of a time that an ID does not have. */
void
survey_statement(PlannerInfo *root, RelOptInfo *result)
{
	Survey survey = {
		palloc0(list_length(root->glob->paramExecTypes) * sizeof(Source))};
	Conditions conditions = {survey.parameters,
							 statement_find(root->planner_cxt)};
	ListCell  *cell;

	survey_level(&survey, root, false);
	foreach (cell, survey.calls)
		misread_check_call(survey.parameters,
						   ((Predicate *) lfirst(cell))->source);
	foreach (cell, survey.predicates)
	{
		CHECK_FOR_INTERRUPTS();
		conditions_add(&conditions, lfirst(cell));
	}
	undated_check(root, result, &conditions);
}
