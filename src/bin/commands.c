/*
 * commands.c
 *		The program's four commands.
 *
 * The steps themselves are SQL routines, in the files beside this one.  Each
 * step is one transaction, and does nothing if it was done before.  This file
 * runs the steps in order, and passes results from one database to the other.
 */
#include "commands.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "old_server.h"

/* The copy is nearly caught up if a commit reaches it in this time. */
#define NEARLY_CAUGHT_UP_SECONDS 0.5

static Database *const old = &options.old;
static Database *const new = &options.new;

/*
 * True while the old database may be closed and the new one is not yet open.
 */
static bool must_reopen = false;

static double
seconds_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double) now.tv_sec + (double) now.tv_nsec / 1e9;
}

static void
cancel_query(const Database *database)
{
	char message[256];

	if (PQtransactionStatus(database->connection) == PQTRANS_ACTIVE)
		PQcancel(PQgetCancel(database->connection), message, sizeof(message));
}

/*
 * Tries repeatedly to open the old database, since its server may be
 * restarting.  We print the advice first, in case an attempt hangs.
 */
static void
reopen_after_failure(void)
{
	fputs(
		"Opening the old database again. Until that succeeds, both databases are closed.\n"
		"If it does not, then once the old server is back, open the old database with:\n"
		"  " PROGRAM " abort --old ... --new ...\n"
		"Or run cut-over again, to open the new one.\n",
		stderr);
	for (int tries = 0; tries < 20; tries++)
	{
		if (try_reopening(old))
		{
			fputs("The old database is open again.\n", stderr);
			return;
		}
		sleep(1);
	}
	fputs("The old server cannot be reached, so both databases stay closed.\n",
		  stderr);
}

/* Runs after a failure.  The alarms kill us if a server stops answering. */
void
clean_up(void)
{
	signal(SIGALRM, SIG_DFL);
	alarm(60);
	if (must_reopen)
		reopen_after_failure();
	alarm(5);
	cancel_query(old);
	cancel_query(new);
}

static void
claim(Database *database)
{
	ask(database, "SELECT pg_temp.claim($1)", database->name);
}

/*
 * Renames the closed database.  "which" is "name" for its original name, or
 * "new_name" for the name that it gets after the cut-over.
 */
static void
give_name(const char *which)
{
	const char *name = ask(old, "SELECT pg_temp.other_name($1)", which);

	if (name == NULL)
		return;
	rename_old(old, name);
	claim(old);
}

static void
reopen_old(void)
{
	give_name("name");
	ask(old, "CALL pg_temp.reopen(even_if_replaced => true)");
}

static void
make_copy(void)
{
	char	   *conninfo = reusable_conninfo(old, true);
	const char *description = ask(old, "SELECT pg_temp.describe()");
	char	   *dump_version = pg_dump_version();
	char	   *dump;

	ask(new, "SELECT pg_temp.check_both($1, $2, $3, $4, $5)", description,
		conninfo, options.plain_script, EXTVERSION, dump_version);
	PQfinish(connect_beside(old).connection);
	ask(new, "SELECT pg_temp.warn_of_losses($1)", description);
	puts("Making the converted copy.");
	dump = dump_schema(old);
	ask(new, "SELECT pg_temp.make_copy($1, $2, $3, $4)", description, conninfo,
		options.plain_script, dump);
	free(dump);
	free(dump_version);
	free(conninfo);
}

/* Checks that the old database's schema has not changed.  Frees the dump. */
static void
check_schema(char *dump)
{
	const char *stamps =
		ask(new, "SELECT stamps FROM snowflake_convert_online.state");

	ask(new, "SELECT pg_temp.check_schema($1, $2)", dump,
		ask(old, "SELECT pg_temp.changed_columns($1)", stamps));
	free(dump);
}

static void
check_subscribed(void)
{
	ask(new, "SELECT pg_temp.check_subscribed($1)",
		ask(old, "SELECT pg_temp.progress()"));
}

static void
show_progress(void)
{
	ask(new, "SELECT pg_temp.show_progress($1)",
		ask(old, "SELECT pg_temp.progress()"));
}

/*
 * Waits until the copy has all that the old database has committed.  Meanwhile
 * we repeat the query "watch", which fails if the replication workers do.
 *
 * We commit a message of our own.  That flushes the earlier commits, and gives
 * us a position in the WAL after all of them.
 */
static void
catch_up(const char *watch)
{
	const char *marker = ask(
		old,
		"SELECT pg_logical_emit_message(true, 'snowflake_convert_online', '')");

	while (!is_true(new, "SELECT pg_temp.has_received($1)", marker))
	{
		ask(new, watch);
		nap(5);
	}
}

