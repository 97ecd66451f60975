/*
 * afterwards.c
 *	  Checking the expressions that a command has added to a table.
 *
 * Those are the expressions of indexes, partition keys and generated columns.
 * We check only what the command has just made, so that an existing fault does
 * not make unrelated DDL fail.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/relation.h"
#include "access/xact.h"
#include "catalog/namespace.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_partitioned_table.h"
#include "rewrite/rewriteHandler.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"

#include "compat.h"
#include "ddl/afterwards.h"
#include "ddl/as_owner.h"
#include "ddl/beforehand.h"
#include "ddl/expressions.h"

/*
 * Returns true if the current command wrote this catalog row.  Returns false
 * for NULL, and for an existing row that IF NOT EXISTS left alone.  We can
 * tell from the row's command ID, because the active snapshot is still the one
 * that the command began with.
 */
static bool
is_new(HeapTuple row)
{
	return row != NULL &&
		   TransactionIdIsCurrentTransactionId(
			   HeapTupleHeaderGetXmin(row->t_data)) &&
		   HeapTupleHeaderGetCmin(row->t_data) >= GetActiveSnapshot()->curcid;
}

/*
 * Returns a table's OID.  "schema" is the schema to look in, or InvalidOid to
 * resolve the name as usual.
 *
 * By now, the name may refer to a different table from the one that the
 * command worked on.  We must not act as the owner of an unrelated table, so
 * we return InvalidOid unless the current role owns the table that we find.
 */
