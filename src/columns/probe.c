/*
 * probe.c
 *	  Finding the number in a table's column that is nearest to some value.
 *
 * We read the table and its index directly, and not by a query.  So no policy
 * hides a row, no privilege is needed, and none of the owner's code runs.  The
 * snapshot sees all that is committed, and takes no predicate locks.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/relation.h"
#include "access/tableam.h"
#include "access/xlog.h"
#include "catalog/pg_am.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_type.h"
#include "catalog/pg_index.h"
#include "catalog/pg_opfamily.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"

#include "columns/probe.h"
#include "compat.h"

/*
 * Locks a table or index without waiting.  Returns the mode that was taken, or
 * NoLock on failure.
 *
 * While another transaction queues for an exclusive lock, we are granted only
 * a mode that we hold already.  So we also try RowExclusiveLock, which a
 * statement that writes to the table holds.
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
 * Prepares to search an integer column of a table that the caller has locked.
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

/*
 * Returns true, and sets *number, if the row's number lies between "from" and
 * "to" inclusive.  Either of the two may be the greater.
 */
static bool
get_number_between(const Probe *probe, TupleTableSlot *row, int64 from,
				   int64 to, int64 *number)
{
	bool  isnull;
	Datum datum = slot_getattr(row, probe->number, &isnull);
	int	  length =
		TupleDescAttr(row->tts_tupleDescriptor, probe->number - 1)->attlen;
	int64 value;

	if (isnull)
		return false;
	value = length == sizeof(int64) ? DatumGetInt64(datum) :
			length == sizeof(int32) ? DatumGetInt32(datum) :
									  DatumGetInt16(datum);
	if (value < Min(from, to) || value > Max(from, to))
		return false;
	*number = value;
	return true;
}

/*
 * Builds a scan key that compares a column of any integer type with a bigint.
 */
static void
init_key(ScanKey key, Relation index, StrategyNumber strategy, int64 value)
{
	Oid operator_id =
		get_opfamily_member(INTEGER_BTREE_FAM_OID, index->rd_opcintype[0],
							INT8OID, (int16) strategy);

	ScanKeyEntryInitialize(key, 0, 1, strategy, INT8OID, InvalidOid,
						   get_opcode(operator_id), Int64GetDatum(value));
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

	init_key(&keys[0], probe->index, BTGreaterEqualStrategyNumber,
			 Min(from, to));
	init_key(&keys[1], probe->index, BTLessEqualStrategyNumber, Max(from, to));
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

/*
 * Searches by scanning the table.  We test each row ourselves, because not
 * every access method applies scan keys.
 *
 * A row that met one statement's goal is likely to meet the next statement's
 * too.  So we remember that row's TID, and look there first.  Any row will do
 * as a guess, so it does not matter if the TID is out of date or came from
 * another table.
 */
static bool
search_rows(const Probe *probe, TupleTableSlot *row, int64 from, int64 to,
			int64 *found)
{
	static ItemPointerData guesses[64];
	ItemPointer			   guess =
		&guesses[RelationGetRelid(probe->table) % lengthof(guesses)];
	TableScanDesc scan = table_beginscan_compat(probe->table, SnapshotSelf);
	bool		  has_row =
		probe->goal != NULL &&
		probe->table->rd_rel->relam == HEAP_TABLE_AM_OID &&
		table_tuple_tid_valid(scan, guess) &&
		table_tuple_fetch_row_version(probe->table, guess, SnapshotSelf, row);
	bool has_found = false;

	for (; has_row || table_scan_getnextslot(scan, ForwardScanDirection, row);
		 has_row = false)
	{
		CHECK_FOR_INTERRUPTS();
		if (!get_number_between(probe, row, from, has_found ? *found : to,
								found))
			continue;
		has_found = true;
		if (probe->goal != NULL && probe->goal(*found, probe->goal_context))
		{
			*guess = row->tts_tid;
			break;
		}
	}
	table_endscan(scan);
	return has_found;
}

/*
 * Finds the number that is nearest to "from" among those between "from" and
 * "to" inclusive.  "to" may be above or below "from".  Child tables are not
 * searched.  Returns false if there is no such number.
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

static bool
has_readable_rows(Relation table)
{
	return table != NULL && table->rd_rel->relkind == RELKIND_RELATION &&
		   !RELATION_IS_OTHER_TEMP(table) &&
		   (RelationIsPermanent(table) || !RecoveryInProgress());
}

/*
 * Returns true if a table or one of its descendants holds a number that meets
 * the goal.  In each table, we try the number between "from" and "to" that is
 * nearest to "from".
 *
 * A locked table counts as empty, because a statement must not wait for a
 * partition that it has pruned.
 */
bool
probe_family(Oid relid, AttrNumber number, int64 from, int64 to,
			 ProbeGoal goal, void *context)
{
	char	 *name = get_attname(relid, number, false);
	bool	  is_met = false;
	ListCell *cell;

	foreach (cell, find_all_inheritors(relid, NoLock, NULL))
	{
		LOCKMODE mode = probe_try_lock(lfirst_oid(cell));
		Relation table = mode != NoLock ?
							 try_relation_open(lfirst_oid(cell), NoLock) :
							 NULL;
		Probe	 probe;
		int64	 found;

		if (has_readable_rows(table))
		{
			probe_begin(&probe, table, get_attnum(lfirst_oid(cell), name));
			probe.goal = goal;
			probe.goal_context = context;
			is_met = probe_nearest(&probe, from, to, &found) &&
					 goal(found, context);
			probe_end(&probe);
		}
		if (table != NULL)
			relation_close(table, NoLock);
		if (mode != NoLock)
			UnlockRelationOid(lfirst_oid(cell), mode);
		if (is_met)
			break;
	}
	return is_met;
}
