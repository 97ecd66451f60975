/*
 * repeats.c
 *	  Keeping a plan from using one minted ID in place of two.
 *
 * The generator never returns an ID twice.  But PostgreSQL has two ways to
 * reuse a value that it has computed, and applies them to volatile calls too.
 * This file deals with the reuse of equal expressions, and memoize.c with the
 * Memoize node.
 */
#include "postgres.h"

#include "optimizer/optimizer.h"

#include "planner/guards/guards.h"

/*
 * Returns a copy of a minting call that is unequal to every other call, or
 * NULL to leave the call alone.
 *
 * A plan node takes an expression's value from its input if it finds an equal
 * expression there.  So in "SELECT next_snowflake_id(5), next_snowflake_id(5)
 * ... ORDER BY 1", the second column would be a copy of the first.  We give
 * each call a different input collation, which equal() compares and our
 * functions never read.
 */
FuncExpr *
repeats_make_call_unique(PlannerInfo *root, const FuncExpr *call)
{
	static Oid calls = 0;
	Query	  *query = root->parse;
	FuncExpr  *unique;

	/*
	 * Leave the calls equal if the query groups by something volatile.  In
	 * SQL, a repetition of a GROUP BY expression means the grouped value.
	 */
	if (contain_volatile_functions((Node *) get_sortgrouplist_exprs(
			query->groupClause, query->targetList)))
		return NULL;

	unique = copyObject((FuncExpr *) call);
	unique->inputcollid = ++calls;
	return unique;
}
