/*
 * misread.c
 *	  Warning of a query that reads a column with the wrong layout.
 *
 * An ID does not say which layout it has, so the wrong one gives a wrong time
 * and no error.  The column's default is the best evidence that there is.
 *
 * A support function cannot tell which table a column in its call belongs to,
 * since it may be given the root of an outer query.  So we ignore that call,
 * and look through the root's own query, whose columns are sure to be its own.
 */
#include "postgres.h"

#include "access/relation.h"
#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteHandler.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "compat.h"
#include "core/layout_text.h"
#include "datums.h"
#include "planner/defaults.h"
#include "planner/planner.h"
#include "planner/statement.h"

/* A column that the statement reads, and the layout that it is read with. */
typedef struct ReadColumn
{
	Oid		   relid;
	AttrNumber column;
	uint64	   layout;

	/* What its default mints; NULL if that is unknown, or once we have warned.
	 */
	Const *minted;
} ReadColumn;

/*
 * Follows an expression through views, subqueries and joins to a table's
 * column.  "levels" holds the expression's query, and then those around it.
 */
static bool
find_column(List *levels, Node *expression, ReadColumn *found)
{
	Var			  *var;
	RangeTblEntry *rte;
	Query		  *subquery = NULL;
	TargetEntry	  *entry;
	ListCell	  *cell;

	expression = strip_implicit_coercions(expression);
	if (expression == NULL || !IsA(expression, Var))
		return false;
	var = (Var *) expression;
	levels = list_copy_tail(levels, (int) var->varlevelsup);
	if (levels == NIL || var->varattno < 1)
		return false;

	rte = rt_fetch(var->varno, linitial_node(Query, levels)->rtable);
	if (rte->rtekind == RTE_RELATION)
	{
		found->relid = rte->relid;
		found->column = var->varattno;
		return true;
	}
	if (var->varattno <= list_length(rte_column_expressions(rte)))
		return find_column(
			levels, list_nth(rte_column_expressions(rte), var->varattno - 1),
			found);

	if (rte->rtekind == RTE_SUBQUERY)
		subquery = rte->subquery;
	else if (rte->rtekind == RTE_CTE && !rte->self_reference &&
			 (int) rte->ctelevelsup < list_length(levels))
	{
		levels = list_copy_tail(levels, (int) rte->ctelevelsup);
		foreach (cell, linitial_node(Query, levels)->cteList)
		{
			if (strcmp(lfirst_node(CommonTableExpr, cell)->ctename,
					   rte->ctename) == 0)
				subquery = castNode(
					Query, lfirst_node(CommonTableExpr, cell)->ctequery);
		}
	}
	if (subquery == NULL)
		return false;
	entry = get_tle_by_resno(subquery->commandType == CMD_SELECT ?
								 subquery->targetList :
								 subquery->returningList,
							 var->varattno);
	return entry != NULL &&
		   find_column(lcons(subquery, levels), (Node *) entry->expr, found);
}

/* Looks a default up only once in a statement, however often it is read. */
static ReadColumn *
remembered(PlannerInfo *root, const ReadColumn *column)
{
	Statement  *statement = statement_find(root);
	ReadColumn *known;
	Relation	table;
	Minting		minting;
	ListCell   *cell;

	foreach (cell, statement->checked_columns)
	{
		known = lfirst(cell);
		if (known->relid == column->relid && known->column == column->column &&
			known->layout == column->layout)
			return known;
	}

	table = relation_open(column->relid, NoLock);
	default_mints(build_column_default(table, column->column), &minting);
	relation_close(table, NoLock);

	known = palloc(sizeof(ReadColumn));
	*known = *column;
	known->minted = minting.layout;
	statement->checked_columns = lappend(statement->checked_columns, known);
	return known;
}

/* For a call whose first argument is an ID, and whose last is its layout. */
static void
check_call(PlannerInfo *root, const FuncExpr *call)
{
	List  *arguments = function_arguments(function_with_all_arguments(call));
	Const *given = llast(arguments);
	ReadColumn	column;
	ReadColumn *known;
	Layout		read;
	Layout		minted;
	Layout		harmless;

	/* A custom plan knows the values of its parameters. */
	if (IsA(given, Param))
		given = (Const *) eval_const_expressions(root, (Node *) given);

	/*
	 * We leave references to outer queries alone, because parent_root skips a
	 * level while a subquery is pulled up.
	 */
	if (!IsA(given, Const) || given->constisnull ||
		!find_column(list_make1(root->parse), linitial(arguments), &column))
		return;
	column.layout = DatumGetUInt64(given->constvalue);
	known = remembered(root, &column);
	if (known->minted == NULL)
		return;

	/* The functions that return an integer read no time, and need no epoch. */
	read = layout_unpack(column.layout);
	harmless = minted = DatumGetLayout(known->minted->constvalue);
	if (call->funcresulttype == INT4OID)
		harmless.epoch_ms = read.epoch_ms;
	if (layout_pack(&harmless) == column.layout)
		return;

	known->minted = NULL;
	ereport(
		WARNING,
		errmsg(
			"column \"%s\" of table \"%s\" is read with layout \"%s\", but its default mints \"%s\"",
			get_attname(column.relid, column.column, false),
			get_rel_name(column.relid), LAYOUT_TEXT(&read),
			LAYOUT_TEXT(&minted)),
		errhint("Pass '%s' as the last argument.", LAYOUT_TEXT(&minted)));
}

static bool
check_expression(Node *node, void *root)
{
	FuncExpr *call = (FuncExpr *) node;

	/* A subquery is checked when it is planned or pulled up. */
	if (node == NULL || IsA(node, Query))
		return false;
	if (IsA(node, FuncExpr) &&
		(function_is(FUNCTION_TIMESTAMP, call->funcid) ||
		 function_is(FUNCTION_DECODE, call->funcid) ||
		 function_is(FUNCTION_READ, call->funcid)))
		check_call(root, call);
	return expression_tree_walker(node, check_expression, root);
}

/* Once SQL functions have been inlined, this finds the calls inside them. */
void
misread_check_as_planned(PlannerInfo *root)
{
	query_tree_walker(root->parse, check_expression, root,
					  QTW_IGNORE_RC_SUBQUERIES | QTW_IGNORE_JOINALIASES);
}

/*
 * Simplifying does away with calls of snowflake_between and snowflake_decode.
 * So we also look when a query's first call of each kind is simplified.  Once
 * relations are built, any call is a copy of one that we have seen.
 */
void
misread_check_as_written(PlannerInfo *root, FunctionKind kind)
{
	List		**checked = &statement_find(root)->checked_levels[kind];
	MemoryContext caller;

	if (root->simple_rel_array != NULL || list_member_ptr(*checked, root))
		return;
	caller = MemoryContextSwitchTo(root->planner_cxt);
	*checked = lappend(*checked, root);
	misread_check_as_planned(root);
	MemoryContextSwitchTo(caller);
}
