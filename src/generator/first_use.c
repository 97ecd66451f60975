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
#include "storage/lmgr.h"

#include "columns/facts.h"
#include "columns/probe.h"
#include "generator/clock.h"
#include "generator/first_use.h"
#include "generator/mark.h"
#include "generator/settings.h"

/*
 * A floor ahead of the clock stops all minting.  So beyond what the settings
 * can absorb, we believe an ID only this far ahead, by who owns its table.
 * snowflake_catalog.first_free_ms has the same limits for the plain edition.
 */
#define TRUST_IN_DATABASE_OWNER_MS (30 * MS_PER_DAY)
#define TRUST_IN_OTHERS_MS (10 * 60 * 1000)

/* Is ALTER TABLE rewriting a table?  Nobody else sees the copy that it makes.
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

/* The millisecond after that of the newest ID up to a time, or 0. */
static int64
end_of_ids_until(const MintingColumn *column, int64 until_ms)
{
	const Layout *layout = &column->minting.layout;
	int64		  last_ms = Min(until_ms, layout_horizon_ms(layout));
	int64		  id;

	if (last_ms < layout->epoch_ms)
		return 0;
	id = probe_highest(column->relid, column->number,
					   layout_compose(layout, last_ms,
									  (int32) layout_max_shard(layout),
									  layout_max_sequence(layout)));
	return id < 0 ? 0 : layout->epoch_ms + layout_ticks_of(layout, id) + 1;
}

/* The same for the newest ID that we believe. */
static int64
end_of_ids(const MintingColumn *column, Oid owner)
{
	int64 harmless_ms = clock_wall_ms() + settings_harmless_advance_ms();
	int64 trust_ms = is_member_of_role(owner, ROLE_PG_DATABASE_OWNER) ?
						 TRUST_IN_DATABASE_OWNER_MS :
						 TRUST_IN_OTHERS_MS;
	int64 end_ms = end_of_ids_until(column, FOREVER_MS);

	/* A column with higher numbers still may be full of random ones. */
	return end_ms <= harmless_ms + trust_ms ?
			   end_ms :
			   end_of_ids_until(column, harmless_ms - 1);
}

/* Waits for each table's lock, so the caller must not have the mark locked. */
void
first_use_raise_floor(void)
{
	bool	  may_be_half_altered = is_rewriting();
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

		/* The rows of a table that we are altering may not match its columns.
		 */
		type = get_atttype(column->relid, column->number);
		if (OidIsValid(type) && getBaseType(type) == INT8OID &&
			!(may_be_half_altered &&
			  CheckRelationLockedByMe(table, AccessExclusiveLock, false)))
		{
			int64 end_ms = end_of_ids(column, table->rd_rel->relowner);

			floor_ms = Max(floor_ms, end_ms);
		}
		relation_close(table, AccessShareLock);
	}

	/* The reservation that follows makes this durable. */
	if (floor_ms > 0)
	{
		table = mark_open(MARK_RESERVE_LOCK);
		mark_raise_floor(table, floor_ms);
		relation_close(table, MARK_RESERVE_LOCK);
	}
}
