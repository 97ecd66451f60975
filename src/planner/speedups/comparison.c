/*
 * comparison.c
 *	  Conditions on the time in an ID, and those on the ID that they imply.
 *
 * The time never falls as the ID rises, so "snowflake_timestamp(id) >= x"
 * implies "id >= first_id_from(x)".  We call x the limit, and the condition on
 * the ID a bound.
 *
 * A bound may be false where the condition is null, and the reverse.  So we
 * derive bounds only under AND and OR, where false and null have the same
 * effect.
 */
#include "postgres.h"

#include "access/nbtree.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "optimizer/restrictinfo.h"
#include "parser/parse_coerce.h"
#include "utils/array.h"
#include "utils/lsyscache.h"

#include "compat.h"
#include "planner/speedups/bounds.h"
#include "planner/speedups/comparison.h"
#include "planner/speedups/speedups.h"

/*
 * A table whose time is compared more often than this gets no bounds.
 * PostgreSQL matches each arm of an OR against every other condition, which
 * takes memory in proportion to the square of their number.
 */
#define MOST_COMPARISONS 100

/*
 * We limit the nesting of ANDs and ORs, since each level copies those below.
 */
#define DEEPEST_NESTING 4

/*
 * Each arm of an OR, and each time in an IN list, is planned separately, and
 * again for each partition.  Planning an arm takes as long as scanning a few
 * hundred rows.  So we accept more than a few arms only on a large table.
 */
#define FEW_ARMS_FOR_TABLE 16
#define FEW_ARMS_FOR_PARTITION 3
#define ROWS_PER_ARM 300

/*
 * The state while we derive one condition's bounds.  The first expression that
 * the condition compares as an ID's time becomes the "subject".
 */
typedef struct Derivation
{
	PlannerInfo *root;
	RelOptInfo	*rel;
	int			 comparisons; /* counts earlier conditions' too */
	int			 depth;
	TimeExpr	 subject;
	bool		 replaceable;
	bool		 constant;
} Derivation;

/* The bounds that a clause implies.  "clauses" is NIL if there are none. */
typedef struct Implied
{
	List *clauses;
	int	  closed;
} Implied;

static const Implied NOTHING = {NIL, 0};

static Implied derive(Derivation *derivation, Node *clause);

/*
 * Returns true if an expression can safely be evaluated an extra time, before
 * any row of the relation is read.
 */
static bool
is_known_before_scan(const Derivation *derivation, Node *expression)
{
	return IsA(expression, Const) ||
		   (!contain_volatile_functions(expression) &&
			!contain_subplans(expression) &&
			!bms_overlap(derivation->rel->relids,
						 pull_varnos(derivation->root, expression)));
}

/*
 * Examines "operand <operator> limit".  If the operand is the subject, or can
 * become it, this returns the operator's B-tree strategy.  Returns
 * InvalidStrategy if no bound can be derived.
 */
static int
subject_strategy(Derivation *derivation, Node *operand, Oid operator_id,
				 Node *limit)
{
	TimeExpr time_expr;
	int		 strategy;

	if (!time_expr_match(operand, derivation->rel->relid, &time_expr) ||
		++derivation->comparisons > MOST_COMPARISONS ||
		!is_known_before_scan(derivation, limit) ||
		(derivation->subject.call != NULL &&
		 !time_expr_equal(&time_expr, &derivation->subject)))
		return InvalidStrategy;

	/* This family compares dates and both kinds of timestamp. */
	strategy =
		get_op_opfamily_strategy(operator_id, btree_family_of(TIMESTAMPTZOID));
	if (strategy == InvalidStrategy)
		return InvalidStrategy;

	/*
	 * If the role may not execute the call, keep it in the plan so that its
	 * privilege check still fails.
	 */
	if (!function_is_allowed(derivation->root, time_expr.call->funcid))
		derivation->replaceable = false;
	derivation->subject = time_expr;
	return strategy;
}

