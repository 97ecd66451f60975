/*
 * catalog.h
 *	  Reading the tables of snowflake_catalog from outside any snapshot.
 */
#ifndef SNOWFLAKE_CATALOG_H
#define SNOWFLAKE_CATALOG_H

#include "access/heapam.h"

typedef enum RowState
{
	ROW_COMMITTED,
	ROW_INSERTING, /* by this transaction */
	ROW_DELETING   /* committed, but being replaced or deleted */
} RowState;

typedef struct CatalogScan
{
	TableScanDesc scan;

	/* The current row.  Its buffer is pinned, but not locked. */
	HeapTuple tuple;
	Buffer	  buffer;
	RowState  state;
} CatalogScan;

extern Relation	   catalog_open(const char *name, LOCKMODE lockmode);
extern const char *catalog_check(Relation table, const Oid *types, int ntypes);
extern bool catalog_row_state(HeapTuple tuple, Buffer buffer, RowState *state);
extern CatalogScan catalog_begin_scan(Relation table);
extern bool		   catalog_next_row(CatalogScan *scan);
extern void		   catalog_end_scan(CatalogScan *scan);

#endif /* SNOWFLAKE_CATALOG_H */
