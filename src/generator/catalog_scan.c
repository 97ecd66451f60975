/*
 * catalog_scan.c
 *	  Reading the extension's tables from outside the caller's snapshot.
 *
 * The generator needs what is committed now, whatever the caller's isolation
 * level.  A scan under an MVCC snapshot would also take predicate locks, and
 * could not tell this transaction's changes from committed ones.  So we scan
 * with SnapshotAny, and judge each tuple as VACUUM does.
 */
#include "postgres.h"

#include "access/tableam.h"
#include "access/xact.h"
#include "catalog/namespace.h"
#include "catalog/pg_am.h"
#include "miscadmin.h"
#include "storage/bufmgr.h"
#include "storage/lmgr.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "compat.h"
#include "generator/catalog_scan.h"

/* Returns the OID of a table or index in snowflake_catalog, or InvalidOid. */
Oid
catalog_look_up(const char *name)
{
	return get_relname_relid(name,
							 get_namespace_oid("snowflake_catalog", true));
}

/*
 * Opens a table in snowflake_catalog, or returns NULL if there is no such
 * table.  If "busy" is not NULL, this does not wait for the lock: it sets
 * *busy and returns NULL instead.
 *
 * We cannot use table_openrv, because it checks the caller's rights on the
 * schema.
 */
Relation
catalog_try_open(const char *name, LOCKMODE lockmode, bool *busy)
{
	Oid relid;

	if (busy != NULL)
		*busy = false;
	while (OidIsValid(relid = catalog_look_up(name)))
	{
		if (busy == NULL)
			LockRelationOid(relid, lockmode);
		else if ((*busy = !ConditionalLockRelationOid(relid, lockmode)))
			break;

		/* The table may have been dropped or replaced before we locked it. */
		if (catalog_look_up(name) == relid)
			return relation_open(relid, NoLock);
		UnlockRelationOid(relid, lockmode);
	}
	return NULL;
}

/* Closes a table, which may be the NULL that catalog_try_open returned. */
void
catalog_close(Relation table, LOCKMODE lockmode)
{
	if (table != NULL)
		relation_close(table, lockmode);
}

Relation
catalog_open(const char *name, LOCKMODE lockmode)
{
	return catalog_try_open(name, lockmode, NULL);
}

static bool
has_columns(TupleDesc descriptor, const Oid *types, int ntypes)
{
	int matched = 0;

	for (int i = 0; i < descriptor->natts; i++)
	{
		Form_pg_attribute column = TupleDescAttr(descriptor, i);

		if (column->attisdropped)
			continue;
		if (matched == ntypes || column->atttypid != types[matched++])
			return false;
	}
	return matched == ntypes;
}

/* Returns NULL if the table is intact, or else a sentence on its damage. */
const char *
catalog_check(Relation table, const Oid *types, int ntypes)
{
	if (table == NULL)
		return "The table does not exist.";
	if (table->rd_rel->relkind != RELKIND_RELATION ||
		table->rd_rel->relam != HEAP_TABLE_AM_OID)
		return "The table does not use the heap access method.";
	if (table->rd_rel->relpersistence != RELPERSISTENCE_PERMANENT)
		return "The table is unlogged.";
	if (!has_columns(RelationGetDescr(table), types, ntypes))
		return "The table's columns have been altered.";

	/* A rollback would restore the table's old file, and lose our writes. */
	if (table->rd_firstRelfilelocatorSubid != InvalidSubTransactionId &&
		table->rd_createSubid == InvalidSubTransactionId)
		return "The table was rewritten in this transaction, which must end first.";
	return NULL;
}

/* Classifies a tuple.  The caller must have locked its buffer. */
RowState
catalog_row_state(HeapTuple tuple, Buffer buffer)
{
	bool own_insert = TransactionIdIsCurrentTransactionId(
		HeapTupleHeaderGetXmin(tuple->t_data));
	TransactionId dead_after;

	switch (HeapTupleSatisfiesVacuumHorizon(tuple, buffer, &dead_after))
	{
		case HEAPTUPLE_LIVE:
			return ROW_COMMITTED;
		case HEAPTUPLE_INSERT_IN_PROGRESS:
			return own_insert ? ROW_OWN_INSERT : ROW_GONE;
		case HEAPTUPLE_DELETE_IN_PROGRESS:
			if (own_insert)
				return ROW_GONE;
			return TransactionIdIsCurrentTransactionId(
					   HeapTupleHeaderGetUpdateXid(tuple->t_data)) ?
					   ROW_OWN_DELETE :
					   ROW_OTHER_DELETE;
		default:
			return ROW_GONE;
	}
}

/*
 * The table must have passed catalog_check.  The index and key are optional.
 */
CatalogScan
catalog_begin_scan(Relation table, Oid index, ScanKey key)
{
	return (CatalogScan){
		.scan = systable_beginscan(table, index, OidIsValid(index),
								   SnapshotAny, key != NULL, key)};
}

/* Moves to the next row that is not ROW_GONE.  Returns false at the end. */
bool
catalog_next_row(CatalogScan *scan)
{
	while ((scan->tuple = systable_getnext(scan->scan)) != NULL)
	{
		scan->buffer = ((BufferHeapTupleTableSlot *) scan->scan->slot)->buffer;
		LockBuffer(scan->buffer, BUFFER_LOCK_SHARE);
		scan->state = catalog_row_state(scan->tuple, scan->buffer);
		LockBuffer(scan->buffer, BUFFER_LOCK_UNLOCK);

		if (scan->state != ROW_GONE)
			return true;
		CHECK_FOR_INTERRUPTS();
	}
	return false;
}

void
catalog_end_scan(CatalogScan *scan)
{
	systable_endscan(scan->scan);
}
