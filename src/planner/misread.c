/*
 * misread.c
 *	  Warning of a query that reads a column with the wrong layout.
 *
 * An ID does not say which layout it has, so the wrong one gives a wrong time
 * and no error.  The column's default is the best evidence that there is.
 */
#include "postgres.h"

#include "access/relation.h"
#include "nodes/nodeFuncs.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteHandler.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "compat.h"
#include "core/layout_text.h"
#include "datums.h"
#include "planner/defaults.h"
#include "planner/functions.h"
#include "planner/planner.h"

typedef struct Reading
{
	Oid		   relid;
	AttrNumber column;
	uint64	   layout;
} Reading;

/*
 * A query simplifies one call several times over, and should warn only once.
 * So we list the Readings checked so far, in the memory of the query.
 */
static PlannerGlobal *current_query;
static List			 *checked;

static void
forget_query(void *query)
{
	if (current_query == query)
		current_query = NULL;
}

static bool
is_first_sight(PlannerInfo *root, const Reading *reading)
{
	MemoryContext caller;
	ListCell	 *cell;

	if (current_query != root->glob)
		checked = NIL;
	foreach (cell, checked)
	{
		Reading *other = lfirst(cell);

		if (other->relid == reading->relid &&
			other->column == reading->column &&
			other->layout == reading->layout)
			return false;
	}

	caller = MemoryContextSwitchTo(root->planner_cxt);
	if (current_query != root->glob)
	{
		MemoryContextCallback *callback =
			palloc(sizeof(MemoryContextCallback));

		callback->func = forget_query;
		callback->arg = current_query = root->glob;
		MemoryContextRegisterResetCallback(root->planner_cxt, callback);
	}
	checked = lappend(
		checked, memcpy(palloc(sizeof(Reading)), reading, sizeof(Reading)));
	MemoryContextSwitchTo(caller);
	return true;
}

/*
 * Follows an expression through views, subqueries and joins to a table's
 * column.  "levels" holds the expression's query, and then those around it.
 */
static bool
find_column(List *levels, Node *expression, Reading *reading)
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
	if (levels == NIL || var->varattno < 1 || var->varno < 1 ||
		(int) var->varno > list_length(linitial_node(Query, levels)->rtable))
		return false;

	rte = rt_fetch(var->varno, linitial_node(Query, levels)->rtable);
	if (rte->rtekind == RTE_RELATION)
	{
		reading->relid = rte->relid;
		reading->column = var->varattno;
		return true;
	}
	if (var->varattno <= list_length(rte_column_expressions(rte)))
		return find_column(
			levels, list_nth(rte_column_expressions(rte), var->varattno - 1),
			reading);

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
		   find_column(lcons(subquery, levels), (Node *) entry->expr, reading);
}

/* For a call whose first argument is an ID, and whose last is its layout. */
void
misread_check(PlannerInfo *root, const FuncExpr *call)
{
	List	*arguments = function_arguments(call);
	Const	*given = llast(arguments);
	Reading	 reading;
	Relation table;
	Node	*expression;
	Minting	 minting;
	Layout	 read;
	Layout	 minted;

	/*
	 * Once relations are built, any call is a partition's copy of one that we
	 * have seen.
	 */
	if (root->simple_rel_array != NULL || !IsA(given, Const) ||
		given->constisnull)
		return;

	/*
	 * We leave references to outer queries alone, because parent_root skips a
	 * level while a subquery is pulled up.
	 */
	reading.layout = DatumGetUInt64(given->constvalue);
	if (!find_column(list_make1(root->parse), linitial(arguments), &reading) ||
		!is_first_sight(root, &reading))
		return;

	table = relation_open(reading.relid, NoLock);
	expression = build_column_default(table, reading.column);
	relation_close(table, NoLock);
	if (!default_mints(expression, &minting) || minting.layout == NULL ||
		DatumGetUInt64(minting.layout->constvalue) == reading.layout)
		return;

	read = layout_unpack(reading.layout);
	minted = DatumGetLayout(minting.layout->constvalue);
	ereport(
		WARNING,
		errmsg(
			"column \"%s\" of table \"%s\" is read with layout \"%s\", but its default mints \"%s\"",
			get_attname(reading.relid, reading.column, false),
			get_rel_name(reading.relid), LAYOUT_TEXT(&read),
			LAYOUT_TEXT(&minted)),
		errhint("Pass '%s' as the last argument.", LAYOUT_TEXT(&minted)));
}
