/*
 * shard_check.h
 *	  What is wrong with the shards that defaults use.
 */
#ifndef SNOWFLAKE_SHARD_CHECK_H
#define SNOWFLAKE_SHARD_CHECK_H

#include "generator/grants.h"

extern const char *shard_check_defaults(const GrantList *granted);
extern const char *shard_check_overridden(void);

#endif /* SNOWFLAKE_SHARD_CHECK_H */
