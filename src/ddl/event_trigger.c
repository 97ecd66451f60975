/*
 * event_trigger.c
 *	  The event trigger that checks how DDL reads and mints IDs.
 *
 * The trigger fires for much unrelated DDL, so it decides from the parse tree
 * alone whether there is anything to check.  The checks themselves are in
 * src/sql/native/ddl.sql.
 */
#include "postgres.h"

#include "catalog/namespace.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_namespace.h"
#include "catalog/pg_type.h"
#include "commands/event_trigger.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"

#include "compat.h"
#include "core/layout_text.h"
#include "ddl/as_owner.h"
#include "ddl/beforehand.h"
#include "ddl/wrappers.h"

/* snowflake_catalog.check_ddl takes these in place of a column's number. */
#define PARTITION_KEY (-1)
#define ALL_THAT_IS_NEW 0

SQL_FUNCTION(snowflake_guard_ddl);

static bool
has_citus(void)
{
	return OidIsValid(
		get_relname_relid("pg_dist_partition", PG_CATALOG_NAMESPACE));
}

/*
 * Returns true if the statement spells the column out as GENERATED.  A
 * generated column that LIKE has copied has no such clause.
 */
static bool
is_written_as_generated(Node *column)
{
	ListCell *cell;

	foreach (cell, IsA(column, ColumnDef) ?
					   ((ColumnDef *) column)->constraints :
					   NIL)
	{
		if (lfirst_node(Constraint, cell)->contype == CONSTR_GENERATED)
			return true;
	}
	return false;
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
may_change_reading(const AlterTableStmt *statement)
{
	ListCell *cell;

	foreach (cell, statement->cmds)
	{
		AlterTableCmd *command = lfirst(cell);

		if (command->subtype == AT_AddColumn &&
			(is_written_as_generated(command->def) || has_citus()))
			return true;
		if (((command->subtype == AT_ColumnDefault &&
			  !converts_values(statement)) ||
			 is_set_expression(command)) &&
			command->def != NULL && !IsA(command->def, A_Const))
			return true;
	}
	return false;
}

static bool
has_expression_in_key(const PartitionSpec *key)
{
	ListCell *cell;

	foreach (cell, key != NULL ? key->partParams : NIL)
	{
		if (lfirst_node(PartitionElem, cell)->expr != NULL)
			return true;
	}
	return false;
}

/*
 * Returns true if an index has an expression or a predicate.  An index on
 * plain columns cannot call a reading function.
 */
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

/* Checks one part of a table: a column, PARTITION_KEY or ALL_THAT_IS_NEW. */
static void
check_table(Oid relid, AttrNumber part, const char *former_layout)
{
	call_as_owner("check_ddl", 3, (Oid[]){REGCLASSOID, INT2OID, TEXTOID},
				  (Datum[]){ObjectIdGetDatum(relid), Int16GetDatum(part),
							CStringGetTextDatum(former_layout)});
}

/* Checks a table and its descendants singly, since their owners may differ. */
static void
check_family(Oid relid)
{
	ListCell *cell;

	foreach (cell, OidIsValid(relid) ?
					   find_all_inheritors(relid, NoLock, NULL) :
					   NIL)
		check_table(lfirst_oid(cell), ALL_THAT_IS_NEW, "");
}

/*
 * Returns a table's OID, or InvalidOid.  "schema" is the schema to look in, as
 * for an enclosing CREATE SCHEMA, or InvalidOid to resolve the name as usual.
 */
static Oid
find_table(const RangeVar *table, Oid schema)
{
	return OidIsValid(schema) ? get_relname_relid(table->relname, schema) :
								RangeVarGetRelid(table, NoLock, true);
}

/*
 * Checks a new table's partition key and generated columns.  Whatever the
 * table copies from another table is not checked again.
 */
static void
check_new_table(const CreateStmt *statement, Oid schema)
{
	List	 *columns = NIL;
	bool	  has_computed_key = has_expression_in_key(statement->partspec);
	Oid		  relid;
	ListCell *cell;

	foreach (cell, statement->tableElts)
	{
		if (is_written_as_generated(lfirst(cell)))
			columns = lappend(columns, lfirst(cell));
	}
	if (columns == NIL && !has_computed_key)
		return;

	/*
	 * Look in the schema directly, because a role may have the right to create
	 * a table in a schema but not to look names up there.
	 */
	relid = find_table(statement->relation,
					   OidIsValid(schema) ?
						   schema :
						   RangeVarGetCreationNamespace(statement->relation));
	if (has_computed_key)
		check_table(relid, PARTITION_KEY, "");
	foreach (cell, columns)
		check_table(relid,
					get_attnum(relid, lfirst_node(ColumnDef, cell)->colname),
					"");
}

static void
check_statement(Node *statement, Oid schema)
{
	if (IsA(statement, CreateStmt))
		check_new_table((CreateStmt *) statement, schema);
	else if (IsA(statement, IndexStmt) &&
			 has_expression((IndexStmt *) statement))
		check_table(find_table(((IndexStmt *) statement)->relation, schema),
					ALL_THAT_IS_NEW, "");
	else if (IsA(statement, AlterTableStmt) &&
			 may_change_reading((AlterTableStmt *) statement))
		check_family(
			find_table(((AlterTableStmt *) statement)->relation, schema));
}

static void
check_command(Node *statement)
{
	CreateSchemaStmt *schema = (CreateSchemaStmt *) statement;
	ListCell		 *cell;

	check_statement(statement, InvalidOid);
	foreach (cell, IsA(schema, CreateSchemaStmt) ? schema->schemaElts : NIL)
		check_statement(
			lfirst(cell),
			get_namespace_oid(schema->schemaname != NULL ?
								  schema->schemaname :
								  get_rolespec_name(schema->authrole),
							  false));
	foreach (cell, wrappers_after(statement))
	{
		MintingColumn *column = lfirst(cell);

		check_table(column->relid, column->number,
					LAYOUT_TEXT(&column->minting.layout));
	}
}

static void
begin_command(Node *statement)
{
	if (IsA(statement, IndexStmt) && ((IndexStmt *) statement)->concurrent &&
		has_expression((IndexStmt *) statement))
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
		check_command(event->parsetree);
	else
		begin_command(event->parsetree);
	PG_RETURN_NULL();
}