/* Builds "id >= limit_id" or "id <= limit_id". */
static Implied
id_beyond(Derivation *derivation, int end, Node *limit_id)
{
	Oid operator_id = get_opfamily_member(
		btree_family_of(INT8OID), INT8OID, INT8OID,
		end == CLOSED_BELOW ? BTGreaterEqualStrategyNumber :
							  BTLessEqualStrategyNumber);
	Expr *clause;

	if (limit_id == NULL)
		return NOTHING;
	derivation->constant &= IsA(limit_id, Const);
	clause = make_opclause(operator_id, BOOLOID, false,
						   (Expr *) copyObject(derivation->subject.id),
						   (Expr *) limit_id, InvalidOid, InvalidOid);
	set_opfuncid((OpExpr *) clause);
	((OpExpr *) clause)->location = LOCATION_OF_DERIVED_BOUND;
	return (Implied){list_make1(clause), end};
}

static Implied
id_within(Derivation *derivation, Bound bound, Node *time)
{
	return id_beyond(derivation,
					 bound == FIRST_ID_FROM || bound == FIRST_ID_AFTER ?
						 CLOSED_BELOW :
						 CLOSED_ABOVE,
					 bound_expression(derivation->root, bound, time,
									  derivation->subject.layout));
}

static Implied
both(Implied a, Implied b)
{
	if (a.clauses == NIL || b.clauses == NIL)
		return NOTHING;
	return (Implied){list_concat(a.clauses, b.clauses), a.closed | b.closed};
}

static Implied
from_strategy(Derivation *derivation, int strategy, Node *time)
{
	switch (strategy)
	{
		case BTLessStrategyNumber:
			return id_within(derivation, LAST_ID_BEFORE, time);
		case BTLessEqualStrategyNumber:
			return id_within(derivation, LAST_ID_UNTIL, time);
		case BTGreaterEqualStrategyNumber:
			return id_within(derivation, FIRST_ID_FROM, time);
		case BTGreaterStrategyNumber:
			return id_within(derivation, FIRST_ID_AFTER, time);
		case BTEqualStrategyNumber:
			/*
			 * Keep the condition: two bounds would evaluate the limit twice a
			 * row.
			 */
			derivation->replaceable = false;
			return both(id_within(derivation, FIRST_ID_FROM, time),
						id_within(derivation, LAST_ID_UNTIL, time));
		default:
			return NOTHING;
	}
}

/*
 * Tries each of two operands as the subject.  Returns the subject's side, 0 or
 * 1, or -1 if there is none. *strategy is set as if the subject were on the
 * left.
 */
static int
find_subject(Derivation *derivation, Oid operator_id, List *operands,
			 int *strategy)
{
	for (int side = 0; side < 2; side++)
	{
		*strategy =
			subject_strategy(derivation, list_nth(operands, side), operator_id,
							 list_nth(operands, 1 - side));
		if (*strategy == InvalidStrategy)
			continue;
		if (side == 1)
			*strategy = BTCommuteStrategyNumber(*strategy);
		return side;
	}
	return -1;
}

static Implied
from_operator(Derivation *derivation, const OpExpr *clause)
{
	int strategy;
	int side =
		list_length(clause->args) == 2 ?
			find_subject(derivation, clause->opno, clause->args, &strategy) :
			-1;

	return side < 0 ? NOTHING :
					  from_strategy(derivation, strategy,
									list_nth(clause->args, 1 - side));
}

/*
 * Builds GREATEST or LEAST of two IDs, or returns NULL if either is missing.
 * from_rows relies on both functions ignoring an SQL null.
 */
static Node *
extreme(MinMaxOp which, Node *a, Node *b)
{
	MinMaxExpr *result = makeNode(MinMaxExpr);

	result->minmaxtype = INT8OID;
	result->op = which;
	result->args = list_make2(a, b);
	result->location = -1;
	return a != NULL && b != NULL ? (Node *) result : NULL;
}

/*
 * Derives a bound from a row comparison.  "(time, x) < (t, i)" implies "time
 * <= t".
 *
 * If x is the ID itself, we also know that the row has either an earlier time
 * or an ID below i.  That tighter bound lets a page of results begin in the
 * middle of a millisecond, which can hold thousands of rows.
 */
