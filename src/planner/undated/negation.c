/*
 * negation.c
 *	  Checking a change that picks rows for not being among the recent ones.
 *
 * "DELETE ... WHERE id NOT IN (the recent rows)" deletes the undated rows, yet
 * its search for recent rows never returns an undated row.  A check placed
 * after that search's condition would never see such a row, so we use two
 * broader rules instead:
 *
 * - If the search is of the table that is changed, we refuse each undated row
 *	 that the other conditions on that table let through.
 *
 * - If the search is of another table, we refuse to change any row while that
 *	 table's column holds an undated number.
 *
 * Neither rule applies if the statement compares with the first dated ID, as
 * the error's hint advises.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/restrictinfo.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"

#include "planner/functions.h"
#include "planner/undated/level.h"

/* The effect on the change if a search finds fewer rows. */
typedef enum Polarity
{
	POLARITY_POSITIVE, /* fewer rows are changed */
	POLARITY_UNKNOWN,  /* as when a count or a minimum is compared */
	POLARITY_NEGATED   /* more rows are changed */
} Polarity;

typedef struct NegationSearch
{
	Source	 level;
	Polarity polarity;
	Polarity of_subqueries; /* the polarity of subqueries at this node */
	List   **readings;		/* a list for each polarity */
	List   **visited;		/* a list of levels for each polarity */
} NegationSearch;

static void search_level(NegationSearch search, Source level,
						 Polarity polarity);

static Polarity
polarity_of_subplan(const NegationSearch *search, const SubPlan *plan)
{
	return Max(search->of_subqueries,
			   plan->subLinkType == EXISTS_SUBLINK ||
					   plan->subLinkType == ANY_SUBLINK ?
				   POLARITY_POSITIVE :
			   plan->subLinkType == ALL_SUBLINK ? POLARITY_NEGATED :
												  POLARITY_UNKNOWN);
}

static bool
search_subqueries(Node *node, void *context)
{
	NegationSearch search = *(NegationSearch *) context;
	SubPlan		  *plan = (SubPlan *) node;

	if (node == NULL)
		return false;
	if (IsA(node, Param))
		plan = source_initplan(search.level, (Param *) node);
	if (plan != NULL && IsA(plan, SubPlan))
		search_level(search, level_of_subplan(search.level, plan),
					 polarity_of_subplan(&search, plan));
	if (is_notclause(node) || IsA(node, NullTest) || IsA(node, BooleanTest) ||
		IsA(node, CaseExpr) ||
		(IsA(node, ScalarArrayOpExpr) && !((ScalarArrayOpExpr *) node)->useOr))
		search.of_subqueries = POLARITY_NEGATED;
	else if (!is_andclause(node) && !is_orclause(node) && !IsA(node, List) &&
			 !IsA(node, AlternativeSubPlan))
		search.of_subqueries = Max(search.of_subqueries, POLARITY_UNKNOWN);
	return expression_tree_walker(node, search_subqueries, &search);
}

/*
 * Collects the places where a condition reads a time, including those inside
 * its aggregates and their FILTER clauses.  We skip the argument of min or
 * max, because readings_in already finds a time that those return unchanged.
 */
static void
note_readings(const NegationSearch *search, Node *node)
{
	List	 *aggregates = pull_var_clause(node, PVC_INCLUDE_AGGREGATES |
													 PVC_RECURSE_WINDOWFUNCS |
													 PVC_RECURSE_PLACEHOLDERS);
	List	 *parts = list_make1(node);
	ListCell *cell;

	foreach (cell, aggregates)
	{
		Aggref *aggregate = lfirst(cell);

		if (!IsA(aggregate, Aggref))
			continue;
		parts = lappend(parts, aggregate->aggfilter);
		if (aggregate->aggtype == BOOLOID ||
			!source_passes_on((Node *) aggregate))
			parts = lappend(parts, aggregate->args);
	}
	search->readings[search->polarity] =
		list_concat(search->readings[search->polarity],
					readings_in(source_beside(search->level, parts)));
}

static void
search_conditions(NegationSearch search, Node *conditions)
{
	if (search.polarity != POLARITY_POSITIVE &&
		!readings_mention_first_dated_id(
			(Node *) search.level.query->jointree))
		note_readings(&search, conditions);
	search.of_subqueries = search.polarity;
	search_subqueries(conditions, &search);
}

/* Searches an item of FROM, or an arm of a set operation. */
static void
search_relation(NegationSearch search, Index index)
{
	PlannerInfo	  *root = search.level.root;
	RangeTblEntry *rte = planner_rt_fetch(index, root);
	RelOptInfo	  *rel = root->simple_rel_array[index];
	ListCell	  *cell;

	if (rel != NULL && rel->subroot != NULL)
		search_level(search, level_of_subquery(search.level, rel),
					 search.polarity);
	if (rte->rtekind == RTE_CTE && !rte->self_reference)
		search_level(search, level_of_cte(search.level, rte), search.polarity);
	foreach (cell, rte->rtekind == RTE_SUBQUERY && rte->inh ?
					   root->append_rel_list :
					   NIL)
	{
		if (lfirst_node(AppendRelInfo, cell)->parent_relid == index)
			search_relation(search,
							lfirst_node(AppendRelInfo, cell)->child_relid);
	}
}

static bool
has_relation_among(Node *node, void *relids)
{
	if (node != NULL && IsA(node, RangeTblRef))
		return bms_is_member(((RangeTblRef *) node)->rtindex, relids);
	return node != NULL &&
		   (IsA(node, FromExpr) || IsA(node, JoinExpr) || IsA(node, List)) &&
		   expression_tree_walker(node, has_relation_among, relids);
}

