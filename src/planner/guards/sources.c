/*
 * sources.c
 *	  Tracing a value back to the column or expression that it comes from.
 *
 * The trace may lead through views, subqueries, CTEs, joins and the parameters
 * that pass values between the levels of a plan.  Under a UNION, a value has a
 * source in each arm.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_aggregate.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "parser/parsetree.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "compat.h"
#include "planner/guards/sources.h"

/* A parameter of the executor, and the value that it carries. */
typedef struct Binding
{
	int	   id;
	Source value;
} Binding;

typedef struct Trace
{
	List *visited; /* so that a CTE used twice is followed only once */
	List *found;
} Trace;

static void follow(Trace *trace, Source value);

/*
 * Returns a column of a level's result, counting from 1.  A UNION's output is
 * a Var of its first arm only, so follow_column visits the other arms itself.
 */
static Source
output_of(Source level, int place)
{
	TargetEntry *entry =
		level.query == NULL ?
			NULL :
			get_tle_by_resno(level.query->commandType == CMD_SELECT ?
								 level.query->targetList :
								 level.query->returningList,
							 (AttrNumber) place);

	return source_beside(level, entry != NULL ? entry->expr : NULL);
}

static Source
with_binding(Source level, int id, Source value)
{
	Binding *binding = palloc(sizeof(Binding));

	*binding = (Binding){id, value};
	level.bindings = lcons(binding, list_copy(level.bindings));
	return level;
}

Source
level_of(PlannerInfo *root)
{
	return (Source){root->parse, root};
}

/* Returns the level of "root", with the parameter bindings of "known". */
static Source
level_beside(Source known, PlannerInfo *root)
{
	return (Source){root->parse, root, NULL, known.bindings};
}

Source
level_of_subplan(Source outer, const SubPlan *plan)
{
	Source inner = level_beside(
		outer, list_nth(outer.root->glob->subroots, plan->plan_id - 1));
	ListCell *id;
	ListCell *argument;

	forboth(id, plan->parParam, argument, plan->args) inner = with_binding(
		inner, lfirst_int(id), source_beside(outer, lfirst(argument)));
	return inner;
}

Source
level_of_subquery(Source outer, const RelOptInfo *rel)
{
	Source	  inner = level_beside(outer, rel->subroot);
	ListCell *cell;

	foreach (cell, rel->subplan_params)
	{
		PlannerParamItem *parameter = lfirst(cell);

		inner = with_binding(inner, parameter->paramId,
							 source_beside(outer, parameter->item));
	}
	return inner;
}

/* Returns a CTE's level, whose query is NULL if it has no plan of its own. */
Source
level_of_cte(Source outer, const RangeTblEntry *rte)
{
	PlannerInfo *owner = outer.root;
	ListCell	*cte;
	ListCell	*plan;

	/*
	 * For a recursive CTE's reference to itself, we want the CTE's own query.
	 * That is one level below the query that has the WITH clause, so we climb
	 * one level less.
	 */
	for (Index level = rte->self_reference; level < rte->ctelevelsup; level++)
		owner = owner->parent_root;
	if (rte->self_reference)
		return level_beside(outer, owner);
	forboth(cte, owner->parse->cteList, plan, owner->cte_plan_ids)
	{
		if (lfirst_int(plan) > 0 &&
			strcmp(lfirst_node(CommonTableExpr, cte)->ctename, rte->ctename) ==
				0)
			return level_beside(
				outer, list_nth(owner->glob->subroots, lfirst_int(plan) - 1));
	}
	return (Source){0};
}

/*
 * Returns the same level, with bindings for the parameters through which the
 * test of an IN or ALL subquery reads that subquery's columns.
 */
Source
level_with_results(Source level, const SubPlan *plan)
{
	Source	  inner = level_of_subplan(level, plan);
	ListCell *id;

	foreach (id, plan->paramIds)
		level = with_binding(level, lfirst_int(id),
							 output_of(inner, foreach_current_index(id) + 1));
	return level;
}

