/*
 * probe.h
 *	  Finding the number in a column that is nearest to some value.
 */
#ifndef SNOWFLAKE_PROBE_H
#define SNOWFLAKE_PROBE_H

#include "access/attnum.h"

/* How far a probe may go where a table has no index on the column. */
typedef enum Effort
{
	EFFORT_STATISTICS, /* scan only a table that has none */
	EFFORT_SCAN
} Effort;

/* What the two functions return if there is no such number. */
#define NO_LOWEST PG_INT64_MAX
#define NO_HIGHEST PG_INT64_MIN

/* The caller has locked the table.  The column's type is based on bigint. */
extern int64 probe_lowest(Oid relid, AttrNumber number, int64 from,
						  Effort effort);
extern int64 probe_highest(Oid relid, AttrNumber number, int64 until,
						   bool skips_locked);

#endif /* SNOWFLAKE_PROBE_H */