/*
 * Returns true if a row may be changed because it finds no match on "side" of
 * an outer join.  We assume so if WHERE uses a column of that side, since
 * WHERE is then probably looking for a null.  We also assume so in a MERGE
 * whose target is on "other_side".
 */
static bool
acts_on_no_match(const NegationSearch *search, Node *side, Node *other_side)
{
	Query *query = search->level.query;

	return has_relation_among(side, pull_varnos(search->level.root,
												query->jointree->quals)) ||
		   (query->commandType != CMD_SELECT &&
			query->commandType != CMD_UPDATE &&
			query->commandType != CMD_DELETE &&
			has_relation_among(other_side,
							   bms_make_singleton(query->resultRelation)));
}

static void
search_join_tree(NegationSearch search, Node *node)
{
	JoinExpr		 *join = (JoinExpr *) node;
	SetOperationStmt *operation = (SetOperationStmt *) node;
	ListCell		 *cell;

	if (IsA(node, RangeTblRef))
		search_relation(search, ((RangeTblRef *) node)->rtindex);
	else if (IsA(node, FromExpr))
	{
		foreach (cell, ((FromExpr *) node)->fromlist)
			search_join_tree(search, lfirst(cell));
		search_conditions(search, ((FromExpr *) node)->quals);
	}
	else if (IsA(operation, SetOperationStmt))
	{
		search_join_tree(search, operation->larg);
		if (operation->op == SETOP_EXCEPT)
			search.polarity = POLARITY_NEGATED;
		search_join_tree(search, operation->rarg);
	}
	else
	{
		if (join->jointype == JOIN_FULL &&
			(acts_on_no_match(&search, join->larg, join->rarg) ||
			 acts_on_no_match(&search, join->rarg, join->larg)))
			search.polarity = POLARITY_NEGATED;
		search_join_tree(search, join->larg);
		if (join->jointype == JOIN_ANTI ||
			(join->jointype == JOIN_LEFT &&
			 acts_on_no_match(&search, join->rarg, join->larg)))
			search.polarity = POLARITY_NEGATED;
		search_join_tree(search, join->rarg);
		search_conditions(search, join->quals);
	}
}

static void
search_level(NegationSearch search, Source level, Polarity polarity)
{
	check_stack_depth();
	if (level.root == NULL ||
		list_member_ptr(search.visited[polarity], level.root))
		return;
	search.visited[polarity] = lappend(search.visited[polarity], level.root);
	search.level = level;
	search.polarity = polarity;
	search_join_tree(search, level.query->setOperations != NULL ?
								 level.query->setOperations :
								 (Node *) level.query->jointree);
	search.polarity = Max(polarity, POLARITY_UNKNOWN);
	search_conditions(search, level.query->havingQual);
}

/*
 * Returns a Var for the column whose time is read, in a scan of the changed
 * table or of one of its partitions.  We look the column up by name, because
 * its number may differ in a partition.
 */
static Node *
column_of_scan(PlannerInfo *root, const RelOptInfo *scan,
			   const Reading *reading)
{
	Oid		   table = planner_rt_fetch(scan->relid, root)->relid;
	AttrNumber number =
		get_attnum(table, get_attname(reading->relid, reading->number, false));

	return (Node *) makeVar((int) scan->relid, number,
							get_atttype(table, number), -1, InvalidOid, 0);
}

/*
 * Returns the check for a scan of the changed table, or NIL if the scan
 * already has that check.
 *
 * For a foreign table we are called both before and after the wrapper chooses
 * which columns to fetch.  The second call is needed because the subqueries in
 * FROM are not yet planned at the first.  If the wrapper has chosen not to
 * fetch the ID, we cannot check each row, so we check whether the column holds
 * any undated number.
 */
static List *
checks_of_target(PlannerInfo *root, const RelOptInfo *scan, Reading *reading)
{
	Node *check;

	reading->subject = column_of_scan(root, scan, reading);
	check = check_of_subject(reading, CHECK_CHANGE);
	if (list_member(extract_actual_clauses(scan->baserestrictinfo, false),
					check))
		return NIL;
	if (scan->fdwroutine != NULL && scan->pathlist != NIL &&
		!list_member(scan->reltarget->exprs, reading->subject))
		check = check_of_column(reading, CHECK_COLUMN);
	return list_make1(check);
}

/*
 * Given a scan of the table that is changed, this returns the checks for that
 * scan's rows.  Given NULL, it returns the checks of other tables' columns.
 */
List *
negation_checks(PlannerInfo *root, const RelOptInfo *target)
{
	Oid	  changed = planner_rt_fetch(root->parse->resultRelation, root)->relid;
	List *readings[POLARITY_NEGATED + 1] = {NIL};
	List *visited[POLARITY_NEGATED + 1] = {NIL};
	List *checks = NIL;
	ListCell *cell;

	if (root->parse->commandType == CMD_INSERT ||
		readings_mention_first_dated_id((Node *) root->parse->jointree))
		return NIL;
	search_level((NegationSearch){.readings = readings, .visited = visited},
				 level_of(root), POLARITY_POSITIVE);
	foreach (cell,
			 list_concat(readings[POLARITY_NEGATED],
						 target != NULL ? readings[POLARITY_UNKNOWN] : NIL))
	{
		Reading *reading = lfirst(cell);

		if ((reading->relid == changed) != (target != NULL))
			continue;
		checks = list_concat_unique(
			checks, target != NULL ?
						checks_of_target(root, target, reading) :
						list_make1(check_of_column(reading, CHECK_COLUMN)));
	}
	return checks;
}
