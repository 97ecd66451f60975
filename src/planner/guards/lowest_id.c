/*
 * lowest_id.c
 *	  Finding a column's lowest number at or above some value.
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
#include "catalog/pg_statistic.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "partitioning/partbounds.h"
#include "partitioning/partdesc.h"
#include "storage/lmgr.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/partcache.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"

#include "planner/functions.h"
#include "planner/guards/column_facts.h"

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
				index->indexrelid, 1)) == btree_family_of(INT8OID))
			return index->indexrelid;
	}
	return InvalidOid;
}

static int64
id_in(HeapTuple tuple, Relation table, AttrNumber number)
{
	bool isnull;

	return DatumGetInt64(
		heap_getattr(tuple, number, RelationGetDescr(table), &isnull));
}

static int64
lowest_in_index(Relation table, Oid index_id, ScanKey key)
{
	AttrNumber	number = key->sk_attno;
	Relation	index = index_open(index_id, AccessShareLock);
	SysScanDesc scan =
		systable_beginscan_ordered(table, index, SnapshotSelf, 1, key);
	HeapTuple tuple = systable_getnext_ordered(
		scan, index->rd_indoption[0] & INDOPTION_DESC ? BackwardScanDirection :
														ForwardScanDirection);
	int64 lowest = tuple != NULL ? id_in(tuple, table, number) : NO_ID;

	systable_endscan_ordered(scan);
	index_close(index, AccessShareLock);
	return lowest;
}

static int64
lowest_in_rows(Relation table, ScanKey key)
{
	SysScanDesc scan =
		systable_beginscan(table, InvalidOid, false, SnapshotSelf, 1, key);
	int64	  lowest = NO_ID;
	HeapTuple tuple;

	while ((tuple = systable_getnext(scan)) != NULL)
	{
		int64 id = id_in(tuple, table, key->sk_attno);

		lowest = Min(lowest, id);
	}
	systable_endscan(scan);
	return lowest;
}

static int64
lowest_in_statistics(HeapTuple statistics, int kind, int64 from)
{
	AttStatsSlot slot;
	int64		 lowest = NO_ID;

	get_attstatsslot(&slot, statistics, kind, InvalidOid, ATTSTATSSLOT_VALUES);
	for (int i = 0; i < slot.nvalues; i++)
	{
		if (DatumGetInt64(slot.values[i]) >= from)
			lowest = Min(lowest, DatumGetInt64(slot.values[i]));
	}
	free_attstatsslot(&slot);
	return lowest;
}

/* For the table's own rows, and not those of its children. */
static int64
lowest_in_table(Relation table, AttrNumber number, int64 from, Effort effort)
{
	Oid			index = index_on(table, number);
	ScanKeyData key;
	HeapTuple	statistics;
	int64		common;
	int64		rare;

	ScanKeyInit(&key, number, BTGreaterEqualStrategyNumber, F_INT8GE,
				Int64GetDatum(from));
	if (OidIsValid(index))
		return lowest_in_index(table, index, &key);
	statistics = SearchSysCacheCopy3(
		STATRELATTINH, ObjectIdGetDatum(RelationGetRelid(table)),
		Int16GetDatum(number), BoolGetDatum(false));
	if (statistics == NULL || effort == EFFORT_SCAN)
		return lowest_in_rows(table, &key);
	common = lowest_in_statistics(statistics, STATISTIC_KIND_MCV, from);
	rare = lowest_in_statistics(statistics, STATISTIC_KIND_HISTOGRAM, from);
	return Min(common, rare);
}

static int64
lowest_in_child(Oid child, const char *name, int64 from, Effort effort)
{
	int64 lowest = NO_ID;

	/* A read must not wait for a partition that it may have pruned. */
	if (effort == EFFORT_SCAN)
		LockRelationOid(child, AccessShareLock);
	else if (!ConditionalLockRelationOid(child, AccessShareLock))
		return NO_ID;
	if (get_attnum(child, name) != InvalidAttrNumber)
		lowest = lowest_id(child, get_attnum(child, name), from, effort);
	UnlockRelationOid(child, AccessShareLock);
	return lowest;
}

/* Partitions by range of the column are in order, with any default one last.
 */
static int64
lowest_in_children(Relation table, AttrNumber number, int64 from,
				   Effort effort)
{
	char		*name = get_attname(RelationGetRelid(table), number, false);
	PartitionKey key = RelationGetPartitionKey(table);
	List		*children = NIL;
	Oid			 catch_all = InvalidOid;
	bool		 are_in_order = key != NULL &&
						key->strategy == PARTITION_STRATEGY_RANGE &&
						key->partattrs[0] == number;
	int64	  lowest = NO_ID;
	ListCell *cell;

	if (are_in_order)
	{
		PartitionDesc partitions = RelationGetPartitionDesc(table, true);

		for (int i = 0; i < partitions->nparts; i++)
			children = lappend_oid(children, partitions->oids[i]);
		catch_all = get_default_oid_from_partdesc(partitions);
	}
	else
		children = find_inheritance_children(RelationGetRelid(table), NoLock);

	foreach (cell, children)
	{
		int64 own = NO_ID;

		if (!are_in_order || lowest == NO_ID || lfirst_oid(cell) == catch_all)
			own = lowest_in_child(lfirst_oid(cell), name, from, effort);
		lowest = Min(lowest, own);
	}
	return lowest;
}

/* The caller has locked the table.  The column's type is bigint, or a domain.
 */
int64
lowest_id(Oid relid, AttrNumber number, int64 from, Effort effort)
{
	Relation table = relation_open(relid, NoLock);
	int64	 own = NO_ID;
	int64	 inherited = NO_ID;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (table->rd_rel->relkind == RELKIND_RELATION &&
		!RELATION_IS_OTHER_TEMP(table) &&
		(RelationIsPermanent(table) || !RecoveryInProgress()))
		own = lowest_in_table(table, number, from, effort);
	if (table->rd_rel->relhassubclass)
		inherited = lowest_in_children(table, number, from, effort);
	relation_close(table, NoLock);
	return Min(own, inherited);
}
