/*
 * judge.c
 *	  Running a check, during execution, on a row that may be undated.
 */
#include "postgres.h"

#include "access/xact.h"
#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/acl.h"
#include "utils/array.h"
#include "utils/datum.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/rls.h"

#include "columns/probe.h"
#include "compat.h"
#include "datums.h"
#include "planner/undated/check.h"

SQL_FUNCTION(snowflake_check_time);

#define EVERYWHERE (-1)
#define NOWHERE (-2)

/* The state of one check in one plan, which is kept from row to row. */
typedef struct Judge
{
	CheckHeader header;

	/* The subject is undated if it is in [undated_from, undated_until). */
	int64 undated_from;
	int64 undated_until;

	const char	*source;
	ExprState	*expression; /* made when the first undated row is met */
	ExprContext *context;

	int64 witness; /* the last ID that is_witness accepted, or 0 */
	bool  has_no_dated_id;
	bool  passes_all;
} Judge;

static Judge *
make_judge(FunctionCallInfo fcinfo)
{
	const char *name = VARDATA(PG_GETARG_TEXT_P(0));
	const char *header = name + strlen(name) + 1;
	Judge	   *judge =
		MemoryContextAllocZero(fcinfo->flinfo->fn_mcxt, sizeof(Judge));
	const Layout *layout = &judge->header.layout;

	memcpy(&judge->header, header, sizeof(CheckHeader));
	judge->source = header + sizeof(CheckHeader);
	judge->undated_from = 1;
	judge->undated_until = FIRST_DATED_ID;
	if (judge->header.subject_is_time)
	{
		judge->undated_from = ticks_to_timestamp(layout, 0);
		judge->undated_until = ticks_to_timestamp(
			layout, layout_ticks_of(layout, FIRST_DATED_ID));
	}
	return judge;
}

/*
 * Loads the row's values into the expression's parameters.  Returns false if
 * the check has no expression.
 */
static bool
load_row(Judge *judge, FunctionCallInfo fcinfo)
{
	ParamListInfo parameters;

	if (judge->context == NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo(fcinfo->flinfo->fn_mcxt);

		judge->expression = ExecInitExpr(stringToNode(judge->source), NULL);
		judge->context = CreateStandaloneExprContext();
		judge->context->ecxt_param_list_info =
			makeParamList(PG_NARGS() - 1 + judge->header.readings);
		MemoryContextSwitchTo(caller);
	}
	parameters = judge->context->ecxt_param_list_info;
	for (int i = 1; i < PG_NARGS(); i++)
		parameters->params[i - 1] =
			(ParamExternData){PG_GETARG_DATUM(i), PG_ARGISNULL(i), 0,
							  get_fn_expr_argtype(fcinfo->flinfo, i)};
	for (int i = PG_NARGS() - 1; i < parameters->numParams; i++)
		parameters->params[i] = parameters->params[0];
	ResetExprContext(judge->context);
	return judge->expression != NULL;
}

static inline bool
is_undated(const Judge *judge, Datum subject)
{
	return DatumGetInt64(subject) < judge->undated_until &&
		   DatumGetInt64(subject) >= judge->undated_from;
}

/*
 * Returns a copy of an array of times, in which each undated element is
 * replaced by "time".
 */
static Datum
replace_undated(const Judge *judge, Datum times, NullableDatum time)
{
	ArrayType *array = DatumGetArrayTypeP(times);
	Datum	  *elements;
	bool	  *nulls;
	int		   count;

	deconstruct_array(array, TIMESTAMPTZOID, sizeof(TimestampTz),
					  FLOAT8PASSBYVAL, TYPALIGN_DOUBLE, &elements, &nulls,
					  &count);
	for (int i = 0; i < count; i++)
	{
		if (nulls[i] || !is_undated(judge, elements[i]))
			continue;
		elements[i] = time.value;
		nulls[i] = time.isnull;
	}
	return PointerGetDatum(construct_md_array(
		elements, nulls, ARR_NDIM(array), ARR_DIMS(array), ARR_LBOUND(array),
		TIMESTAMPTZOID, sizeof(TimestampTz), FLOAT8PASSBYVAL,
		TYPALIGN_DOUBLE));
}

/*
 * Evaluates the expression for the loaded row, substituting "subject" for the
 * row's ID or time.  The expression may read the time more than once.  "place"
 * is the index of the reading to substitute, or EVERYWHERE, or NOWHERE.
 */
