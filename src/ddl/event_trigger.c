/*
 * event_trigger.c
 *	  The event trigger that checks how DDL reads and mints IDs.
 *
 * The trigger fires for much unrelated DDL, so it decides from the parse tree
 * whether there is anything to check.  beforehand.c and afterwards.c check how
 * a command reads IDs.  The checks of how a column mints them are called from
 * here, and are written in src/sql/native/ddl.sql.
 */
#include "postgres.h"

#include "catalog/namespace.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_namespace.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "commands/event_trigger.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "compat.h"
#include "core/layout_text.h"
#include "ddl/afterwards.h"
#include "ddl/as_owner.h"
#include "ddl/beforehand.h"
#include "ddl/wrappers.h"

/* snowflake_catalog.check_ddl takes this in place of a column's number. */
#define ALL_NEW_DEFAULTS 0

SQL_FUNCTION(snowflake_guard_ddl);

static bool
has_citus(void)
{
	return OidIsValid(
		get_relname_relid("pg_dist_partition", PG_CATALOG_NAMESPACE));
}

/*
 * Returns true if the statement has ALTER COLUMN TYPE ... USING.  Such a
 * statement can give the stored IDs and the default a new layout together.
 */
static bool
converts_values(const AlterTableStmt *statement)
{
	ListCell *cell;

	foreach (cell, statement->cmds)
	{
		AlterTableCmd *command = lfirst(cell);

		if (command->subtype == AT_AlterColumnType &&
			castNode(ColumnDef, command->def)->raw_default != NULL)
			return true;
	}
	return false;
}

static bool
may_change_minting(const AlterTableStmt *statement)
{
	ListCell *cell;

	foreach (cell, statement->cmds)
	{
		AlterTableCmd *command = lfirst(cell);

		if (command->subtype == AT_AddColumn && has_citus())
			return true;
		if (command->subtype == AT_ColumnDefault && command->def != NULL &&
			!IsA(command->def, A_Const) && !converts_values(statement))
			return true;
	}
	return false;
}

/*
 * Checks the default of one column, or every new default of the table if
 * "column" is ALL_NEW_DEFAULTS.  We act as the table's owner, because the
 * check queries the table, and that query can run the owner's functions.
 */
static void
check_defaults(Oid relid, AttrNumber column, const char *former_layout)
{
	Oid check = GetSysCacheOid3(
		PROCNAMEARGSNSP, Anum_pg_proc_oid, CStringGetDatum("check_ddl"),
		PointerGetDatum(
			buildoidvector((Oid[]){REGCLASSOID, INT2OID, TEXTOID}, 3)),
		ObjectIdGetDatum(get_namespace_oid("snowflake_catalog", true)));
	Caller caller;

	if (!OidIsValid(check) ||
		!SearchSysCacheExists1(RELOID, ObjectIdGetDatum(relid)))
		return;
	caller = as_owner_begin(relid);
	OidFunctionCall3(check, ObjectIdGetDatum(relid), Int16GetDatum(column),
					 CStringGetTextDatum(former_layout));
	as_owner_end(caller);
}

/*
 * Checks the new defaults of a table and its descendants.  Each table gets its
 * own call, because the check runs as the owner and the owners may differ.
 */
static void
check_family(const RangeVar *table)
{
	Oid		  relid = RangeVarGetRelid(table, NoLock, true);
	ListCell *cell;

	foreach (cell, OidIsValid(relid) ?
					   find_all_inheritors(relid, NoLock, NULL) :
					   NIL)
		check_defaults(lfirst_oid(cell), ALL_NEW_DEFAULTS, "");
}

static void
end_command(Node *statement)
{
	ListCell *cell;

	afterwards_check(statement);
	if (IsA(statement, AlterTableStmt) &&
		may_change_minting((AlterTableStmt *) statement))
		check_family(((AlterTableStmt *) statement)->relation);
	foreach (cell, wrappers_after(statement))
	{
		MintingColumn *column = lfirst(cell);

		check_defaults(column->relid, column->number,
					   LAYOUT_TEXT(&column->minting.layout));
	}
}

static void
begin_command(Node *statement)
{
	if (IsA(statement, IndexStmt) &&
		beforehand_takes_index((IndexStmt *) statement))
		beforehand_check_index((IndexStmt *) statement);
	else if (IsA(statement, AlterTableStmt) &&
			 converts_values((AlterTableStmt *) statement))
		beforehand_check_new_types((AlterTableStmt *) statement);
	else if (IsA(statement, CreateTableAsStmt))
		beforehand_mark_table_query((CreateTableAsStmt *) statement);
	else if (IsA(statement, CreateFunctionStmt) ||
			 IsA(statement, AlterDomainStmt))
		wrappers_before(statement);
}

Datum
snowflake_guard_ddl(PG_FUNCTION_ARGS)
{
	EventTriggerData *event = (EventTriggerData *) fcinfo->context;

	if (!CALLED_AS_EVENT_TRIGGER(fcinfo))
		elog(ERROR, "not called by the event trigger manager");

	/* Refuse nothing during a restore, which turns this setting off. */
	if (!check_function_bodies)
		PG_RETURN_NULL();
	if (strcmp(event->event, "ddl_command_end") == 0)
		end_command(event->parsetree);
	else
		begin_command(event->parsetree);
	PG_RETURN_NULL();
}
