/*
 * citus.c
 *	  Which node of a Citus cluster this database is, if any.
 *
 * Citus copies a column's default to every node, and evaluates the default
 * wherever the row is made.  So each node needs a shard of its own.  We derive
 * that shard from the node's group number, which needs no coordination.  The
 * group number is 0 on the coordinator, is shared by a node's standbys, and is
 * never given out again.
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
 * The shard of Citus's coordinator; a worker adds its group number.  The value
 * is above the shards that people write as literals, yet a layout with 10
 * shard bits still has room for 511 workers.  It can never change, because
 * servers of different releases mint side by side.
 */
#define FIRST_NODE_SHARD 512

/* Returns the first column of a catalog's first row, or -1 if it is empty. */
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
 * Returns true on a worker that Citus has not sent the cluster's metadata.
 * Such a worker keeps group 0, as if it were the coordinator.  We recognize it
 * because the connection comes from Citus although pg_dist_node is empty.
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
