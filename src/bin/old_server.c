/*
 * old_server.c
 *		Reaching the old database while it is closed, and renaming it.
 *
 * PostgreSQL lets no session rename its own database, or forbid connections to
 * it.  So those steps run in another database of the old server.
 */
#include "old_server.h"

#include <stdio.h>
#include <string.h>

/*
 * Connects to another database of the old server, and returns false on
 * failure.  Like createdb, we try "postgres" and then "template1".
 */
static bool
try_connecting_beside(const Database *old, Database *beside)
{
	*beside = (Database){old->name, old->conninfo, "postgres"};
	if (strcmp(PQdb(old->connection), "postgres") != 0 && try_connect(beside))
		return true;
	beside->dbname = "template1";
	return try_connect(beside);
}

Database
connect_beside(const Database *old)
{
	Database beside;

	if (!try_connecting_beside(old, &beside))
		fail(
			"the cut-over needs the old server's database \"postgres\" or \"template1\" too: %s",
			PQerrorMessage(beside.connection));
	return beside;
}

/*
 * Connects to the old database, even if a cut-over has closed or renamed it.
 */
void
reach_old(Database *old)
{
	Database beside;

	if (try_connect(old))
		return;
	if (PQdb(old->connection) != NULL && try_connecting_beside(old, &beside))
	{
		const char *name = ask(&beside, "CALL pg_temp.make_reachable($1)",
							   PQdb(old->connection));

		if (name != NULL)
			old->dbname = strdup(name);
		PQfinish(beside.connection);
	}
	connect_to(old);
}

/*
 * Renames the old database, ends all its sessions including ours, and
 * reconnects.
 */
void
rename_old(Database *old, const char *name)
{
	Database beside = connect_beside(old);

	old->dbname = strdup(name);
	ask(&beside, "CALL pg_temp.rename_closed($1, $2)", PQdb(old->connection),
		name);
	PQfinish(beside.connection);
	connect_to(old);
}

/*
 * Tries to reopen the old database after a failure, and returns whether that
 * worked.  We use new connections, because our own may be busy or lost.
 */
bool
try_reopening(const Database *old)
{
	const char *name = PQdb(old->connection);
	Database	rescue = {old->name, old->conninfo, name};
	Database	beside;
	char		query[64];

	if (try_connecting_beside(old, &beside))
		PQexecParams(beside.connection,
					 "SELECT pg_temp.allow_connections($1, true)", 1, NULL,
					 &name, NULL, NULL, 0);
	PQfinish(beside.connection);

	snprintf(query, sizeof(query), "CALL pg_temp.reopen_after(%d, 0, true)",
			 PQbackendPID(old->connection));
	return try_connect(&rescue) &&
		   PQresultStatus(PQexec(rescue.connection, query)) ==
			   PGRES_COMMAND_OK;
}