static Implied
from_rows(Derivation *derivation, const RowCompareExpr *clause)
{
	PlannerInfo *root = derivation->root;
	int			 strategy;
	int			 side = find_subject(
				 derivation, linitial_oid(clause->opnos),
				 list_make2(linitial(clause->largs), linitial(clause->rargs)),
				 &strategy);
	List  *own = side == 0 ? clause->largs : clause->rargs;
	List  *limits = side == 0 ? clause->rargs : clause->largs;
	Const *layout = derivation->subject.layout;
	bool   less = strategy < BTEqualStrategyNumber;
	Node  *limit_id;

	if (side < 0)
		return NOTHING;
	derivation->replaceable = false;
	limit_id = bound_expression(root, less ? LAST_ID_UNTIL : FIRST_ID_FROM,
								linitial(limits), layout);

	if (equal(lsecond(own), derivation->subject.id) &&
		lsecond_oid(clause->opfamilies) == btree_family_of(INT8OID) &&
		is_known_before_scan(derivation, lsecond(limits)))
	{
		Node *other_times =
			bound_expression(root, less ? LAST_ID_BEFORE : FIRST_ID_AFTER,
							 linitial(limits), layout);
		Node *same_time = coerce_to_target_type(
			NULL, lsecond(limits), exprType(lsecond(limits)), INT8OID, -1,
			COERCION_IMPLICIT, COERCE_IMPLICIT_CAST, -1);
		Node *either =
			extreme(less ? IS_GREATEST : IS_LEAST, other_times, same_time);

		limit_id = eval_const_expressions(
			root, extreme(less ? IS_LEAST : IS_GREATEST, limit_id, either));
	}
	return id_beyond(derivation, less ? CLOSED_ABOVE : CLOSED_BELOW, limit_id);
}

/* Returns the elements of a constant array or an ARRAY[...], or else NIL. */
static List *
elements_of(Node *array)
{
	List		 *elements = NIL;
	Oid			  type = get_base_element_type(exprType(array));
	int16		  length;
	bool		  by_value;
	ArrayIterator iterator;
	Datum		  value;
	bool		  isnull;

	if (IsA(array, ArrayExpr) && !((ArrayExpr *) array)->multidims)
		return ((ArrayExpr *) array)->elements;
	if (!IsA(array, Const) || ((Const *) array)->constisnull)
		return NIL;

	get_typlenbyval(type, &length, &by_value);
	iterator = array_create_iterator(
		DatumGetArrayTypeP(((Const *) array)->constvalue), 0, NULL);
	while (list_length(elements) <= MOST_COMPARISONS &&
		   array_iterate(iterator, &value, &isnull))
		elements = lappend(elements, makeConst(type, -1, InvalidOid, length,
											   value, isnull, by_value));
	return elements;
}

/*
 * Combines the arms' bounds with OR.
 *
 * We give up if any limit could raise an error.  An index scan evaluates every
 * arm's limit before it reads a row, even where the OR would have skipped that
 * arm.
 *
 * We then simplify the result.  The planner requires nested ANDs and ORs to be
 * flat.  And an arm that is a null constant must be removed, or no index could
 * serve the other arms.
 */
static Implied
any_of(const Derivation *derivation, List *arms, int closed)
{
	Node *either = (Node *) make_orclause(arms);

	if (limit_may_fail(either))
		return NOTHING;
	either = eval_const_expressions(derivation->root, either);
	return (Implied){
		make_ands_implicit(canonicalize_qual((Expr *) either, false)), closed};
}

static bool
is_worth_planning(const RelOptInfo *rel, int arms)
{
	return arms <= (IS_OTHER_REL(rel) ? FEW_ARMS_FOR_PARTITION :
										FEW_ARMS_FOR_TABLE) ||
		   rel->tuples / ROWS_PER_ARM >= arms;
}

static Implied
from_list(Derivation *derivation, const ScalarArrayOpExpr *clause)
{
	List	 *times;
	List	 *arms = NIL;
	ListCell *cell;

	if (!clause->useOr ||
		subject_strategy(derivation, linitial(clause->args), clause->opno,
						 lsecond(clause->args)) != BTEqualStrategyNumber)
		return NOTHING;
	times = elements_of(lsecond(clause->args));
	if (times == NIL || list_length(times) > MOST_COMPARISONS ||
		!is_worth_planning(derivation->rel, list_length(times)))
		return NOTHING;
	derivation->comparisons += list_length(times) - 1;
	foreach (cell, times)
	{
		Implied range =
			from_strategy(derivation, BTEqualStrategyNumber, lfirst(cell));

		if (range.clauses == NIL)
			return NOTHING;
		arms = lappend(arms, make_ands_explicit(range.clauses));
	}
	return any_of(derivation, arms, CLOSED);
}

