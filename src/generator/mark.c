/*
 * mark.c
 *	  The table snowflake_catalog.mark.
 *
 * Its rows are updated in place, outside the caller's transaction, much as a
 * sequence is.  So a reservation survives rollback, needs no XID or row lock,
 * leaves no bloat, and reaches physical standbys.  A trigger refuses ordinary
 * updates, which would commit a stale copy over later reservations.
 *
 * There is one row at first, and each restored dump adds another.  We read all
 * of the rows, but write reservations only to the first.
 *
 * A row also tells whether first_use.c has yet to read some of the database's
 * tables.  There is no column for that, because dumps and the libraries of
 * earlier releases know only the four columns.  Instead, either of these signs
 * means that tables are unread:
 *
 * - The row is as CREATE EXTENSION left it, with no incarnation and a
 *	 reserved_ms of zero.  Until a server has written its incarnation there, a
 *	 nonzero reserved_ms is the only sign that the mark was used.
 *
 * - The floor is not a whole millisecond.  Every library rounds the floor up,
 *	 so we can store it a microsecond short without changing its meaning.
 */
#include "postgres.h"

#include "access/generic_xlog.h"
#include "access/relation.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "storage/bufmgr.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "datums.h"
#include "generator/catalog_scan.h"
#include "generator/errcodes.h"
#include "generator/mark.h"

/* A row's data, exactly as the tuple stores it. */
typedef struct StoredMark
{
	int64		incarnation;
	TimestampTz floor;
	TimestampTz mark;
	int64		reserved_ms;
} StoredMark;

static const Oid column_types[] = {INT8OID, TIMESTAMPTZOID, TIMESTAMPTZOID,
								   INT8OID};

/* A tuple that cannot move, because we hold a pin on its buffer. */
typedef struct PinnedRow
{
	Buffer		  buffer;
	HeapTupleData tuple;
} PinnedRow;

static void
require_sound(const char *damage)
{
	if (damage != NULL)
		ereport(
			ERROR, errcode(ERRCODE_MARK_DAMAGED),
			errmsg("the mark in snowflake_catalog.mark is missing or damaged"),
			errdetail_internal("%s", damage),
			errhint(
				"If the clock is right, run SELECT snowflake_repair_mark(now()); otherwise pass a time later than every ID."));
}

/*
 * Decodes a row.  Returns NULL on success, or else a sentence on its damage.
 * The buffer must be locked, or we could read half of another backend's write.
 */
static const char *
read_row(Relation table, HeapTuple tuple, MarkRow *row)
{
	TupleDesc  descriptor = RelationGetDescr(table);
	StoredMark stored;

	/*
	 * Make sure that the tuple is a StoredMark.  If our four values are
	 * present and the data is 32 bytes long, no dropped column has left a
	 * value among them.
	 */
	for (int i = 0; i < descriptor->natts; i++)
	{
		if (!TupleDescAttr(descriptor, i)->attisdropped &&
			heap_attisnull(tuple, i + 1, NULL))
			return "A row lacks a value.";
	}
	if (tuple->t_len - tuple->t_data->t_hoff != sizeof(stored))
		return "A row has the wrong length.";

	memcpy(&stored, GETSTRUCT(tuple), sizeof(stored));
	if (!IS_VALID_TIMESTAMP(stored.floor) ||
		!IS_VALID_TIMESTAMP(stored.mark) || stored.mark < stored.floor ||
		stored.reserved_ms < 0 || stored.reserved_ms > FOREVER_MS)
		return "A row holds an impossible value.";
	*row = (MarkRow){stored.incarnation, timestamp_ceil_ms(stored.floor),
					 timestamp_ceil_ms(stored.mark), stored.reserved_ms};
	row->has_unread_tables =
		(stored.incarnation == NO_INCARNATION && stored.reserved_ms == 0) ||
		stored.floor % 1000 != 0;
	return NULL;
}

/*
 * Overwrites a row in place, with WAL.  The top of this file explains how
 * has_unread_tables is stored.  The buffer must be locked exclusively.
 */
static void
write_row(Relation table, Buffer buffer, HeapTuple tuple, const MarkRow *row)
{
	StoredMark stored = {row->incarnation, ms_to_timestamp(row->floor_ms),
						 ms_to_timestamp(row->mark_ms), row->reserved_ms};
	ptrdiff_t  offset =
		(char *) GETSTRUCT(tuple) - (char *) BufferGetPage(buffer);
	GenericXLogState *record = GenericXLogStart(table);
	Page			  copy =
		GenericXLogRegisterBuffer(record, buffer, GENERIC_XLOG_FULL_IMAGE);

	if (row->has_unread_tables)
		stored.floor--;
	else if (row->incarnation == NO_INCARNATION)
		stored.reserved_ms = Max(stored.reserved_ms, 1);
	memcpy((char *) copy + offset, &stored, sizeof(stored));
	GenericXLogFinish(record);
}

