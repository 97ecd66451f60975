/*
 * readings.c
 *	  Finding where an expression reads the time of a column that may hold
 *	  undated numbers.
 *
 * An expression can read that time in three ways: by calling a function such
 * as snowflake_timestamp, by comparing the ID with a bound (an ID computed
 * from a time; see guards/bounded_ids.c), or by referring to a time that
 * another level of the query has read.
 */
#include "postgres.h"

#include "access/nbtree.h"
#include "access/xact.h"
#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/plancat.h"
#include "parser/parse_relation.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"

#include "columns/facts.h"
#include "compat.h"
#include "datums.h"
#include "planner/functions.h"
#include "planner/guards/bounded_ids.h"
#include "planner/undated/readings.h"

typedef struct ReadingSearch
{
	Source	level;
	Reading place; /* what a Reading inherits from the nodes above */
	List  **found;
} ReadingSearch;

/*
 * Returns true if numbers below FIRST_DATED_ID count as undated in this
 * column.  If the column's default mints no IDs, they count only if the
 * default uses a sequence.  If the default mints IDs, they count unless an ID
 * minted now would itself be that small, as happens when the layout has few
 * bits or a recent epoch.
 */
static bool
may_hold_undated(const Minting *minting, const Layout *read)
{
	const Layout *layout = minting->knows_layout ? &minting->layout : read;
	int64		  ticks =
		timestamp_floor_ticks(layout, GetCurrentTransactionStartTimestamp());

	if (!minting->mints)
		return minting->uses_sequence;
	return ticks >= 0 &&
		   layout_encode(layout, Min(ticks, layout_max_ticks(layout)), 0, 0) >=
			   FIRST_DATED_ID;
}

/*
 * Fills in the fields of a Reading that identify its column.  If the column
 * belongs to a partition or an inheritance child, we use the column of the
 * parent that the query names.  A read is judged by the first minted ID of the
 * whole table, and one partition may hold only later IDs, or none.
 */
static void
name_column(Reading *reading, const Column *column)
{
	PlannerInfo	  *root = column->source.root;
	Index		   scan = ((Var *) column->source.expression)->varno;
	AppendRelInfo *child;
	RangeTblEntry *table;

	reading->origin = column->source;
	reading->number = column->number;
	while (root != NULL && root->append_rel_array != NULL &&
		   (child = root->append_rel_array[scan]) != NULL &&
		   OidIsValid(child->parent_reloid))
	{
		reading->number = child->parent_colnos[reading->number - 1];
		scan = child->parent_relid;
	}
	table = rt_fetch(scan, column->source.query->rtable);
	reading->relid = table->relid;
	reading->reader = check_as_user_of(column->source.query, table);
}

/*
 * Records a Reading, and returns true, if the ID comes from a column that may
 * hold undated numbers.
 */
static bool
add_reading(const ReadingSearch *search, Node *subject, Source id,
			const Node *layout)
{
	ListCell *cell;

	foreach (cell, columns_of(id))
	{
		Reading reading = search->place;
		Minting minting;

		name_column(&reading, lfirst(cell));
		minting = column_minting(reading.relid, reading.number);
		reading.subject = subject;
		reading.layout =
			minting.knows_layout ? minting.layout : DEFAULT_LAYOUT;
		if (IsA(layout, Const) && !((const Const *) layout)->constisnull)
			reading.layout =
				DatumGetLayout(((const Const *) layout)->constvalue);
		else
			reading.is_positive = false;
		if (may_hold_undated(&minting, &reading.layout))
		{
			*search->found =
				lappend(*search->found, memcpy(palloc(sizeof(Reading)),
											   &reading, sizeof(Reading)));
			return true;
		}
	}
	return false;
}

/*
 * Returns the call if the node is snowflake_timestamp, snowflake_decode or the
 * first field of snowflake_decode.  Otherwise returns NULL.
 */
static FuncExpr *
as_time_call(Node *node)
{
	FuncExpr *call = (FuncExpr *) node;

	if (IsA(node, FieldSelect) && ((FieldSelect *) node)->fieldnum == 1)
		call = (FuncExpr *) ((FieldSelect *) node)->arg;
	return IsA(call, FuncExpr) &&
				   (function_is(FUNCTION_TIMESTAMP, call->funcid) ||
					function_is(FUNCTION_DECODE, call->funcid)) ?
			   call :
			   NULL;
}

bool
readings_is_time_call(Node *node)
{
	return as_time_call(node) != NULL;
}

