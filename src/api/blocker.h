/*
 * blocker.h
 *	  Naming whoever keeps a table's lock from being granted.
 */
#ifndef SNOWFLAKE_BLOCKER_H
#define SNOWFLAKE_BLOCKER_H

#include "storage/lockdefs.h"

extern const char *blocker_describe(Oid relid, LOCKMODE wanted);

#endif /* SNOWFLAKE_BLOCKER_H */
