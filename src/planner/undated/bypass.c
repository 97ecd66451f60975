/*
 * bypass.c
 *	  Skipping a check for the rows that never evaluate what it checks.
 *
 * In "coalesce(made, (SELECT ...))", the subquery runs only for rows where
 * "made" is null.  The subquery might fail on other rows, so the check must
 * not run it for those rows either.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"

#include "planner/undated/check.h"

typedef struct BypassSearch
{
	const Node *part;
	List	   *bypasses; /* if any is true, the part is not evaluated */
} BypassSearch;

static bool find_part(Node *node, void *context);

/*
 * Returns the condition under which the operands after this one are skipped.
 */
static Node *
ends_evaluation(const Node *parent, Expr *operand)
{
	NullTest *test;

	if (!IsA(parent, CoalesceExpr))
		return (Node *) (is_orclause(parent) ? operand :
											   make_notclause(operand));
	test = makeNode(NullTest);
	test->arg = operand;
	test->nulltesttype = IS_NOT_NULL;
	test->location = -1;
	return (Node *) test;
}

/* Looks for the part among the operands of AND, OR or COALESCE. */
static bool
find_among_operands(BypassSearch *search, const Node *parent, List *operands)
{
	List	 *earlier = NIL;
	ListCell *cell;

	foreach (cell, operands)
	{
		if (find_part(lfirst(cell), search))
		{
			search->bypasses = list_concat(earlier, search->bypasses);
			return true;
		}
		earlier = lappend(earlier, ends_evaluation(parent, lfirst(cell)));
	}
	return false;
}

/*
 * Looks in a CASE for the part that is checked.  If some rows never reach that
 * part, we add to search->bypasses a CASE with the same WHEN conditions, which
 * returns true for those rows.
 */
static bool
find_in_case(BypassSearch *search, const CaseExpr *original)
{
	CaseExpr *bypass = makeNode(CaseExpr);
	bool	  is_in_result = false;
	bool	  is_found = false;
	ListCell *cell;

	if (find_part((Node *) original->arg, search))
		return true;
	foreach (cell, original->args)
	{
		CaseWhen *when = copyObject(lfirst_node(CaseWhen, cell));

		if (find_part((Node *) lfirst_node(CaseWhen, cell)->expr, search))
		{
			is_found = true;
			break;
		}
		is_found = is_in_result =
			find_part((Node *) lfirst_node(CaseWhen, cell)->result, search);
		when->result = (Expr *) makeBoolConst(!is_in_result, false);
		bypass->args = lappend(bypass->args, when);
		if (is_found)
			break;
	}
	if (!is_found && !find_part((Node *) original->defresult, search))
		return false;

	bypass->casetype = BOOLOID;
	bypass->arg = original->arg;
	bypass->defresult = (Expr *) makeBoolConst(is_in_result, false);
	bypass->location = -1;
	if (bypass->args != NIL)
		search->bypasses = lcons(bypass, search->bypasses);
	return true;
}

static bool
find_part(Node *node, void *context)
{
	BypassSearch *search = context;

	if (node == NULL || node == search->part)
		return node != NULL;
	if (IsA(node, BoolExpr))
		return find_among_operands(search, node, ((BoolExpr *) node)->args);
	if (IsA(node, CoalesceExpr))
		return find_among_operands(search, node,
								   ((CoalesceExpr *) node)->args);
	if (IsA(node, CaseExpr))
		return find_in_case(search, (CaseExpr *) node);
	return expression_tree_walker(node, find_part, search);
}

/*
 * Takes the check for "part", a subexpression of "whole", and returns a check
 * that is skipped for the rows that never evaluate "part".  To recognize those
 * rows, we repeat the conditions that lead to "part".  We leave out any
 * volatile condition, because it might give a different answer the second
 * time.
 */
Node *
bypass_check(Node *check, Source whole, const Node *part)
{
	BypassSearch search = {part};
	List		*arms = NIL;
	ListCell	*cell;

	find_part(whole.expression, &search);
	foreach (cell, search.bypasses)
	{
		if (!expression_is_volatile(whole, lfirst(cell)))
			arms = lappend(arms, copyObject((Node *) lfirst(cell)));
	}
	return arms == NIL ? check : (Node *) make_orclause(lappend(arms, check));
}