/* Returns true for a value that the executor supplies to an expression. */
bool
readings_is_input(const Node *node)
{
	return IsA(node, Var) || IsA(node, Param) || IsA(node, PlaceHolderVar) ||
		   IsA(node, SubPlan) || IsA(node, AlternativeSubPlan) ||
		   IsA(node, Aggref) || IsA(node, GroupingFunc) ||
		   IsA(node, WindowFunc) || is_merge_action_call(node) ||
		   source_is_field_of_row(node);
}

/*
 * Returns true if the input is the result of an initplan that runs only once.
 * If any outer query level passes parameters down, the initplan might run
 * again when they change, so we return false.
 */
static bool
is_computed_once(Source level, Node *input)
{
	if (!IsA(input, Param) || source_initplan(level, (Param *) input) == NULL)
		return false;
	for (PlannerInfo *above = level.root->parent_root; above != NULL;
		 above = above->parent_root)
	{
		if (above->plan_params != NIL)
			return false;
	}
	return true;
}

/*
 * Records a Reading if an input is a time that another level has read, or an
 * array of such times.
 */
static void
trace_time(const ReadingSearch *search, Node *input)
{
	ListCell *cell;

	foreach (cell, sources_of(source_beside(search->level, input)))
	{
		Source	 *source = lfirst(cell);
		FuncExpr *call = as_time_call(source->expression);

		if (call != NULL &&
			add_reading(search, input,
						source_beside(*source, linitial(call->args)),
						lsecond(function_arguments(call))))
			return;
	}
}

static bool search_node(Node *node, void *context);

/* Searches "left <operator> right", where either side may be a time. */
static void
search_operands(ReadingSearch search, Node *left, Oid operator_id, Node *right)
{
	search.place.strategy =
		get_op_opfamily_strategy(operator_id, btree_family_of(TIMESTAMPTZOID));
	search_node(left, &search);
	if (search.place.strategy != InvalidStrategy)
		search.place.strategy = BTCommuteStrategyNumber(search.place.strategy);
	search_node(right, &search);
}

static bool
search_node(Node *node, void *context)
{
	ReadingSearch	   search = *(ReadingSearch *) context;
	OpExpr			  *pair = (OpExpr *) node;
	RowCompareExpr	  *rows = (RowCompareExpr *) node;
	ScalarArrayOpExpr *list = (ScalarArrayOpExpr *) node;
	FuncExpr		  *call;
	ListCell		  *cell;

	if (node == NULL)
		return false;
	if (readings_is_input(node))
	{
		search.place.is_fixed = exprType(node) == TIMESTAMPTZARRAYOID &&
								is_computed_once(search.level, node);
		if (exprType(node) == TIMESTAMPTZOID ||
			exprType(node) == TIMESTAMPTZARRAYOID)
			trace_time(&search, node);
		if (!IsA(node, SubPlan))
			return false;
		search.level = level_with_results(search.level, (SubPlan *) node);
		search.place = (Reading){.is_in_test = true};
		return search_node(((SubPlan *) node)->testexpr, &search);
	}
	if ((call = as_time_call(node)) != NULL &&
		add_reading(&search, linitial(call->args),
					source_beside(search.level, linitial(call->args)),
					lsecond(function_arguments(call))))
		return false;

	/*
	 * The other fields of a decode, shard and sequence, do not read the time.
	 */
	if (IsA(node, FieldSelect) &&
		as_time_call((Node *) ((FieldSelect *) node)->arg) != NULL)
		return false;

	/*
	 * If a strategy is set, this node is an operand of a comparison, but is
	 * not itself a time that we can trace.  Any time below this node goes
	 * through a computation first, so the comparison's direction does not tell
	 * us whether a later time would pass.
	 */
	if (search.place.strategy != InvalidStrategy)
		search.place.is_positive = false;
	foreach (cell, bounded_ids_in(source_beside(search.level, node)))
	{
		BoundedId *bounded = lfirst(cell);

		search.place.strategy = bounded->strategy;
		add_reading(&search, bounded->id,
					source_beside(search.level, bounded->id), bounded->layout);
	}
	search.place.strategy = InvalidStrategy;

	if (IsA(pair, OpExpr) && list_length(pair->args) == 2 &&
		search.place.is_positive)
		search_operands(search, linitial(pair->args), pair->opno,
						lsecond(pair->args));
	else if (IsA(list, ScalarArrayOpExpr) && search.place.is_positive)
		search_operands(search, linitial(list->args), list->opno,
						lsecond(list->args));
	else if (IsA(node, NullTest) && search.place.is_positive)
	{
		/*
		 * IS NULL and IS NOT NULL give the same answer for any later time.  We
		 * record them as a lower limit, "time > x", because check.c knows that
		 * a lower limit needs no check.
		 */
		search.place.strategy = BTGreaterStrategyNumber;
		search_node((Node *) ((NullTest *) node)->arg, &search);
	}
	else if (IsA(rows, RowCompareExpr))
	{
		search_operands(search, linitial(rows->largs),
						linitial_oid(rows->opnos), linitial(rows->rargs));
		search.place.is_positive = false;
		search_node((Node *) list_concat(list_copy_tail(rows->largs, 1),
										 list_copy_tail(rows->rargs, 1)),
					&search);
	}
	else
	{
		search.place.is_positive &=
			is_andclause(node) || is_orclause(node) || IsA(node, List);
		expression_tree_walker(node, search_node, &search);
	}
	return false;
}

