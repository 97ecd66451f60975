/*
 * mint.c
 *	  SQL functions that mint.
 *
 * They are not strict, because a NULL shard must raise an error rather than
 * give a NULL key.
 */
#include "postgres.h"

#include "funcapi.h"
#include "miscadmin.h"

#include "api/arguments.h"
#include "compat.h"
#include "core/layout_text.h"
#include "datums.h"
#include "generator/generator.h"
#include "generator/local_shard.h"
#include "generator/permit.h"

SQL_FUNCTION(next_snowflake_id);
SQL_FUNCTION(next_snowflake_ids);
SQL_FUNCTION(snowflake_local_shard);

typedef struct Batch
{
	Request request; /* its count is the number of IDs yet to return */
	Run		run;	 /* taken, but not yet returned */
	uint64	serial;	 /* of the permit that the run was taken under */
} Batch;

static RAISES_ERROR
refuse_narrow_layout(const Request *request)
{
	ereport(
		ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
		errmsg("layout \"%s\" has too few shards for this Citus node",
			   LAYOUT_TEXT(&request->layout)),
		errdetail("The node's shard is %d, and the layout's last is %lld.",
				  request->shard,
				  (long long) layout_max_shard(&request->layout)),
		errhint(
			"Grant each node shards that the layout has, or give a new column a layout with more shard bits."));
}

static bool
has_constant_shard(FunctionCallInfo fcinfo)
{
	Node *call = fcinfo->flinfo ? fcinfo->flinfo->fn_expr : NULL;

	if (call != NULL && IsA(call, FuncExpr))
		return IsA(linitial(((FuncExpr *) call)->args), Const);
	return call != NULL && IsA(call, OpExpr) &&
		   IsA(linitial(((OpExpr *) call)->args), Const);
}

static Request
get_request(FunctionCallInfo fcinfo, int layout_arg, const char *command)
{
	Request request = {DEFAULT_LAYOUT, PG_GETARG_INT32(0), 1};

	if (PG_ARGISNULL(0))
		refuse_null("shard");
	if (PG_NARGS() > layout_arg)
	{
		if (PG_ARGISNULL(layout_arg))
			refuse_null("layout");
		request.layout = PG_GETARG_LAYOUT(layout_arg);
	}
	if (!layout_can_mint(&request.layout))
		ereport(
			ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("layout \"%s\" is for reading only",
				   LAYOUT_TEXT(&request.layout)),
			errdetail(
				"IDs are minted with a tick of 1ms, and with the sequence in the lowest bits."));
	if (OidIsValid(backend_permit.citus.relid) &&
		request.shard == backend_permit.citus.shard &&
		request.shard > layout_max_shard(&request.layout))
		refuse_narrow_layout(&request);
	require_range("shard", request.shard, layout_max_shard(&request.layout),
				  &request.layout);

	request.constant_shard = has_constant_shard(fcinfo);

	/* This also refuses a standby, where every transaction is read-only. */
	PreventCommandIfReadOnly(command);
	return request;
}

/*
 * The slow path.  It is kept out of line, so that the fast path's request can
 * stay in registers.
 */
static pg_noinline Datum
mint_with_checks(FunctionCallInfo fcinfo)
{
	Request request = get_request(fcinfo, 1, "next_snowflake_id()");

	PG_RETURN_INT64(generate(&request).last_id);
}

/*
 * Tries the fast path, and falls back to the slow path.  The fast path must
 * not serve any request that get_request would refuse.
 */
static ALWAYS_INLINE Datum
mint_one(FunctionCallInfo fcinfo, Layout layout)
{
	Request request = {layout, PG_GETARG_INT32(0), 1};
	int64	id;

	if (likely(!PG_ARGISNULL(0) && request.shard >= 0 &&
			   request.shard <= layout_max_shard(&layout) && !XactReadOnly &&
			   generate_at_once(&request, &id)))
		PG_RETURN_INT64(id);
	return mint_with_checks(fcinfo);
}

/* The default layout gets its own fast path, with its widths folded in. */
Datum
next_snowflake_id(PG_FUNCTION_ARGS)
{
	if (PG_NARGS() == 1)
		return mint_one(fcinfo, DEFAULT_LAYOUT);
	return PG_ARGISNULL(1) ?
			   mint_with_checks(fcinfo) :
			   mint_one(fcinfo, layout_unpack_for_minting(
									DatumGetUInt64(PG_GETARG_DATUM(1))));
}

static void
begin_batch(FunctionCallInfo fcinfo)
{
	Request			 request = get_request(fcinfo, 2, "next_snowflake_ids()");
	FuncCallContext *context;
	Batch			*batch;

	if (PG_ARGISNULL(1))
		refuse_null("count");
	request.count = PG_GETARG_INT32(1);
	require_range("count", request.count, PG_INT32_MAX, NULL);

	context = SRF_FIRSTCALL_INIT();
	batch =
		MemoryContextAllocZero(context->multi_call_memory_ctx, sizeof(Batch));
	batch->request = request;
	context->user_fctx = batch;
}

Datum
next_snowflake_ids(PG_FUNCTION_ARGS)
{
	FuncCallContext *context;
	Batch			*batch;

	if (SRF_IS_FIRSTCALL())
		begin_batch(fcinfo);
	context = SRF_PERCALL_SETUP();
	batch = context->user_fctx;
	if (batch->request.count == 0)
		SRF_RETURN_DONE(context);

	/*
	 * A cursor can stay open after its permit has ended.  We then discard the
	 * rest of the run, and take a new run.
	 */
	if (batch->run.count == 0 || batch->serial != backend_permit.serial ||
		!permit_is_held() ||
		!shared_generation_is(backend_permit.scope.generation))
	{
		batch->run = generate(&batch->request);
		batch->serial = backend_permit.serial;
	}
	batch->request.count--;
	batch->run.count--;

	/* Count back from the last ID, since one past that ID could overflow. */
	SRF_RETURN_NEXT(context,
					Int64GetDatum(batch->run.last_id - batch->run.count));
}

Datum
snowflake_local_shard(PG_FUNCTION_ARGS)
{
	PG_RETURN_INT32(local_shard());
}
