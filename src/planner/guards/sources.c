/*
 * sources.c
 *	  Following a value back to where a statement makes it.
 *
 * The way may lead through views, subqueries, CTEs, joins and the parameters
 * that pass values between the levels of a plan.  Under a UNION it forks.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_aggregate.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "parser/parsetree.h"
#include "utils/fmgroids.h"
#include "utils/syscache.h"

#include "planner/guards/sources.h"

typedef struct Trace
{
	Parameters parameters; /* NULL before the statement is planned */
	List	  *visited; /* so that CTEs that fork and join are followed once */
	List	  *found;
} Trace;

static void follow(Trace *trace, Source value);

/* A UNION's output is a Var of its first arm, as follow_column knows. */
static Source
output_of_query(Query *query, PlannerInfo *root, int place)
{
	TargetEntry *entry = get_tle_by_resno(query->commandType == CMD_SELECT ?
											  query->targetList :
											  query->returningList,
										  (AttrNumber) place);

	return (Source){query, root, entry != NULL ? (Node *) entry->expr : NULL};
}

/* A column of a planned query's result, counting from 1. */
Source
output_of(PlannerInfo *root, int place)
{
	return output_of_query(root->parse, root, place);
}

static void
follow_into(Trace *trace, Source from, Source inner)
{
	inner.is_computed_once |= from.is_computed_once;
	if (list_member_ptr(trace->visited, inner.expression))
		return;
	trace->visited = lappend(trace->visited, inner.expression);
	follow(trace, inner);
}

static void
follow_subquery(Trace *trace, Source value, Index relid, AttrNumber place)
{
	RangeTblEntry *rte = rt_fetch(relid, value.query->rtable);
	RelOptInfo	  *rel =
		   value.root != NULL && (int) relid < value.root->simple_rel_array_size ?
			   value.root->simple_rel_array[relid] :
			   NULL;
	ListCell *cell;

	if (rte->inh && value.root != NULL)
	{
		/* A UNION ALL that has been merged into this level. */
		foreach (cell, value.root->append_rel_list)
		{
			AppendRelInfo *arm = lfirst(cell);

			if (arm->parent_relid == relid)
				follow(trace,
					   source_beside(
						   value, list_nth(arm->translated_vars, place - 1)));
		}
	}
	else if (rel != NULL && rel->subroot != NULL)
		follow_into(trace, value, output_of(rel->subroot, place));
	else if (value.root == NULL && rte->subquery != NULL)
		follow_into(trace, value, output_of_query(rte->subquery, NULL, place));
}

static void
follow_cte(Trace *trace, Source value, const RangeTblEntry *rte,
		   AttrNumber place)
{
	PlannerInfo *owner = value.root;
	ListCell	*cte;
	ListCell	*plan;

	for (Index level = 0; level < rte->ctelevelsup; level++)
		owner = owner->parent_root;
	forboth(cte, owner->parse->cteList, plan, owner->cte_plan_ids)
	{
		if (lfirst_int(plan) > 0 &&
			strcmp(lfirst_node(CommonTableExpr, cte)->ctename, rte->ctename) ==
				0)
			follow_into(trace, value,
						output_of(list_nth(owner->glob->subroots,
										   lfirst_int(plan) - 1),
								  place));
	}
}

static void
keep(Trace *trace, Source value)
{
	trace->found = lappend(
		trace->found, memcpy(palloc(sizeof(Source)), &value, sizeof(Source)));
}

static void
follow_column(Trace *trace, Source value, const Var *var)
{
	RangeTblEntry *rte = rt_fetch(var->varno, value.query->rtable);
	ListCell	  *cell;

	if (value.query->setOperations != NULL)
	{
		for (int arm = 1; arm <= list_length(value.query->rtable); arm++)
			follow_subquery(trace, value, arm, var->varattno);
	}
	else if (rte->rtekind == RTE_RELATION)
		keep(trace, value);
	else if (rte->rtekind == RTE_SUBQUERY)
		follow_subquery(trace, value, var->varno, var->varattno);
	else if (rte->rtekind == RTE_JOIN && rte->joinaliasvars != NIL)
		follow(trace, source_beside(value, list_nth(rte->joinaliasvars,
													var->varattno - 1)));
	else if (rte->rtekind == RTE_CTE && !rte->self_reference &&
			 value.root != NULL)
		follow_cte(trace, value, rte, var->varattno);
	else if (rte->rtekind == RTE_FUNCTION && var->varattno == 1)
		follow(trace,
			   source_beside(
				   value,
				   linitial_node(RangeTblFunction, rte->functions)->funcexpr));
	else if (rte->rtekind == RTE_VALUES && rte->lateral)
	{
		foreach (cell, rte->values_lists)
			follow(trace, source_beside(value, list_nth(lfirst(cell),
														var->varattno - 1)));
	}
}

