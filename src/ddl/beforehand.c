/*
 * beforehand.c
 *	  The checks that cannot wait for the end of a command.
 *
 * Before a command starts, its expressions have not been analyzed.  So we
 * repeat the command's own first steps, which also lock the table and make
 * sure that the caller owns it.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/namespace.h"
#include "catalog/pg_class.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_type.h"
#include "commands/tablecmds.h"
#include "miscadmin.h"
#include "parser/parse_utilcmd.h"
#include "tcop/tcopprot.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/ruleutils.h"
#include "utils/syscache.h"

#include "ddl/as_owner.h"
#include "ddl/beforehand.h"
#include "planner/undated/undated.h"

/*
 * Turns an expression over the columns of "relid" into text, and runs a check
 * of ddl.sql on that text for each of "tables".  Those are "relid" itself, and
 * perhaps its descendants.
 *
 * We narrow the search_path, so that the names in the text are qualified.  We
 * also silence warnings, since an index is checked again after its build, and
 * would get each warning twice.
 */
static void
check_expression(const char *check, Node *expression, Oid relid, List *tables)
{
	int		  nesting = NewGUCNestLevel();
	Datum	  source;
	ListCell *cell;

	set_config_option("client_min_messages", "error", PGC_USERSET,
					  PGC_S_SESSION, GUC_ACTION_SAVE, true, 0, false);
	set_config_option("search_path", "pg_catalog, pg_temp", PGC_USERSET,
					  PGC_S_SESSION, GUC_ACTION_SAVE, true, 0, false);
	set_config_option("standard_conforming_strings", "on", PGC_USERSET,
					  PGC_S_SESSION, GUC_ACTION_SAVE, true, 0, false);
	source = CStringGetTextDatum(deparse_expression(
		expression, deparse_context_for(get_rel_name(relid), relid), false,
		false));
	foreach (cell, tables)
		call_as_owner(check, 2, (Oid[]){REGCLASSOID, TEXTOID},
					  (Datum[]){ObjectIdGetDatum(lfirst_oid(cell)), source});
	AtEOXact_GUC(false, nesting);
}

/*
 * Checks CREATE INDEX CONCURRENTLY.  A concurrent build commits as it goes, so
 * a refusal at its end would leave the index behind.
 */
void
beforehand_check_index(IndexStmt *statement)
{
	Oid relid =
		RangeVarGetRelidExtended(statement->relation, ShareUpdateExclusiveLock,
								 0, RangeVarCallbackOwnsRelation, NULL);
	List	 *expressions;
	ListCell *cell;

	if (statement->idxname != NULL &&
		OidIsValid(
			get_relname_relid(statement->idxname, get_rel_namespace(relid))))
		return;
	statement =
		transformIndexStmt(relid, copyObject(statement), debug_query_string);
	expressions = statement->whereClause != NULL ?
					  list_make1(statement->whereClause) :
					  NIL;
	foreach (cell, statement->indexParams)
	{
		if (lfirst_node(IndexElem, cell)->expr != NULL)
			expressions =
				lappend(expressions, lfirst_node(IndexElem, cell)->expr);
	}
	check_expression("check_reader", (Node *) expressions, relid,
					 list_make1_oid(relid));
}

/*
 * Locks and returns a table and its descendants, or returns NIL if the caller
 * does not own them all.  The command is then going to fail, and the caller's
 * expression must not run as their owners.
 */
static List *
own_family(Oid relid)
{
	List	 *family = find_all_inheritors(relid, AccessExclusiveLock, NULL);
	ListCell *cell;

	foreach (cell, family)
	{
		HeapTuple table =
			SearchSysCacheCopy1(RELOID, ObjectIdGetDatum(lfirst_oid(cell)));

		if (!has_privs_of_role(GetUserId(),
							   ((Form_pg_class) GETSTRUCT(table))->relowner))
			return NIL;
	}
	return family;
}

/*
 * Checks the values that ALTER COLUMN TYPE ... USING is about to store.  By
 * the end of the command, the column that they were computed from may be gone.
 */
void
beforehand_check_new_types(AlterTableStmt *statement)
{
	Oid		  relid = AlterTableLookupRelation(statement, AccessExclusiveLock);
	ListCell *cell;

	/* Inside a routine, the client's text is not this statement's text. */
	const char *source =
		error_context_stack == NULL ? debug_query_string : NULL;

	foreach (cell, OidIsValid(relid) ? statement->cmds : NIL)
	{
		AlterTableCmd  *command = lfirst(cell);
		AlterTableStmt *alone;
		List		   *before;
		List		   *after;
		Node		   *value;

		if (command->subtype != AT_AlterColumnType)
			continue;
		alone = copyObject(statement);
		alone->cmds = list_make1(copyObject(command));
		alone = transformAlterTableStmt(relid, alone, source, &before, &after);
		value =
			castNode(ColumnDef, linitial_node(AlterTableCmd, alone->cmds)->def)
				->cooked_default;
		if (value != NULL)
			check_expression("check_stored", value, relid, own_family(relid));
	}
}

/*
 * Has the planner check the values of CREATE TABLE AS or SELECT INTO, as it
 * checks those of an INSERT.  We do not check a materialized view, since that
 * is only a cached read, which can be refreshed.
 */
void
beforehand_mark_table_query(const CreateTableAsStmt *statement)
{
	Query *query = castNode(Query, statement->query);

	if (statement->objtype == OBJECT_TABLE && query->commandType == CMD_SELECT)
		undated_mark_table_query(query);
}
