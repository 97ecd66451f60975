/*
 * grants.c
 *	  Reading snowflake_catalog.grants.  The extension script writes it.
 */
#include "postgres.h"

#include "access/xact.h"
#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/rel.h"
#include "utils/timestamp.h"

#include "datums.h"
#include "generator/catalog.h"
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

/* Returns false if the row is not this owner's. */
static bool
read_grant(Relation table, HeapTuple tuple, Grant *grant)
{
	Datum values[NUM_COLUMNS];
	bool  nulls[NUM_COLUMNS];
	char *owner;
	bool  ours;

	heap_deform_tuple(tuple, RelationGetDescr(table), values, nulls);
	if (setting_owner[0] == '\0' || memchr(nulls, true, sizeof(nulls)) != NULL)
		return false;

	*grant = (Grant){
		DatumGetInt32(values[COLUMN_FIRST_SHARD]),
		DatumGetInt32(values[COLUMN_LAST_SHARD]),
		timestamp_ceil_ms(DatumGetTimestampTz(values[COLUMN_VALID_FROM])),
		timestamp_ceil_ms(DatumGetTimestampTz(values[COLUMN_VALID_UNTIL]))};
	owner = TextDatumGetCString(values[COLUMN_OWNER]);
	ours = strcmp(owner, setting_owner) == 0;
	pfree(owner);
	return ours;
}

static Relation
open_grants(void)
{
	Relation	table = catalog_open("grants", AccessShareLock);
	const char *damage = catalog_check(table, column_types, NUM_COLUMNS);

	if (damage == NULL && RelationGetNumberOfAttributes(table) != NUM_COLUMNS)
		damage = "The table has a dropped column.";
	if (damage != NULL)
		ereport(
			ERROR, errcode(ERRCODE_MARK_DAMAGED),
			errmsg("table snowflake_catalog.grants is missing or damaged"),
			errdetail_internal("%s", damage),
			errhint("Undo the change, or dump the database and restore it."));
	return table;
}

/*
 * What snowflake_id.owner may mint.  A caller who will act on it holds
 * MARK_RESERVE_LOCK, which keeps other transactions' changes out.
 *
 * This transaction's own changes may yet roll back or commit, so they must not
 * allow any ID.  A row that it inserted is ignored.  A row that it deleted
 * allows nothing, but still keeps the table from counting as empty.
 */
GrantList
grants_read(void)
{
	Relation	table = open_grants();
	CatalogScan scan = catalog_begin_scan(table);
	int			capacity = 4;
	GrantList	granted = {.free = true,
						   .grants = palloc(capacity * sizeof(Grant))};

	while (catalog_next_row(&scan))
	{
		if (scan.state == ROW_INSERTING)
			continue;
		granted.free = false;
		if (scan.state == ROW_DELETING &&
			TransactionIdIsCurrentTransactionId(
				HeapTupleHeaderGetUpdateXid(scan.tuple->t_data)))
			continue;

		if (granted.ngrants == capacity)
		{
			capacity *= 2;
			granted.grants =
				repalloc(granted.grants, capacity * sizeof(Grant));
		}
		if (read_grant(table, scan.tuple, &granted.grants[granted.ngrants]))
			granted.ngrants++;
	}
	catalog_end_scan(&scan);
	relation_close(table, AccessShareLock);

	if (granted.free)
		granted.grants[granted.ngrants++] =
			(Grant){0, PG_INT32_MAX, -FOREVER_MS, FOREVER_MS};
	return granted;
}
