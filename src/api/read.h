/*
 * read.h
 *	  Immutable SQL functions on IDs.
 */
#ifndef SNOWFLAKE_READ_H
#define SNOWFLAKE_READ_H

#include "fmgr.h"

typedef void (*NoteFoldedBound)(FunctionCallInfo fcinfo, int64 id);

/* In the planner's library.  NULL if the connection loaded one that lacks it.
 */
extern NoteFoldedBound note_folded_bound;

#endif /* SNOWFLAKE_READ_H */
