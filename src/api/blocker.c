/*
 * blocker.c
 *	  Naming whoever keeps a table's lock from being granted.
 */
#include "postgres.h"

#include "catalog/pg_namespace.h"
#include "executor/spi.h"
#include "miscadmin.h"
#include "storage/lock.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "api/blocker.h"
#include "compat.h"

/* Returns a prepared transaction's quoted name, or failing that its XID. */
static char *
name_prepared_transaction(TransactionId xid)
{
	MemoryContext caller = CurrentMemoryContext;
	char		 *name = psprintf("%u", xid);

	if (pg_class_aclcheck(
			get_relname_relid("pg_prepared_xacts", PG_CATALOG_NAMESPACE),
			GetUserId(), ACL_SELECT) != ACLCHECK_OK)
		return name;

	SPI_connect();
	SPI_execute(
		psprintf(
			"SELECT gid FROM pg_catalog.pg_prepared_xacts WHERE transaction OPERATOR(pg_catalog.=) '%u'",
			xid),
		true, 1);
	if (SPI_processed > 0)
		name = MemoryContextStrdup(
			caller, quote_literal_cstr(SPI_getvalue(
						SPI_tuptable->vals[0], SPI_tuptable->tupdesc, 1)));
	SPI_finish();
	return name;
}

/*
 * Returns a phrase that names a lock's holder.  A prepared transaction has no
 * process, so we identify it by the lock that it holds on its own XID.
 */
static const char *
name_holder(const LockData *data, const LockInstanceData *holder)
{
	if (holder->pid != 0)
		return psprintf("process %d", holder->pid);
	for (int i = 0; i < data->nelements; i++)
	{
		const LockInstanceData *lock = &data->locks[i];

		if (lock->locktag.locktag_type == LOCKTAG_TRANSACTION &&
			lock->pid == 0 && locks_share_transaction(lock, holder))
			return psprintf(
				"prepared transaction %s",
				name_prepared_transaction(lock->locktag.locktag_field1));
	}
	return "a prepared transaction";
}

/*
 * Returns a lock on the table that conflicts with the wanted mode, or NULL.
 * "awaited" selects requests in the queue rather than locks that are held.
 * The locks of process "wanted_by" are ignored.
 */
static const LockInstanceData *
find_conflict(const LockData *data, Oid relid, LOCKMODE wanted, int wanted_by,
			  bool awaited)
{
	LOCKTAG	 tag;
	LOCKMASK conflicts;

	SET_LOCKTAG_RELATION(tag, MyDatabaseId, relid);
	conflicts = GetLockTagsMethodTable(&tag)->conflictTab[wanted];
	for (int i = 0; i < data->nelements; i++)
	{
		const LockInstanceData *lock = &data->locks[i];

		if (memcmp(&lock->locktag, &tag, sizeof(tag)) == 0 &&
			lock->pid != wanted_by &&
			((awaited ? LOCKBIT_ON(lock->waitLockMode) : lock->holdMask) &
			 conflicts) != 0)
			return lock;
	}
	return NULL;
}

/*
 * Returns a phrase such as "process 12", or NULL if the lock is free by now.
 */
const char *
blocker_describe(Oid relid, LOCKMODE wanted)
{
	const LockData		   *data = GetLockStatusData();
	const LockInstanceData *holder =
		find_conflict(data, relid, wanted, MyProcPid, false);
	const LockInstanceData *waiter;

	if (holder != NULL)
		return name_holder(data, holder);

	/* A request can also be stuck in the queue behind a stronger one. */
	if ((waiter = find_conflict(data, relid, wanted, MyProcPid, true)) == NULL)
		return NULL;
	holder =
		find_conflict(data, relid, waiter->waitLockMode, waiter->pid, false);
	return psprintf("process %d, which waits for %s", waiter->pid,
					holder ? name_holder(data, holder) : "another");
}
