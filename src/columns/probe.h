/*
 * probe.h
 *	  Finding the number in a table's column that is nearest to some value.
 */
#ifndef SNOWFLAKE_PROBE_H
#define SNOWFLAKE_PROBE_H

#include "access/attnum.h"
#include "storage/lockdefs.h"
#include "utils/relcache.h"

/* Returns true if a number is good enough, so that a scan may stop at it. */
typedef bool (*ProbeGoal)(int64 number, void *context);

typedef struct Probe
{
	Relation   table;
	AttrNumber number;
	Relation   index; /* NULL if the table must be scanned */
	LOCKMODE   index_lock;
	ProbeGoal  goal; /* NULL to find the very nearest number */
	void	  *goal_context;
} Probe;

extern LOCKMODE probe_try_lock(Oid relid);
extern bool		probe_begin(Probe *probe, Relation table, AttrNumber number);
extern bool		probe_nearest(const Probe *probe, int64 from, int64 to,
							  int64 *found);
extern void		probe_end(const Probe *probe);
extern bool probe_family(Oid relid, AttrNumber number, int64 from, int64 to,
						 ProbeGoal goal, void *context);

#endif /* SNOWFLAKE_PROBE_H */
