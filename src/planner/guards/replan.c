/*
 * replan.c
 *	  Keeping a prepared statement from running on a plan that was not judged.
 *
 * The guards run as a statement is planned.  Their verdict may rest on the
 * rows that a table has just then, or on the values of the statement's
 * parameters.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "optimizer/cost.h"
#include "utils/inval.h"
#include "utils/plancache.h"
#include "utils/syscache.h"

#include "planner/guards/guards.h"

/* A function whose hash is the same only has its plans made again. */
#define SINGLE_USE_HASH 0x536E6F77

static ExecutorStart_hook_type earlier_start_hook;

/* A plan that is running is not harmed by being declared out of date. */
static void
on_executor_start(QueryDesc *query, int flags)
{
	ListCell *cell;

	foreach (cell, query->plannedstmt->invalItems)
	{
		if (lfirst_node(PlanInvalItem, cell)->hashValue == SINGLE_USE_HASH)
			CallSyscacheCallbacks(PROCOID, SINGLE_USE_HASH);
	}
	(earlier_start_hook != NULL ? earlier_start_hook :
								  standard_ExecutorStart)(query, flags);
}

/* Makes the plan depend on an imaginary function, which each run "changes". */
void
replan_at_each_run(PlannerInfo *root)
{
	static bool	   is_installed = false;
	PlanInvalItem *item = makeNode(PlanInvalItem);

	if (!is_installed)
	{
		earlier_start_hook = ExecutorStart_hook;
		ExecutorStart_hook = on_executor_start;
		is_installed = true;
	}
	item->cacheId = PROCOID;
	item->hashValue = SINGLE_USE_HASH;
	root->glob->invalItems = lappend(root->glob->invalItems, item);
}

/*
 * A prepared statement is planned without its parameters only to see whether
 * that is cheaper.  Before version 18, an SQL function has no other plan.
 */
bool
replan_can_await_parameters(const PlannerInfo *root)
{
	return root->glob->boundParams == NULL &&
		   plan_cache_mode == PLAN_CACHE_MODE_AUTO &&
		   strcmp(CurrentMemoryContext->name, "SQL function") != 0;
}

/* The cost must reach whichever node is on top once needless ones are gone. */
static void
make_costly(Path *path)
{
	List *beneath = NIL;

	path->total_cost += disable_cost;
	if (IsA(path, ProjectionPath))
		beneath = list_make1(((ProjectionPath *) path)->subpath);
	else if (IsA(path, SubqueryScanPath))
		beneath = list_make1(((SubqueryScanPath *) path)->subpath);
	else if (IsA(path, AppendPath))
		beneath = ((AppendPath *) path)->subpaths;
	else if (IsA(path, MergeAppendPath))
		beneath = ((MergeAppendPath *) path)->subpaths;
	if (list_length(beneath) == 1)
		make_costly(linitial(beneath));
}

/* At this cost, the statement is planned anew for each set of values. */
void
replan_with_parameters(RelOptInfo *result)
{
	ListCell *cell;

	foreach (cell, result->pathlist)
		make_costly(lfirst(cell));
}
