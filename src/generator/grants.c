/*
 * grants.c
 *	  Reading snowflake_catalog.grants.  SQL routines write it.
 */
#include "postgres.h"

#include "access/xact.h"
#include "catalog/index.h"
#include "catalog/pg_type.h"
#include "storage/bufmgr.h"
#include "storage/lmgr.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "datums.h"
#include "generator/catalog_scan.h"
#include "generator/errcodes.h"
#include "generator/grants.h"
#include "generator/settings.h"

enum
{
	COLUMN_OWNER,
	COLUMN_FIRST_SHARD,
	COLUMN_LAST_SHARD,
	COLUMN_VALID_FROM,
	COLUMN_VALID_UNTIL,
	COLUMN_ID,
	NUM_COLUMNS
};

static const Oid column_types[NUM_COLUMNS] = {
	TEXTOID, INT4OID, INT4OID, TIMESTAMPTZOID, TIMESTAMPTZOID, UUIDOID};

typedef struct GrantRow
{
	Grant grant;

	/*
	 * The XID that deleted the row if that was us, or else the XID that
	 * inserted it.
	 */
	TransactionId changed_by;
} GrantRow;

/* The rows that are in one state.  The list holds only this owner's. */
typedef struct GrantRows
{
	bool  any_row; /* any row exists, of any owner, ended or not */
	List *rows;
} GrantRows;

/* The table's rows, grouped by what this transaction has done to them. */
typedef struct TableRows
{
	GrantRows untouched;
	GrantRows inserted;
	GrantRows deleted;
} TableRows;

/*
 * Returns NULL if the table is intact, or else a sentence on its damage.  The
 * table may be NULL.
 */
const char *
grants_damage(Relation table)
{
	return catalog_check(table, column_types, NUM_COLUMNS);
}

/*
 * Returns the attribute number of one of our columns.  Dropped columns are
 * skipped, so that a user can undo an ALTER TABLE by dropping what it added.
 */
static AttrNumber
attribute_of(Relation table, int column)
{
	for (AttrNumber number = 1;; number++)
	{
		if (!TupleDescAttr(RelationGetDescr(table), number - 1)
				 ->attisdropped &&
			column-- == 0)
			return number;
	}
}

/* Returns false if any value is null. */
static bool
read_values(Relation table, HeapTuple tuple, Datum values[NUM_COLUMNS])
{
	bool null = false;

	for (int column = 0; column < NUM_COLUMNS && !null; column++)
		values[column] = heap_getattr(tuple, attribute_of(table, column),
									  RelationGetDescr(table), &null);
	return !null;
}

static GrantRow *
make_row(Grant grant, TransactionId changed_by)
{
	GrantRow *row = palloc(sizeof(GrantRow));

	*row = (GrantRow){grant, changed_by};
	return row;
}

static GrantRows *
rows_for(TableRows *table_rows, RowState state)
{
	if (state == ROW_OWN_INSERT)
		return &table_rows->inserted;
	return state == ROW_OWN_DELETE ? &table_rows->deleted :
									 &table_rows->untouched;
}

static void
add_row(TableRows *table_rows, Relation table, const CatalogScan *scan)
{
	GrantRows	   *same_state = rows_for(table_rows, scan->state);
	HeapTupleHeader header = scan->tuple->t_data;
	TransactionId	changed_by;
	Datum			values[NUM_COLUMNS];
	Grant			grant;

	same_state->any_row = true;
	if (setting_owner[0] == '\0' || !read_values(table, scan->tuple, values) ||
		strcmp(TextDatumGetCString(values[COLUMN_OWNER]), setting_owner) != 0)
		return;

	grant = (Grant){
		DatumGetInt32(values[COLUMN_FIRST_SHARD]),
		DatumGetInt32(values[COLUMN_LAST_SHARD]),
		timestamp_ceil_ms(DatumGetTimestampTz(values[COLUMN_VALID_FROM])),
		timestamp_ceil_ms(DatumGetTimestampTz(values[COLUMN_VALID_UNTIL]))};

	LockBuffer(scan->buffer, BUFFER_LOCK_SHARE);
	changed_by = scan->state == ROW_OWN_DELETE ?
					 HeapTupleHeaderGetUpdateXid(header) :
					 HeapTupleHeaderGetRawXmin(header);
	LockBuffer(scan->buffer, BUFFER_LOCK_UNLOCK);
	same_state->rows = lappend(same_state->rows, make_row(grant, changed_by));
}

/*
 * Locks the index on valid_until and returns its OID.  Returns InvalidOid if
 * the index is missing, invalid or locked.  The caller then scans the table,
 * which is better than failing or waiting for a REINDEX.
 */
