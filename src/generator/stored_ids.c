/*
 * stored_ids.c
 *	  Finding the time of the newest ID that a table holds.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/relation.h"
#include "catalog/partition.h"
#include "catalog/pg_authid.h"
#include "catalog/pg_type.h"
#include "storage/bufmgr.h"
#include "storage/lmgr.h"
#include "utils/acl.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "columns/facts.h"
#include "columns/probe.h"
#include "generator/clock.h"
#include "generator/settings.h"
#include "generator/stored_ids.h"

/*
 * A floor that is far ahead of the clock stops all minting.  So we trust a
 * stored ID only if it is at most this far beyond the time that
 * settings_harmless_advance_ms allows.  The distance depends on who may have
 * stored the ID.
 */
#define TRUST_IN_DATABASE_OWNER_MS (30 * MS_PER_DAY)
#define TRUST_IN_OTHERS_MS (INT64CONST(10) * 60 * 1000)

/* We ignore numbers that lie more than this far past the trusted limit. */
#define OUTLIER_MS (INT64CONST(5) * 365 * MS_PER_DAY)

/*
 * Returns true if this transaction is rewriting a table.  During ALTER TABLE's
 * rewrite, the rows of the table and of its children may not match their
 * columns.  We recognize a rewrite by its copy of the table in pg_class, which
 * no other transaction can see.
 */
static bool
is_rewriting(void)
{
	/* Remember the copy, since a rewrite may call us for each of its rows. */
	static Oid	copy = InvalidOid;
	Relation	classes;
	ScanKeyData key;
	SysScanDesc scan;
	HeapTuple	tuple = SearchSysCacheCopy1(RELOID, ObjectIdGetDatum(copy));

	if (tuple != NULL &&
		OidIsValid(((Form_pg_class) GETSTRUCT(tuple))->relrewrite))
		return true;
	classes = relation_open(RelationRelationId, AccessShareLock);
	ScanKeyInit(&key, Anum_pg_class_relrewrite, InvalidStrategy, F_OIDNE,
				ObjectIdGetDatum(InvalidOid));
	scan = systable_beginscan(classes, InvalidOid, false, NULL, 1, &key);
	tuple = systable_getnext(scan);
	copy =
		tuple != NULL ? ((Form_pg_class) GETSTRUCT(tuple))->oid : InvalidOid;
	systable_endscan(scan);
	relation_close(classes, AccessShareLock);
	return OidIsValid(copy);
}

static bool
is_for_database_owner_only(Oid relid)
{
	HeapTuple tuple = SearchSysCacheCopy1(RELOID, ObjectIdGetDatum(relid));

	return tuple != NULL &&
		   heap_attisnull(tuple, Anum_pg_class_relacl, NULL) &&
		   is_member_of_role(((Form_pg_class) GETSTRUCT(tuple))->relowner,
							 ROLE_PG_DATABASE_OWNER);
}

/*
 * Returns how far ahead we trust this table's IDs.  A partition's ancestors
 * count too, because whoever may write to them may write to the partition.
 */
static int64
trust_in(Relation table)
{
	Oid		  relid = RelationGetRelid(table);
	ListCell *cell;

	foreach (cell, lcons_oid(relid, table->rd_rel->relispartition ?
										get_partition_ancestors(relid) :
										NIL))
	{
		if (!is_for_database_owner_only(lfirst_oid(cell)))
			return TRUST_IN_OTHERS_MS;
	}
	return TRUST_IN_DATABASE_OWNER_MS;
}

/*
 * Finds the newest ID whose time is at most until_ms.  Returns the millisecond
 * after that ID's, or 0 if there is no such ID.
 */
static int64
end_of_ids_until(const Probe *probe, const Layout *layout, int64 until_ms)
{
	int64 last_ms = Min(until_ms, layout_horizon_ms(layout));
	int64 id;

	if (last_ms < layout->epoch_ms ||
		!probe_nearest(probe,
					   layout_compose(layout, last_ms,
									  (int32) layout_max_shard(layout),
									  layout_max_sequence(layout)),
					   0, &id))
		return 0;
	return layout->epoch_ms + layout_ticks_of(layout, id) + 1;
}

/* Returns the millisecond after that of the newest trusted ID, or 0. */
static int64
end_of_believed_ids(const Probe *probe, const Layout *layout)
{
	int64 harmless_ms = clock_wall_ms() + settings_harmless_advance_ms();
	int64 limit_ms = harmless_ms + trust_in(probe->table);
	int64 end_ms = end_of_ids_until(probe, layout, limit_ms + OUTLIER_MS);

	/*
	 * A column with numbers past the limit may hold random numbers.  In such a
	 * column, we trust only the IDs that cannot stop minting.
	 */
	return end_ms <= limit_ms ?
			   end_ms :
			   end_of_ids_until(probe, layout, harmless_ms - 1);
}

static bool
read_columns(Relation table, List *columns, int64 *end_ms)
{
	ListCell *cell;

	/*
	 * Skip tables that are empty, temporary or hold no rows of their own.
	 * Opening an index would take longer than all our other work on them.
	 */
	if (table->rd_rel->relkind != RELKIND_RELATION ||
		RelationUsesLocalBuffers(table) ||
		RelationGetNumberOfBlocks(table) == 0)
		return true;
	if (CheckRelationLockedByMe(table, AccessExclusiveLock, false) &&
		is_rewriting())
		return false;

	foreach (cell, columns)
	{
		const MintingColumn *column = lfirst(cell);
		Oid					 type = get_atttype(column->relid, column->number);
		Probe				 probe;
		int64				 column_end_ms;

		if (!OidIsValid(type) || getBaseType(type) != INT8OID)
			continue;

		/*
		 * If the index is locked, try again later, unless we are writing to
		 * this table.  A statement mints its row before it waits for a locked
		 * index, so in that case we must scan the table now.
		 */
		if (!probe_begin(&probe, table, column->number) &&
			!CheckRelationLockedByMe(table, RowExclusiveLock, false))
		{
			probe_end(&probe);
			return false;
		}
		column_end_ms = end_of_believed_ids(&probe, &column->minting.layout);
		*end_ms = Max(*end_ms, column_end_ms);
		probe_end(&probe);
	}
	return true;
}

/*
 * Takes the MintingColumns of one table.  Sets *end_ms to the millisecond
 * after that of their newest trusted ID, or to 0 if they hold none.  Returns
 * false if the table cannot be read just now.  Never waits for a lock.
 */
bool
stored_ids_find_end(List *columns, int64 *end_ms)
{
	Oid		 relid = ((MintingColumn *) linitial(columns))->relid;
	LOCKMODE mode = probe_try_lock(relid);
	Relation table;
	bool	 was_read;

	*end_ms = 0;
	if (mode == NoLock)
		return false;
	table = try_relation_open(relid, NoLock);
	was_read = table == NULL || read_columns(table, columns, end_ms);
	if (table != NULL)
		relation_close(table, NoLock);
	UnlockRelationOid(relid, mode);
	return was_read;
}
