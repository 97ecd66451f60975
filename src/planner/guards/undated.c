/*
 * undated.c
 *	  Refusing a statement that takes a sequence's numbers for times.
 *
 * Such a number reads as the layout's first moments, though its row may be
 * seconds old.  All that we know is that the row is older than the column's
 * first minted ID.  So we try each condition on a time long ago, and on one
 * just before that ID.  If the answers differ, the statement's would be a
 * guess.  A statement that changes data may not pick such rows as old at all.
 */
#include "postgres.h"

#include "access/stratnum.h"
#include "access/xact.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/plancache.h"

#include "datums.h"
#include "planner/guards/column_facts.h"
#include "planner/guards/conditions.h"

/* Few sequences get this far.  See snowflake_catalog.serial_numbers. */
#define FIRST_DATED_ID (INT64CONST(1) << 40)

#define LONG_AGO ms_to_timestamp(0)
#define FAR_AHEAD ms_to_timestamp(INT64CONST(9000) * 365 * MS_PER_DAY)

typedef enum Truth
{
	TRUTH_UNKNOWN,
	TRUTH_NO,
	TRUTH_YES
} Truth;

/* From best to worst. */
typedef enum Verdict
{
	VERDICT_SOUND,
	VERDICT_NEEDS_PARAMETERS,
	VERDICT_GUESSES,
	VERDICT_PICKS_OLD_ROWS
} Verdict;

typedef struct Trial
{
	Param	   *placeholder;
	TimestampTz time;
	bool		has_parameter;
} Trial;

static Node *
with_time(Node *node, void *context)
{
	Trial *trial = context;

	if (node == (Node *) trial->placeholder)
		return (Node *) makeConst(
			TIMESTAMPTZOID, -1, InvalidOid, sizeof(TimestampTz),
			TimestampTzGetDatum(trial->time), false, FLOAT8PASSBYVAL);
	trial->has_parameter |= node != NULL && IsA(node, Param) &&
							((Param *) node)->paramkind == PARAM_EXTERN;
	return expression_tree_mutator(node, with_time, trial);
}

static Truth
truth_of(PlannerInfo *root, Node *test, Trial *trial, TimestampTz time)
{
	Const *result;

	trial->time = time;
	result = (Const *) estimate_expression_value(root, with_time(test, trial));
	if (!IsA(result, Const))
		return TRUTH_UNKNOWN;
	return !result->constisnull && DatumGetBool(result->constvalue) ?
			   TRUTH_YES :
			   TRUTH_NO;
}

/* The operator of a comparison or a list, which comes first in either node. */
static Oid *
operator_of(Node *test)
{
	if (IsA(test, OpExpr) && list_length(((OpExpr *) test)->args) == 2)
		return &((OpExpr *) test)->opno;
	return IsA(test, ScalarArrayOpExpr) ? &((ScalarArrayOpExpr *) test)->opno :
										  NULL;
}

/*
 * "time = x" is false at both of the times that we try, even if x lies between
 * them.  So for = or <>, returns the test with > in its place.  Otherwise
 * NULL.
 */
static Node *
equality_as_order(Node *test)
{
	Oid	 *operator_id = operator_of(test);
	List *families;
	Oid	  left;
	Oid	  right;

	if (operator_id == NULL)
		return NULL;
	families =
		list_concat(get_mergejoin_opfamilies(*operator_id),
					get_mergejoin_opfamilies(get_negator(*operator_id)));
	if (families == NIL)
		return NULL;
	op_input_types(*operator_id, &left, &right);

	/* This is a shallow copy, so that the placeholder is still the same node.
	 */
	if (IsA(test, OpExpr))
		test = (Node *) make_opclause(
			InvalidOid, BOOLOID, false, linitial(((OpExpr *) test)->args),
			lsecond(((OpExpr *) test)->args), InvalidOid,
			((OpExpr *) test)->inputcollid);
	else
	{
		test = memcpy(palloc(sizeof(ScalarArrayOpExpr)), test,
					  sizeof(ScalarArrayOpExpr));
		((ScalarArrayOpExpr *) test)->opfuncid = InvalidOid;
		((ScalarArrayOpExpr *) test)->hashfuncid = InvalidOid;
	}
	*operator_of(test) = get_opfamily_member(linitial_oid(families), left,
											 right, BTGreaterStrategyNumber);
	return OidIsValid(*operator_of(test)) ? test : NULL;
}

