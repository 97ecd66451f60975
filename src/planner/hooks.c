/*
 * hooks.c
 *	  Where the planner calls us: support functions and hooks.
 *
 * PostgreSQL calls a function's support function while it simplifies a query's
 * expressions.  That call loads this library.  The hooks run later, so they
 * serve even a connection's first query with no preloading.
 *
 * The README beside this file lists what we assume of PostgreSQL's planner.
 */
#include "postgres.h"

#include "foreign/fdwapi.h"
#include "nodes/supportnodes.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "optimizer/plancat.h"
#include "optimizer/planner.h"
#include "parser/parsetree.h"
#include "utils/memutils.h"

#include "compat.h"
#include "planner/guards/bounded_ids.h"
#include "planner/guards/guards.h"
#include "planner/hooks.h"
#include "planner/speedups/speedups.h"
#include "planner/statement.h"
#include "planner/undated/check.h"
#include "planner/undated/undated.h"

SQL_FUNCTION(snowflake_mint_support);
SQL_FUNCTION(snowflake_decode_support);
SQL_FUNCTION(snowflake_timestamp_support);
SQL_FUNCTION(snowflake_read_support);

static bool enable_rewrites;

static build_simple_rel_hook_type	earlier_build_hook;
static set_rel_pathlist_hook_type	earlier_pathlist_hook;
static set_join_pathlist_hook_type	earlier_join_hook;
static create_upper_paths_hook_type earlier_upper_hook;

/*
 * Returns true if the statement reads an ID.  We ignore the dummy query with
 * no join tree that CREATE INDEX and CLUSTER make up for their estimates.
 */
static bool
reads_ids(const PlannerInfo *root)
{
	return statement_find(root->planner_cxt) != NULL &&
		   root->parse->jointree != NULL;
}

/*
 * We put this function in place of GetForeignRelSize for each foreign table.
 * The foreign data wrapper decides there which conditions to send and which
 * columns to fetch, and no hook runs early enough.  So we add our checks and
 * bounds, and then call the wrapper's own function.
 */
static void
on_foreign_table_sized(PlannerInfo *root, RelOptInfo *rel, Oid table)
{
	List *unchecked = undated_check_foreign_scan(root, rel);

	if (enable_rewrites)
		search_bound_foreign_table(root, rel);
	GetFdwRoutineByRelId(table)->GetForeignRelSize(root, rel, table);
	undated_check_conditions(root, rel, unchecked);
}

/* Runs before conditions are handed to relations, or partitions pruned. */
static void
on_relation_built(BUILD_SIMPLE_REL_PARAMETERS)
{
	if (earlier_build_hook != NULL)
		earlier_build_hook(BUILD_SIMPLE_REL_ARGUMENTS);
	if (rel->rtekind != RTE_RELATION || !reads_ids(root))
		return;
	undated_begin_level(root);
	if (enable_rewrites && planner_rt_fetch(rel->relid, root)->inh)
		prune_add_bounds(root, rel);
	if (rel->fdwroutine != NULL)
		rel->fdwroutine->GetForeignRelSize = on_foreign_table_sized;
}

static void
add_paths(PlannerInfo *root, RelOptInfo *rel, RangeTblEntry *rte)
{
	List *searches;

	if (rel->reloptkind == RELOPT_BASEREL && IS_PARTITIONED_REL(rel))
		prune_add_join_bounds(root, rel);
	if (rte->inh || rel->fdwroutine != NULL || rte->tablesample != NULL)
		return;

	searches = search_begin(root, rel);
	order_add_paths(root, rel);
	joins_add_paths(root, rel);
	search_finish(rel, searches);
}

/* Runs once a relation has its scan paths, and before any join is tried. */
static void
on_paths_built(PlannerInfo *root, RelOptInfo *rel, Index rti,
			   RangeTblEntry *rte)
{
	if (reads_ids(root))
	{
		List *conditions = rel->baserestrictinfo;

		if (enable_rewrites && rte->rtekind == RTE_RELATION &&
			!IS_DUMMY_REL(rel))
			add_paths(root, rel, rte);
		memoize_forbid_for_placeholders(root, rel);
		if (rte->inh)
			recheck_forgo_pruning(root, rel);
		else if (rel->fdwroutine == NULL)
			undated_check_scan(root, rel, conditions);
		else
			undated_finish_foreign_scan(root, rel);
		if ((int) rti == bms_next_member(root->all_baserels, -1))
			undated_check_outputs(root);
	}
	if (earlier_pathlist_hook != NULL)
		earlier_pathlist_hook(root, rel, rti, rte);
	memoize_forbid_for_minting(root, rel, rte);
}

static void
on_join_paths_built(PlannerInfo *root, RelOptInfo *join, RelOptInfo *outer,
					RelOptInfo *inner, JoinType type, JoinPathExtraData *extra)
{
	if (reads_ids(root))
		undated_check_join(root, join, outer, extra->restrictlist);
	if (earlier_join_hook != NULL)
		earlier_join_hook(root, join, outer, inner, type, extra);
}

/*
 * Runs for each upper relation.  By the top query's final relation, every
 * level of the statement has its paths.
 */
