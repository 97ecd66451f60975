/*
 * conditions.h
 *	  The conditions that a statement puts on IDs and their times.
 */
#ifndef SNOWFLAKE_CONDITIONS_H
#define SNOWFLAKE_CONDITIONS_H

#include "core/layout.h"
#include "planner/guards/sources.h"
#include "planner/statement.h"

/* A boolean expression, and the ANDs that it lies under, innermost first. */
typedef struct Predicate
{
	Source source;
	List  *conjunctions;
	bool   is_conjunct; /* nothing lies between it and the first of those */
	bool   may_be_negated;
} Predicate;

/* A predicate that depends on the time in a column. */
typedef struct TimeCondition
{
	const Predicate *predicate;
	Column			*column;
	Layout			 layout;

	/*
	 * The predicate with no reference left in it.  A Param of kind
	 * PARAM_SUBLINK stands for each value that is not known.
	 */
	Node  *test;
	Param *time; /* the one of those that is this column's time */
} TimeCondition;

typedef struct Conditions
{
	Parameters parameters;
	Statement *statement;
	List	  *on_times;	/* TimeConditions */
	List	  *on_bare_ids; /* the Columns that are compared with a constant */
} Conditions;

extern void conditions_note_folded_bound(Statement *statement, FuncExpr *call,
										 int64 id);
extern void conditions_add(Conditions *conditions, const Predicate *predicate);

/* undated.c */
extern void undated_check(PlannerInfo *root, RelOptInfo *result,
						  const Conditions *conditions);

#endif /* SNOWFLAKE_CONDITIONS_H */
