/*
 * defaults.h
 *	  Finding out what a column's default mints.
 */
#ifndef SNOWFLAKE_DEFAULTS_H
#define SNOWFLAKE_DEFAULTS_H

#include "nodes/nodes.h"

#include "core/layout.h"

/* The local shard, as snowflake_catalog.whichever_is_local gives it. */
#define LOCAL_SHARD PG_INT32_MIN

/* A value is unknown if it is computed, or differs between calls. */
typedef struct Minting
{
	bool   mints;
	bool   uses_sequence;
	bool   uses_local_shard;
	bool   knows_shard;
	bool   knows_layout;
	int32  shard;
	Layout layout;
} Minting;

extern Minting default_minting(Node *expression);

#endif /* SNOWFLAKE_DEFAULTS_H */
