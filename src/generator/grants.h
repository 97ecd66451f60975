/*
 * grants.h
 *	  Reading snowflake_catalog.grants.  The extension script writes it.
 */
#ifndef SNOWFLAKE_GRANTS_H
#define SNOWFLAKE_GRANTS_H

#include "core/decide.h"

typedef struct GrantList
{
	bool   free; /* the table is empty, so "grants" has one that covers all */
	int	   ngrants;
	Grant *grants; /* this owner's; palloc'd */
} GrantList;

extern GrantList grants_read(void);

#endif /* SNOWFLAKE_GRANTS_H */
