/*
 * read.h
 *	  Immutable SQL functions on IDs.
 */
#ifndef SNOWFLAKE_READ_H
#define SNOWFLAKE_READ_H

#include "fmgr.h"

typedef void (*NoteFoldedBound)(FunctionCallInfo fcinfo, int64 id);

/* This is NULL if the connection has loaded a planner library without it. */
extern NoteFoldedBound note_folded_bound;

#endif /* SNOWFLAKE_READ_H */
