/*
 * level.c
 *	  What the checks need to know about one level of a query.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "tcop/pquery.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "planner/undated/level.h"
#include "planner/undated/undated.h"

/*
 * Returns the kind of command that uses this level's rows.  The result is
 * CMD_SELECT if no change of data uses them.  It is CMD_UNKNOWN if the
 * statement changes data in a WITH query and some WITH queries are not planned
 * yet, because we cannot then tell whether a change uses the rows.
 */
static CmdType
command_served(const PlannerInfo *root)
{
	while (root->parse->commandType == CMD_SELECT && root->parent_root != NULL)
		root = root->parent_root;
	if (root->parse->commandType == CMD_SELECT &&
		root->parse->hasModifyingCTE &&
		list_length(root->cte_plan_ids) < list_length(root->parse->cteList))
		return CMD_UNKNOWN;
	return root->parse->commandType;
}

bool
level_feeds_change(const PlannerInfo *root)
{
	return command_served(root) != CMD_SELECT;
}

/*
 * Marks the query of a CREATE TABLE AS, which the planner cannot tell from any
 * other SELECT.  The mark must survive when the query is copied, so we keep it
 * in the field for INSERT's OVERRIDING clause, which a SELECT does not use.
 */
void
undated_mark_table_query(Query *query)
{
	query->override = OVERRIDING_USER_VALUE;
}

/*
 * Returns true if we are planning the query of an EXPLAIN CREATE TABLE AS that
 * the client sent.  EXPLAIN fires no event trigger, so the query is not
 * marked.  We recognize it by the planner's memory context, which is the
 * portal's, or a child of that under EXPLAIN (MEMORY).  A query that a
 * function runs meanwhile is planned in another context.
 */
static bool
is_explaining_table_query(MemoryContext planner)
{
	PlannedStmt *running =
		ActivePortal != NULL ? PortalGetPrimaryStmt(ActivePortal) : NULL;
	Node			  *command = running != NULL ? running->utilityStmt : NULL;
	CreateTableAsStmt *explained;

	if (command == NULL || !IsA(command, ExplainStmt) ||
		(planner != ActivePortal->portalContext &&
		 MemoryContextGetParent(planner) != ActivePortal->portalContext))
		return false;
	explained =
		(CreateTableAsStmt *) castNode(Query, ((ExplainStmt *) command)->query)
			->utilityStmt;
	return explained != NULL && IsA(explained, CreateTableAsStmt) &&
		   explained->objtype == OBJECT_TABLE &&
		   castNode(Query, explained->query)->commandType == CMD_SELECT;
}

/* Returns true for the top level of the query of a CREATE TABLE AS. */
static bool
is_table_query(const PlannerInfo *root)
{
	return root->parent_root == NULL &&
		   root->parse->commandType == CMD_SELECT &&
		   (root->parse->override == OVERRIDING_USER_VALUE ||
			is_explaining_table_query(root->planner_cxt));
}

/* Returns true if this level is any part of a CREATE TABLE AS. */
static bool
feeds_new_table(const PlannerInfo *root)
{
	while (root->parent_root != NULL)
		root = root->parent_root;
	return is_table_query(root);
}

/*
 * Returns true if this level is part of a statement that changes data or fills
 * a new table.
 */
bool
level_values_matter(const PlannerInfo *root)
{
	return level_feeds_change(root) || feeds_new_table(root);
}

/* Returns true if this level's output is written to a table as it is. */
bool
level_is_stored(const PlannerInfo *root)
{
	if (root->parse->commandType != CMD_SELECT)
		return root->parse->commandType != CMD_DELETE;

	/*
	 * A UNION computes nothing itself, so an arm's output is stored if the
	 * UNION's is.  We therefore climb from an arm to its UNION.  We must not
	 * climb from one of the UNION's WITH queries.  We recognize those because
	 * they are planned before the UNION has a simple_rel_array.
	 */
	while (root->parent_root != NULL &&
		   root->parent_root->parse->setOperations != NULL &&
		   root->parent_root->simple_rel_array != NULL)
		root = root->parent_root;
	return is_table_query(root);
}

