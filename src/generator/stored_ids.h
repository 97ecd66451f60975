/*
 * stored_ids.h
 *	  Finding how far in time the IDs that one table holds have come.
 */
#ifndef SNOWFLAKE_STORED_IDS_H
#define SNOWFLAKE_STORED_IDS_H

#include "nodes/pg_list.h"

extern bool stored_ids_find_end(List *columns, int64 *end_ms);

#endif /* SNOWFLAKE_STORED_IDS_H */
