/*
 * database.c
 *		Talking to the two databases, and giving up.
 *
 * Any error, signal or timeout ends the program through fail().  No message
 * here shows a connection string or a statement, since either may hold a
 * password.
 */
#include "database.h"

#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The SQL files of this folder, which the makefile turns into a string. */
extern const char routines[];

/*
 * These settings override those of the database and the role.  We pass them to
 * pg_dump and to the replication connection too.
 */
static const char session_options[] =
	"-c role=none -c search_path=pg_catalog,pg_temp -c standard_conforming_strings=on"
	" -c statement_timeout=0 -c lock_timeout=0 -c idle_in_transaction_session_timeout=0"
	" -c idle_session_timeout=0 -c synchronous_commit=on -c client_min_messages=warning"
	" -c default_transaction_read_only=off -c default_transaction_isolation=read\\ committed"
	" -c DateStyle=ISO -c IntervalStyle=postgres -c extra_float_digits=3 -c array_nulls=on"
	" -c quote_all_identifiers=off -c client_connection_check_interval=0";

static const char *const kept_options[] = {
	"hostaddr", "sslmode",	  "sslrootcert",	 "sslcrl", "sslcert",
	"sslkey",	"gssencmode", "channel_binding", NULL};

static volatile sig_atomic_t caught_signal;
static const char			*timed_task;

/*
 * fail() calls this to clean up.  An atexit handler could not connect to a
 * server, because OpenSSL would have shut down by then.
 */
static void (*failure_hook)(void);

void
fail(const char *format, ...)
{
	va_list arguments;

	fputs(PROGRAM ": error: ", stderr);
	va_start(arguments, format);
	vfprintf(stderr, format, arguments);
	va_end(arguments);
	fputc('\n', stderr);
	if (failure_hook != NULL)
		failure_hook();
	exit(EXIT_FAILURE);
}

static void
note_signal(int number)
{
	caught_signal = number;
}

void
catch_signals(void (*on_failure)(void))
{
	/* With no SA_RESTART, a signal ends whichever system call is waiting. */
	struct sigaction action = {.sa_handler = note_signal};

	failure_hook = on_failure;
	sigaction(SIGINT, &action, NULL);
	sigaction(SIGTERM, &action, NULL);
	sigaction(SIGALRM, &action, NULL);
}

static void
heed_signals(void)
{
	if (caught_signal == SIGALRM)
		fail("timed out while %s", timed_task);
	if (caught_signal != 0)
		fail("interrupted");
}

/*
 * Sets a deadline for "task", which a timeout names.  Zero seconds means none.
 */
void
set_deadline(int seconds, const char *task)
{
	timed_task = task;
	alarm(seconds);
	if (caught_signal == SIGALRM)
		caught_signal = 0;
}

void
nap(int milliseconds)
{
	poll(NULL, 0, milliseconds);
	heed_signals();
}

/*
 * Refuses a malformed connection string before libpq can show a password in an
 * error.  libpq quotes a string that it cannot parse.  It also takes a
 * mistyped URI for a database's name, and takes part of a password that
 * contains "@" or "/" for a host's name.
 */
void
check_conninfo(const Database *database)
{
	const char		 *text = database->conninfo;
	const char		 *last_at = strrchr(text, '@');
	PQconninfoOption *options = PQconninfoParse(text, NULL);
	bool			  is_bare_name = strpbrk(text, "=:@") == NULL;

	if (options == NULL && !is_bare_name)
		fail("--%s is not a valid connection string", database->name);
	PQconninfoFree(options);

	if (strncmp(text, "postgresql://", 13) == 0 ||
		strncmp(text, "postgres://", 11) == 0)
		if (last_at != NULL && last_at != strpbrk(strchr(text, '/') + 2, "@/"))
			fail(
				"in the URI for --%s, write a password's @ as %%40, and its / as %%2F",
				database->name);
}

/* Prints our routines' RAISE INFO as output, and other notices as warnings. */
static void
show_notice(void *unused, const PGresult *notice)
{
	const char *message = PQresultErrorField(notice, PG_DIAG_MESSAGE_PRIMARY);

	if (strcmp(PQresultErrorField(notice, PG_DIAG_SEVERITY_NONLOCALIZED),
			   "INFO") == 0)
		puts(message);
	else
		fprintf(stderr, PROGRAM ": warning: %s\n", message);
}

/* Connects, and creates our routines in pg_temp.  Returns false on failure. */
bool
try_connect(Database *database)
{
	const char *keywords[] = {
		"connect_timeout", "dbname",		   "dbname", "options",
		"client_encoding", "application_name", NULL};
	const char *values[] = {"10",
							database->conninfo,
							database->dbname,
							session_options,
							"UTF8",
							PROGRAM,
							NULL};

	database->connection = PQconnectdbParams(keywords, values, true);
	if (PQstatus(database->connection) != CONNECTION_OK)
		return false;
	PQsetNoticeReceiver(database->connection, show_notice, NULL);
	PQsetErrorContextVisibility(database->connection, PQSHOW_CONTEXT_NEVER);
	database->result = PQexec(database->connection, routines);
	return PQresultStatus(database->result) == PGRES_COMMAND_OK;
}

void
connect_to(Database *database)
{
	if (!try_connect(database))
		fail("cannot use the %s database: %s", database->name,
			 PQerrorMessage(database->connection));
}

