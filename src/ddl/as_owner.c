/*
 * as_owner.c
 *	  Acting as the owner of a table.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_class.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/guc.h"
#include "utils/syscache.h"

#include "ddl/as_owner.h"

static Oid
owner_of(Oid relid)
{
	HeapTuple table = SearchSysCacheCopy1(RELOID, ObjectIdGetDatum(relid));

	if (table == NULL)
		elog(ERROR, "cache lookup failed for relation %u", relid);
	return ((Form_pg_class) GETSTRUCT(table))->relowner;
}

bool
caller_owns(Oid relid)
{
	return OidIsValid(relid) &&
		   has_privs_of_role(GetUserId(), owner_of(relid));
}

/*
 * Switches to the table's owner, in a way that the owner's code cannot undo.
 * If an error follows, aborting the transaction switches back.
 */
Caller
as_owner_begin(Oid relid)
{
	Caller caller = {.guc_nesting = NewGUCNestLevel()};

	GetUserIdAndSecContext(&caller.role, &caller.security_context);
	SetUserIdAndSecContext(owner_of(relid), caller.security_context |
												SECURITY_RESTRICTED_OPERATION);
	return caller;
}

void
as_owner_end(Caller caller)
{
	AtEOXact_GUC(false, caller.guc_nesting);
	SetUserIdAndSecContext(caller.role, caller.security_context);
}