/*
 * Returns the kind of check for the values that this level computes.  INSERT
 * and CREATE TABLE AS delete and overwrite nothing, so they get the more
 * lenient CHECK_SUMMAND.  That kind also accepts an undated row if the value
 * would be the same with a null in place of the false time.
 */
CheckKind
level_value_kind(const PlannerInfo *root)
{
	CmdType command = command_served(root);

	return command == CMD_INSERT ||
				   (command == CMD_SELECT && feeds_new_table(root)) ?
			   CHECK_SUMMAND :
			   CHECK_VALUE;
}

/* Returns true for "(time, id) < cursor" in a query that sorts new to old. */
static bool
is_keyset_page(const Query *query, const Node *condition)
{
	bool is_descending = false;

	if (IsA(condition, RowCompareExpr) && query->sortClause != NIL)
		get_equality_op_for_ordering_op(
			linitial_node(SortGroupClause, query->sortClause)->sortop,
			&is_descending);
	return is_descending;
}

/*
 * Returns the checks of "conditions".  "restrictions" are conditions that the
 * row is also known to have passed, and are not checked here.
 */
List *
level_condition_checks(PlannerInfo *root, List *conditions, List *restrictions)
{
	CheckKind kind = level_feeds_change(root) ? CHECK_CHANGE : CHECK_READ;
	List	 *checks = NIL;
	ListCell *cell;

	foreach (cell, conditions)
	{
		if (kind == CHECK_CHANGE || !is_keyset_page(root->parse, lfirst(cell)))
			checks = list_concat(
				checks, checks_of_condition(
							source_beside(level_of(root), lfirst(cell)), kind,
							restrictions));
	}
	return checks;
}

/* Builds "CASE WHEN condition THEN value END". */
Expr *
level_only_if(Expr *condition, Expr *value)
{
	CaseExpr *result = makeNode(CaseExpr);
	CaseWhen *when = makeNode(CaseWhen);

	when->expr = condition;
	when->result = value;
	result->casetype = exprType((Node *) value);
	result->casecollid = exprCollation((Node *) value);
	result->args = list_make1(when);
	result->defresult = (Expr *) makeNullConst(
		result->casetype, exprTypmod((Node *) value), result->casecollid);
	result->location = when->location = -1;
	return (Expr *) result;
}

/*
 * Attaches checks to an INSERT, which can have no hidden column.  We wrap one
 * of the inserted values in "CASE WHEN checks THEN value END".  We never wrap
 * a null constant, because the executor requires a plain null for a dropped or
 * generated column.
 */
static void
add_to_inserted_row(List *entries, List *checks)
{
	ListCell *cell;

	foreach (cell, entries)
	{
		TargetEntry *entry = flatCopyTargetEntry(lfirst(cell));

		if (IsA(entry->expr, Const) && ((Const *) entry->expr)->constisnull)
			continue;
		entry->expr = level_only_if(make_ands_explicit(checks), entry->expr);
		lfirst(cell) = entry;
		return;
	}
}

/* Adds checks, as hidden columns, to each row that the level outputs. */
void
level_add_to_output(PlannerInfo *root, List *checks)
{
	ListCell *cell;

	if (checks == NIL)
		return;

	/*
	 * Copy the list, since it may be the query's own, which must not change.
	 */
	root->processed_tlist = list_copy(root->processed_tlist);
	if (root->parse->commandType == CMD_INSERT)
	{
		add_to_inserted_row(root->processed_tlist, checks);
		return;
	}
	foreach (cell, checks)
		root->processed_tlist =
			lappend(root->processed_tlist,
					makeTargetEntry(
						lfirst(cell),
						(AttrNumber) (list_length(root->processed_tlist) + 1),
						NULL, true));
}
