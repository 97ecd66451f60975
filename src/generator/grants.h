/*
 * grants.h
 *	  Reading snowflake_catalog.grants.  SQL routines write it.
 */
#ifndef SNOWFLAKE_GRANTS_H
#define SNOWFLAKE_GRANTS_H

#include "access/htup.h"
#include "utils/relcache.h"

#include "core/decide.h"

typedef struct GrantList
{
	/* If true, "grants" holds a single grant that covers everything. */
	bool no_grants_exist;

	int	   ngrants;
	Grant *grants; /* this owner's; palloc'd */
} GrantList;

extern const char *grants_damage(Relation table);
extern GrantList   grants_read(Relation table, int64 now_ms);

#endif /* SNOWFLAKE_GRANTS_H */
