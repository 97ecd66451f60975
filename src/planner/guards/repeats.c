/*
 * repeats.c
 *	  Keeping a plan from using one minted ID in place of two.
 *
 * The generator never returns an ID twice.  But PostgreSQL has two ways to
 * reuse a value that it has computed, and applies them to volatile calls too.
 * One is dealt with here, and the other in memoize.c.
 */
#include "postgres.h"

#include "optimizer/optimizer.h"

#include "planner/guards/guards.h"

/*
 * A plan node takes any expression from its input if it finds an equal one
 * there.  So in "SELECT next_snowflake_id(5), next_snowflake_id(5) ... ORDER
 * BY 1" the second column would be a copy of the first.  We make each call
 * unequal to every other through its input collation, which equal() compares
 * and our functions never read.
 */
FuncExpr *
repeats_make_call_unique(PlannerInfo *root, const FuncExpr *call)
{
	static Oid calls = 0;
	Query	  *query = root->parse;
	FuncExpr  *unique;

	/* SQL says that a repetition of a GROUP BY expression is that value. */
	if (contain_volatile_functions((Node *) get_sortgrouplist_exprs(
			query->groupClause, query->targetList)))
		return NULL;

	unique = copyObject((FuncExpr *) call);
	unique->inputcollid = ++calls;
	return unique;
}
