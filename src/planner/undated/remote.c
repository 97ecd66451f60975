/*
 * remote.c
 *	  Searching a column that has rows on another server.
 *
 * columns/probe.c searches a table by reading its storage directly, which is
 * impossible for a foreign table.  So here we run a query instead.
 *
 * judge.c sometimes needs a value of the column in a given range, such as an
 * early minted ID.  It calls us only if the local tables have none.
 */
#include "postgres.h"

#include "access/table.h"
#include "catalog/pg_class.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "nodes/makefuncs.h"
#include "parser/parse_clause.h"
#include "parser/parse_coerce.h"
#include "parser/parse_oper.h"
#include "parser/parse_relation.h"
#include "parser/parser.h"
#include "rewrite/rewriteHandler.h"
#include "tcop/tcopprot.h"
#include "utils/lsyscache.h"
#include "utils/snapmgr.h"

#include "planner/functions.h"
#include "planner/undated/check.h"

static bool
has_foreign_rows(Oid relid)
{
	ListCell *cell;

	foreach (cell, find_all_inheritors(relid, NoLock, NULL))
	{
		if (get_rel_relkind(lfirst_oid(cell)) == RELKIND_FOREIGN_TABLE)
			return true;
	}
	return false;
}

static Expr *
compare(ParseState *state, Node *id, char *operator_name, int64 limit)
{
	return make_op(state, SystemFuncName(operator_name), id,
				   make_bigint_constant(limit), NULL, -1);
}

/*
 * Builds "SELECT id FROM table WHERE id BETWEEN from AND to ORDER BY id LIMIT
 * 1".
 *
 * If the checked statement reads the table through a view, our query must use
 * the privileges, row security policies and user mapping of the view's owner,
 * but must not run any function as that owner.  SQL text cannot express that,
 * so we build the Query by hand.
 */
static Query *
make_search(const CheckHeader *column, int64 from, int64 to)
{
	ParseState		   *state = make_parsestate(NULL);
	Relation			table = table_open(column->relid, AccessShareLock);
	ParseNamespaceItem *item = addRangeTableEntryForRelation(
		state, table, AccessShareLock, NULL, true, true);
	char *name = get_attname(column->relid, column->number, false);
	Node *id = coerce_to_specific_type(
		state, scanNSItemForColumn(state, item, 0, name, -1), INT8OID,
		"SELECT");
	RangeTblRef *scan = makeNode(RangeTblRef);
	Query		*query = makeNode(Query);

	table_close(table, NoLock);
	set_only_table(query, state, column->reader);
	scan->rtindex = item->p_rtindex;
	query->commandType = CMD_SELECT;
	query->canSetTag = true;
	query->targetList =
		list_make1(makeTargetEntry((Expr *) id, 1, name, false));
	query->jointree = makeFromExpr(
		list_make1(scan),
		(Node *) make_andclause(list_make2(compare(state, id, ">=", from),
										   compare(state, id, "<=", to))));
	query->sortClause =
		addTargetToSortList(state, linitial(query->targetList), NIL,
							query->targetList, makeNode(SortBy));
	query->limitCount = make_bigint_constant(1);
	query->limitOption = LIMIT_OPTION_COUNT;
	return query;
}

/*
 * Finds the least number between "from" and "to" in a check's column.  Returns
 * false if there is none.  Also returns false, without searching, if neither
 * the table nor any of its descendants is a foreign table.
 */
bool
remote_find_least(const CheckHeader *column, int64 from, int64 to,
				  int64 *least)
{
	Query		   *query;
	QueryDesc	   *search;
	TupleTableSlot *row;
	bool			is_found;
	bool			isnull;

	if (!has_foreign_rows(column->relid))
		return false;
	query = linitial(QueryRewrite(make_search(column, from, to)));
	search =
		CreateQueryDesc(pg_plan_query_compat(query), "", GetActiveSnapshot(),
						InvalidSnapshot, None_Receiver, NULL, NULL, 0);
	ExecutorStart(search, 0);
	row = ExecProcNode(search->planstate);
	is_found = !TupIsNull(row);
	if (is_found)
		*least = DatumGetInt64(slot_getattr(row, 1, &isnull));
	ExecutorFinish(search);
	ExecutorEnd(search);
	FreeQueryDesc(search);
	return is_found;
}
