/*
 * local_shard.h
 *	  Choosing this server's shard for a connection.
 */
#ifndef SNOWFLAKE_LOCAL_SHARD_H
#define SNOWFLAKE_LOCAL_SHARD_H

#include "generator/grants.h"

extern int32	 local_shard(void);
extern GrantList local_shard_candidates(const GrantList *granted);

#endif /* SNOWFLAKE_LOCAL_SHARD_H */