/* Returns the uncorrelated subquery that sets a parameter, or NULL. */
SubPlan *
source_initplan(Source level, const Param *parameter)
{
	ListCell *cell;

	for (PlannerInfo *root = level.root;
		 root != NULL && parameter->paramkind == PARAM_EXEC;
		 root = root->parent_root)
	{
		foreach (cell, root->init_plans)
		{
			if (list_member_int(lfirst_node(SubPlan, cell)->setParam,
								parameter->paramid))
				return lfirst(cell);
		}
	}
	return NULL;
}

/* Returns the entries of a level's SET lists, including the hidden entries. */
static List *
all_assignments(const PlannerInfo *root)
{
	List *entries = list_copy(root->processed_tlist);

#if HAS_MERGE
	ListCell *cell;

	foreach (cell, root->parse->mergeActionList)
		entries =
			list_concat(entries, lfirst_node(MergeAction, cell)->targetList);
#endif
	if (root->parse->onConflict != NULL)
		entries = list_concat(entries, root->parse->onConflict->onConflictSet);
	return entries;
}

/* Returns a parameter's value, whose expression is NULL if it is unknown. */
static Source
value_of_parameter(Source level, const Param *parameter)
{
	SubPlan	 *plan = source_initplan(level, parameter);
	ListCell *cell;

	/*
	 * Each "SET (a, b) = (SELECT ...)" has a hidden subquery that sets a and
	 * b.
	 */
	if (parameter->paramkind == PARAM_MULTIEXPR)
	{
		parameter = list_nth(list_nth(level.root->multiexpr_params,
									  (parameter->paramid >> 16) - 1),
							 (parameter->paramid & 0xFFFF) - 1);
		plan = source_initplan(level, parameter);
		foreach (cell, all_assignments(level.root))
		{
			SubPlan *hidden = (SubPlan *) lfirst_node(TargetEntry, cell)->expr;

			if (IsA(hidden, SubPlan) &&
				list_member_int(hidden->setParam, parameter->paramid))
				plan = hidden;
		}
	}
	if (parameter->paramkind != PARAM_EXEC)
		return (Source){0};
	foreach (cell, plan != NULL && plan->subLinkType != EXISTS_SUBLINK ?
					   plan->setParam :
					   NIL)
	{
		if (lfirst_int(cell) == parameter->paramid)
			return output_of(level_of_subplan(level, plan),
							 foreach_current_index(cell) + 1);
	}
	foreach (cell, level.bindings)
	{
		if (((Binding *) lfirst(cell))->id == parameter->paramid)
			return ((Binding *) lfirst(cell))->value;
	}

	/*
	 * While a level is being planned, the parameters that it uses are listed
	 * in the plan_params of the levels above.
	 */
	for (PlannerInfo *root = level.root->parent_root; root != NULL;
		 root = root->parent_root)
	{
		foreach (cell, root->plan_params)
		{
			if (lfirst_node(PlannerParamItem, cell)->paramId ==
				parameter->paramid)
				return source_beside(
					level_beside(level, root),
					lfirst_node(PlannerParamItem, cell)->item);
		}
	}
	return (Source){0};
}

/*
 * Returns the whole row that a value is, or that a parameter carries from an
 * outer level.  The result's expression is NULL for any other value.
 */
Source
source_whole_row(Source value)
{
	if (IsA(value.expression, Param) && value.root != NULL &&
		type_is_rowtype(exprType(value.expression)))
		value = value_of_parameter(value, (Param *) value.expression);
	return value.expression != NULL && source_is_whole_row(value.expression) &&
				   ((Var *) value.expression)->varlevelsup == 0 ?
			   value :
			   (Source){0};
}

static void
follow_into(Trace *trace, Source inner)
{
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
		/* This is a UNION ALL that has been merged into this level. */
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
		follow_into(trace, output_of(level_of_subquery(value, rel), place));
	else
		follow_into(trace, output_of((Source){rte->subquery}, place));
}

static void
keep(Trace *trace, Source value)
{
	trace->found = lappend(
		trace->found, memcpy(palloc(sizeof(Source)), &value, sizeof(Source)));
}

/*
 * Returns the rows of a VALUES list, or NIL for any other item of FROM.  The
 * result is also NIL if the list cannot refer to a table, which saves going
 * through a long list of constants.
 */