static Const *
any_value_of(Oid type)
{
	int16 length;
	bool  by_value;

	get_typlenbyval(type, &length, &by_value);
	return makeConst(type, -1, InvalidOid, length,
					 by_value ? (Datum) 0 : PointerGetDatum(palloc0(length)),
					 false, by_value);
}

static bool
contains(Node *node, void *placeholder)
{
	return node == placeholder ||
		   expression_tree_walker(node, contains, placeholder);
}

/*
 * Does the test pick old rows rather than new ones?  That does not depend on
 * its limit, so we put any value in place of one that is not known.
 */
static bool
picks_old_rows(PlannerInfo *root, Node *test, Trial *trial)
{
	if (IsA(test, OpExpr) &&
		truth_of(root, test, trial, LONG_AGO) == TRUTH_UNKNOWN)
	{
		ListCell *cell;

		test = memcpy(palloc(sizeof(OpExpr)), test, sizeof(OpExpr));
		foreach (cell,
				 ((OpExpr *) test)->args = list_copy(((OpExpr *) test)->args))
		{
			Oid type = exprType(lfirst(cell));

			if (!contains(lfirst(cell), trial->placeholder) &&
				(type == TIMESTAMPTZOID || type == TIMESTAMPOID ||
				 type == DATEOID || type == INTERVALOID))
				lfirst(cell) = any_value_of(type);
		}
	}
	return truth_of(root, test, trial, LONG_AGO) != TRUTH_NO &&
		   truth_of(root, test, trial, FAR_AHEAD) != TRUTH_YES;
}

/* What one condition does with the undated rows. */
typedef struct Finding
{
	const TimeCondition *condition;
	Verdict				 verdict;
	Truth				 excludes_them;
} Finding;

static Finding
examine(PlannerInfo *root, const TimeCondition *condition,
		TimestampTz first_minted, bool changes_data)
{
	Trial	trial = {condition->time};
	Node   *ordered = equality_as_order(condition->test);
	Node   *test = ordered != NULL ? ordered : condition->test;
	Truth	earliest = truth_of(root, test, &trial, LONG_AGO);
	Truth	latest = truth_of(root, test, &trial, first_minted - 1);
	bool	picks_old = ordered == NULL && picks_old_rows(root, test, &trial);
	Finding finding = {condition, VERDICT_SOUND, TRUTH_NO};

	if (picks_old && changes_data)
		finding.verdict = VERDICT_PICKS_OLD_ROWS;
	else if (earliest != latest)
		finding.verdict = VERDICT_GUESSES;
	else if (earliest == TRUTH_UNKNOWN && trial.has_parameter)
		finding = (Finding){condition, VERDICT_NEEDS_PARAMETERS,
							picks_old ? TRUTH_NO : TRUTH_UNKNOWN};
	else if (truth_of(root, condition->test, &trial, LONG_AGO) == TRUTH_NO)
		finding.excludes_them = TRUTH_YES;
	return finding;
}

/* Is the second condition tested on the same scan's rows whenever the first
 * is? */
static bool
is_under(const TimeCondition *condition, const TimeCondition *other)
{
	return other->predicate->is_conjunct &&
		   other->column->source.root == condition->column->source.root &&
		   ((Var *) other->column->source.expression)->varno ==
			   ((Var *) condition->column->source.expression)->varno &&
		   list_member_ptr(condition->predicate->conjunctions,
						   linitial(other->predicate->conjunctions));
}

/*
 * A prepared statement is planned without its parameters only to see whether
 * that is cheaper.  Before version 18, an SQL function has no other plan.
 */
static bool
can_wait_for_parameters(void)
{
	return plan_cache_mode == PLAN_CACHE_MODE_AUTO &&
		   strcmp(CurrentMemoryContext->name, "SQL function") != 0;
}

/* For conditions on one column.  None matters where another keeps the rows
 * out. */