static void
await_steady_workers(void)
{
	while (!is_true(new, "SELECT pg_temp.watch_workers()"))
		nap(100);
}

static void
carry_mark(void)
{
	ask(new, "SELECT pg_temp.advance_to($1)",
		ask(old, "SELECT pg_temp.mark()"));
}

void
command_prepare(void)
{
	reach_old(old);
	connect_to(new);
	for (const char **schema = options.schemas; *schema != NULL; schema++)
		ask(new, "INSERT INTO pg_temp.schemas VALUES ($1)", *schema);
	for (const char **table = options.tables; *table != NULL; table++)
		ask(new, "INSERT INTO pg_temp.tables VALUES ($1)", *table);
	ask(new, "INSERT INTO pg_temp.request VALUES ($1, $2, $3)", options.shard,
		options.layout, options.plain_script != NULL ? "true" : "false");
	ask(old, "SELECT pg_temp.lock_out_other_runs('old')");
	ask(new, "SELECT pg_temp.lock_out_other_runs('new')");

	if (is_true(new, "SELECT pg_temp.is_copy()"))
	{
		ask(new, "SELECT pg_temp.check_request($1)",
			ask(old, "SELECT pg_temp.identity()"));
		check_schema(dump_schema(old));
	}
	else
		make_copy();
	ask(new, "SELECT pg_temp.show_warnings()");

	/*
	 * Set up replication only if no table has begun to fill.  After that, a
	 * new slot would miss changes to the table.
	 */
	if (!is_true(new, "SELECT pg_temp.has_begun()"))
	{
		ask(old, "SELECT pg_temp.publish($1)",
			ask(new, "SELECT pg_temp.subscriber()"));
		puts("Waiting for the old server's open transactions to end.");
		ask(old,
			"SELECT pg_create_logical_replication_slot(slot, 'pgoutput') FROM missing_slot");
		ask(new, "ALTER SUBSCRIPTION snowflake_convert_online ENABLE");
		ask(new,
			"ALTER SUBSCRIPTION snowflake_convert_online REFRESH PUBLICATION");
	}
	check_subscribed();
	for (int round = 0; !is_true(new, "SELECT pg_temp.is_filled()"); round++)
	{
		if (round % 25 == 0)
			show_progress();
		nap(200);
	}
	show_progress();

	ask(new, "SELECT pg_temp.check_keys()");
	puts("Analyzing, and refreshing materialized views.");
	ask(new, "ANALYZE");
	ask(new, "SELECT pg_temp.refresh_views($1)",
		ask(old, "SELECT pg_temp.describe()"));
	ask(new, "UPDATE snowflake_convert_online.state SET is_ready = true");
	puts(
		"The copy is filled, and follows the old database. Next, run cut-over.");
}

static bool
is_cut_over(void)
{
	return !is_true(new, "SELECT pg_temp.is_copy()") &&
		   is_true(old, "SELECT pg_temp.is_replaced_by($1)",
				   ask(new, "SELECT pg_temp.identity()"));
}

void
command_status(void)
{
	reach_old(old);
	connect_to(new);
	ask(old, "SELECT pg_temp.require_superuser('old')");
	ask(new, "SELECT pg_temp.require_superuser('new')");
	if (is_cut_over())
	{
		puts("The cut-over is done.");
		return;
	}

	ask(old, "SELECT pg_temp.warn_if_closed()");
	ask(new, "SELECT pg_temp.require_copy($1, 'begun')",
		ask(old, "SELECT pg_temp.identity()"));
	show_progress();
	check_subscribed();
	await_steady_workers();
	check_schema(dump_schema(old));
	puts(is_true(new, "SELECT is_ready FROM snowflake_convert_online.state") ?
			 "The copy is ready for cut-over." :
			 "Replication is running, but prepare has not finished.");
}

/* Does every check and step that can be done while the application runs. */
static void
get_ready(void)
{
	char   seconds[16];
	double began;

	ask(new, "SELECT pg_temp.require_copy($1, 'ready')",
		ask(old, "SELECT pg_temp.identity()"));
	reopen_old();
	ask(old, "SELECT pg_temp.check_closable()");
	check_subscribed();
	await_steady_workers();
	set_deadline(options.timeout,
				 "reading the schema; the old database was not closed");
	check_schema(dump_schema(old));

	/* The next steps have no deadline, except on their waits for locks. */
	set_deadline(0, NULL);
	snprintf(seconds, sizeof(seconds), "%ds", options.timeout);
	ask(new, "SELECT set_config('lock_timeout', $1, false)", seconds);
	ask(new, "SELECT pg_temp.warn_of_losses($1), pg_temp.carry_changes($1)",
		ask(old, "SELECT pg_temp.describe()"));
	ask(new, "SELECT pg_temp.check_keys()");
	ask(new, "SELECT pg_temp.refresh_views($1)",
		ask(old, "SELECT pg_temp.describe()"));

	set_deadline(options.timeout,
				 "the copy was catching up; the old database was not closed");
	carry_mark();
	do
	{
		began = seconds_now();
		catch_up("SELECT pg_temp.watch_workers()");
	} while (seconds_now() - began > NEARLY_CAUGHT_UP_SECONDS);
}

