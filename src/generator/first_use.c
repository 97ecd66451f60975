/*
 * first_use.c
 *	  Starting a mark that was never used past the IDs that the tables hold.
 *
 * Rows can outlive their mark: in a dump of some tables, on a logical
 * subscriber, or when the extension is dropped and made again.  Their IDs may
 * be ahead of our clock, and would then be minted once more.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/relation.h"
#include "catalog/pg_authid.h"
#include "catalog/pg_type.h"
#include "utils/acl.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "columns/facts.h"
#include "columns/probe.h"
#include "generator/clock.h"
#include "generator/first_use.h"
#include "generator/mark.h"
#include "generator/settings.h"

/*
 * A floor ahead of the clock stops all minting.  So beyond what the settings
 * can absorb, we believe an ID only this far ahead, by who may have stored it.
 */
#define TRUST_IN_DATABASE_OWNER_MS (30 * MS_PER_DAY)
#define TRUST_IN_OTHERS_MS (INT64CONST(10) * 60 * 1000)

/* A number that lies this far past the limit tells us nothing. */
#define OUTLIER_MS (INT64CONST(5) * 365 * MS_PER_DAY)

/*
 * While ALTER TABLE rewrites a table, the rows may not match the columns.  No
 * other transaction sees the copy that it is making.
 */
static bool
is_rewriting(void)
{
	Relation	classes = relation_open(RelationRelationId, AccessShareLock);
	ScanKeyData key;
	SysScanDesc scan;
	bool		found;

	ScanKeyInit(&key, Anum_pg_class_relrewrite, InvalidStrategy, F_OIDNE,
				ObjectIdGetDatum(InvalidOid));
	scan = systable_beginscan(classes, InvalidOid, false, NULL, 1, &key);
	found = systable_getnext(scan) != NULL;
	systable_endscan(scan);
	relation_close(classes, AccessShareLock);
	return found;
}

static int64
trust_in(Relation table)
{
	HeapTuple tuple =
		SearchSysCacheCopy1(RELOID, ObjectIdGetDatum(RelationGetRelid(table)));

	return heap_attisnull(tuple, Anum_pg_class_relacl, NULL) &&
				   is_member_of_role(table->rd_rel->relowner,
									 ROLE_PG_DATABASE_OWNER) ?
			   TRUST_IN_DATABASE_OWNER_MS :
			   TRUST_IN_OTHERS_MS;
}

/* The millisecond after that of the newest ID up to a time, or 0. */
static int64
end_of_ids_until(const MintingColumn *column, int64 until_ms, bool rewriting)
{
	const Layout *layout = &column->minting.layout;
	int64		  last_ms = Min(until_ms, layout_horizon_ms(layout));
	int64		  id;

	if (last_ms < layout->epoch_ms)
		return 0;
	id = probe_highest(column->relid, column->number,
					   layout_compose(layout, last_ms,
									  (int32) layout_max_shard(layout),
									  layout_max_sequence(layout)),
					   rewriting);
	return id < 0 ? 0 : layout->epoch_ms + layout_ticks_of(layout, id) + 1;
}

/* The same for the newest ID that we believe. */
static int64
end_of_ids(const MintingColumn *column, Relation table, bool rewriting)
{
	int64 harmless_ms = clock_wall_ms() + settings_harmless_advance_ms();
	int64 limit_ms = harmless_ms + trust_in(table);
	int64 end_ms = end_of_ids_until(column, limit_ms + OUTLIER_MS, rewriting);

	/* A column whose numbers go on past the limit may hold random ones. */
	return end_ms <= limit_ms ?
			   end_ms :
			   end_of_ids_until(column, harmless_ms - 1, rewriting);
}

/* Waits for each table's lock, so the caller must not have the mark locked. */
void
first_use_raise_floor(void)
{
	bool	  rewriting = is_rewriting();
	int64	  floor_ms = 0;
	Relation  table;
	ListCell *cell;

	foreach (cell, minting_columns())
	{
		MintingColumn *column = lfirst(cell);
		Oid			   type;

		if (!column->minting.knows_layout ||
			!layout_can_mint(&column->minting.layout) ||
			(table = try_relation_open(column->relid, AccessShareLock)) ==
				NULL)
			continue;
		type = get_atttype(column->relid, column->number);
		if (OidIsValid(type) && getBaseType(type) == INT8OID)
		{
			int64 end_ms = end_of_ids(column, table, rewriting);

			floor_ms = Max(floor_ms, end_ms);
		}
		relation_close(table, AccessShareLock);
	}

	/* The reservation that follows makes this durable. */
	if (floor_ms > 0)
	{
		table = mark_open(MARK_RESERVE_LOCK);
		mark_raise_floor(table, floor_ms, true);
		relation_close(table, MARK_RESERVE_LOCK);
	}
}