static NullableDatum
evaluate(const Judge *judge, NullableDatum subject, int place)
{
	ParamListInfo	 parameters = judge->context->ecxt_param_list_info;
	ParamExternData *stand_ins =
		&parameters->params[parameters->numParams - judge->header.readings];
	NullableDatum result;

	if (judge->header.subject_is_array && place != NOWHERE)
		subject = (NullableDatum){
			replace_undated(judge, parameters->params[0].value, subject)};
	for (int i = 0; i < judge->header.readings; i++)
	{
		bool is_replaced = place == i || place == EVERYWHERE;

		stand_ins[i].value =
			is_replaced ? subject.value : parameters->params[0].value;
		stand_ins[i].isnull = is_replaced && subject.isnull;
	}
	result.value = ExecEvalExprSwitchContext(judge->expression, judge->context,
											 &result.isnull);
	return result;
}

/*
 * Returns the subject, an ID or a time, that a row from this tick would have.
 */
static NullableDatum
subject_at(const Judge *judge, int64 ticks)
{
	const Layout *layout = &judge->header.layout;

	ticks = Max(0, Min(ticks, layout_max_ticks(layout)));
	return (NullableDatum){Int64GetDatum(
		judge->header.subject_is_time ? ticks_to_timestamp(layout, ticks) :
										layout_encode(layout, ticks, 0, 0))};
}

/*
 * Returns the tick that serves as "the present".  It is the tick of the last
 * microsecond before now(), because we assume that every row is older than
 * now().
 */
static int64
present_ticks(const Judge *judge)
{
	return timestamp_floor_ticks(&judge->header.layout,
								 GetCurrentTransactionStartTimestamp() - 1);
}

static bool
is_true(NullableDatum result)
{
	return !result.isnull && DatumGetBool(result.value);
}

static bool
is_picked_at(const Judge *judge, int64 ticks)
{
	return is_true(evaluate(judge, subject_at(judge, ticks), EVERYWHERE));
}

/*
 * Returns true if the condition compares the time with a limit that is itself
 * a false time.  We detect this by seeing that the condition would not pick a
 * row at the time of FIRST_DATED_ID.  Such a limit presumably came from an
 * undated row, as when a client pages through those rows, so the caller lets
 * the row pass.
 */
static bool
has_undated_cursor(const Judge *judge)
{
	return judge->header.may_be_cursor &&
		   !is_picked_at(
			   judge, layout_ticks_of(&judge->header.layout, FIRST_DATED_ID));
}

static bool
is_witness(int64 id, void *context)
{
	Judge *judge = context;

	judge->has_no_dated_id = false;
	if (!is_picked_at(judge, layout_ticks_of(&judge->header.layout, id) - 1))
		return false;
	judge->witness = id;
	return true;
}

static bool
may_read_column(const CheckHeader *header)
{
	return check_enable_rls(header->relid, InvalidOid, true) != RLS_ENABLED &&
		   (pg_class_aclcheck(header->relid, GetUserId(), ACL_SELECT) ==
				ACLCHECK_OK ||
			pg_attribute_aclcheck(header->relid, header->number, GetUserId(),
								  ACL_SELECT) == ACLCHECK_OK);
}

/* Like probe_family, but also searches the column's foreign tables. */
static bool
column_has(Judge *judge, int64 from, int64 to, ProbeGoal goal)
{
	const CheckHeader *header = &judge->header;
	int64			   least;

	return probe_family(header->relid, header->number, from, to, goal,
						judge) ||
		   (remote_find_least(header, from, to, &least) && goal(least, judge));
}

/*
 * Returns true if a read would still pick the row if the row were from just
 * before the column's first minted ID.
 *
 * We need not find the first minted ID itself.  Any minted ID will do, if the
 * row would be picked at the tick just before that ID.  We call such an ID a
 * witness.  Stopping at the first witness spares us a full scan where the
 * column has no index.  If the column has no minted ID, we judge by the
 * present instead.
 */
static bool
is_read_sound(Judge *judge)
{
	const CheckHeader *header = &judge->header;

	if (has_undated_cursor(judge) ||
		(judge->witness != 0 && is_witness(judge->witness, judge)))
		return true;

	/*
	 * If the time is only compared with one limit, and a row made at present
	 * would be picked, then so would any older row.  We need no witness.
	 */
	if (!header->is_computed && header->readings == 1 &&
		is_picked_at(judge, present_ticks(judge)))
		return true;

	/*
	 * Trying a witness would pass a time taken from another row to the
	 * functions in the condition, and they could reveal that time.  So if the
	 * current role may not read the whole column, we give up and let all rows
	 * pass.
	 */
	if (header->is_computed && !may_read_column(header))
		return judge->passes_all = true;
	if (!judge->has_no_dated_id)
	{
		judge->has_no_dated_id = true;
		if (column_has(judge, FIRST_DATED_ID, layout_max_id(&header->layout),
					   is_witness))
			return true;
	}
	return judge->has_no_dated_id && is_picked_at(judge, present_ticks(judge));
}

