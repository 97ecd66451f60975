/*
 * citus.c
 *	  Which node of a Citus cluster this database is, if any.
 *
 * Citus copies a column's default to every node, and evaluates it wherever the
 * row is made.  So each node needs a shard of its own.  It has a group number,
 * 0 on the coordinator, that its standbys share and that is never given out
 * again.  The shard follows from that with no coordination.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/pg_namespace.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "generator/citus.h"

/*
 * The coordinator's shard.  It is above the numbers that people write as
 * literals, yet leaves a layout with 10 shard bits room for 511 workers.
 * Servers of different releases mint side by side, so it can never change.
 */
#define FIRST_NODE_SHARD 512

/* The integer in the first column of a catalog's first row, or -1. */
static int32
read_first_number(Oid relid)
{
	Relation	table = table_open(relid, AccessShareLock);
	SysScanDesc scan =
		systable_beginscan(table, InvalidOid, false, NULL, 0, NULL);
	HeapTuple tuple = systable_getnext(scan);
	bool	  null;
	int32	  number = tuple ? DatumGetInt32(heap_getattr(
								   tuple, 1, RelationGetDescr(table), &null)) :
							   -1;

	systable_endscan(scan);
	table_close(table, AccessShareLock);
	return number;
}

/*
 * A worker that is not sent the cluster's metadata keeps group 0, as if it
 * were the coordinator.  It shows by getting work from a cluster of which it
 * knows no node.
 */
static bool
is_unnumbered_worker(void)
{
	static const char prefix[] = "citus_internal";

	return strncmp(application_name, prefix, strlen(prefix)) == 0 &&
		   read_first_number(
			   get_relname_relid("pg_dist_node", PG_CATALOG_NAMESPACE)) < 0;
}

CitusNode
citus_read(void)
{
	Oid relid = get_relname_relid("pg_dist_local_group", PG_CATALOG_NAMESPACE);
	int32 group;

	if (!OidIsValid(relid))
		return (CitusNode){InvalidOid, false, NO_SHARD};

	/* The table is empty in the middle of pg_upgrade. */
	group = read_first_number(relid);
	if (group < 0 || group > PG_INT32_MAX - FIRST_NODE_SHARD ||
		(group == 0 && is_unnumbered_worker()))
		return (CitusNode){relid, true, NO_SHARD};
	return (CitusNode){relid, group > 0, FIRST_NODE_SHARD + group};
}
