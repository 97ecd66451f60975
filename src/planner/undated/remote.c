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
#include "parser/parse_relation.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/plancache.h"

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

/*
 * Prepares the search.  Like the statement itself, it uses the rights and the
 * user mapping of a view's owner if the table is read through that view, but
 * runs no function as that owner.
 */
static SPIPlanPtr
prepare_search(const CheckHeader *column, int64 from, int64 to)
{
	const char *name =
		quote_identifier(get_attname(column->relid, column->number, false));
	const char *table = quote_qualified_identifier(
		get_namespace_name(get_rel_namespace(column->relid)),
		get_rel_name(column->relid));
	SPIPlanPtr plan = SPI_prepare(
		psprintf("SELECT t.%s::bigint FROM %s t"
				 " WHERE t.%s OPERATOR(pg_catalog.>=) " INT64_FORMAT
				 " AND t.%s OPERATOR(pg_catalog.<=) " INT64_FORMAT
				 " ORDER BY t.%s LIMIT 1",
				 name, table, name, from, name, to, name),
		0, NULL);
	CachedPlanSource *source = linitial(SPI_plan_get_plan_sources(plan));
	Query			 *query = linitial(source->query_list);

	set_check_as_user(query, linitial_node(RangeTblEntry, query->rtable),
					  column->reader);
	return plan;
}

/*
 * Finds the least number between "from" and "to" in a check's column.  Returns
 * false if there is none, or if none of the column's rows are foreign.
 */
bool
remote_find_least(const CheckHeader *column, int64 from, int64 to,
				  int64 *least)
{
	bool is_found;
	bool isnull;

	if (!has_foreign_rows(column->relid))
		return false;
	SPI_connect();
	if (SPI_execute_plan(prepare_search(column, from, to), NULL, NULL, true,
						 0) != SPI_OK_SELECT)
		elog(ERROR, "could not search table %u", column->relid);
	is_found = SPI_processed > 0;
	if (is_found)
		*least = DatumGetInt64(SPI_getbinval(
			SPI_tuptable->vals[0], SPI_tuptable->tupdesc, 1, &isnull));
	SPI_finish();
	return is_found;
}