/*
 * Returns true if a write to this row will last as long as the table does.  A
 * row that we inserted qualifies only if we also created the table.
 */
static bool
is_lasting(Relation table, RowState state)
{
	return state == ROW_COMMITTED ||
		   (state == ROW_OWN_INSERT &&
			table->rd_createSubid != InvalidSubTransactionId);
}

/*
 * Summarizes all rows, and pins the first row that is_lasting accepts.
 * Returns NULL on success, or else a sentence on the damage.  In either case,
 * the caller must release first->buffer if it is valid.
 */
static const char *
scan_rows(Relation table, int64 incarnation, MarkSummary *summary,
		  PinnedRow *first)
{
	const char *damage =
		catalog_check(table, column_types, lengthof(column_types));
	CatalogScan scan;

	*summary = (MarkSummary){0};
	first->buffer = InvalidBuffer;
	if (damage != NULL)
		return damage;

	/*
	 * Refuse a table with an index, because an index would let REPACK
	 * (CONCURRENTLY) run on it.  That command copies the table and then
	 * replays the changes that it can decode.  It cannot decode ours, and
	 * would lose them.
	 */
	if (RelationGetIndexList(table) != NIL)
		return "The table has an index.";

	scan = catalog_begin_scan(table, InvalidOid, NULL);
	while (catalog_next_row(&scan))
	{
		MarkRow row;

		LockBuffer(scan.buffer, BUFFER_LOCK_SHARE);
		damage = read_row(table, scan.tuple, &row);
		LockBuffer(scan.buffer, BUFFER_LOCK_UNLOCK);
		if (damage != NULL)
			break;

		reserve_summarize(summary, &row, incarnation);
		if (BufferIsInvalid(first->buffer) && is_lasting(table, scan.state))
		{
			IncrBufferRefCount(scan.buffer);
			*first = (PinnedRow){scan.buffer, *scan.tuple};
		}
	}
	catalog_end_scan(&scan);

	if (damage == NULL && BufferIsInvalid(first->buffer))
		damage = "The table has no committed row.";
	return damage;
}

/*
 * Summarizes all rows, then locks the first row's buffer exclusively and reads
 * that row again under the lock.
 */
static PinnedRow
lock_first_row(Relation table, int64 incarnation, MarkSummary *summary,
			   MarkRow *row)
{
	PinnedRow first;

	/*
	 * Callers check that the transaction can write.  But on older servers,
	 * RESET can clear a standby's transaction_read_only.
	 */
	PreventCommandDuringRecovery("a change of the mark");
	require_sound(scan_rows(table, incarnation, summary, &first));
	LockBuffer(first.buffer, BUFFER_LOCK_EXCLUSIVE);
	if (!is_lasting(table, catalog_row_state(&first.tuple, first.buffer)))
		require_sound("A row was changed by an ordinary UPDATE or DELETE.");
	require_sound(read_row(table, &first.tuple, row));
	reserve_summarize(summary, row, incarnation);
	return first;
}

/*
 * Unlocks and unpins the row.  Returns the page's LSN, which covers other
 * backends' writes as well as ours.
 */
static XLogRecPtr
unlock_row(const PinnedRow *row)
{
	XLogRecPtr lsn = PageGetLSN(BufferGetPage(row->buffer));

	UnlockReleaseBuffer(row->buffer);
	return lsn;
}

void
mark_require_table(Relation table)
{
	if (table == NULL)
		ereport(
			ERROR, errcode(ERRCODE_MARK_DAMAGED),
			errmsg("table snowflake_catalog.mark does not exist"),
			errhint(
				"If it or its schema was renamed, rename it back; otherwise restore the database from a backup."));
}

Relation
mark_open(LOCKMODE lockmode)
{
	Relation table = catalog_open("mark", lockmode);

	mark_require_table(table);
	return table;
}

/*
 * Summarizes the rows.  Returns NULL on success, or else a sentence on the
 * damage.  The table may be NULL.
 */
const char *
mark_inspect(Relation table, int64 incarnation, MarkSummary *summary)
{
	PinnedRow	first;
	const char *damage = scan_rows(table, incarnation, summary, &first);

	if (BufferIsValid(first.buffer))
		ReleaseBuffer(first.buffer);
	return damage;
}

MarkSummary
mark_read(Relation table, int64 incarnation)
{
	MarkSummary summary;

	require_sound(mark_inspect(table, incarnation, &summary));
	return summary;
}

