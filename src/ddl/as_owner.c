/*
 * as_owner.c
 *	  Running a check of src/sql/native/ddl.sql as the owner of its table.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/namespace.h"
#include "catalog/pg_class.h"
#include "catalog/pg_proc.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/syscache.h"

#include "ddl/as_owner.h"

/*
 * Calls a function of ddl.sql, whose first argument is a table.  The function
 * runs as the table's owner, just as an index build does.  That is because the
 * checks plan queries on the table, which can run the owner's functions.
 */
void
call_as_owner(const char *name, int nargs, const Oid *types,
			  const Datum *arguments)
{
	Oid check = GetSysCacheOid3(
		PROCNAMEARGSNSP, Anum_pg_proc_oid, CStringGetDatum(name),
		PointerGetDatum(buildoidvector(types, nargs)),
		ObjectIdGetDatum(get_namespace_oid("snowflake_catalog", true)));
	HeapTuple table = SearchSysCacheCopy1(RELOID, arguments[0]);
	int		  nesting;
	Oid		  caller;
	int		  context;

	if (table == NULL || !OidIsValid(check))
		return;
	nesting = NewGUCNestLevel();
	GetUserIdAndSecContext(&caller, &context);
	SetUserIdAndSecContext(((Form_pg_class) GETSTRUCT(table))->relowner,
						   context | SECURITY_RESTRICTED_OPERATION);
	if (nargs == 2)
		OidFunctionCall2(check, arguments[0], arguments[1]);
	else
		OidFunctionCall3(check, arguments[0], arguments[1], arguments[2]);
	AtEOXact_GUC(false, nesting);
	SetUserIdAndSecContext(caller, context);
}