/*
 * Returns true if a change would pick the row whatever its true time, up to
 * the present.
 *
 * It is not enough to try the present, because a condition such as "time < a
 * OR time > b" picks the oldest and the newest rows but not those in between.
 * To detect that, we substitute the present for each reading in turn, while
 * the other readings keep the false time.  If the condition computes something
 * from the time, we can only try a sample of earlier times.  Each sample is
 * 25% further back from the present than the previous one.
 */
static bool
is_change_sound(const Judge *judge)
{
	int64 now = present_ticks(judge);

	if (!is_picked_at(judge, now))
		return has_undated_cursor(judge);
	if (judge->header.is_decided)
		return true;
	for (int place = 0;
		 judge->header.readings > 1 && place < judge->header.readings; place++)
	{
		if (!is_true(evaluate(judge, subject_at(judge, now), place)))
			return false;
	}
	for (int64 age = 1000; judge->header.is_computed && age < now;
		 age += age / 4)
	{
		if (!is_picked_at(judge, now - age))
			return false;
	}
	return true;
}

static bool
are_same(NullableDatum a, NullableDatum b, Oid type)
{
	int16 length;
	bool  by_value;

	if (a.isnull || b.isnull)
		return a.isnull == b.isnull;
	get_typlenbyval(type, &length, &by_value);
	return datum_image_eq(a.value, b.value, by_value, length);
}

static bool
is_value_sound(const Judge *judge)
{
	Oid			  type = exprType((Node *) judge->expression->expr);
	NullableDatum value = evaluate(judge, (NullableDatum){0}, NOWHERE);
	NullableDatum for_null;

	if (are_same(value,
				 evaluate(judge, subject_at(judge, present_ticks(judge)),
						  EVERYWHERE),
				 type))
		return true;
	if (judge->header.kind == CHECK_VALUE ||
		judge->header.kind == CHECK_BRANCH)
		return false;

	/*
	 * Accept the value if a null time would give the same one.  Also accept
	 * false where a null time would give null, since both leave the row out.
	 */
	for_null = evaluate(judge, (NullableDatum){.isnull = true}, EVERYWHERE);
	return are_same(value, for_null, type) ||
		   (type == BOOLOID && for_null.isnull && !DatumGetBool(value.value));
}

static bool
is_any(int64 id, void *context)
{
	return true;
}

static bool
is_row_sound(Judge *judge, FunctionCallInfo fcinfo)
{
	const CheckHeader *header = &judge->header;

	/*
	 * We must not refuse a read while a dump is being restored.  We recognize
	 * a restore by its turning check_function_bodies off.
	 */
	if (header->kind == CHECK_READ && !check_function_bodies)
		return true;
	if (header->kind == CHECK_COLUMN)
		return judge->passes_all =
				   !column_has(judge, 1, FIRST_DATED_ID - 1, is_any);
	if (!load_row(judge, fcinfo))
		return false;
	if (header->kind == CHECK_READ)
		return is_read_sound(judge);
	if (header->kind == CHECK_CHANGE)
		return is_change_sound(judge);
	return is_value_sound(judge);
}

static bool
has_undated_element(Judge *judge, Datum array)
{
	ArrayIterator each =
		array_create_iterator(DatumGetArrayTypeP(array), 0, NULL);
	NullableDatum element;

	while (array_iterate(each, &element.value, &element.isnull))
	{
		if (!element.isnull && is_undated(judge, element.value))
			return true;
	}
	judge->passes_all = judge->header.subject_is_fixed;
	return false;
}

/*
 * Runs a check on one row.  Returns true if the row passes, and otherwise
 * raises an error.  There are two exceptions: CHECK_KEY returns false instead
 * of raising the error, and CHECK_IN_PASSING returns its subject instead of
 * true.  check.h describes the arguments.
 */
Datum
judge_row(FunctionCallInfo fcinfo)
{
	Judge *judge = fcinfo->flinfo->fn_extra;

	if (unlikely(judge == NULL))
		judge = fcinfo->flinfo->fn_extra = make_judge(fcinfo);
	if (!PG_ARGISNULL(1) && !judge->passes_all &&
		unlikely(judge->header.subject_is_array ?
					 has_undated_element(judge, PG_GETARG_DATUM(1)) :
					 is_undated(judge, PG_GETARG_DATUM(1))) &&
		!is_row_sound(judge, fcinfo))
	{
		if (judge->header.kind == CHECK_KEY)
			PG_RETURN_BOOL(false);
		refuse_undated(&judge->header);
	}
	if (judge->header.kind != CHECK_IN_PASSING)
		PG_RETURN_BOOL(true);
	fcinfo->isnull = PG_ARGISNULL(1);
	return PG_GETARG_DATUM(1);
}

Datum
snowflake_check_time(PG_FUNCTION_ARGS)
{
	return judge_row(fcinfo);
}
