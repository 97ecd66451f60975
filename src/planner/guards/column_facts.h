/*
 * column_facts.h
 *	  What feeds a column, and the lowest numbers that it holds.
 */
#ifndef SNOWFLAKE_COLUMN_FACTS_H
#define SNOWFLAKE_COLUMN_FACTS_H

#include "access/attnum.h"

#include "planner/defaults.h"

/* column_facts.c */
extern Minting column_minting(Oid relid, AttrNumber number);
extern bool	   column_is_known_dated(Oid relid, AttrNumber number);
extern void	   column_note_dated(Oid relid, AttrNumber number);

/* How far lowest_id may go where a table has no index on the column. */
typedef enum Effort
{
	EFFORT_STATISTICS, /* scan only a table that has none */
	EFFORT_SCAN
} Effort;

/* The answer if there is no such number. */
#define NO_ID PG_INT64_MAX

/* lowest_id.c */
extern int64 lowest_id(Oid relid, AttrNumber number, int64 from,
					   Effort effort);

#endif /* SNOWFLAKE_COLUMN_FACTS_H */
