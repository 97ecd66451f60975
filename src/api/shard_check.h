/*
 * shard_check.h
 *	  What is wrong with the local shard, for the status.
 */
#ifndef SNOWFLAKE_SHARD_CHECK_H
#define SNOWFLAKE_SHARD_CHECK_H

extern const char *shard_check_missing(Oid schema);
extern const char *shard_check_overridden(void);

#endif /* SNOWFLAKE_SHARD_CHECK_H */
