/*
 * facts.h
 *	  What feeds a column, as the catalog tells it.
 */
#ifndef SNOWFLAKE_FACTS_H
#define SNOWFLAKE_FACTS_H

#include "access/attnum.h"
#include "nodes/pg_list.h"

#include "columns/defaults.h"

typedef struct MintingColumn
{
	Oid		   relid;
	AttrNumber number;
	Minting	   minting;
} MintingColumn;

extern Minting column_minting(Oid relid, AttrNumber number);
extern List	  *minting_columns(void);

#endif /* SNOWFLAKE_FACTS_H */
