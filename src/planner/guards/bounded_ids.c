/*
 * bounded_ids.c
 *	  Recognizing a comparison of an ID with a bound that was made from a time.
 *
 * A bound is a call of snowflake_lower_bound or snowflake_encode.  Comparing
 * an ID with a bound tests the ID's time, so the guards must see the
 * comparison.  But the planner replaces a call on constants with its result.
 * So we remember each such result, and recognize it when it turns up as a
 * constant.
 */
#include "postgres.h"

#include "access/nbtree.h"
#include "catalog/pg_operator.h"
#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "utils/hsearch.h"
#include "utils/lsyscache.h"
#include "utils/rangetypes.h"

#include "planner/functions.h"
#include "planner/guards/bounded_ids.h"
#include "planner/statement.h"

typedef struct FoldedBound
{
	int64 bound;
	Const layout;
} FoldedBound;

void
bounded_ids_note_folded(MemoryContext planner, const FuncExpr *call,
						int64 bound)
{
	Statement	*statement = statement_note(planner);
	FoldedBound *folded;
	bool		 was_known;

	if (!IsA(llast(call->args), Const))
		return;
	if (statement->folded_bounds == NULL)
		statement->folded_bounds =
			hash_create("snowflake_id bounds", 4,
						&(HASHCTL){.keysize = sizeof(int64),
								   .entrysize = sizeof(FoldedBound),
								   .hcxt = planner},
						HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
	folded =
		hash_search(statement->folded_bounds, &bound, HASH_ENTER, &was_known);
	if (!was_known)
	{
		MemoryContext caller = MemoryContextSwitchTo(planner);

		folded->layout = *(Const *) copyObject(llast_node(Const, call->args));
		MemoryContextSwitchTo(caller);
	}
}

/* Returns the layout of the bound that was folded to this number, or NULL. */
static Node *
layout_of_number(const PlannerInfo *root, int64 number)
{
	Statement *statement =
		root != NULL ? statement_find(root->planner_cxt) : NULL;
	FoldedBound *folded;

	if (statement == NULL || statement->folded_bounds == NULL)
		return NULL;
	folded = hash_search(statement->folded_bounds, &number, HASH_FIND, NULL);

	/*
	 * Also try the next number, since people write "bound - 1" in a BETWEEN.
	 */
	if (folded == NULL && number < PG_INT64_MAX)
		folded = hash_search(statement->folded_bounds, &(int64){number + 1},
							 HASH_FIND, NULL);
	return folded != NULL ? (Node *) &folded->layout : NULL;
}

static Node *
layout_of_range(const PlannerInfo *root, Datum range)
{
	RangeBound ends[2];
	bool	   is_empty;
	Node	  *layout = NULL;

	range_deserialize(lookup_type_cache(INT8RANGEOID, TYPECACHE_RANGE_INFO),
					  DatumGetRangeTypeP(range), &ends[0], &ends[1],
					  &is_empty);
	for (int i = 0; i < 2 && !is_empty && layout == NULL; i++)
		layout = ends[i].infinite ?
					 NULL :
					 layout_of_number(root, DatumGetInt64(ends[i].val));
	return layout;
}

/* Returns the layout of a bound, folded or not, or NULL for any other node. */
static Node *
layout_of_bound(const PlannerInfo *root, Node *node)
{
	Const *constant = (Const *) node;

	if (IsA(node, FuncExpr) && exprType(node) == INT8OID &&
		function_is(FUNCTION_READ, ((FuncExpr *) node)->funcid))
		return llast(((FuncExpr *) node)->args);

	/*
	 * A number that the user wrote has a location, and a folded one has not.
	 */
	if (!IsA(node, Const) || constant->constisnull || constant->location >= 0)
		return NULL;
	if (constant->consttype == INT8RANGEOID)
		return layout_of_range(root, constant->constvalue);
	return constant->consttype == INT8OID ?
			   layout_of_number(root, DatumGetInt64(constant->constvalue)) :
			   NULL;
}

/* Returns the layout of a bound in an operand such as "bound - 1", or NULL. */
static Node *
layout_in(Source operand)
{
	ListCell *cell;
	ListCell *part;

	foreach (cell, sources_of(operand))
	{
		Node *node = ((Source *) lfirst(cell))->expression;
		List *parts = IsA(node, OpExpr)	  ? ((OpExpr *) node)->args :
					  IsA(node, FuncExpr) ? ((FuncExpr *) node)->args :
											NIL;

		foreach (part, lcons(node, list_copy(parts)))
		{
			Node *layout = layout_of_bound(operand.root, lfirst(part));

			if (layout != NULL)
				return layout;
		}
	}
	return NULL;
}

static List *
with_bounded_id(List *found, Node *id, Node *layout, int strategy)
{
	BoundedId *bounded;

	if (layout == NULL)
		return found;
	bounded = palloc(sizeof(BoundedId));
	*bounded = (BoundedId){id, layout, strategy};
	return lappend(found, bounded);
}

/* Returns the BoundedIds of "left <operator> right".  Either may be the ID. */
static List *
in_comparison(Source level, Node *left, Oid operator_id, Node *right)
{
	int strategy =
		get_op_opfamily_strategy(operator_id, btree_family_of(INT8OID));

	if (operator_id == OID_RANGE_ELEM_CONTAINED_OP)
		return with_bounded_id(NIL, left,
							   layout_in(source_beside(level, right)), 0);
	if (operator_id == OID_RANGE_CONTAINS_ELEM_OP)
		return with_bounded_id(NIL, right,
							   layout_in(source_beside(level, left)), 0);

	/* An equality looks up one ID, and does not pick rows by their time. */
	if (strategy == InvalidStrategy || strategy == BTEqualStrategyNumber)
		return NIL;
	return with_bounded_id(
		with_bounded_id(NIL, left, layout_in(source_beside(level, right)),
						strategy),
		right, layout_in(source_beside(level, left)),
		BTCommuteStrategyNumber(strategy));
}

/*
 * Returns a BoundedId for each operand that this node compares with a bound.
 * Comparisons further down in the expression are not included.
 */
List *
bounded_ids_in(Source comparison)
{
	OpExpr		   *pair = (OpExpr *) comparison.expression;
	RowCompareExpr *rows = (RowCompareExpr *) comparison.expression;
	FuncExpr	   *call = (FuncExpr *) comparison.expression;

	if (IsA(pair, OpExpr) && list_length(pair->args) == 2 &&
		pair->opresulttype == BOOLOID &&
		pair->location != LOCATION_OF_DERIVED_BOUND)
		return in_comparison(comparison, linitial(pair->args), pair->opno,
							 lsecond(pair->args));
	if (IsA(rows, RowCompareExpr))
		return in_comparison(comparison, linitial(rows->largs),
							 linitial_oid(rows->opnos), linitial(rows->rargs));

	/* This matches a call of snowflake_between that could not be inlined. */
	if (IsA(call, FuncExpr) && call->funcresulttype == BOOLOID &&
		function_is(FUNCTION_READ, call->funcid))
		return with_bounded_id(NIL, linitial(call->args), llast(call->args),
							   0);
	return NIL;
}