static Verdict
judge(PlannerInfo *root, List *conditions, TimestampTz first_minted,
	  bool changes_data)
{
	int		 count = list_length(conditions);
	Finding *findings = palloc(count * sizeof(Finding));
	Verdict	 worst = VERDICT_SOUND;

	for (int i = 0; i < count; i++)
		findings[i] =
			examine(root, list_nth(conditions, i), first_minted, changes_data);
	for (int i = 0; i < count; i++)
	{
		Verdict verdict = findings[i].verdict;

		CHECK_FOR_INTERRUPTS();
		for (int j = 0; j < count && verdict > worst; j++)
		{
			if (findings[j].excludes_them == TRUTH_NO ||
				!is_under(findings[i].condition, findings[j].condition))
				continue;
			if (findings[j].excludes_them == TRUTH_YES)
				verdict = VERDICT_SOUND;
			else if (can_wait_for_parameters())
				verdict = VERDICT_NEEDS_PARAMETERS;
		}
		worst = Max(worst, verdict);
	}
	return worst;
}

/* Returns VERDICT_SOUND if the column holds no undated number. */
static Verdict
judge_column(PlannerInfo *root, List *conditions, bool changes_data,
			 Effort effort)
{
	TimeCondition *first = linitial(conditions);
	Column		  *column = first->column;
	Layout		   layout = DatumGetLayout(first->layout->constvalue);
	TimestampTz	   first_minted = GetCurrentTransactionStartTimestamp();

	/* A column that is narrower than bigint can hold nothing else. */
	if (getBaseType(exprType(column->source.expression)) == INT8OID)
	{
		int64 id = lowest_id(column->relid, column->number, 1, effort);

		if (id >= FIRST_DATED_ID)
		{
			if (id != NO_ID &&
				!column_minting(column->relid, column->number).uses_sequence)
				column_note_dated(column->relid, column->number);
			return VERDICT_SOUND;
		}
		id = lowest_id(column->relid, column->number, FIRST_DATED_ID, effort);
		if (id != NO_ID && id <= layout_max_id(&layout))
			first_minted =
				ticks_to_timestamp(&layout, layout_ticks_of(&layout, id));
	}
	return judge(root, conditions, first_minted, changes_data);
}

/* A layout may be so narrow or so young that its real IDs are small. */
static bool
may_hold_undated(const TimeCondition *condition)
{
	Minting minting =
		column_minting(condition->column->relid, condition->column->number);
	Layout layout = minting.knows_layout ?
						minting.layout :
						DatumGetLayout(condition->layout->constvalue);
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
				"Numbers from a sequence may be on either side of a time that is before the first minted ID."),
		errhint(
			"To leave their rows out, add \"AND %s >= " INT64_FORMAT
			"\" to the condition. To take them all, add \"OR %s < " INT64_FORMAT
			"\".",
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
	bool is_known_dated = column_is_known_dated(column->relid, column->number);
	Effort effort =
		changes_data && !is_known_dated ? EFFORT_SCAN : EFFORT_STATISTICS;
	List	 *conditions = NIL;
	Verdict	  verdict;
	ListCell *cell;

	/* Such numbers may be stored later, so a change looks again at each run.
	 */
	root->glob->transientPlan |= changes_data;
	if (is_known_dated && !changes_data)
		return;

	foreach (cell, all_conditions)
	{
		if (is_same_column(column, ((TimeCondition *) lfirst(cell))->column))
			conditions = lappend(conditions, lfirst(cell));
	}
	verdict = judge_column(root, conditions, changes_data, effort);

	/* Statistics are no ground for a refusal. */
	if (verdict >= VERDICT_GUESSES && effort != EFFORT_SCAN)
		verdict = judge_column(root, conditions, changes_data, EFFORT_SCAN);
	if (verdict >= VERDICT_GUESSES)
		refuse(column, verdict);

	/* At this cost, the statement is planned anew for each set of values. */
	if (verdict == VERDICT_NEEDS_PARAMETERS && can_wait_for_parameters())
	{
		foreach (cell, result->pathlist)
			((Path *) lfirst(cell))->total_cost += disable_cost;
	}
}

/* A comparison of the bare ID with a constant says what becomes of the rows.
 */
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
