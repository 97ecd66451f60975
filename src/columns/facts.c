/*
 * facts.c
 *	  What feeds a column, as the catalog tells it.
 *
 * We read the catalog directly, so as to lock no table that the statement does
 * not use.  The answers are kept until any table, function or type changes.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "access/transam.h"
#include "catalog/indexing.h"
#include "catalog/partition.h"
#include "catalog/pg_attrdef.h"
#include "catalog/pg_constraint.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/hsearch.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "compat.h"
#include "columns/facts.h"

/* We follow a chain this far, which also ends a cycle of foreign keys. */
#define LONGEST_CHAIN 8

typedef struct ColumnKey
{
	Oid	  relid;
	int32 number;
} ColumnKey;

typedef struct Facts
{
	ColumnKey key;
	Minting	  minting;
} Facts;

static HTAB *cache;
static bool	 is_stale;

/* Returns the column's own default, or else its domain's, or else NULL. */
static Node *
default_of(Form_pg_attribute column)
{
	Relation	defaults;
	ScanKeyData keys[2];
	SysScanDesc scan;
	HeapTuple	tuple;
	Node	   *expression = NULL;
	bool		isnull;

	if (!column->atthasdef)
		return get_typdefault(column->atttypid);
	ScanKeyInit(&keys[0], Anum_pg_attrdef_adrelid, BTEqualStrategyNumber,
				F_OIDEQ, ObjectIdGetDatum(column->attrelid));
	ScanKeyInit(&keys[1], Anum_pg_attrdef_adnum, BTEqualStrategyNumber,
				F_INT2EQ, Int16GetDatum(column->attnum));
	defaults = table_open(AttrDefaultRelationId, AccessShareLock);
	scan = systable_beginscan(defaults, AttrDefaultIndexId, true, NULL,
							  lengthof(keys), keys);
	if ((tuple = systable_getnext(scan)) != NULL)
		expression = stringToNode(TextDatumGetCString(
			heap_getattr(tuple, Anum_pg_attrdef_adbin,
						 RelationGetDescr(defaults), &isnull)));
	systable_endscan(scan);
	table_close(defaults, AccessShareLock);
	return expression;
}

/*
 * Returns a column that this column references by a foreign key.  The result's
 * relid is InvalidOid if there is none.
 */
static ColumnKey
referenced_by(ColumnKey column)
{
	Relation  constraints = table_open(ConstraintRelationId, AccessShareLock);
	ColumnKey referenced = {InvalidOid};
	ScanKeyData key;
	SysScanDesc scan;
	HeapTuple	tuple;

	ScanKeyInit(&key, Anum_pg_constraint_conrelid, BTEqualStrategyNumber,
				F_OIDEQ, ObjectIdGetDatum(column.relid));
	scan = systable_beginscan(constraints, ConstraintRelidTypidNameIndexId,
							  true, NULL, 1, &key);
	while (!OidIsValid(referenced.relid) &&
		   (tuple = systable_getnext(scan)) != NULL)
	{
		Form_pg_constraint constraint = (Form_pg_constraint) GETSTRUCT(tuple);
		AttrNumber		   own[INDEX_MAX_KEYS];
		AttrNumber		   other[INDEX_MAX_KEYS];
		int				   count = 0;

		if (constraint->contype == CONSTRAINT_FOREIGN)
			foreign_key_columns(tuple, &count, own, other);
		for (int i = 0; i < count; i++)
		{
			if (own[i] == column.number &&
				(constraint->confrelid != column.relid || other[i] != own[i]))
				referenced = (ColumnKey){constraint->confrelid, other[i]};
		}
	}
	systable_endscan(scan);
	table_close(constraints, AccessShareLock);
	return referenced;
}

/*
 * Returns what feeds a column.  If the column neither mints nor uses a
 * sequence, we try the column that it references, or else the same column of
 * its partitioned table.
 */
static Minting
find_minting(ColumnKey key)
{
	for (int step = 0; step < LONGEST_CHAIN; step++)
	{
		HeapTuple tuple =
			SearchSysCacheCopyAttNum(key.relid, (int16) key.number);
		Form_pg_attribute column;
		Minting			  minting;

		if (tuple == NULL)
			break;
		column = (Form_pg_attribute) GETSTRUCT(tuple);
		minting = default_minting(default_of(column));
		minting.uses_sequence |= column->attidentity != 0;
		if (minting.mints || minting.uses_sequence)
			return minting;
		if (!OidIsValid((key = referenced_by(key)).relid) &&
			get_rel_relispartition(column->attrelid))
		{
			key.relid = get_partition_parent(column->attrelid, true);
			key.number = get_attnum(key.relid, NameStr(column->attname));
		}
	}
	return (Minting){0};
}

static void
on_relation_changed(Datum arg, Oid relid)
{
	is_stale = true;
}

static void
on_catalog_changed(Datum arg, SysCacheId cache_id, uint32 hash)
{
	is_stale = true;
}

Minting
column_minting(Oid relid, AttrNumber number)
{
	static bool is_registered = false;
	ColumnKey	key = {relid, number};
	Facts	   *facts;
	Minting		minting;

	if (!is_registered)
	{
		CacheRegisterRelcacheCallback(on_relation_changed, (Datum) 0);
		CacheRegisterSyscacheCallback(PROCOID, on_catalog_changed, (Datum) 0);
		CacheRegisterSyscacheCallback(TYPEOID, on_catalog_changed, (Datum) 0);
		is_registered = true;
	}
	if (is_stale || cache == NULL)
	{
		hash_destroy(cache);
		cache = NULL;
		cache = hash_create("snowflake_id columns", 16,
							&(HASHCTL){.keysize = sizeof(ColumnKey),
									   .entrysize = sizeof(Facts)},
							HASH_ELEM | HASH_BLOBS);
		is_stale = false;
	}
	if ((facts = hash_search(cache, &key, HASH_FIND, NULL)) != NULL)
		return facts->minting;

	minting = find_minting(key);
	facts = hash_search(cache, &key, HASH_ENTER, NULL);
	*facts = (Facts){key, minting};
	return minting;
}

/*
 * Returns a MintingColumn for each column that mints, except in temp tables.
 */
List *
minting_columns(void)
{
	Relation	attributes = table_open(AttributeRelationId, AccessShareLock);
	SysScanDesc scan =
		systable_beginscan(attributes, InvalidOid, false, NULL, 0, NULL);
	List	 *columns = NIL;
	HeapTuple tuple;

	while ((tuple = systable_getnext(scan)) != NULL)
	{
		Form_pg_attribute attribute = (Form_pg_attribute) GETSTRUCT(tuple);
		MintingColumn	  column = {attribute->attrelid, attribute->attnum};
		HeapTuple		  table;
		Form_pg_class	  form;

		CHECK_FOR_INTERRUPTS();
		if (!attribute->atthasdef && attribute->atttypid < FirstNormalObjectId)
			continue;
		table = SearchSysCacheCopy1(RELOID, ObjectIdGetDatum(column.relid));
		form = table != NULL ? (Form_pg_class) GETSTRUCT(table) : NULL;
		if (form == NULL || form->relpersistence == RELPERSISTENCE_TEMP ||
			(form->relkind != RELKIND_RELATION &&
			 form->relkind != RELKIND_PARTITIONED_TABLE))
			continue;
		column.minting = default_minting(default_of(attribute));
		if (column.minting.mints)
			columns = lappend(columns, memcpy(palloc(sizeof(column)), &column,
											  sizeof(column)));
	}
	systable_endscan(scan);
	table_close(attributes, AccessShareLock);
	return columns;
}