/* Is it an aggregate such as min or max? */
static bool
is_extreme(Oid function)
{
	HeapTuple tuple =
		SearchSysCacheCopy1(AGGFNOID, ObjectIdGetDatum(function));

	return tuple != NULL &&
		   OidIsValid(((Form_pg_aggregate) GETSTRUCT(tuple))->aggsortop);
}

/* The operands of which an expression merely gives one, or else NIL. */
static List *
operands_passed_on(Node *node)
{
	switch (nodeTag(node))
	{
		case T_Aggref:
			return is_extreme(((Aggref *) node)->aggfnoid) ?
					   ((Aggref *) node)->args :
					   NIL;
		case T_CaseExpr:
			return lcons(((CaseExpr *) node)->defresult,
						 list_copy(((CaseExpr *) node)->args));
		case T_CaseWhen:
			return list_make1(((CaseWhen *) node)->result);
		case T_CoalesceExpr:
			return ((CoalesceExpr *) node)->args;
		case T_FuncExpr:
			return ((FuncExpr *) node)->funcid == F_INT8_INT4 ||
						   ((FuncExpr *) node)->funcid == F_INT8_INT2 ?
					   ((FuncExpr *) node)->args :
					   NIL;
		case T_MinMaxExpr:
			return ((MinMaxExpr *) node)->args;
		case T_NullIfExpr:
			return list_make1(linitial(((NullIfExpr *) node)->args));
		case T_PlaceHolderVar:
			return list_make1(((PlaceHolderVar *) node)->phexpr);
		case T_RelabelType:
			return list_make1(((RelabelType *) node)->arg);
		case T_TargetEntry:
			return list_make1(((TargetEntry *) node)->expr);
		case T_WindowFunc:
			return is_extreme(((WindowFunc *) node)->winfnoid) ?
					   ((WindowFunc *) node)->args :
					   NIL;
		default:
			return NIL;
	}
}

static void
follow(Trace *trace, Source value)
{
	Node *node = value.expression = strip_implicit_coercions(value.expression);
	List *operands;
	ListCell *cell;

	check_stack_depth();
	if (node == NULL)
		return;
	if (IsA(node, Var))
	{
		if (((Var *) node)->varlevelsup == 0 && ((Var *) node)->varattno > 0)
			follow_column(trace, value, (Var *) node);
	}
	else if ((operands = operands_passed_on(node)) != NIL)
	{
		foreach (cell, operands)
			follow(trace, source_beside(value, lfirst(cell)));
	}
	else if (IsA(node, Param) && ((Param *) node)->paramkind == PARAM_EXEC &&
			 trace->parameters != NULL)
		follow_into(trace, value,
					trace->parameters[((Param *) node)->paramid]);
	else if (IsA(node, SubPlan) &&
			 ((SubPlan *) node)->subLinkType == EXPR_SUBLINK &&
			 value.root != NULL)
		follow_into(trace, value,
					output_of(list_nth(value.root->glob->subroots,
									   ((SubPlan *) node)->plan_id - 1),
							  1));
	else
		keep(trace, value);
}

/*
 * Returns the Sources that a value is merely passed on from.  Each is a
 * table's column, or is computed.  A first column of a function in FROM counts
 * as the call.
 */
List *
sources_of(Parameters parameters, Source value)
{
	Trace trace = {parameters};

	follow(&trace, value);
	return trace.found;
}

/* Returns a Column for each of those that is a table's. */
List *
columns_of(Parameters parameters, Source value)
{
	List	 *columns = NIL;
	ListCell *cell;

	foreach (cell, sources_of(parameters, value))
	{
		Source *source = lfirst(cell);
		Var	   *var = (Var *) source->expression;
		Column *column;

		if (!IsA(var, Var))
			continue;
		column = palloc(sizeof(Column));
		*column = (Column){*source,
						   rt_fetch(var->varno, source->query->rtable)->relid,
						   var->varattno};
		columns = lappend(columns, column);
	}
	return columns;
}
