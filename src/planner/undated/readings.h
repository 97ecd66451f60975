/*
 * readings.h
 *	  Finding where an expression reads the time of a column that may hold
 *	  undated numbers.
 */
#ifndef SNOWFLAKE_READINGS_H
#define SNOWFLAKE_READINGS_H

#include "core/layout.h"
#include "planner/guards/sources.h"

/* Few sequences get this far.  See snowflake_catalog.serial_numbers. */
#define FIRST_DATED_ID (INT64CONST(1) << 40)

typedef struct Reading
{
	/* The ID whose time is read, or else a time that was read elsewhere. */
	Node *subject;

	Oid		   relid;
	AttrNumber number;
	Layout	   layout;

	/* How the time is compared, if it is an operand of a plain comparison. */
	int strategy;

	/* The layout is constant, and only AND and OR lie above the comparison. */
	bool is_positive;

	/* It is in the test of an IN or ALL subquery, which we cannot repeat. */
	bool is_in_subplan;
} Reading;

extern List *readings_in(Source expression);
extern bool	 readings_is_bare_time(Source expression);
extern bool	 readings_is_time_call(Node *node);
extern bool	 readings_is_input(const Node *node);
extern bool	 readings_mention_first_dated_id(Node *node);

#endif /* SNOWFLAKE_READINGS_H */
