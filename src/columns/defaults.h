/*
 * defaults.h
 *	  Finding out what a column's default mints.
 */
#ifndef SNOWFLAKE_DEFAULTS_H
#define SNOWFLAKE_DEFAULTS_H

#include "nodes/nodes.h"

#include "core/layout.h"

/*
 * Stands for the local shard.  snowflake_catalog.whichever_is_local returns
 * the same value.
 */
#define LOCAL_SHARD PG_INT32_MIN

/*
 * What a default mints.  The shard or the layout is unknown if it is computed,
 * or if two minting calls in the default disagree on it.
 */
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
