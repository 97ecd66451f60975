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
#include "planner/guards/guards.h"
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

static List *columns_of(List *levels, Node *expression);

/* A UNION's output comes from each of its arms, which make up its range table.
 */
static List *
columns_of_output(List *levels, Query *query, AttrNumber output)
{
	List		*columns = NIL;
	TargetEntry *entry;
	ListCell	*cell;

	if (query == NULL)
		return NIL;
	levels = lcons(query, list_copy(levels));
	if (query->setOperations != NULL)
	{
		foreach (cell, query->rtable)
			columns = list_concat(
				columns,
				columns_of_output(levels,
								  lfirst_node(RangeTblEntry, cell)->subquery,
								  output));
		return columns;
	}
	entry = get_tle_by_resno(query->commandType == CMD_SELECT ?
								 query->targetList :
								 query->returningList,
							 output);
	return entry != NULL ? columns_of(levels, (Node *) entry->expr) : NIL;
}

/*
 * Follows an expression through views, subqueries and joins, and returns a
 * ReadColumn for each table's column that it stands for.  "levels" holds the
 * expression's query, and then those around it.
 */
static List *
columns_of(List *levels, Node *expression)
{
	Var			  *var = (Var *) strip_implicit_coercions(expression);
	RangeTblEntry *rte;
	ListCell	  *cell;

	if (var == NULL || !IsA(var, Var))
		return NIL;
	levels = list_copy_tail(levels, (int) var->varlevelsup);
	if (levels == NIL || var->varattno < 1)
		return NIL;

	rte = rt_fetch(var->varno, linitial_node(Query, levels)->rtable);
	if (rte->rtekind == RTE_RELATION)
	{
		ReadColumn *column = palloc(sizeof(ReadColumn));

		*column = (ReadColumn){.relid = rte->relid, .column = var->varattno};
		return list_make1(column);
	}
	if (rte->rtekind == RTE_SUBQUERY)
		return columns_of_output(levels, rte->subquery, var->varattno);
	if (var->varattno <= list_length(rte_column_expressions(rte)))
		return columns_of(
			levels, list_nth(rte_column_expressions(rte), var->varattno - 1));
	if (rte->rtekind != RTE_CTE || rte->self_reference ||
		(int) rte->ctelevelsup >= list_length(levels))
		return NIL;

	levels = list_copy_tail(levels, (int) rte->ctelevelsup);
	foreach (cell, linitial_node(Query, levels)->cteList)
	{
		CommonTableExpr *cte = lfirst(cell);

		if (strcmp(cte->ctename, rte->ctename) == 0)
			return columns_of_output(levels, castNode(Query, cte->ctequery),
									 var->varattno);
	}
	return NIL;
}

/* Looks a default up only once in a statement, however often it is read. */
static ReadColumn *
remembered(PlannerInfo *root, ReadColumn *column)
{
	Statement *statement = statement_find(root);
	Relation   table;
	Minting	   minting;
	ListCell  *cell;

	foreach (cell, statement->checked_columns)
	{
		ReadColumn *known = lfirst(cell);

		if (known->relid == column->relid && known->column == column->column &&
			known->layout == column->layout)
			return known;
	}

	table = relation_open(column->relid, NoLock);
	default_mints(build_column_default(table, column->column), &minting);
	relation_close(table, NoLock);

	column->minted = minting.layout;
	statement->checked_columns = lappend(statement->checked_columns, column);
	return column;
}

/* The functions that return an integer read no time, and need no epoch. */
static void
check_column(PlannerInfo *root, ReadColumn *column, bool reads_time)
{
	ReadColumn *known = remembered(root, column);
	Layout		read = layout_unpack(column->layout);
	Layout		minted;
	Layout		harmless;

	if (known->minted == NULL)
		return;
	harmless = minted = DatumGetLayout(known->minted->constvalue);
	if (!reads_time)
		harmless.epoch_ms = read.epoch_ms;
	if (layout_pack(&harmless) == column->layout)
		return;

	known->minted = NULL;
	ereport(
		WARNING,
		errmsg(
			"column \"%s\" of table \"%s\" is read with layout \"%s\", but its default mints \"%s\"",
			get_attname(column->relid, column->column, false),
			get_rel_name(column->relid), LAYOUT_TEXT(&read),
			LAYOUT_TEXT(&minted)),
		errhint("Pass '%s' as the last argument.", LAYOUT_TEXT(&minted)));
}

/* For a call whose first argument is an ID, and whose last is its layout. */
static void
check_call(PlannerInfo *root, const FuncExpr *call)
{
	List	 *arguments;
	Const	 *given;
	ListCell *cell;

	/* The usual call has only an ID, and is spared the parsing of defaults. */
	if (list_length(call->args) > 1 || IsA(linitial(call->args), NamedArgExpr))
		call = function_with_all_arguments(call);
	arguments = function_arguments(call);
	given = llast(arguments);

	/* A custom plan knows the values of its parameters. */
	if (IsA(given, Param))
		given = (Const *) eval_const_expressions(root, (Node *) given);
	if (!IsA(given, Const) || given->constisnull)
		return;

	/*
	 * We leave references to outer queries alone, because parent_root skips a
	 * level while a subquery is pulled up.
	 */
	foreach (cell, columns_of(list_make1(root->parse), linitial(arguments)))
	{
		ReadColumn *column = lfirst(cell);

		column->layout = DatumGetUInt64(given->constvalue);
		check_column(root, column, call->funcresulttype != INT4OID);
	}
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
