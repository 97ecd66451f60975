/*
 * time_expr.h
 *	  Recognizing an expression that is the time in a column of IDs.
 */
#ifndef SNOWFLAKE_TIME_EXPR_H
#define SNOWFLAKE_TIME_EXPR_H

#include "nodes/pathnodes.h"

typedef struct TimeExpr
{
	FuncExpr *call;
	Var		 *column;
	Node	 *id; /* the column, cast to bigint if its type is a domain */
	Const	 *layout;
} TimeExpr;

extern bool time_expr_match(Node *expression, Index relid,
							TimeExpr *time_expr);

static inline bool
time_expr_equal(const TimeExpr *a, const TimeExpr *b)
{
	return equal(a->column, b->column) && equal(a->layout, b->layout);
}

#endif /* SNOWFLAKE_TIME_EXPR_H */
