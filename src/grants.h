/*
 * grants.h
 *	  Reading snowflake_catalog.grants.  The extension script writes it.
 */
#ifndef SNOWFLAKE_GRANTS_H
#define SNOWFLAKE_GRANTS_H

#include "decide.h"

typedef struct Holdings
{
	bool   free; /* no grant exists, so "grants" has one that covers all */
	int	   ngrants;
	Grant *grants; /* this owner's; palloc'd */
} Holdings;

extern Holdings grants_read(void);

#endif /* SNOWFLAKE_GRANTS_H */
