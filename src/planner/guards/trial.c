/*
 * trial.c
 *	  Trying conditions on the times that a sequence's numbers may have.
 *
 * Such a number reads as the layout's first moments, though its row may be
 * seconds old.  All that we know is that the row is older than the column's
 * first minted ID.  So we try each condition on a time long ago, on the one
 * that the number reads as, and on one just before that ID.  If the answers
 * differ, the statement's would be a guess.
 */
#include "postgres.h"

#include "access/stratnum.h"
#include "access/xact.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/lsyscache.h"
#include "utils/resowner.h"

#include "datums.h"
#include "planner/guards/guards.h"
#include "planner/guards/trial.h"

#define LONG_AGO ms_to_timestamp(0)
#define FAR_AHEAD ms_to_timestamp(INT64CONST(9000) * 365 * MS_PER_DAY)

typedef enum Truth
{
	TRUTH_UNKNOWN,
	TRUTH_NO,
	TRUTH_YES
} Truth;

/* What one condition does with the undated rows. */
typedef struct Finding
{
	Verdict verdict;
	bool	excludes_them;
} Finding;

typedef struct Substitution
{
	Param	   *placeholder;
	TimestampTz time;
} Substitution;

static Node *
with_time(Node *node, void *context)
{
	Substitution *substitution = context;

	if (node == (Node *) substitution->placeholder)
		return (Node *) makeConst(
			TIMESTAMPTZOID, -1, InvalidOid, sizeof(TimestampTz),
			TimestampTzGetDatum(substitution->time), false, FLOAT8PASSBYVAL);
	return expression_tree_mutator(node, with_time, substitution);
}

/* Given no placeholder, this looks for any parameter of the statement. */
static bool
contains(Node *node, void *placeholder)
{
	if (node != NULL && IsA(node, Param))
		return placeholder != NULL ?
				   node == placeholder :
				   ((Param *) node)->paramkind == PARAM_EXTERN;
	return expression_tree_walker(node, contains, placeholder);
}

/* An expression may fail on our times and on no row's.  Then this is NULL. */
static Node *
estimate_unless_invalid(PlannerInfo *root, Node *expression)
{
	MemoryContext context = CurrentMemoryContext;
	ResourceOwner owner = CurrentResourceOwner;
	Node *volatile result = NULL;

	BeginInternalSubTransaction(NULL);
	MemoryContextSwitchTo(context);
	PG_TRY();
	{
		result = estimate_expression_value(root, expression);
		ReleaseCurrentSubTransaction();
	}
	PG_CATCH();
	{
		ErrorData *error;

		MemoryContextSwitchTo(context);
		error = CopyErrorData();
		FlushErrorState();
		RollbackAndReleaseCurrentSubTransaction();
		CurrentResourceOwner = owner;
		if (ERRCODE_TO_CATEGORY(error->sqlerrcode) != ERRCODE_DATA_EXCEPTION)
			ReThrowError(error);
	}
	PG_END_TRY();
	MemoryContextSwitchTo(context);
	CurrentResourceOwner = owner;
	return result;
}

static Truth
truth_of(PlannerInfo *root, Node *test, Param *placeholder, TimestampTz time)
{
	/* A plain comparison cannot fail, so it is spared a subtransaction. */
	bool is_plain = IsA(test, OpExpr) &&
					list_member_ptr(((OpExpr *) test)->args, placeholder);
	Node  *filled = with_time(test, &(Substitution){placeholder, time});
	Const *result = (Const *) (is_plain || IsInParallelMode() ?
								   estimate_expression_value(root, filled) :
								   estimate_unless_invalid(root, filled));

	if (result == NULL || !IsA(result, Const))
		return TRUTH_UNKNOWN;
	return !result->constisnull && DatumGetBool(result->constvalue) ?
			   TRUTH_YES :
			   TRUTH_NO;
}

/*
 * "time = x" is false at all the times that we try, even if x lies between
 * them.  So for = or <>, this returns the test with > in its place, and
 * otherwise NULL.
 */
static Node *
equality_as_order(Node *test)
{
	bool			   is_list = IsA(test, ScalarArrayOpExpr);
	ScalarArrayOpExpr *list = makeNode(ScalarArrayOpExpr);
	List			  *operands;
	List			  *families;
	Oid				   operator_id;
	Oid				   left;
	Oid				   right;

	if (!is_list && !IsA(test, OpExpr))
		return NULL;
	operands =
		is_list ? ((ScalarArrayOpExpr *) test)->args : ((OpExpr *) test)->args;
	operator_id =
		is_list ? ((ScalarArrayOpExpr *) test)->opno : ((OpExpr *) test)->opno;
	families = list_concat(get_mergejoin_opfamilies(operator_id),
						   get_mergejoin_opfamilies(get_negator(operator_id)));
	if (families == NIL)
		return NULL;
	op_input_types(operator_id, &left, &right);
	operator_id = get_opfamily_member(linitial_oid(families), left, right,
									  BTGreaterStrategyNumber);
	if (!OidIsValid(operator_id))
		return NULL;
	if (!is_list)
		return (Node *) make_opclause(operator_id, BOOLOID, false,
									  linitial(operands), lsecond(operands),
									  InvalidOid, exprInputCollation(test));
	list->opno = operator_id;
	list->useOr = true;
	list->inputcollid = exprInputCollation(test);
	list->args = operands;
	return (Node *) list;
}

