/*
 * shard_stats.c
 *	  The SQL function that shows the slots.
 */
#include "postgres.h"

#include "rows.h"
#include "compat.h"
#include "datums.h"
#include "generator/slots.h"

SQL_FUNCTION(snowflake_shard_stats);

Datum
snowflake_shard_stats(PG_FUNCTION_ARGS)
{
	FuncCallContext *context =
		SRF_IS_FIRSTCALL() ? SRF_FIRSTCALL_INIT() : SRF_PERCALL_SETUP();
	int64 incarnation = shared_incarnation(NULL);

	if (context->tuple_desc == NULL)
		context->tuple_desc =
			result_descriptor(fcinfo, context->multi_call_memory_ctx);

	/* call_cntr is the next slot to look at. */
	for (; context->call_cntr < NUM_SLOTS; context->call_cntr++)
	{
		int32	  shard = (int32) context->call_cntr;
		SlotState slot = slots_read(shard, incarnation);
		Datum	  values[] = {
				Int32GetDatum(shard),
				Int64GetDatum(slot.counters[COUNT_ISSUED]),
				TimestampTzGetDatum(ms_to_timestamp(slot.position.last_ms)),
				Int64GetDatum(slot.counters[COUNT_FULL_WAITS]),
				Int64GetDatum(slot.counters[COUNT_CLOCK_WAITS]),
				Int64GetDatum(slot.counters[COUNT_REFUSALS])};
		bool nulls[lengthof(values)] = {[2] =
											slot.counters[COUNT_ISSUED] == 0};

		if (slot.incarnation == incarnation)
			SRF_RETURN_NEXT(context, HeapTupleGetDatum(heap_form_tuple(
										 context->tuple_desc, values, nulls)));
	}
	SRF_RETURN_DONE(context);
}
