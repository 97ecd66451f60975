/*
 * copy.c
 *	  Letting COPY insert its rows in batches.
 *
 * COPY inserts row by row if any default is volatile, in case the default
 * reads the table.  Ours do not.  So for COPY we swap each call for a twin
 * that runs the same code but is declared STABLE.  COPY still evaluates the
 * default for every row.
 *
 * Anywhere else a twin could be evaluated once for many rows: ADD COLUMN would
 * give them all one ID.  So the twins take an argument of type internal, which
 * SQL cannot supply, and only this file builds calls of them.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/memutils.h"

#include "planner/speedups/speedups.h"

/*
 * For a call that is being simplified outside any query.  BeginCopyFrom does
 * that to the defaults in a memory context of its own, whose name is the only
 * sign of it.  Should the name change, COPY is merely slower.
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

	/* as_minted takes an ID, and no shard. */
	if (exprType(linitial(call->args)) != INT4OID)
		return NULL;
	return function_call_internal(NULL, "next_id_for_copy",
								  lappend(function_arguments(call), internal));
}
