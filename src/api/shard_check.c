/*
 * shard_check.c
 *	  What is wrong with the local shard, for the status.
 *
 * Each function returns a phrase, or NULL.  Both are for a database without
 * grants, where generator/local_shard.c takes the shard from Citus or from the
 * setting.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/indexing.h"
#include "catalog/pg_attrdef.h"
#include "catalog/pg_depend.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/syscache.h"

#include "api/shard_check.h"
#include "generator/citus.h"
#include "generator/settings.h"

/*
 * Does the default of a column or a domain call this function?  It may do so
 * through others whose bodies the server has parsed, as next_snowflake_id()
 * is.
 */
static bool
is_used_by_default(Oid function)
{
	Relation depend = table_open(DependRelationId, AccessShareLock);
	List	*functions = list_make1_oid(function);
	bool	 used = false;

	for (int i = 0; i < list_length(functions) && !used; i++)
	{
		ScanKeyData keys[2];
		SysScanDesc scan;
		HeapTuple	tuple;

		ScanKeyInit(&keys[0], Anum_pg_depend_refclassid, BTEqualStrategyNumber,
					F_OIDEQ, ObjectIdGetDatum(ProcedureRelationId));
		ScanKeyInit(&keys[1], Anum_pg_depend_refobjid, BTEqualStrategyNumber,
					F_OIDEQ, ObjectIdGetDatum(list_nth_oid(functions, i)));
		scan = systable_beginscan(depend, DependReferenceIndexId, true, NULL,
								  lengthof(keys), keys);
		while (!used && HeapTupleIsValid(tuple = systable_getnext(scan)))
		{
			Form_pg_depend user = (Form_pg_depend) GETSTRUCT(tuple);

			used = user->classid == AttrDefaultRelationId ||
				   user->classid == TypeRelationId;
			if (user->classid == ProcedureRelationId)
				functions = list_append_unique_oid(functions, user->objid);
		}
		systable_endscan(scan);
	}
	table_close(depend, AccessShareLock);
	return used;
}

/* "schema" is the one that holds the extension's functions. */
const char *
shard_check_missing(Oid schema)
{
	CitusNode citus = citus_read();
	bool	  has_citus = OidIsValid(citus.relid);
	Oid		  function;

	if (has_citus ? citus.shard != NO_SHARD : setting_shard >= 0)
		return NULL;

	function = GetSysCacheOid3(PROCNAMEARGSNSP, Anum_pg_proc_oid,
							   CStringGetDatum("snowflake_local_shard"),
							   PointerGetDatum(buildoidvector(NULL, 0)),
							   ObjectIdGetDatum(schema));
	if (!OidIsValid(function) || !is_used_by_default(function))
		return NULL;
	return has_citus ?
			   "defaults need a local shard, and Citus has not given this node a number" :
			   "defaults need a local shard, and snowflake_id.shard is not set";
}

const char *
shard_check_overridden(void)
{
	CitusNode citus = citus_read();

	if (citus.shard == NO_SHARD || setting_shard < 0 ||
		setting_shard == citus.shard)
		return NULL;
	return psprintf(
		"Citus overrides snowflake_id.shard: this node mints shard %d, not %d",
		citus.shard, setting_shard);
}
