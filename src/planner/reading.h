/*
 * reading.h
 *	  Recognizing an expression that is the time in a column of IDs.
 */
#ifndef SNOWFLAKE_READING_H
#define SNOWFLAKE_READING_H

#include "nodes/pathnodes.h"

typedef struct Reading
{
	FuncExpr *call;
	Var		 *column;
	Node	 *id; /* the column, cast to bigint if its type is a domain */
	Const	 *layout;
} Reading;

extern bool reading_match(Node *expression, Index relid, Reading *reading);

static inline bool
reading_equal(const Reading *a, const Reading *b)
{
	return equal(a->column, b->column) && equal(a->layout, b->layout);
}

#endif /* SNOWFLAKE_READING_H */
