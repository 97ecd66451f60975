/*
 * local_shard.h
 *	  Choosing this server's shard for a connection.
 */
#ifndef SNOWFLAKE_LOCAL_SHARD_H
#define SNOWFLAKE_LOCAL_SHARD_H

extern int32 local_shard(void);

#endif /* SNOWFLAKE_LOCAL_SHARD_H */
