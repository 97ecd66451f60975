/*
 * sources.h
 *	  Tracing a value back to the column or expression that it comes from.
 */
#ifndef SNOWFLAKE_SOURCES_H
#define SNOWFLAKE_SOURCES_H

#include "nodes/pathnodes.h"

/* An expression, and the level of the query that it stands in. */
typedef struct Source
{
	Query		*query;
	PlannerInfo *root; /* NULL if that level has not been planned */
	Node		*expression;
	List *bindings; /* what the parameters from outer levels stand for */
} Source;

/* A column of one scan of a table. */
typedef struct Column
{
	Source	   source; /* a Var */
	Oid		   relid;
	AttrNumber number;
} Column;

/* Each of these returns a Source that names a level, and has no expression. */
extern Source level_of(PlannerInfo *root);
extern Source level_of_subplan(Source outer, const SubPlan *plan);
extern Source level_of_subquery(Source outer, const RelOptInfo *rel);
extern Source level_of_cte(Source outer, const RangeTblEntry *rte);
extern Source level_with_results(Source level, const SubPlan *plan);

extern List	   *sources_of(Source value);
extern List	   *columns_of(Source value);
extern Source	source_whole_row(Source value);
extern bool		source_passes_on(Node *node);
extern SubPlan *source_initplan(Source level, const Param *parameter);
extern List	   *source_values_rows(Source level, const RangeTblEntry *rte);

/* Returns true for a whole row of an item of FROM, as in to_jsonb(posts). */
static inline bool
source_is_whole_row(const Node *node)
{
	return IsA(node, Var) && ((const Var *) node)->varattno == 0;
}

/* Returns true for a field of a whole row, or of a row that is a parameter. */
static inline bool
source_is_field_of_row(const Node *node)
{
	const Node *row = IsA(node, FieldSelect) ?
						  (Node *) ((const FieldSelect *) node)->arg :
						  NULL;

	return row != NULL && (source_is_whole_row(row) || IsA(row, Param));
}

static inline Source
source_beside(Source neighbour, void *expression)
{
	neighbour.expression = expression;
	return neighbour;
}

#endif /* SNOWFLAKE_SOURCES_H */
