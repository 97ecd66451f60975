/*
 * stored_ids.h
 *	  Finding the time of the newest ID that a table holds.
 */
#ifndef SNOWFLAKE_STORED_IDS_H
#define SNOWFLAKE_STORED_IDS_H

#include "nodes/pg_list.h"

extern bool stored_ids_find_end(List *columns, int64 *end_ms);

#endif /* SNOWFLAKE_STORED_IDS_H */
