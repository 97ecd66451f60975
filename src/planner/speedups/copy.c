/*
 * copy.c
 *	  Letting COPY insert its rows in batches.
 *
 * COPY inserts row by row if any default is volatile, in case the default
 * reads the table.  Our functions do not need that.  So for COPY we replace
 * each call with a twin that runs the same code but is declared STABLE.  COPY
 * still evaluates the default for every row.
 *
 * Anywhere else, a twin could be evaluated once for many rows.  For example,
 * ADD COLUMN would give all rows the same ID.  So the twins take an argument
 * of type internal, which SQL cannot supply, and only this file builds calls
 * of them.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/memutils.h"

#include "planner/speedups/speedups.h"

/*
 * Given a call that is being simplified outside any query, this returns the
 * call's twin if the caller is COPY, or else NULL.
 *
 * BeginCopyFrom simplifies the defaults in a memory context named "COPY", and
 * that name is our only sign of it.  If the name ever changes, COPY merely
 * gets slower.
 */
FuncExpr *
copy_allow_batching(const FuncExpr *call)
{
	Const *internal;

	if (strcmp(CurrentMemoryContext->name, "COPY") != 0 || call->funcretset ||
		!function_is_allowed(NULL, call->funcid))
		return NULL;

	internal = makeNullConst(INTERNALOID, -1, InvalidOid);

	if (call->args == NIL)
		return function_call_internal(NULL, "local_shard_for_copy",
									  list_make1(internal));

	/* Leave as_minted alone.  Its argument is an ID, and not a shard. */
	if (exprType(linitial(call->args)) != INT4OID)
		return NULL;
	return function_call_internal(NULL, "next_id_for_copy",
								  lappend(function_arguments(call), internal));
}