List *
source_values_rows(Source level, const RangeTblEntry *rte)
{
	bool is_subquery = level.root == NULL || level.root->parent_root != NULL;

	return rte->lateral || level.query->hasSubLinks || is_subquery ?
			   rte->values_lists :
			   NIL;
}

/*
 * Returns the function in FROM whose first column has this number, or NULL.
 * ROWS FROM puts the columns of several functions side by side.
 */
static Node *
call_starting_at(const RangeTblEntry *rte, int number)
{
	int		  first = 1;
	ListCell *cell;

	foreach (cell, rte->functions)
	{
		if (first == number)
			return lfirst_node(RangeTblFunction, cell)->funcexpr;
		first += lfirst_node(RangeTblFunction, cell)->funccolcount;
	}
	return NULL;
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
	else if (rte->rtekind == RTE_CTE && value.root != NULL)
		follow_into(trace, output_of(level_of_cte(value, rte), var->varattno));
	else if (rte->rtekind == RTE_FUNCTION)
		follow(trace,
			   source_beside(value, call_starting_at(rte, var->varattno)));
	else
	{
		foreach (cell, source_values_rows(value, rte))
			follow(trace, source_beside(value, list_nth(lfirst(cell),
														var->varattno - 1)));
	}
}

static void
follow_field(Trace *trace, Source value, const FieldSelect *field)
{
	Source row = source_whole_row(source_beside(value, field->arg));
	Var	  *column = (Var *) copyObject(row.expression);

	if (column == NULL)
		return;
	column->varattno = field->fieldnum;
	follow(trace, source_beside(row, column));
}

/* Returns true for an aggregate such as min or max. */
static bool
is_extreme(Oid function)
{
	HeapTuple tuple =
		SearchSysCacheCopy1(AGGFNOID, ObjectIdGetDatum(function));

	return tuple != NULL &&
		   OidIsValid(((Form_pg_aggregate) GETSTRUCT(tuple))->aggsortop);
}

/*
 * If an expression only returns one of its operands, as COALESCE does, this
 * returns those operands.  Otherwise it returns NIL.
 */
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

/* Returns true if the node only returns one of its operands. */
bool
source_passes_on(Node *node)
{
	return operands_passed_on(node) != NIL;
}

static void
follow(Trace *trace, Source value)
{
	Node *node = value.expression = strip_implicit_coercions(value.expression);
	List *operands;
	ListCell *cell;

	check_stack_depth();
	if (node == NULL || value.query == NULL)
		return;
	if (IsA(node, Var))
	{
		if (((Var *) node)->varlevelsup == 0 && ((Var *) node)->varattno > 0)
			follow_column(trace, value, (Var *) node);
	}
	else if (source_is_field_of_row(node))
		follow_field(trace, value, (FieldSelect *) node);
	else if ((operands = operands_passed_on(node)) != NIL)
	{
		foreach (cell, operands)
			follow(trace, source_beside(value, lfirst(cell)));
	}
	else if (IsA(node, Param) && ((Param *) node)->paramkind != PARAM_EXTERN &&
			 value.root != NULL)
		follow_into(trace, value_of_parameter(value, (Param *) node));
	else if (IsA(node, SubPlan) &&
			 (((SubPlan *) node)->subLinkType == EXPR_SUBLINK ||
			  ((SubPlan *) node)->subLinkType == ARRAY_SUBLINK) &&
			 value.root != NULL)
		follow_into(trace,
					output_of(level_of_subplan(value, (SubPlan *) node), 1));
	else
		keep(trace, value);
}

/*
 * Returns the Sources from which a value arrives unchanged.  Each Source is
 * either a table's column or an expression that computes something.  For the
 * first column of a function in FROM, the Source is the function's call.  For
 * ARRAY(subquery), the Sources are those of the array's elements.
 */
List *
sources_of(Source value)
{
	Trace trace = {NIL};

	follow(&trace, value);
	return trace.found;
}

/* Returns a Column for each source of the value that is a table's column. */
List *
columns_of(Source value)
{
	List	 *columns = NIL;
	ListCell *cell;

	foreach (cell, sources_of(value))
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
