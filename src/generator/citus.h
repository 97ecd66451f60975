/*
 * citus.h
 *	  Which node of a Citus cluster this database is, if any.
 */
#ifndef SNOWFLAKE_CITUS_H
#define SNOWFLAKE_CITUS_H

#define NO_SHARD (-1)

typedef struct CitusNode
{
	Oid	  relid; /* of pg_dist_local_group, or InvalidOid without Citus */
	bool  is_worker;
	int32 shard; /* the node's shard, or NO_SHARD if it has no number */
} CitusNode;

extern CitusNode citus_read(void);

#endif /* SNOWFLAKE_CITUS_H */
