/*
 * defaults.h
 *	  Finding out what a column's default mints.
 */
#ifndef SNOWFLAKE_DEFAULTS_H
#define SNOWFLAKE_DEFAULTS_H

#include "nodes/primnodes.h"

/* A field is NULL if it is computed for each row, or differs between calls. */
typedef struct Minting
{
	Const *shard;
	Const *layout;
} Minting;

extern bool default_mints(Node *expression, Minting *minting);

#endif /* SNOWFLAKE_DEFAULTS_H */
