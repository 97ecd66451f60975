/*
 * mint.c
 *	  SQL functions that mint.
 *
 * They are not strict, since a NULL shard must not become a NULL key.
 */
#include "postgres.h"

#include "funcapi.h"
#include "miscadmin.h"

#include "api/arguments.h"
#include "compat.h"
#include "datums.h"
#include "generator/generator.h"
#include "generator/local_shard.h"
#include "generator/permit.h"

SQL_FUNCTION(next_snowflake_id);
SQL_FUNCTION(next_snowflake_ids);
SQL_FUNCTION(snowflake_local_shard);

typedef struct Batch
{
	Request request; /* its count is what is still to return */
	Run		run;	 /* taken, but not yet returned */
	uint64	serial;	 /* of the permit that the run was taken under */
} Batch;

/* Fills the request in place: a copy stalls the fast path on its stores. */
static pg_attribute_always_inline void
get_request(FunctionCallInfo fcinfo, int layout_arg, const char *command,
			Request *request)
{
	if (PG_ARGISNULL(0))
		refuse_null("shard");
	if (PG_NARGS() > layout_arg && PG_ARGISNULL(layout_arg))
		refuse_null("layout");
	request->layout = PG_NARGS() > layout_arg ? PG_GETARG_LAYOUT(layout_arg) :
												DEFAULT_LAYOUT;
	request->shard = PG_GETARG_INT32(0);
	request->count = 1;
	require_range("shard", request->shard, layout_max_shard(&request->layout),
				  &request->layout);

	/* Every transaction on a standby is read-only, too. */
	if (unlikely(XactReadOnly))
		PreventCommandIfReadOnly(command);
}

Datum
next_snowflake_id(PG_FUNCTION_ARGS)
{
	Request request;

	get_request(fcinfo, 1, "next_snowflake_id()", &request);

	PG_RETURN_INT64(generate(&request).last_id);
}

static void
begin_batch(FunctionCallInfo fcinfo)
{
	Request			 request;
	FuncCallContext *context;
	Batch			*batch;

	get_request(fcinfo, 2, "next_snowflake_ids()", &request);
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

	/* A cursor can outlast its permit; the rest of the run goes with it. */
	if (batch->run.count == 0 || batch->serial != held.serial ||
		!permit_is_held() || !shared_generation_is(held.generation))
	{
		batch->run = generate(&batch->request);
		batch->serial = held.serial;
	}
	batch->request.count--;
	batch->run.count--;

	/* Counted back from the run's end, as one past it could overflow. */
	SRF_RETURN_NEXT(context,
					Int64GetDatum(batch->run.last_id - batch->run.count));
}

Datum
snowflake_local_shard(PG_FUNCTION_ARGS)
{
	PG_RETURN_INT32(local_shard());
}