static void
write_option(FILE *out, const char *keyword, const char *value)
{
	fprintf(out, "%s='", keyword);
	for (; *value != '\0'; value++)
		fprintf(out, strchr("'\\", *value) != NULL ? "\\%c" : "%c", *value);
	fputs("' ", out);
}

/*
 * Returns a malloc'd connection string that spells out our connection, for a
 * process that lacks our environment, service file and password file.
 *
 * Besides the host, port, user and database, the string has our session
 * settings and the options in kept_options, which route or secure a
 * connection.  We leave the rest out, because the other process may use an
 * older libpq, which would reject an option that it does not know.
 */
char *
reusable_conninfo(const Database *database, bool with_password)
{
	PGconn			 *connection = database->connection;
	PQconninfoOption *options = PQconninfo(connection);
	char			  settings[sizeof(session_options) + 32];
	char			 *text;
	size_t			  length;
	FILE			 *out = open_memstream(&text, &length);

	if (options == NULL || out == NULL)
		fail("out of memory");
	for (PQconninfoOption *option = options; option->keyword != NULL; option++)
		for (const char *const *kept = kept_options; *kept != NULL; kept++)
			if (option->val != NULL && strcmp(option->keyword, *kept) == 0)
				write_option(out, option->keyword, option->val);
	write_option(out, "host", PQhost(connection));
	write_option(out, "port", PQport(connection));
	write_option(out, "user", PQuser(connection));
	write_option(out, "dbname", PQdb(connection));
	snprintf(settings, sizeof(settings), "%s%s", session_options,
			 PQserverVersion(connection) >= 170000 ?
				 " -c transaction_timeout=0" :
				 "");
	write_option(out, "options", settings);
	if (with_password && PQconnectionUsedPassword(connection))
		write_option(out, "password", PQpass(connection));
	PQconninfoFree(options);
	fclose(out);
	return text;
}

/* Prefer the pg_dump that is installed beside this program. */
#define PG_DUMP "PATH=$SNOWFLAKE_BINDIR:$PATH; exec pg_dump "

/*
 * Runs a shell command, and returns its output in malloc'd memory.  Callers
 * pass any variable text in the environment, so that the shell cannot run it.
 */
static char *
output_of(const char *command)
{
	char   *text = NULL;
	size_t	room = 0;
	ssize_t length;
	FILE   *output;

	setenv("SNOWFLAKE_BINDIR", BINDIR, true);

	/* NOLINTNEXTLINE(cert-env33-c) */
	output = popen(command, "r");
	if (output == NULL)
		fail("cannot run pg_dump");
	length = getdelim(&text, &room, '\0', output);
	heed_signals();
	if (pclose(output) != 0 || length < 0)
		fail("pg_dump failed");
	return text;
}

char *
pg_dump_version(void)
{
	return output_of(PG_DUMP "--version");
}

char *
dump_schema(const Database *database)
{
	char *conninfo = reusable_conninfo(database, false);
	char *dump;

	setenv("SNOWFLAKE_CONNINFO", conninfo, true);
	setenv("PGPASSWORD", PQpass(database->connection), true);
	dump = output_of(
		PG_DUMP
		"--schema-only --encoding=UTF8 --no-publications --no-subscriptions"
		" --no-password --dbname=\"$SNOWFLAKE_CONNINFO\"");
	unsetenv("PGPASSWORD");
	free(conninfo);
	return dump;
}

static _Noreturn void
fail_query(const Database *database)
{
	const char *message =
		PQresultErrorField(database->result, PG_DIAG_MESSAGE_PRIMARY);
	const char *detail =
		PQresultErrorField(database->result, PG_DIAG_MESSAGE_DETAIL);
	const char *hint =
		PQresultErrorField(database->result, PG_DIAG_MESSAGE_HINT);

	if (message == NULL || PQstatus(database->connection) != CONNECTION_OK)
		fail("lost the %s database: %s", database->name,
			 PQerrorMessage(database->connection));
	fail("%s%s%s%s%s", message, detail != NULL ? "\n" : "",
		 detail != NULL ? detail : "", hint != NULL ? "\n" : "",
		 hint != NULL ? hint : "");
}

const char *
ask_with(Database *database, const char *const *texts, int count)
{
	PGconn		 *connection = database->connection;
	struct pollfd input = {.fd = PQsocket(connection), .events = POLLIN};
	PGresult	 *previous = database->result;

	/* Free the previous result only after sending; it may hold a parameter. */
	heed_signals();
	PQsendQueryParams(connection, texts[0], count - 1, NULL, texts + 1, NULL,
					  NULL, 0);
	PQclear(previous);

	/* Poll with a timeout, in case a signal came just before the wait. */
	while (PQconsumeInput(connection) && PQisBusy(connection))
	{
		poll(&input, 1, 100);
		heed_signals();
	}
	database->result = PQgetResult(connection);
	PQclear(PQgetResult(connection));

	if (PQresultStatus(database->result) == PGRES_COMMAND_OK)
		return NULL;
	if (PQresultStatus(database->result) != PGRES_TUPLES_OK)
		fail_query(database);
	if (PQntuples(database->result) == 0 ||
		PQgetisnull(database->result, 0, 0))
		return NULL;
	return PQgetvalue(database->result, 0, 0);
}