/*
 * Whether a comparison picks old rows or new ones does not depend on its
 * limit.  So this returns it with the present in place of a limit that is not
 * known.
 */
static Node *
with_any_limit(Node *test, Param *placeholder)
{
	OpExpr *copy;
	int		own;
	Node   *side;
	Oid		type;

	if (!IsA(test, OpExpr) || list_length(((OpExpr *) test)->args) != 2)
		return test;
	copy = memcpy(palloc(sizeof(OpExpr)), test, sizeof(OpExpr));
	copy->args = list_copy(copy->args);
	own = contains(linitial(copy->args), placeholder) ? 0 : 1;
	side = list_nth(copy->args, own);
	type = exprType(list_nth(copy->args, 1 - own));

	/* For another type we use its zero, the year 2000, which serves too. */
	if (type == exprType(side))
		lfirst(list_nth_cell(copy->args, 1 - own)) = with_time(
			side, &(Substitution){placeholder,
								  GetCurrentTransactionStartTimestamp()});
	else if (type == TIMESTAMPTZOID || type == TIMESTAMPOID || type == DATEOID)
		lfirst(list_nth_cell(copy->args, 1 - own)) = makeConst(
			type, -1, InvalidOid, get_typlen(type),
			get_typbyval(type) ? (Datum) 0 :
								 PointerGetDatum(palloc0(sizeof(int64))),
			false, get_typbyval(type));
	return (Node *) copy;
}

/* Does it pick the rows for being old, or might it, for all that we know? */
bool
trial_picks_old_rows(PlannerInfo *root, const TimeCondition *condition)
{
	Node  *test = condition->test;
	Param *time = condition->time;
	Truth  as_read = truth_of(root, test, time,
							  ms_to_timestamp(condition->layout.epoch_ms));

	if (equality_as_order(test) != NULL)
		return false;
	if (as_read == TRUTH_UNKNOWN)
	{
		if (condition->predicate->may_be_negated)
			return true;
		test = with_any_limit(test, time);
	}
	return (as_read == TRUTH_YES ||
			truth_of(root, test, time, LONG_AGO) != TRUTH_NO) &&
		   truth_of(root, test, time, FAR_AHEAD) != TRUTH_YES;
}

static Finding
examine(PlannerInfo *root, const TimeCondition *condition,
		TimestampTz first_minted, bool changes_data)
{
	TimestampTz times[] = {LONG_AGO,
						   ms_to_timestamp(condition->layout.epoch_ms),
						   first_minted - 1};
	Node	   *ordered = equality_as_order(condition->test);
	bool		seen[TRUTH_YES + 1] = {0};
	bool		lacks_values;

	for (size_t i = 0; i < lengthof(times); i++)
		seen[truth_of(root, ordered != NULL ? ordered : condition->test,
					  condition->time, times[i])] = true;
	lacks_values = seen[TRUTH_UNKNOWN] && contains(condition->test, NULL);

	if (changes_data && !(lacks_values && replan_can_await_parameters(root)) &&
		trial_picks_old_rows(root, condition))
		return (Finding){VERDICT_PICKS_OLD_ROWS};
	if (seen[TRUTH_YES] && seen[TRUTH_NO])
		return (Finding){VERDICT_GUESSES};
	if (lacks_values)
		return (Finding){VERDICT_NEEDS_PARAMETERS};
	return (Finding){VERDICT_SOUND,
					 truth_of(root, condition->test, condition->time,
							  times[1]) == TRUTH_NO};
}

/* Is the other tested on the same scan's rows whenever the first is? */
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

/* For the conditions on one column.  One may keep the rows from the others. */
Verdict
trial_judge(PlannerInfo *root, List *conditions, TimestampTz first_minted,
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
			if (!is_under(list_nth(conditions, i), list_nth(conditions, j)))
				continue;
			if (findings[j].excludes_them)
				verdict = VERDICT_SOUND;
			else if (findings[j].verdict == VERDICT_NEEDS_PARAMETERS &&
					 replan_can_await_parameters(root))
				verdict = VERDICT_NEEDS_PARAMETERS;
		}
		worst = Max(worst, verdict);
	}
	return worst;
}
