/*
 * undated.c
 *	  Refusing a statement that takes a sequence's numbers for times.
 *
 * We find out whether a column holds such numbers, and when its first ID was
 * minted.  trial.c then says what the statement's conditions do with them.
 */
#include "postgres.h"

#include "access/relation.h"
#include "access/xact.h"
#include "catalog/pg_inherits.h"
#include "utils/rel.h"
#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "nodes/nodeFuncs.h"
#include "parser/parse_relation.h"
#include "parser/parsetree.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"

#include "compat.h"
#include "datums.h"
#include "columns/facts.h"
#include "columns/probe.h"
#include "planner/guards/guards.h"
#include "planner/guards/trial.h"

/* Few sequences get this far.  See snowflake_catalog.serial_numbers. */
#define FIRST_DATED_ID (INT64CONST(1) << 40)

/* A verdict tells of the table's rows, so the executor's check comes first. */
static void
check_privileges(const Column *column)
{
	Query		  *query = column->source.query;
	RangeTblEntry *entry = copyObject(
		rt_fetch(((Var *) column->source.expression)->varno, query->rtable));

	check_entry_permissions(query, entry);
}

typedef enum Effort
{
	EFFORT_STATISTICS,
	EFFORT_SCAN
} Effort;

#define NO_LOWEST PG_INT64_MAX

static int64
probe_lowest(Oid relid, AttrNumber number, int64 from, Effort effort)
{
	char	 *name = get_attname(relid, number, false);
	int64	  lowest = NO_LOWEST;
	ListCell *cell;

	foreach (cell, find_all_inheritors(relid, NoLock, NULL))
	{
		LOCKMODE mode = probe_try_lock(lfirst_oid(cell));
		Relation table = mode != NoLock ?
							 try_relation_open(lfirst_oid(cell), NoLock) :
							 NULL;
		Probe	 probe;

		if (table == NULL)
			continue;
		if (table->rd_rel->relkind == RELKIND_RELATION &&
			!RELATION_IS_OTHER_TEMP(table))
		{
			probe_begin(&probe, table, get_attnum(lfirst_oid(cell), name));
			probe_nearest(&probe, from, lowest, &lowest);
			probe_end(&probe);
		}
		relation_close(table, mode);
	}
	return lowest;
}

/* Returns VERDICT_SOUND if the column holds no undated number. */
static Verdict
judge_column(PlannerInfo *root, List *conditions, bool changes_data,
			 Effort effort)
{
	TimeCondition *first = linitial(conditions);
	Column		  *column = first->column;
	Layout		   layout = first->layout;
	TimestampTz	   first_minted = GetCurrentTransactionStartTimestamp();

	/* A column that is narrower than bigint can hold nothing else. */
	if (getBaseType(exprType(column->source.expression)) == INT8OID)
	{
		int64 id = probe_lowest(column->relid, column->number, 1, effort);

		if (id >= FIRST_DATED_ID)
		{
			if (id != NO_LOWEST &&
				!column_minting(column->relid, column->number).uses_sequence)
				column_note_dated(column->relid, column->number);
			return VERDICT_SOUND;
		}
		id = probe_lowest(column->relid, column->number, FIRST_DATED_ID,
						  effort);
		if (id != NO_LOWEST && id <= layout_max_id(&layout))
			first_minted =
				ticks_to_timestamp(&layout, layout_ticks_of(&layout, id));
	}
	check_privileges(column);
	return trial_judge(root, conditions, first_minted, changes_data);
}

/* A layout may be so narrow or so young that its real IDs are small. */
static bool
may_hold_undated(const TimeCondition *condition)
{
	Minting minting =
		column_minting(condition->column->relid, condition->column->number);
	Layout layout = minting.knows_layout ? minting.layout : condition->layout;
	int64  ticks =
		timestamp_floor_ticks(&layout, GetCurrentTransactionStartTimestamp());

	if (!minting.mints)
		return minting.uses_sequence;
	return ticks >= 0 &&
		   layout_encode(&layout, Min(ticks, layout_max_ticks(&layout)), 0,
						 0) >= FIRST_DATED_ID;
}

static void
refuse(const Column *column, Verdict verdict)
{
	char	   *name = get_attname(column->relid, column->number, false);
	const char *quoted = quote_identifier(name);

	ereport(
		ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
		errmsg("column \"%s\" of table \"%s\" holds numbers that have no time",
			   name, get_rel_name(column->relid)),
		verdict == VERDICT_PICKS_OLD_ROWS ?
			errdetail(
				"Numbers from a sequence read as very old, so this would pick their rows whatever their age.") :
			errdetail(
				"The limit is before the first minted ID, so their rows may lie on either side of it."),
		errhint(
			"Write the test of the time as \"(test AND %s >= " INT64_FORMAT
			")\" to leave their rows out, or as \"(test OR %s < " INT64_FORMAT
			")\" to take them too.",
			quoted, FIRST_DATED_ID, quoted, FIRST_DATED_ID));
}

static bool
is_same_column(const Column *a, const Column *b)
{
	return a->relid == b->relid && a->number == b->number;
}

static bool
is_among(const Column *column, List *columns)
{
	ListCell *cell;

	foreach (cell, columns)
	{
		if (is_same_column(column, lfirst(cell)))
			return true;
	}
	return false;
}

static void
check_column(PlannerInfo *root, RelOptInfo *result, const Column *column,
			 List *all_conditions)
{
	bool changes_data =
		root->parse->commandType != CMD_SELECT || root->parse->hasModifyingCTE;
	Effort	  effort = EFFORT_STATISTICS;
	List	 *conditions = NIL;
	Verdict	  verdict;
	ListCell *cell;

	foreach (cell, all_conditions)
	{
		TimeCondition *condition = lfirst(cell);

		if (!is_same_column(column, condition->column))
			continue;
		conditions = lappend(conditions, condition);
		if (changes_data && effort != EFFORT_SCAN &&
			trial_picks_old_rows(root, condition))
			effort = EFFORT_SCAN;
	}

	/* Where rows could be lost, we go by nothing that was seen earlier. */
	if (effort == EFFORT_SCAN)
		replan_at_each_run(root);
	else if (column_is_known_dated(column->relid, column->number))
		return;
	verdict = judge_column(root, conditions, changes_data, effort);

	/* Statistics are no ground for a refusal. */
	if (verdict >= VERDICT_GUESSES && effort != EFFORT_SCAN)
		verdict = judge_column(root, conditions, changes_data, EFFORT_SCAN);
	if (verdict >= VERDICT_GUESSES)
		refuse(column, verdict);
	if (verdict == VERDICT_NEEDS_PARAMETERS &&
		replan_can_await_parameters(root))
		replan_with_parameters(result);
}

/* A comparison of the bare ID with a constant says what becomes of rows. */
void
undated_check(PlannerInfo *root, RelOptInfo *result,
			  const Conditions *conditions)
{
	List	 *settled = conditions->on_bare_ids;
	ListCell *cell;

	/* A dump must restore, and pg_dump turns this setting off. */
	if (!check_function_bodies)
		return;
	foreach (cell, conditions->on_times)
	{
		TimeCondition *condition = lfirst(cell);

		if (is_among(condition->column, settled) ||
			!may_hold_undated(condition))
			continue;
		check_column(root, result, condition->column, conditions->on_times);
		settled = lcons(condition->column, settled);
	}
}