static void
expel_sessions(void)
{
	while (is_true(old, "SELECT pg_temp.expel(since => '-infinity')"))
		nap(2);
}

/*
 * Closes the old database, finishes the copy, and opens the new database.
 *
 * A second connection, the guard, waits in the server for our first connection
 * to end.  It then reopens the old database, unless the cut-over has replaced
 * that.  So the old database is reopened even if we are killed.
 */
static void
switch_databases(void)
{
	Database guard = {old->name, old->conninfo, old->dbname};
	Database beside = connect_beside(old);
	char	*dump;
	char	 query[64];
	double	 began;

	connect_to(&guard);
	snprintf(query, sizeof(query), "CALL pg_temp.reopen_after(%d, %d, false)",
			 PQbackendPID(old->connection), options.timeout + 1);
	PQsendQuery(guard.connection, query);
	set_deadline(options.timeout, "finishing the copy");
	puts("Closing the old database.");
	began = seconds_now();
	must_reopen = true;

	ask(old, "SELECT pg_temp.close()");
	expel_sessions();
	dump = dump_schema(old);
	ask(&beside, "SELECT pg_temp.allow_connections($1, false)",
		PQdb(old->connection));
	expel_sessions();
	ask(old, "SELECT pg_temp.check_closable()");
	check_schema(dump);
	catch_up("SELECT pg_temp.watch_workers(patience => '0')");
	carry_mark();

	/*
	 * Send COMMIT separately.  Otherwise this step could go on running after
	 * we have exited, and commit.
	 */
	ask(new, "BEGIN");
	ask(new, "SELECT pg_temp.finish_copy($1)",
		ask(old, "SELECT pg_temp.last_facts()"));
	signal(SIGINT, SIG_IGN);
	signal(SIGTERM, SIG_IGN);

	/*
	 * Close the old database for good before the new one opens.  If we are
	 * killed in between, neither database is open, which is safer than both.
	 */
	ask(old, "SELECT pg_temp.stay_closed($1)",
		ask(new, "SELECT pg_temp.identity()"));
	ask(new, "COMMIT");
	must_reopen = false;
	set_deadline(0, NULL);
	printf("The new database opened after %.2f s.\n", seconds_now() - began);
	PQfinish(beside.connection);
}

static void
unpublish(void)
{
	while (!is_true(old, "SELECT pg_temp.unpublish()"))
		nap(2);
}

void
command_cut_over(void)
{
	reach_old(old);
	claim(old);
	connect_to(new);
	claim(new);
	if (!is_cut_over())
	{
		get_ready();
		switch_databases();
	}
	puts("The cut-over is done. Point the application at the new database.");
	ask(new, "SELECT pg_temp.unsubscribe()");
	unpublish();
	give_name("new_name");
	printf("The old database is now named \"%s\".\n", PQdb(old->connection));
}

/* Stops pg_cron's jobs in the new database, where a cut-over started them. */
static void
stop_new_jobs(void)
{
	const char *replaced_by = ask(
		old,
		"SELECT pg_temp.closure() ->> 'replaced_by' WHERE pg_temp.has_cron()");

	if (replaced_by == NULL)
		return;
	if (try_connect(new))
		ask(new, "SELECT pg_temp.stop_jobs($1)", replaced_by);
	else
		fputs(
			PROGRAM
			": warning: the new database is out of reach, so stop pg_cron's jobs there yourself\n",
			stderr);
}

/*
 * We deal with the old database first, since the new one may be unreachable.
 */
void
command_abort(void)
{
	reach_old(old);
	claim(old);
	ask(old, "SELECT pg_temp.check_abortable()");
	stop_new_jobs();
	reopen_old();
	unpublish();
	puts("The old database is open, and is not being replicated.");
	ask(old, "SELECT pg_temp.await_launcher()");

	connect_to(new);
	claim(new);
	ask(new, "SELECT pg_temp.abandon_copy($1)",
		ask(old, "SELECT pg_temp.identity()"));
	ask(new, "SELECT pg_temp.unsubscribe()");
}
