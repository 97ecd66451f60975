/*
 * table_locks.h
 *	  Locking the mark and the grants without holding up minting.
 */
#ifndef SNOWFLAKE_TABLE_LOCKS_H
#define SNOWFLAKE_TABLE_LOCKS_H

#include "utils/relcache.h"

/* Both tables, locked as a renewal needs them. */
typedef struct Tables
{
	Relation mark;
	Relation grants; /* NULL if there is no such table */
	Oid		 mark_relid;
	Oid		 grants_relid;
	bool	 guarded; /* their triggers are in place and always fire */
} Tables;

extern Tables	tables_open(void);
extern void		tables_close(const Tables *tables);
extern Relation tables_freeze_mark(void);
extern bool		tables_are_guarded(Relation mark, Relation grants);

#endif /* SNOWFLAKE_TABLE_LOCKS_H */
