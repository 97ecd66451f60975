/*
 * readings.h
 *	  Finding where an expression reads the time of a column that may hold
 *	  undated numbers.
 */
#ifndef SNOWFLAKE_READINGS_H
#define SNOWFLAKE_READINGS_H

#include "core/layout.h"
#include "planner/guards/sources.h"

/*
 * Numbers below this count as undated.  Few sequences ever reach 2^40, so
 * nearly all sequence numbers fall below it.  The SQL function
 * snowflake_catalog.serial_numbers uses the same limit.
 */
#define FIRST_DATED_ID (INT64CONST(1) << 40)

typedef struct Reading
{
	/*
	 * The ID whose time is read.  If another level has read the time, this is
	 * that time instead, or the ARRAY(subquery) that holds it.
	 */
	Node *subject;

	Source	   origin; /* the column, as a Var of its scan */
	Oid		   reader; /* the owner of the view that reads it, or InvalidOid */
	Oid		   relid;
	AttrNumber number;
	Layout	   layout;

	/*
	 * The B-tree strategy of the comparison that the time is an operand of,
	 * taking the time as the left operand.  It is InvalidStrategy if the time
	 * is not compared directly.
	 */
	int strategy;

	/*
	 * True if the layout is a constant, and only AND and OR lie between the
	 * comparison and the top of the expression.  Passing the comparison can
	 * then only help a row to be picked.
	 */
	bool is_positive;

	/* True in the test of an IN, ANY or ALL subquery; see subqueries.c. */
	bool is_in_test;

	/* True for an array that stays the same while the statement runs. */
	bool is_fixed;
} Reading;

extern List	 *readings_in(Source expression);
extern Source readings_spell_out_rows(Source expression);
extern bool	  readings_is_bare_time(Source expression);
extern bool	  readings_is_time_call(Node *node);
extern bool	  readings_is_input(const Node *node);
extern bool	  readings_mention_first_dated_id(Node *node);

#endif /* SNOWFLAKE_READINGS_H */
