/*
 * rows.h
 *	  Returning rows from SQL functions.
 */
#ifndef SNOWFLAKE_ROWS_H
#define SNOWFLAKE_ROWS_H

#include "access/htup_details.h"
#include "funcapi.h"

/* Returns the function's result type, allocated in "context". */
static inline TupleDesc
result_descriptor(FunctionCallInfo fcinfo, MemoryContext context)
{
	MemoryContext caller = MemoryContextSwitchTo(context);
	TupleDesc	  descriptor;

	if (get_call_result_type(fcinfo, NULL, &descriptor) != TYPEFUNC_COMPOSITE)
		elog(ERROR, "return type must be a row type");
	descriptor = BlessTupleDesc(descriptor);
	MemoryContextSwitchTo(caller);
	return descriptor;
}

/*
 * Builds the result of a function that returns one row.  The row's type is
 * cached in fn_extra.
 */
static inline Datum
result_row(FunctionCallInfo fcinfo, Datum *values, bool *nulls)
{
	FmgrInfo *function = fcinfo->flinfo;

	if (function->fn_extra == NULL)
		function->fn_extra = result_descriptor(fcinfo, function->fn_mcxt);
	return HeapTupleGetDatum(
		heap_form_tuple(function->fn_extra, values, nulls));
}

#endif /* SNOWFLAKE_ROWS_H */