static void
on_upper_paths_built(PlannerInfo *root, UpperRelationKind stage,
					 RelOptInfo *input, RelOptInfo *output, void *extra)
{
	if (earlier_upper_hook != NULL)
		earlier_upper_hook(root, stage, input, output, extra);
	if (stage != UPPERREL_FINAL || !reads_ids(root))
		return;
	undated_finish_level(root);
	if (root->parent_root == NULL)
		survey_statement(root);
}

/*
 * We do not install the hooks in _PG_init, because a library that is preloaded
 * after us might replace them without chaining to ours, as Citus does.
 */
static void
install_hooks(void)
{
	static bool installed = false;

	if (installed)
		return;
	installed = true;
	earlier_build_hook = build_simple_rel_hook;
	build_simple_rel_hook = on_relation_built;
	earlier_pathlist_hook = set_rel_pathlist_hook;
	set_rel_pathlist_hook = on_paths_built;
	earlier_join_hook = set_join_pathlist_hook;
	set_join_pathlist_hook = on_join_paths_built;
	earlier_upper_hook = create_upper_paths_hook;
	create_upper_paths_hook = on_upper_paths_built;
}

/*
 * Every support function calls this first.  Returns the request if it asks to
 * simplify a call, or else NULL.
 */
static SupportRequestSimplify *
begin_support(FunctionCallInfo fcinfo, FunctionKind kind)
{
	Node *request = (Node *) PG_GETARG_POINTER(0);

	install_hooks();
	function_note_support(kind, fcinfo->flinfo->fn_oid);
	return IsA(request, SupportRequestSimplify) ?
			   (SupportRequestSimplify *) request :
			   NULL;
}

/*
 * Returns true if the call is being simplified as part of a query's planning.
 *
 * A standalone expression has no root, or a root with no query.  Version 19
 * also simplifies part of a query a second time under a dummy root, which has
 * a query but none of the planner's state.
 */
static bool
is_in_query(const SupportRequestSimplify *request)
{
	return request != NULL && request->root != NULL &&
		   request->root->parse != NULL && request->root->planner_cxt != NULL;
}

Datum
snowflake_mint_support(PG_FUNCTION_ARGS)
{
	SupportRequestSimplify *request = begin_support(fcinfo, FUNCTION_MINT);

	if (is_in_query(request))
		PG_RETURN_POINTER(
			repeats_make_call_unique(request->root, request->fcall));
	if (request != NULL && request->root == NULL && enable_rewrites)
		PG_RETURN_POINTER(copy_allow_batching(request->fcall));
	PG_RETURN_POINTER(NULL);
}

/* Like begin_support, but also notes that the statement reads an ID. */
static SupportRequestSimplify *
begin_reading(FunctionCallInfo fcinfo, FunctionKind kind)
{
	SupportRequestSimplify *request = begin_support(fcinfo, kind);

	if (is_in_query(request))
		statement_note(request->root->planner_cxt);
	return request;
}

Datum
snowflake_decode_support(PG_FUNCTION_ARGS)
{
	SupportRequestSimplify *request = begin_reading(fcinfo, FUNCTION_DECODE);
	FuncExpr			   *flat = is_in_query(request) && enable_rewrites ?
									   decode_flatten(request->root, request->fcall) :
									   NULL;

	/*
	 * The planner will inline the replacement as three expressions, one for
	 * each field, and drop those that the query does not use.  If it uses
	 * none, survey.c will find no call to check.  So we check now that the
	 * call's layout matches its column's.
	 */
	if (flat != NULL)
		misread_check_call((Source){.query = request->root->parse,
									.expression = (Node *) request->fcall});
	PG_RETURN_POINTER(flat);
}

/*
 * We never rewrite snowflake_timestamp, so that an index on it still matches.
 */
Datum
snowflake_timestamp_support(PG_FUNCTION_ARGS)
{
	/* We are standing in for check_time; see function_of_check. */
	if (PG_NARGS() > 1)
		return judge_row(fcinfo);
	begin_reading(fcinfo, FUNCTION_TIMESTAMP);
	PG_RETURN_POINTER(NULL);
}

Datum
snowflake_read_support(PG_FUNCTION_ARGS)
{
	SupportRequestSimplify *request = begin_reading(fcinfo, FUNCTION_READ);

	PG_RETURN_POINTER(request != NULL ? misread_mark_omitted(request->fcall) :
										NULL);
}

/*
 * snowflake_lower_bound and snowflake_encode call this when the planner folds
 * them to a constant.  The planner calls no support function in that case, so
 * we would not otherwise see the bound.
 *
 * They run in an executor state whose memory context is a child of the
 * planner's, which is how we find the statement.
 */
void
hooks_note_folded_bound(FunctionCallInfo fcinfo, int64 id)
{
	install_hooks();
	bounded_ids_note_folded(MemoryContextGetParent(fcinfo->flinfo->fn_mcxt),
							(FuncExpr *) fcinfo->flinfo->fn_expr, id);
}

void
hooks_define_setting(void)
{
	DefineCustomBoolVariable(
		"snowflake_id.enable_rewrites",
		"Enables the planner's speed-ups for decoding, searching and sorting by time, and COPY.",
		"The guards against wrong results are always on.", &enable_rewrites,
		PLANNER_IS_TESTED, PGC_USERSET, GUC_EXPLAIN | GUC_ALLOW_IN_PARALLEL,
		NULL, NULL, NULL);
}
