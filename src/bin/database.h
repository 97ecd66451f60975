/*
 * database.h
 *		Talking to the two databases, and giving up.
 */
#ifndef SNOWFLAKE_DATABASE_H
#define SNOWFLAKE_DATABASE_H

#include <libpq-fe.h>
#include <stdbool.h>

#define PROGRAM "snowflake_convert_online"

typedef struct Database
{
	const char *name;	  /* "old" or "new" */
	const char *conninfo; /* as the user gave it */
	const char *dbname;	  /* replaces the one in conninfo, unless it is NULL */
	PGconn	   *connection;
	PGresult   *result; /* of the last query */
} Database;

extern _Noreturn void fail(const char *format, ...)
	__attribute__((format(printf, 1, 2)));
extern void catch_signals(void (*on_failure)(void));
extern void set_deadline(int seconds, const char *task);
extern void nap(int milliseconds);

extern void	 check_conninfo(const Database *database);
extern bool	 try_connect(Database *database);
extern void	 connect_to(Database *database);
extern char *reusable_conninfo(const Database *database, bool with_password);
extern char *pg_dump_version(void);
extern char *dump_schema(const Database *database);

/*
 * ask(database, query, parameters...) runs a query, and ends the program if
 * the query fails.  It returns the first column of the first row, or NULL.
 * That text is valid until the next query on the same database.
 */
#define ask(database, ...) \
	ask_with(database, (const char *[]){__VA_ARGS__}, \
			 sizeof((const char *[]){__VA_ARGS__}) / sizeof(const char *))
#define is_true(database, ...) (*ask(database, __VA_ARGS__) == 't')

extern const char *ask_with(Database *database, const char *const *texts,
							int count);

#endif /* SNOWFLAKE_DATABASE_H */