/*
 * Derives bounds from an AND or OR.  A part that yields no bound is kept as it
 * is, since it may have an index of its own.
 */
static Implied
from_parts(Derivation *derivation, BoolExpr *clause)
{
	bool	  is_or = clause->boolop == OR_EXPR;
	bool	  found = false;
	int		  closed = is_or ? CLOSED : 0;
	List	 *parts = NIL;
	ListCell *cell;

	if (derivation->depth == DEEPEST_NESTING ||
		(is_or &&
		 !is_worth_planning(derivation->rel, list_length(clause->args))))
		return NOTHING;
	derivation->depth++;
	foreach (cell, clause->args)
	{
		Implied part = derive(derivation, lfirst(cell));

		found |= part.clauses != NIL;
		closed = is_or ? closed & part.closed : closed | part.closed;
		parts = lappend(parts, part.clauses != NIL ?
								   make_ands_explicit(part.clauses) :
								   lfirst(cell));
	}
	derivation->depth--;
	if (!found || contain_volatile_functions((Node *) parts) ||
		contain_subplans((Node *) parts))
		return NOTHING;
	return is_or ? any_of(derivation, parts, closed) :
				   (Implied){parts, closed};
}

static Implied
derive(Derivation *derivation, Node *clause)
{
	CHECK_FOR_INTERRUPTS();
	if (IsA(clause, OpExpr))
		return from_operator(derivation, (OpExpr *) clause);
	if (IsA(clause, RowCompareExpr))
		return from_rows(derivation, (RowCompareExpr *) clause);
	if (IsA(clause, ScalarArrayOpExpr))
		return from_list(derivation, (ScalarArrayOpExpr *) clause);
	if (is_andclause(clause) || is_orclause(clause))
		return from_parts(derivation, (BoolExpr *) clause);
	return NOTHING;
}

/*
 * Returns a Comparison for each condition that is on the time in one of the
 * relation's columns.  The conditions may be clauses or RestrictInfos.
 */
List *
comparisons_in(PlannerInfo *root, RelOptInfo *rel, List *conditions)
{
	List	 *found = NIL;
	int		  comparisons = 0;
	ListCell *cell;

	foreach (cell, conditions)
	{
		RestrictInfo *condition = lfirst(cell);
		Derivation derivation = {root, rel, comparisons, .replaceable = true,
								 .constant = true};
		Implied	   implied = derive(&derivation, IsA(condition, RestrictInfo) ?
													 (Node *) condition->clause :
													 lfirst(cell));
		Comparison *comparison;

		if ((comparisons = derivation.comparisons) > MOST_COMPARISONS)
			return NIL;
		if (implied.clauses == NIL)
			continue;
		comparison = palloc(sizeof(Comparison));
		*comparison = (Comparison){
			lfirst(cell),	derivation.subject,		implied.clauses,
			implied.closed, derivation.replaceable, derivation.constant};
		found = lappend(found, comparison);
	}
	return found;
}

/*
 * Returns a condition's bound as a RestrictInfo, reusing an equal one from
 * "restrictions" if that has the condition's security level.
 *
 * The level must match because a user's condition may be tested only after the
 * user's functions have seen the row.  It cannot stand in for a policy's
 * bound.
 */
RestrictInfo *
comparison_restriction(PlannerInfo *root, List *restrictions,
					   const RestrictInfo *condition, Expr *bound)
{
	ListCell *cell;

	foreach (cell, restrictions)
	{
		RestrictInfo *restriction = lfirst(cell);

		if (restriction->security_level == condition->security_level &&
			equal(restriction->clause, bound))
			return restriction;
	}
	return make_restrictinfo_at(root, bound, condition->security_level);
}
