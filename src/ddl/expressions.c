/*
 * expressions.c
 *	  Applying the planner's guards to the expressions that DDL defines.
 *
 * PostgreSQL evaluates these expressions without a query, so the planner's
 * hooks never see them.  We make up a query for each, and call the guards
 * ourselves.
 *
 * Simplifying or evaluating an expression runs the user's functions.  So a
 * check must run with the role and the search_path that PostgreSQL would use
 * for those functions.  For an index, we set both here.  For any other
 * expression, the calling code is responsible for them.
 */
#include "postgres.h"

#include "access/tableam.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "optimizer/optimizer.h"
#include "rewrite/rewriteHandler.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "compat.h"
#include "ddl/as_owner.h"
#include "ddl/expressions.h"
#include "planner/guards/guards.h"
#include "planner/undated/check.h"

/*
 * Returns the expression as the planner would see it in "SELECT expression
 * FROM table", with its SQL functions inlined.
 */
static Source
simplify(Oid relid, Node *expression)
{
	PlannerInfo	  *root = makeNode(PlannerInfo);
	RangeTblEntry *table = makeNode(RangeTblEntry);

	table->rtekind = RTE_RELATION;
	table->relid = relid;
	root->glob = makeNode(PlannerGlobal);
	root->planner_cxt = CurrentMemoryContext;
	root->parse = makeNode(Query);
	root->parse->commandType = CMD_SELECT;
	root->parse->rtable = list_make1(table);
	expression = eval_const_expressions(root, expression);
	root->parse->targetList =
		list_make1(makeTargetEntry((Expr *) expression, 1, NULL, false));
	return source_beside(level_of(root), expression);
}

/* Refuses, or warns of, a read of a column with the wrong layout. */
void
expressions_check_layouts(Oid relid, Node *expression)
{
	survey_statement(simplify(relid, expression).root);
}

/* Runs checks of undated numbers on each of a table's own rows. */
static void
check_each_row(Relation table, List *checks)
{
	EState		 *state = CreateExecutorState();
	ExprContext	 *context = GetPerTupleExprContext(state);
	ExprState	 *test = ExecPrepareQual(checks, state);
	Snapshot	  snapshot = RegisterSnapshot(GetLatestSnapshot());
	TableScanDesc scan = table_beginscan_compat(table, snapshot);

	context->ecxt_scantuple = table_slot_create(table, &state->es_tupleTable);
	while (table_scan_getnextslot(scan, ForwardScanDirection,
								  context->ecxt_scantuple))
	{
		CHECK_FOR_INTERRUPTS();
		ExecQualAndReset(test, context);
	}
	table_endscan(scan);
	UnregisterSnapshot(snapshot);
	ExecResetTupleTable(state->es_tupleTable, false);
	FreeExecutorState(state);
}

/*
 * Checks a value that the command stores in each row of a table.  If the value
 * reads a time, we scan the table.  That cost is acceptable, since the command
 * computes the value for every row too.
 */
void
expressions_check_stored(Relation table, Node *value)
{
	Source simple = simplify(RelationGetRelid(table),
							 expand_virtual_columns(value, table));
	List  *checks = checks_of_value(simple, CHECK_VALUE);

	survey_statement(simple.root);
	if (checks != NIL && table->rd_rel->relkind == RELKIND_RELATION)
		check_each_row(table, checks);
}

/*
 * Refuses a generated column whose value comes from an ID and also depends on
 * a setting, such as the time zone.  PostgreSQL itself refuses an expression
 * that depends on a setting, but it overlooks the implicit cast to the
 * column's type.
 */
void
expressions_check_cast(Relation table, AttrNumber number)
{
	Node *value = build_column_default(table, number);

	if (!contain_mutable_functions(value))
		return;
	value = simplify(RelationGetRelid(table), value).expression;
	if (expression_reads_ids(value) && contain_mutable_functions(value))
		ereport(
			ERROR, errcode(ERRCODE_INVALID_OBJECT_DEFINITION),
			errmsg(
				"generated column \"%s\" of table \"%s\" would depend on the settings of each writer",
				get_attname(RelationGetRelid(table), number, false),
				RelationGetRelationName(table)),
			errdetail(
				"The cast to the column's type depends on a setting, such as the time zone."),
			errhint(
				"Give the column the same type as its expression. snowflake_timestamp gives a timestamptz, and AT TIME ZONE 'UTC' turns that into a timestamp."));
}

/* Returns the expressions and the predicate of an index. */
List *
expressions_of_index(const IndexStmt *index)
{
	List *expressions =
		index->whereClause != NULL ? list_make1(index->whereClause) : NIL;
	ListCell *cell;

	foreach (cell, index->indexParams)
	{
		if (lfirst_node(IndexElem, cell)->expr != NULL)
			expressions =
				lappend(expressions, lfirst_node(IndexElem, cell)->expr);
	}
	return expressions;
}

/*
 * Checks an index whose statement has been through transformIndexStmt.  The
 * check may run the index's functions, so we run it as PostgreSQL runs them:
 * as the table's owner, and from version 17 on with a safe search_path.
 */
void
expressions_check_index(Oid relid, const IndexStmt *index)
{
	Caller caller = as_owner_begin(relid);

	RestrictSearchPath();
	expressions_check_layouts(relid, (Node *) expressions_of_index(index));
	as_owner_end(caller);
}