/*
 * Returns an expression's Readings.  We do not look inside aggregates or the
 * bodies of subqueries, but we do look at the test of an IN, ANY or ALL
 * subquery.
 */
List *
readings_in(Source expression)
{
	List *found = NIL;

	search_node(expression.expression,
				&(ReadingSearch){expression, {.is_positive = true}, &found});
	return found;
}

static Node *
spell_out_rows(Node *node, void *context)
{
	Source		   whole;
	Var			  *var;
	RangeTblEntry *rte;
	RowExpr		  *row;
	ListCell	  *cell;

	if (node == NULL || !readings_is_input(node))
		return expression_tree_mutator(node, spell_out_rows, context);
	whole = source_whole_row(source_beside(*(Source *) context, node));
	var = (Var *) whole.expression;
	if (var == NULL || get_typtype(var->vartype) == TYPTYPE_DOMAIN)
		return node;
	rte = planner_rt_fetch(var->varno, whole.root);
	if (rte->rtekind == RTE_RELATION || rte->rtekind == RTE_JOIN)
		return node;

	row = makeNode(RowExpr);
	row->row_typeid = var->vartype;
	row->colnames = var->vartype == RECORDOID ? rte->eref->colnames : NIL;
	row->location = -1;
	foreach (cell, build_physical_tlist(whole.root,
										&(RelOptInfo){.relid = var->varno}))
	{
		Var			*column = (Var *) lfirst_node(TargetEntry, cell)->expr;
		FieldSelect *field = makeNode(FieldSelect);

		field->arg = (Expr *) node;
		field->fieldnum = column->varattno;
		field->resulttype = column->vartype;
		field->resulttypmod = column->vartypmod;
		field->resultcollid = column->varcollid;
		if (!lfirst_node(TargetEntry, cell)->resjunk)
			row->args = lappend(row->args, field);
	}
	return row->args != NIL ? (Node *) row : node;
}

/*
 * Returns the expression with each whole row of a subquery spelled out, as
 * ROW((r).a, (r).b), so that readings_in can find a time among the fields.
 */
Source
readings_spell_out_rows(Source expression)
{
	return source_beside(expression,
						 spell_out_rows(expression.expression, &expression));
}

/*
 * Returns true if the expression is a timestamptz that comes straight from
 * snowflake_timestamp, from snowflake_decode, or from an input such as a
 * column.  If such a time was read from an ID, the query level that uses the
 * time can trace it back to that ID.  We return false for a subquery that
 * receives an ID's time as an argument, because its result may be computed
 * from that time.
 */
bool
readings_is_bare_time(Source expression)
{
	Node *node = expression.expression;

	if (IsA(node, SubPlan) &&
		readings_in(source_beside(expression, ((SubPlan *) node)->args)) !=
			NIL)
		return false;
	return exprType(node) == TIMESTAMPTZOID &&
		   (as_time_call(node) != NULL || readings_is_input(node));
}

static bool
is_first_dated_id(Node *node, void *context)
{
	Const *constant = (Const *) node;

	if (node == NULL || !IsA(node, Const))
		return expression_tree_walker(node, is_first_dated_id, NULL);
	return constant->consttype == INT8OID && !constant->constisnull &&
		   (DatumGetInt64(constant->constvalue) == FIRST_DATED_ID ||
			DatumGetInt64(constant->constvalue) == FIRST_DATED_ID - 1);
}

/*
 * Returns true if the node contains the constant FIRST_DATED_ID or
 * FIRST_DATED_ID - 1.  The error's hints tell the user to compare with
 * FIRST_DATED_ID, so we assume that whoever writes either number has decided
 * what to do with undated rows.
 */
bool
readings_mention_first_dated_id(Node *node)
{
	return is_first_dated_id(node, NULL);
}
