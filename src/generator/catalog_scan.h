/*
 * catalog_scan.h
 *	  Reading the extension's tables from outside the caller's snapshot.
 */
#ifndef SNOWFLAKE_CATALOG_SCAN_H
#define SNOWFLAKE_CATALOG_SCAN_H

#include "access/genam.h"
#include "access/heapam.h"

typedef enum RowState
{
	ROW_GONE, /* dead, or not yet committed by another transaction */
	ROW_COMMITTED,
	ROW_OWN_INSERT,	 /* inserted by this transaction */
	ROW_OWN_DELETE,	 /* committed, but this transaction is deleting it */
	ROW_OTHER_DELETE /* committed, but another transaction is deleting it */
} RowState;

typedef struct CatalogScan
{
	SysScanDesc scan;

	/* The current row.  Its buffer is pinned, but not locked. */
	HeapTuple tuple;
	Buffer	  buffer;
	RowState  state;
} CatalogScan;

extern Oid		   catalog_look_up(const char *name);
extern Relation	   catalog_open(const char *name, LOCKMODE lockmode);
extern Relation	   catalog_try_open(const char *name, LOCKMODE lockmode,
									bool *busy);
extern void		   catalog_close(Relation table, LOCKMODE lockmode);
extern const char *catalog_check(Relation table, const Oid *types, int ntypes);
extern RowState	   catalog_row_state(HeapTuple tuple, Buffer buffer);
extern CatalogScan catalog_begin_scan(Relation table, Oid index, ScanKey key);
extern bool		   catalog_next_row(CatalogScan *scan);
extern void		   catalog_end_scan(CatalogScan *scan);

#endif /* SNOWFLAKE_CATALOG_SCAN_H */
