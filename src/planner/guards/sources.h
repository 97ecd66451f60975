/*
 * sources.h
 *	  Following a value back to where a statement makes it.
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
	bool		 is_computed_once; /* it was reached through an initplan */
} Source;

/* A column of one scan of a table. */
typedef struct Column
{
	Source	   source; /* a Var */
	Oid		   relid;
	AttrNumber number;
} Column;

/* What each of the executor's parameters stands for, by its number. */
typedef Source *Parameters;

extern List	 *sources_of(Parameters parameters, Source value);
extern List	 *columns_of(Parameters parameters, Source value);
extern Source output_of(PlannerInfo *root, int place);

static inline Source
source_beside(Source neighbour, void *expression)
{
	neighbour.expression = expression;
	return neighbour;
}

#endif /* SNOWFLAKE_SOURCES_H */