/*
 * Returns the xmin of this database's row in pg_database.  ALTER DATABASE
 * changes it too, but that costs no more than one wait for a new reservation.
 */
static TransactionId
database_xmin(void)
{
	HeapTuple tuple =
		SearchSysCache1(DATABASEOID, ObjectIdGetDatum(MyDatabaseId));
	TransactionId xmin;

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for database %u", MyDatabaseId);
	xmin = HeapTupleHeaderGetRawXmin(tuple->t_data);
	ReleaseSysCache(tuple);
	return xmin;
}

static MarkOrigin
origin_of(TransactionId database, Relation table, const PinnedRow *first)
{
	return (MarkOrigin){database, table->rd_rel->relfilenode,
						first->tuple.t_self,
						HeapTupleHeaderGetRawXmin(first->tuple.t_data)};
}

/* Returns the Scope of this database's mark, and summarizes its rows. */
Scope
mark_identify(MarkSummary *summary)
{
	TransactionId database = database_xmin();
	Relation	  table = mark_open(AccessShareLock);
	Scope		  scope = {MyDatabaseId, RelationGetRelid(table)};
	PinnedRow	  first;

	require_sound(scan_rows(table, NO_INCARNATION, summary, &first));
	scope.origin = origin_of(database, table, &first);
	ReleaseBuffer(first.buffer);
	relation_close(table, AccessShareLock);
	return scope;
}

/*
 * Makes sure that the mark is ahead of "ms", and returns the mark.  If the
 * mark is too close, or another incarnation set it, we move it to distance_ms
 * beyond "ms".
 *
 * Returns an empty reservation if "ms" is below the floor, which is the
 * earliest time that a new ID may have.
 */
Reservation
mark_reserve(Relation table, int64 incarnation, int64 ms, int64 distance_ms,
			 MarkSummary *summary, MarkOrigin *origin)
{
	TransactionId database = database_xmin();
	MarkRow		  row;
	PinnedRow	  first = lock_first_row(table, incarnation, summary, &row);

	*origin = origin_of(database, table, &first);
	if (ms < summary->floor_ms)
	{
		unlock_row(&first);
		return (Reservation){0};
	}
	if (reserve_through(&row, summary, incarnation, ms, distance_ms))
		write_row(table, first.buffer, &first.tuple, &row);
	return (Reservation){row.mark_ms, unlock_row(&first)};
}

XLogRecPtr
mark_raise_floor(Relation table, int64 floor_ms)
{
	MarkSummary summary;
	MarkRow		row;
	PinnedRow	first = lock_first_row(table, NO_INCARNATION, &summary, &row);

	reserve_raise_floor(&row, floor_ms);
	write_row(table, first.buffer, &first.tuple, &row);
	return unlock_row(&first);
}

/*
 * Records what first_use.c has found: a floor, and whether any table is still
 * unread.  Does nothing if another backend has finished all the tables
 * meanwhile, because our floor may then come from a row that was stored later.
 */
void
mark_note_reading(int64 floor_ms, bool has_unread_tables)
{
	Relation	table = mark_open(MARK_RESERVE_LOCK);
	MarkSummary summary;
	MarkRow		row;
	PinnedRow	first = lock_first_row(table, NO_INCARNATION, &summary, &row);

	if (!summary.tables_were_read)
	{
		reserve_raise_floor(&row, floor_ms);
		row.has_unread_tables = has_unread_tables;
		write_row(table, first.buffer, &first.tuple, &row);
	}
	unlock_row(&first);
	relation_close(table, MARK_RESERVE_LOCK);
}

/*
 * Lowers to "ms" every row whose mark is higher, and returns the LSN of the
 * last write.  The caller must hold MARK_FREEZE_LOCK, and must have checked
 * that the table is intact.
 */
XLogRecPtr
mark_lower(Relation table, int64 ms)
{
	CatalogScan scan = catalog_begin_scan(table, InvalidOid, NULL);
	XLogRecPtr	lsn = InvalidXLogRecPtr;

	while (catalog_next_row(&scan))
	{
		MarkRow row = {0};

		LockBuffer(scan.buffer, BUFFER_LOCK_EXCLUSIVE);
		require_sound(read_row(table, scan.tuple, &row));
		if (row.mark_ms > ms)
		{
			row = (MarkRow){NO_INCARNATION, Min(row.floor_ms, ms), ms};
			write_row(table, scan.buffer, scan.tuple, &row);
			lsn = PageGetLSN(BufferGetPage(scan.buffer));
		}
		LockBuffer(scan.buffer, BUFFER_LOCK_UNLOCK);
	}
	catalog_end_scan(&scan);
	return lsn;
}