static Oid
find_table(const RangeVar *table, Oid schema)
{
	Oid relid = OidIsValid(schema) ?
					get_relname_relid(table->relname, schema) :
					RangeVarGetRelid(table, NoLock, true);

	return caller_owns(relid) ? relid : InvalidOid;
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

/* Returns the column if it is generated and the command wrote it, or NULL. */
static Form_pg_attribute
new_generated_column(Oid relid, const char *name)
{
	HeapTuple row = SearchSysCacheCopyAttName(relid, name);

	return is_new(row) && ((Form_pg_attribute) GETSTRUCT(row))->attgenerated ?
			   (Form_pg_attribute) GETSTRUCT(row) :
			   NULL;
}

/*
 * Checks a generated column.  If the command changed only the column's type,
 * "has_new_expression" is false, and we check only the cast to that type.
 */
static void
check_column(Form_pg_attribute column, bool has_new_expression)
{
	Relation table = relation_open(column->attrelid, AccessShareLock);

	if (has_new_expression)
		expressions_check_stored(table,
								 build_column_default(table, column->attnum));
	expressions_check_cast(table, column->attnum);
	relation_close(table, NoLock);
}

static void
check_partition_key(Oid relid)
{
	HeapTuple key = SearchSysCacheCopy1(PARTRELID, ObjectIdGetDatum(relid));
	Datum	  stored;
	bool	  isnull;

	if (!is_new(key))
		return;
	stored = SysCacheGetAttr(PARTRELID, key,
							 Anum_pg_partitioned_table_partexprs, &isnull);
	if (!isnull)
		expressions_check_layouts(relid,
								  stringToNode(TextDatumGetCString(stored)));
}

/*
 * Checks a new table's partition key and generated columns.  We act as the
 * table's owner, because CREATE SCHEMA ... AUTHORIZATION makes the table in
 * that role's name.
 */
static void
check_new_table(const CreateStmt *statement, Oid schema)
{
	List	 *columns = NIL;
	Oid		  relid;
	Caller	  caller;
	ListCell *cell;

	foreach (cell, statement->tableElts)
	{
		if (is_written_as_generated(lfirst(cell)))
			columns = lappend(columns, lfirst(cell));
	}
	if (columns == NIL && statement->partspec == NULL)
		return;

	/*
	 * Look in the schema directly, because a role may have the right to create
	 * a table in a schema but not to look names up there.
	 */
	relid = find_table(statement->relation,
					   OidIsValid(schema) ?
						   schema :
						   RangeVarGetCreationNamespace(statement->relation));
	if (!OidIsValid(relid))
		return;
	caller = as_owner_begin(relid);
	check_partition_key(relid);
	foreach (cell, columns)
	{
		Form_pg_attribute column =
			new_generated_column(relid, lfirst_node(ColumnDef, cell)->colname);

		if (column != NULL)
			check_column(column, true);
	}
	as_owner_end(caller);
}

/*
 * Checks what ALTER TABLE did to a generated column in one table, which is the
 * altered table or one of its descendants.
 *
 * PostgreSQL evaluates an expression that the command supplies as the current
 * role, and so do we.  But the column may still have an old expression that
 * the table's owner wrote.  That can happen after a change of type, after IF
 * NOT EXISTS, and in a child that had the column already.  In those cases we
 * act as the owner, so that the owner's code does not run with the current
 * role's privileges.
 */
static void
check_altered_column(Oid relid, const AlterTableCmd *command)
{
	bool			  is_added = command->subtype == AT_AddColumn;
	bool			  has_new_type = command->subtype == AT_AlterColumnType;
	Form_pg_attribute column = new_generated_column(
		relid,
		is_added ? ((ColumnDef *) command->def)->colname : command->name);
	Caller caller;

	if (column == NULL)
		return;
	if (!has_new_type && !command->missing_ok &&
		column->attinhcount + column->attislocal == 1)
	{
		check_column(column, true);
		return;
	}
	caller = as_owner_begin(relid);
	check_column(column, !has_new_type);
	as_owner_end(caller);
}

static void
check_altered_table(const AlterTableStmt *statement)
{
	ListCell *cell;
	ListCell *member;

	foreach (cell, statement->cmds)
	{
		AlterTableCmd *command = lfirst(cell);
		Oid			   relid = InvalidOid;

		if (command->subtype == AT_AlterColumnType ||
			is_set_expression(command) ||
			(command->subtype == AT_AddColumn &&
			 is_written_as_generated(command->def)))
			relid = find_table(statement->relation, InvalidOid);
		foreach (member, OidIsValid(relid) ?
							 find_all_inheritors(relid, NoLock, NULL) :
							 NIL)
			check_altered_column(lfirst_oid(member), command);
	}
}

/*
 * Checks the expressions of a new index.  We can take them from the parse
 * tree, because CREATE INDEX has analyzed them in place.
 */
static void
check_new_index(const IndexStmt *statement, Oid schema)
{
	Oid relid;

	if (!statement->transformed || expressions_of_index(statement) == NIL)
		return;
	relid = find_table(statement->relation, schema);
	if (OidIsValid(relid))
		expressions_check_index(relid, statement);
}

static void
check_new_schema(const CreateSchemaStmt *statement)
{
	Oid schema = get_namespace_oid(statement->schemaname != NULL ?
									   statement->schemaname :
									   get_rolespec_name(statement->authrole),
								   false);
	ListCell *cell;

	foreach (cell, statement->schemaElts)
	{
		if (IsA(lfirst(cell), CreateStmt))
			check_new_table(lfirst(cell), schema);
		else if (IsA(lfirst(cell), IndexStmt))
			check_new_index(lfirst(cell), schema);
	}
}

void
afterwards_check(Node *statement)
{
	if (IsA(statement, CreateStmt))
		check_new_table((CreateStmt *) statement, InvalidOid);
	else if (IsA(statement, AlterTableStmt))
		check_altered_table((AlterTableStmt *) statement);
	else if (IsA(statement, IndexStmt) &&
			 !beforehand_takes_index((IndexStmt *) statement))
		check_new_index((IndexStmt *) statement, InvalidOid);
	else if (IsA(statement, CreateSchemaStmt))
		check_new_schema((CreateSchemaStmt *) statement);
}
