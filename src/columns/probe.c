/*
 * probe.c
 *	  Finding the number in a column that is nearest to some value.
 *
 * We read the table and its index directly, and not by a query.  So no policy
 * hides a row, no privilege is needed, and none of the owner's code runs.  The
 * snapshot sees all that is committed, and takes no predicate locks.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/relation.h"
#include "access/xlog.h"
#include "catalog/pg_index.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_opfamily.h"
#include "catalog/pg_partitioned_table.h"
#include "catalog/pg_statistic.h"
#include "miscadmin.h"
#include "partitioning/partbounds.h"
#include "partitioning/partdesc.h"
#include "storage/lmgr.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"

#include "columns/probe.h"

typedef struct Probe
{
	int64  start;
	bool   is_downward;
	Effort effort;
	int64  nearest;		 /* so far */
	bool   skips_locked; /* the tables that we have locked exclusively */
} Probe;

static void probe_table(Probe *probe, Oid relid, AttrNumber number);

static void
consider(Probe *probe, int64 id)
{
	if (probe->is_downward ? id <= probe->start && id > probe->nearest :
							 id >= probe->start && id < probe->nearest)
		probe->nearest = id;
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

static void
consider_row(Probe *probe, HeapTuple tuple, Relation table, AttrNumber number)
{
	bool isnull;

	consider(probe, DatumGetInt64(heap_getattr(
						tuple, number, RelationGetDescr(table), &isnull)));
}

static void
probe_index(Probe *probe, Relation table, Oid index_id, ScanKey key)
{
	AttrNumber	number = key->sk_attno;
	Relation	index = index_open(index_id, AccessShareLock);
	bool		is_descending = (index->rd_indoption[0] & INDOPTION_DESC) != 0;
	SysScanDesc scan =
		systable_beginscan_ordered(table, index, SnapshotSelf, 1, key);
	HeapTuple tuple = systable_getnext_ordered(
		scan, is_descending == probe->is_downward ? ForwardScanDirection :
													BackwardScanDirection);

	if (tuple != NULL)
		consider_row(probe, tuple, table, number);
	systable_endscan_ordered(scan);
	index_close(index, AccessShareLock);
}

static void
probe_rows(Probe *probe, Relation table, ScanKey key)
{
	SysScanDesc scan =
		systable_beginscan(table, InvalidOid, false, SnapshotSelf, 1, key);
	HeapTuple tuple;

	while ((tuple = systable_getnext(scan)) != NULL)
		consider_row(probe, tuple, table, key->sk_attno);
	systable_endscan(scan);
}

static void
probe_statistics(Probe *probe, HeapTuple statistics, int kind)
{
	AttStatsSlot slot;

	get_attstatsslot(&slot, statistics, kind, InvalidOid, ATTSTATSSLOT_VALUES);
	for (int i = 0; i < slot.nvalues; i++)
		consider(probe, DatumGetInt64(slot.values[i]));
	free_attstatsslot(&slot);
}

/* For the table's own rows, and not those of its children. */
static void
probe_storage(Probe *probe, Relation table, AttrNumber number)
{
	Oid			index = index_on(table, number);
	ScanKeyData key;
	HeapTuple	statistics;

	ScanKeyInit(&key, number,
				probe->is_downward ? BTLessEqualStrategyNumber :
									 BTGreaterEqualStrategyNumber,
				probe->is_downward ? F_INT8LE : F_INT8GE,
				Int64GetDatum(probe->start));
	if (OidIsValid(index))
		probe_index(probe, table, index, &key);
	else if (probe->effort == EFFORT_SCAN ||
			 (statistics = SearchSysCacheCopy3(
				  STATRELATTINH, ObjectIdGetDatum(RelationGetRelid(table)),
				  Int16GetDatum(number), BoolGetDatum(false))) == NULL)
		probe_rows(probe, table, &key);
	else
	{
		probe_statistics(probe, statistics, STATISTIC_KIND_MCV);
		probe_statistics(probe, statistics, STATISTIC_KIND_HISTOGRAM);
	}
}

static void
probe_child(Probe *probe, Oid child, const char *name)
{
	/* A read must not wait for a partition that it may have pruned. */
	if (probe->effort == EFFORT_SCAN)
		LockRelationOid(child, AccessShareLock);
	else if (!ConditionalLockRelationOid(child, AccessShareLock))
		return;
	if (get_attnum(child, name) != InvalidAttrNumber)
		probe_table(probe, child, get_attnum(child, name));
	UnlockRelationOid(child, AccessShareLock);
}

/*
 * Partitions by range of the column are in order, but for any default one.  We
 * ask the catalog, since loading a key with an expression runs its functions.
 */
static bool
is_range_key(Relation table, AttrNumber number)
{
	HeapTuple tuple =
		SearchSysCache1(PARTRELID, ObjectIdGetDatum(RelationGetRelid(table)));
	Form_pg_partitioned_table key;
	bool					  is_key;

	if (!HeapTupleIsValid(tuple))
		return false;
	key = (Form_pg_partitioned_table) GETSTRUCT(tuple);
	is_key = key->partstrat == PARTITION_STRATEGY_RANGE &&
			 key->partattrs.values[0] == number &&
			 heap_attisnull(tuple, Anum_pg_partitioned_table_partexprs, NULL);
	ReleaseSysCache(tuple);
	return is_key;
}

static void
probe_children(Probe *probe, Relation table, AttrNumber number)
{
	char	 *name = get_attname(RelationGetRelid(table), number, false);
	List	 *children = NIL;
	Oid		  catch_all = InvalidOid;
	bool	  are_in_order = is_range_key(table, number);
	bool	  has_found = false;
	ListCell *cell;

	if (are_in_order)
	{
		PartitionDesc partitions = RelationGetPartitionDesc(table, true);

		for (int i = 0; i < partitions->nparts; i++)
			children = lappend_oid(
				children, partitions->oids[probe->is_downward ?
											   partitions->nparts - 1 - i :
											   i]);
		catch_all = get_default_oid_from_partdesc(partitions);
	}
	else
		children = find_inheritance_children(RelationGetRelid(table), NoLock);

	foreach (cell, children)
	{
		int64 before = probe->nearest;

		if (!are_in_order || !has_found || lfirst_oid(cell) == catch_all)
			probe_child(probe, lfirst_oid(cell), name);
		has_found |= probe->nearest != before && lfirst_oid(cell) != catch_all;
	}
}

static void
probe_table(Probe *probe, Oid relid, AttrNumber number)
{
	Relation table = relation_open(relid, NoLock);

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (table->rd_rel->relkind == RELKIND_RELATION &&
		!(probe->skips_locked &&
		  CheckRelationLockedByMe(table, AccessExclusiveLock, false)) &&
		!RELATION_IS_OTHER_TEMP(table) &&
		(RelationIsPermanent(table) || !RecoveryInProgress()))
		probe_storage(probe, table, number);
	if (table->rd_rel->relhassubclass)
		probe_children(probe, table, number);
	relation_close(table, NoLock);
}

int64
probe_lowest(Oid relid, AttrNumber number, int64 from, Effort effort)
{
	Probe probe = {from, false, effort, NO_LOWEST};

	probe_table(&probe, relid, number);
	return probe.nearest;
}

int64
probe_highest(Oid relid, AttrNumber number, int64 until, bool skips_locked)
{
	Probe probe = {until, true, EFFORT_SCAN, NO_HIGHEST, skips_locked};

	probe_table(&probe, relid, number);
	return probe.nearest;
}
