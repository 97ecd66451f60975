/*
 * remote.c
 *	  Searching a column that has rows on another server.
 *
 * columns/probe.c reads a table directly, which it cannot do for a foreign
 * table.  So we run a query, but only once the local tables have not settled a
 * check.
 */
#include "postgres.h"

#include "catalog/pg_class.h"
#include "catalog/pg_inherits.h"
#include "executor/spi.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"

#include "planner/undated/check.h"

static bool
has_foreign_rows(Oid relid)
{
	ListCell *cell;

	foreach (cell, find_all_inheritors(relid, NoLock, NULL))
	{
		if (get_rel_relkind(lfirst_oid(cell)) == RELKIND_FOREIGN_TABLE)
			return true;
	}
	return false;
}

static bool
query_least(const CheckHeader *column, int64 from, int64 to, int64 *least)
{
	const char *name =
		quote_identifier(get_attname(column->relid, column->number, false));
	const char *table = quote_qualified_identifier(
		get_namespace_name(get_rel_namespace(column->relid)),
		get_rel_name(column->relid));
	bool is_found;
	bool isnull;

	SPI_connect();
	if (SPI_execute(
			psprintf(
				"SELECT t.%s::bigint FROM %s t WHERE t.%s BETWEEN " INT64_FORMAT
				" AND " INT64_FORMAT " ORDER BY t.%s LIMIT 1",
				name, table, name, from, to, name),
			true, 0) != SPI_OK_SELECT)
		elog(ERROR, "could not search table %s", table);
	is_found = SPI_processed > 0;
	if (is_found)
		*least = DatumGetInt64(SPI_getbinval(
			SPI_tuptable->vals[0], SPI_tuptable->tupdesc, 1, &isnull));
	SPI_finish();
	return is_found;
}

/*
 * Finds the least number between "from" and "to" in a check's column.  Returns
 * false if there is none, or if none of the column's rows are foreign.
 *
 * The query runs as the role whose rights and user mapping the statement
 * itself uses for the table.  Through a view, that is the view's owner, so the
 * caller's search_path must not apply.
 */
bool
remote_find_least(const CheckHeader *column, int64 from, int64 to,
				  int64 *least)
{
	Oid	 caller;
	int	 context;
	int	 nesting;
	bool is_found;

	if (!has_foreign_rows(column->relid))
		return false;
	GetUserIdAndSecContext(&caller, &context);
	SetUserIdAndSecContext(OidIsValid(column->reader) ? column->reader :
														caller,
						   context | SECURITY_RESTRICTED_OPERATION);
	nesting = NewGUCNestLevel();
	set_config_option("search_path", "pg_catalog, pg_temp", PGC_USERSET,
					  PGC_S_SESSION, GUC_ACTION_SAVE, true, 0, false);
	is_found = query_least(column, from, to, least);
	AtEOXact_GUC(false, nesting);
	SetUserIdAndSecContext(caller, context);
	return is_found;
}
