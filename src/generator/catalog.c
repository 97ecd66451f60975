/*
 * catalog.c
 *	  Reading the tables of snowflake_catalog from outside any snapshot.
 *
 * The generator needs what is committed now, whatever the caller's isolation
 * level.  An MVCC snapshot would also take predicate locks, and a new one
 * cannot be had in parallel mode.  So we judge each tuple as VACUUM does.
 */
#include "postgres.h"

#include "access/tableam.h"
#include "access/xact.h"
#include "catalog/namespace.h"
#include "catalog/pg_am.h"
#include "storage/bufmgr.h"
#include "storage/lmgr.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "compat.h"
#include "generator/catalog.h"

static Oid
look_up(const char *name)
{
	return get_relname_relid(name,
							 get_namespace_oid("snowflake_catalog", true));
}

/*
 * Returns NULL if there is no such table.  Not table_openrv, which would check
 * the caller's rights on the schema.
 */
Relation
catalog_open(const char *name, LOCKMODE lockmode)
{
	Oid relid;

	while (OidIsValid(relid = look_up(name)))
	{
		/* It may be dropped, and even made anew, while we wait. */
		LockRelationOid(relid, lockmode);
		if (look_up(name) == relid)
			return relation_open(relid, NoLock);
		UnlockRelationOid(relid, lockmode);
	}
	return NULL;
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

/*
 * Returns why the table cannot be relied on, as a sentence, or NULL.
 */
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

	/* A rollback would bring the old file back, without what we wrote. */
	if (table->rd_firstRelfilelocatorSubid != InvalidSubTransactionId &&
		table->rd_createSubid == InvalidSubTransactionId)
		return "The table was rewritten in this transaction, which must end first.";
	return NULL;
}

/*
 * Returns false for a tuple that is dead, or another transaction's
 * uncommitted insertion.  The buffer must be locked.
 */
bool
catalog_row_state(HeapTuple tuple, Buffer buffer, RowState *state)
{
	TransactionId dead_after;

	switch (HeapTupleSatisfiesVacuumHorizon(tuple, buffer, &dead_after))
	{
		case HEAPTUPLE_LIVE:
			*state = ROW_COMMITTED;
			return true;
		case HEAPTUPLE_INSERT_IN_PROGRESS:
			*state = ROW_INSERTING;
			return TransactionIdIsCurrentTransactionId(
				HeapTupleHeaderGetXmin(tuple->t_data));
		case HEAPTUPLE_DELETE_IN_PROGRESS:
			*state = ROW_DELETING;
			return true;
		default:
			return false;
	}
}

/* The table must have passed catalog_check. */
CatalogScan
catalog_begin_scan(Relation table)
{
	return (CatalogScan){.scan = table_beginscan_strat(table, SnapshotAny, 0,
													   NULL, false, false)};
}

bool
catalog_next_row(CatalogScan *scan)
{
	bool found = false;

	while (!found && (scan->tuple = heap_getnext(
						  scan->scan, ForwardScanDirection)) != NULL)
	{
		scan->buffer = ((HeapScanDesc) scan->scan)->rs_cbuf;
		LockBuffer(scan->buffer, BUFFER_LOCK_SHARE);
		found = catalog_row_state(scan->tuple, scan->buffer, &scan->state);
		LockBuffer(scan->buffer, BUFFER_LOCK_UNLOCK);
	}
	return found;
}

void
catalog_end_scan(CatalogScan *scan)
{
	table_endscan(scan->scan);
}
