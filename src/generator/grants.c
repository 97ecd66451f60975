/*
 * grants.c
 *	  Reading snowflake_catalog.grants.  SQL routines write it.
 */
#include "postgres.h"

#include "access/xact.h"
#include "catalog/index.h"
#include "catalog/pg_type.h"
#include "storage/lmgr.h"
#include "utils/builtins.h"
#include "utils/datum.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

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

/* Some of this owner's grants. */
typedef struct Pile
{
	bool  any_row; /* of any owner, ended or not */
	List *grants;
} Pile;

/* The table's rows, sorted by what this transaction has done to them. */
typedef struct Piles
{
	Pile untouched;
	Pile inserted;
	Pile deleted;
} Piles;

/* Returns why the table, which may be NULL, cannot be relied on; or NULL. */
const char *
grants_damage(Relation table)
{
	return catalog_check(table, column_types, NUM_COLUMNS);
}

/* Counts past dropped columns, so that any ALTER TABLE can be undone. */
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

static Grant *
make_grant(int32 first_shard, int32 last_shard, int64 from_ms, int64 until_ms)
{
	Grant *grant = palloc(sizeof(Grant));

	*grant = (Grant){first_shard, last_shard, from_ms, until_ms};
	return grant;
}

static Pile *
pile_for(Piles *piles, RowState state)
{
	if (state == ROW_OWN_INSERT)
		return &piles->inserted;
	return state == ROW_OWN_DELETE ? &piles->deleted : &piles->untouched;
}

static void
add_row(Pile *pile, Relation table, HeapTuple tuple)
{
	Datum values[NUM_COLUMNS];

	pile->any_row = true;
	if (setting_owner[0] != '\0' && read_values(table, tuple, values) &&
		strcmp(TextDatumGetCString(values[COLUMN_OWNER]), setting_owner) == 0)
		pile->grants = lappend(
			pile->grants, make_grant(DatumGetInt32(values[COLUMN_FIRST_SHARD]),
									 DatumGetInt32(values[COLUMN_LAST_SHARD]),
									 timestamp_ceil_ms(DatumGetTimestampTz(
										 values[COLUMN_VALID_FROM])),
									 timestamp_ceil_ms(DatumGetTimestampTz(
										 values[COLUMN_VALID_UNTIL]))));
}

/*
 * Locks the index on valid_until, or returns InvalidOid.  The script of 1.0
 * makes none, and a scan of the table is better than waiting for a REINDEX.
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

/*
 * Reads the grants that end after now_ms, so that history costs nothing.
 *
 * A lease can be extended during the scan.  We could then find its new row
 * uncommitted and, a moment later, its old row dead, and take the table for
 * empty.  A snapshot from before the scan keeps the old row in sight.
 */
static Piles
scan_table(Relation table, int64 now_ms)
{
	Oid		 index = try_lock_index(table);
	Snapshot began =
		RegisterSnapshot(GetCatalogSnapshot(RelationGetRelid(table)));
	Piles		piles = {0};
	ScanKeyData key;
	CatalogScan scan;

	ScanKeyInit(&key, attribute_of(table, COLUMN_VALID_UNTIL),
				BTGreaterStrategyNumber, F_TIMESTAMPTZ_GT,
				TimestampTzGetDatum(ms_to_timestamp(now_ms)));
	scan = catalog_begin_scan(table, index, &key);
	scan.began = began;
	while (catalog_next_row(&scan))
		add_row(pile_for(&piles, scan.state), table, scan.tuple);
	catalog_end_scan(&scan);
	if (OidIsValid(index))
		UnlockRelationOid(index, AccessShareLock);

	/* An ended grant still keeps the table from being empty, and one is
	 * enough. */
	scan = catalog_begin_scan(table, InvalidOid, NULL);
	scan.began = began;
	while (!piles.untouched.any_row && catalog_next_row(&scan))
		pile_for(&piles, scan.state)->any_row = true;
	catalog_end_scan(&scan);

	UnregisterSnapshot(began);
	return piles;
}

/*
 * This transaction's own changes may yet commit or roll back, so a grant that
 * it has deleted or replaced counts only as far as it would hold either way.
 */
static List *
certain_grants(const Piles *piles)
{
	List	 *grants = piles->untouched.grants;
	ListCell *old_cell;
	ListCell *new_cell;

	/* After ROLLBACK TO, it could also commit just some of its changes. */
	if (IsSubTransaction())
		return grants;

	/* A commit would leave the table empty, and so allow everything. */
	if (!piles->untouched.any_row && !piles->inserted.any_row)
		return piles->deleted.grants;

	foreach (old_cell, piles->deleted.grants)
	{
		foreach (new_cell, piles->inserted.grants)
		{
			const Grant *old = lfirst(old_cell);
			const Grant *new = lfirst(new_cell);

			if (old->first_shard <= new->last_shard &&new->first_shard <=
				old->last_shard)
				grants = lappend(
					grants, make_grant(Max(old->first_shard, new->first_shard),
									   Min(old->last_shard, new->last_shard),
									   Max(old->from_ms, new->from_ms),
									   Min(old->until_ms, new->until_ms)));
		}
	}
	return grants;
}

/*
 * What snowflake_id.owner may mint from now_ms on.  A caller who will act on
 * it holds MARK_RESERVE_LOCK, which keeps out other transactions' changes,
 * except for those that only extend a grant.
 */
GrantList
grants_read(Relation table, int64 now_ms)
{
	const char *damage = grants_damage(table);
	Piles		piles;
	List	   *grants;
	GrantList	result;

	if (damage != NULL)
		ereport(
			ERROR, errcode(ERRCODE_MARK_DAMAGED),
			errmsg("table snowflake_catalog.grants is missing or damaged"),
			errdetail_internal("%s", damage),
			errhint("Undo the change, or dump the database and restore it."));

	piles = scan_table(table, now_ms);
	result.free = !piles.untouched.any_row && !piles.deleted.any_row;
	grants =
		result.free ?
			list_make1(make_grant(0, PG_INT32_MAX, -FOREVER_MS, FOREVER_MS)) :
			certain_grants(&piles);

	result.ngrants = list_length(grants);
	result.grants = palloc(result.ngrants * sizeof(Grant));
	for (int i = 0; i < result.ngrants; i++)
		result.grants[i] = *(Grant *) list_nth(grants, i);
	return result;
}

/* Does this update of a row do no more than move a grant's end later? */
bool
grants_is_extension(Relation table, HeapTuple old, HeapTuple new)
{
	Datum before[NUM_COLUMNS];
	Datum after[NUM_COLUMNS];

	if (grants_damage(table) != NULL || !read_values(table, old, before) ||
		!read_values(table, new, after))
		return false;
	for (int column = 0; column < NUM_COLUMNS; column++)
	{
		Form_pg_attribute attribute = TupleDescAttr(
			RelationGetDescr(table), attribute_of(table, column) - 1);

		if (column != COLUMN_VALID_UNTIL &&
			!datum_image_eq(before[column], after[column], attribute->attbyval,
							attribute->attlen))
			return false;
	}
	return DatumGetTimestampTz(after[COLUMN_VALID_UNTIL]) >=
		   DatumGetTimestampTz(before[COLUMN_VALID_UNTIL]);
}