static Oid
try_lock_index(Relation table)
{
	Oid index = catalog_look_up("grants_valid_until");

	if (!OidIsValid(index) ||
		!ConditionalLockRelationOid(index, AccessShareLock))
		return InvalidOid;
	if (IndexGetRelation(index, true) == RelationGetRelid(table) &&
		get_index_isvalid(index))
		return index;
	UnlockRelationOid(index, AccessShareLock);
	return InvalidOid;
}

/* Reads the grants that end after now_ms, so old grants cost nothing. */
static TableRows
scan_table(Relation table, int64 now_ms)
{
	Oid			index = try_lock_index(table);
	TableRows	table_rows = {0};
	ScanKeyData key;
	CatalogScan scan;

	ScanKeyInit(&key, attribute_of(table, COLUMN_VALID_UNTIL),
				BTGreaterStrategyNumber, F_TIMESTAMPTZ_GT,
				TimestampTzGetDatum(ms_to_timestamp(now_ms)));
	scan = catalog_begin_scan(table, index, &key);
	while (catalog_next_row(&scan))
		add_row(&table_rows, table, &scan);
	catalog_end_scan(&scan);
	if (OidIsValid(index))
		UnlockRelationOid(index, AccessShareLock);

	/* The table is not empty if it has any row, even a grant that ended. */
	scan = catalog_begin_scan(table, InvalidOid, NULL);
	while (!table_rows.untouched.any_row && catalog_next_row(&scan))
		rows_for(&table_rows, scan.state)->any_row = true;
	catalog_end_scan(&scan);
	return table_rows;
}

/*
 * Returns the grants that hold whether this transaction commits or rolls back.
 * If the transaction has replaced a grant, only the part that the old and the
 * new version share is certain.
 */
static List *
certain_grants(const TableRows *table_rows)
{
	List	 *rows = table_rows->untouched.rows;
	ListCell *old_cell;
	ListCell *new_cell;

	/*
	 * If we deleted every row, a commit would allow everything, and a rollback
	 * would restore the deleted grants.  So those hold either way.
	 */
	if (!IsSubTransaction() && !table_rows->untouched.any_row &&
		!table_rows->inserted.any_row)
		return table_rows->deleted.rows;

	foreach (old_cell, table_rows->deleted.rows)
	{
		foreach (new_cell, table_rows->inserted.rows)
		{
			const GrantRow *before = lfirst(old_cell);
			const GrantRow *after = lfirst(new_cell);
			Grant			both = {
						  Max(before->grant.first_shard, after->grant.first_shard),
						  Min(before->grant.last_shard, after->grant.last_shard),
						  Max(before->grant.from_ms, after->grant.from_ms),
						  Min(before->grant.until_ms, after->grant.until_ms)};

			/*
			 * In a subtransaction, ROLLBACK TO could undo the insertion but
			 * not the deletion, or the reverse, unless the same XID made both.
			 */
			if (both.first_shard <= both.last_shard &&
				(!IsSubTransaction() ||
				 before->changed_by == after->changed_by))
				rows = lappend(rows, make_row(both, InvalidTransactionId));
		}
	}
	return rows;
}

/*
 * Returns the grants under which snowflake_id.owner may mint from now_ms on.
 * A caller that will mint under them must hold MARK_RESERVE_LOCK, which keeps
 * other transactions from changing the grants.
 */
GrantList
grants_read(Relation table, int64 now_ms)
{
	const char *damage = grants_damage(table);
	TableRows	table_rows;
	List	   *grants;
	GrantList	result;

	if (damage != NULL)
		ereport(
			ERROR, errcode(ERRCODE_MARK_DAMAGED),
			errmsg("table snowflake_catalog.grants is missing or damaged"),
			errdetail_internal("%s", damage),
			errhint("Undo the change, or dump the database and restore it."));

	table_rows = scan_table(table, now_ms);
	result.no_grants_exist =
		!table_rows.untouched.any_row && !table_rows.deleted.any_row;
	grants = result.no_grants_exist ?
				 list_make1(make_row(
					 (Grant){0, PG_INT32_MAX, -FOREVER_MS, FOREVER_MS},
					 InvalidTransactionId)) :
				 certain_grants(&table_rows);

	result.ngrants = list_length(grants);
	result.grants = palloc(result.ngrants * sizeof(Grant));
	for (int i = 0; i < result.ngrants; i++)
		result.grants[i] = ((GrantRow *) list_nth(grants, i))->grant;
	return result;
}
