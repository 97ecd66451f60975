/*
 * event_trigger.c
 *	  The event trigger that has new defaults, indexes and generated columns
 *	  checked for their layout.
 *
 * It runs after much unrelated DDL, so it
 * decides from the parse tree alone whether there is anything to
 * check.  The checks themselves are in src/sql/native/ddl.sql.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/namespace.h"
#include "catalog/pg_class.h"
#include "catalog/pg_namespace.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "commands/event_trigger.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "compat.h"
#include "core/layout_text.h"
#include "ddl/wrappers.h"

SQL_FUNCTION(snowflake_guard_ddl);

static bool
has_citus(void)
{
	return OidIsValid(
		get_relname_relid("pg_dist_partition", PG_CATALOG_NAMESPACE));
}

/* Could this part of a CREATE TABLE or ALTER TABLE need a check? */
static bool
needs_check(Node *part)
{
	ListCell *cell;

	if (part == NULL)
		return false;
	if (IsA(part, TableLikeClause))
		return ((TableLikeClause *) part)->options &
			   CREATE_TABLE_LIKE_GENERATED;
	if (IsA(part, PartitionSpec))
		return needs_check((Node *) ((PartitionSpec *) part)->partParams);
	if (IsA(part, PartitionElem))
		return ((PartitionElem *) part)->expr != NULL;
	if (IsA(part, Constraint))
		return ((Constraint *) part)->contype == CONSTR_GENERATED;
	if (IsA(part, ColumnDef))
		return ((ColumnDef *) part)->generated ||
			   needs_check((Node *) ((ColumnDef *) part)->constraints);
	if (IsA(part, AlterTableCmd))
	{
		AlterTableCmd *command = (AlterTableCmd *) part;

		if (command->subtype == AT_AddColumn)
			return needs_check(command->def) || has_citus();
		return (command->subtype == AT_ColumnDefault ||
				is_set_expression(command)) &&
			   command->def != NULL && !IsA(command->def, A_Const);
	}
	if (!IsA(part, List))
		return false;
	foreach (cell, (List *) part)
	{
		if (needs_check(lfirst(cell)))
			return true;
	}
	return false;
}

/* An index on plain columns reads no ID. */
static bool
has_expression(const IndexStmt *index)
{
	ListCell *cell;

	foreach (cell, index->indexParams)
	{
		if (lfirst_node(IndexElem, cell)->expr != NULL)
			return true;
	}
	return index->whereClause != NULL;
}

/* The table that is to be checked, or NULL. */
static RangeVar *
table_to_check(Node *statement)
{
	if (IsA(statement, IndexStmt) && has_expression((IndexStmt *) statement))
		return ((IndexStmt *) statement)->relation;
	if (IsA(statement, CreateStmt) &&
		(needs_check((Node *) ((CreateStmt *) statement)->tableElts) ||
		 needs_check((Node *) ((CreateStmt *) statement)->partspec)))
		return ((CreateStmt *) statement)->relation;
	if (IsA(statement, AlterTableStmt) &&
		needs_check((Node *) ((AlterTableStmt *) statement)->cmds))
		return ((AlterTableStmt *) statement)->relation;
	return NULL;
}

/*
 * The checks plan queries on the table, which can run its owner's functions.
 * So they run as that owner, just as the building of an index does.  The last
 * two arguments are those of check_ddl.
 */
static void
check_as_owner(Oid trigger, Oid relid, AttrNumber changed, const char *former)
{
	Oid types[] = {REGCLASSOID, INT2OID, TEXTOID};
	Oid check = GetSysCacheOid3(
		PROCNAMEARGSNSP, Anum_pg_proc_oid, CStringGetDatum("check_ddl"),
		PointerGetDatum(buildoidvector(types, lengthof(types))),
		ObjectIdGetDatum(get_func_namespace(trigger)));
	HeapTuple table = SearchSysCacheCopy1(RELOID, ObjectIdGetDatum(relid));
	int		  nesting;
	Oid		  caller;
	int		  context;

	if (table == NULL)
		return;
	nesting = NewGUCNestLevel();
	GetUserIdAndSecContext(&caller, &context);
	SetUserIdAndSecContext(((Form_pg_class) GETSTRUCT(table))->relowner,
						   context | SECURITY_RESTRICTED_OPERATION);
	OidFunctionCall3(check, ObjectIdGetDatum(relid), Int16GetDatum(changed),
					 CStringGetTextDatum(former));
	AtEOXact_GUC(false, nesting);
	SetUserIdAndSecContext(caller, context);
}

/* The schema is that of an enclosing CREATE SCHEMA, or else InvalidOid. */
static void
check_statement(Oid trigger, Node *statement, Oid schema)
{
	RangeVar *table = table_to_check(statement);

	if (table == NULL)
		return;

	/* A role may make a table in a schema where it may look nothing up. */
	if (!OidIsValid(schema) && IsA(statement, CreateStmt))
		schema = RangeVarGetCreationNamespace(table);
	check_as_owner(trigger,
				   OidIsValid(schema) ?
					   get_relname_relid(table->relname, schema) :
					   RangeVarGetRelid(table, NoLock, true),
				   InvalidAttrNumber, "");
}

static void
check_command(Oid trigger, Node *statement)
{
	CreateSchemaStmt *schema = (CreateSchemaStmt *) statement;
	ListCell		 *cell;

	check_statement(trigger, statement, InvalidOid);
	foreach (cell, IsA(schema, CreateSchemaStmt) ? schema->schemaElts : NIL)
		check_statement(
			trigger, lfirst(cell),
			get_namespace_oid(schema->schemaname != NULL ?
								  schema->schemaname :
								  get_rolespec_name(schema->authrole),
							  false));
	foreach (cell, wrappers_after(statement))
	{
		MintingColumn *column = lfirst(cell);

		check_as_owner(trigger, column->relid, column->number,
					   column->minting.knows_layout ?
						   LAYOUT_TEXT(&column->minting.layout) :
						   "");
	}
}

Datum
snowflake_guard_ddl(PG_FUNCTION_ARGS)
{
	EventTriggerData *event = (EventTriggerData *) fcinfo->context;

	if (!CALLED_AS_EVENT_TRIGGER(fcinfo))
		elog(ERROR, "not called by the event trigger manager");

	/* A dump must restore, and pg_dump turns that setting off. */
	if (!check_function_bodies)
		PG_RETURN_NULL();
	if (strcmp(event->event, "ddl_command_start") == 0)
		wrappers_before(event->parsetree);
	else
		check_command(fcinfo->flinfo->fn_oid, event->parsetree);
	PG_RETURN_NULL();
}
