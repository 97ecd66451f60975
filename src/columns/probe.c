/*
 * probe.c
 *	  Finding the number in a table's column that is nearest to some value.
 *
 * We read the table and its index directly, and not by a query.  So no policy
 * hides a row, no privilege is needed, and none of the owner's code runs.  The
 * snapshot sees all that is committed, and takes no predicate locks.  Only the
 * table's own rows are read, and not those of its children.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/tableam.h"
#include "catalog/pg_index.h"
#include "catalog/pg_opfamily.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"

#include "columns/probe.h"
#include "compat.h"

/*
 * Locks a table or index if that needs no wait.  Returns the mode that was
 * taken, or NoLock.
 *
 * While another transaction queues for an exclusive lock, we are granted only
 * a mode that we hold already.  A statement that writes to the table holds the
 * second of these.
 */
LOCKMODE
probe_try_lock(Oid relid)
{
	if (ConditionalLockRelationOid(relid, AccessShareLock))
		return AccessShareLock;
	return ConditionalLockRelationOid(relid, RowExclusiveLock) ?
			   RowExclusiveLock :
			   NoLock;
}

/* Returns an index that sorts the whole table by the column, or InvalidOid. */
static Oid
index_on(Relation table, AttrNumber number)
{
	ListCell *cell;

	foreach (cell, RelationGetIndexList(table))
	{
		HeapTuple tuple = SearchSysCacheCopy1(
			INDEXRELID, ObjectIdGetDatum(lfirst_oid(cell)));
		Form_pg_index index =
			tuple != NULL ? (Form_pg_index) GETSTRUCT(tuple) : NULL;

		if (index != NULL && index->indisvalid &&
			index->indkey.values[0] == number &&
			heap_attisnull(tuple, Anum_pg_index_indpred, NULL) &&
			get_opclass_family(get_index_column_opclass(
				index->indexrelid, 1)) == INTEGER_BTREE_FAM_OID)
			return index->indexrelid;
	}
	return InvalidOid;
}

/*
 * The caller has locked the table, and the column's type is based on bigint.
 * Returns false if another transaction has locked the column's index, as
 * REINDEX does.  The probe then still works, but scans the table.
 */
bool
probe_begin(Probe *probe, Relation table, AttrNumber number)
{
	Oid index = index_on(table, number);

	*probe = (Probe){table, number};
	if (!OidIsValid(index))
		return true;
	probe->index_lock = probe_try_lock(index);
	if (probe->index_lock != NoLock)
		probe->index = index_open(index, NoLock);
	return probe->index != NULL;
}

void
probe_end(const Probe *probe)
{
	if (probe->index != NULL)
		index_close(probe->index, probe->index_lock);
}

/* Gets the row's number, and returns whether it lies between two values. */
static bool
get_number_between(const Probe *probe, TupleTableSlot *row, int64 from,
				   int64 to, int64 *number)
{
	bool  isnull;
	Datum value = slot_getattr(row, probe->number, &isnull);

	if (isnull || DatumGetInt64(value) < Min(from, to) ||
		DatumGetInt64(value) > Max(from, to))
		return false;
	*number = DatumGetInt64(value);
	return true;
}

static bool
search_index(const Probe *probe, TupleTableSlot *row, int64 from, int64 to,
			 int64 *found)
{
	bool is_descending = (probe->index->rd_indoption[0] & INDOPTION_DESC) != 0;
	ScanKeyData	  keys[2];
	IndexScanDesc scan = index_beginscan_compat(probe->table, probe->index,
												SnapshotSelf, lengthof(keys));
	bool		  has_found;

	ScanKeyInit(&keys[0], 1, BTGreaterEqualStrategyNumber, F_INT8GE,
				Int64GetDatum(Min(from, to)));
	ScanKeyInit(&keys[1], 1, BTLessEqualStrategyNumber, F_INT8LE,
				Int64GetDatum(Max(from, to)));
	index_rescan(scan, keys, lengthof(keys), NULL, 0);
	has_found = index_getnext_slot(scan,
								   is_descending == (to < from) ?
									   ForwardScanDirection :
									   BackwardScanDirection,
								   row) &&
				get_number_between(probe, row, from, to, found);
	index_endscan(scan);
	return has_found;
}

/* Not every access method applies scan keys, so we test each row here. */
static bool
search_rows(const Probe *probe, TupleTableSlot *row, int64 from, int64 to,
			int64 *found)
{
	TableScanDesc scan = table_beginscan_compat(probe->table, SnapshotSelf);
	bool		  has_found = false;

	while (table_scan_getnextslot(scan, ForwardScanDirection, row))
	{
		CHECK_FOR_INTERRUPTS();
		has_found |= get_number_between(probe, row, from,
										has_found ? *found : to, found);
	}
	table_endscan(scan);
	return has_found;
}

/*
 * Finds the first number on the way from one value to another, both included.
 * The way may lead up or down.  Returns false if there is no such number.
 */
bool
probe_nearest(const Probe *probe, int64 from, int64 to, int64 *found)
{
	TupleTableSlot *row = table_slot_create(probe->table, NULL);
	bool has_found = (probe->index != NULL ? search_index : search_rows)(
		probe, row, from, to, found);

	ExecDropSingleTupleTableSlot(row);
	return has_found;
}
