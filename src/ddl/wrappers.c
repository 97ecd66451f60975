/*
 * wrappers.c
 *	  Noticing that a change to a function or domain alters a column's layout.
 *
 * Replacing a function, or a domain's default, can change the layout of the
 * columns that use it.  So we find those columns before the command runs, and
 * compare what they mint afterwards.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "access/transam.h"
#include "catalog/indexing.h"
#include "catalog/pg_attrdef.h"
#include "catalog/pg_depend.h"
#include "catalog/pg_language.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "parser/parse_type.h"
#include "utils/builtins.h"
#include "utils/catcache.h"
#include "utils/fmgroids.h"
#include "utils/formatting.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "ddl/wrappers.h"

typedef struct FunctionBody
{
	Oid	  function;
	char *text; /* in lower case */
} FunctionBody;

typedef struct UserSearch
{
	List *bodies;	 /* FunctionBodies, which are read when first needed */
	List *functions; /* the OIDs of those that were followed already */
	List *columns;	 /* MintingColumns */
} UserSearch;

/* The columns that the running command may change, with what they minted. */
static List			*former;
static MemoryContext former_context;

static void follow_users(UserSearch *search, Oid catalog, Oid object);

static void
add_column(UserSearch *search, Oid relid, AttrNumber number)
{
	MintingColumn column = {relid, number, column_minting(relid, number)};
	char		  kind = get_rel_relkind(relid);
	MemoryContext caller;

	if (!column.minting.knows_layout ||
		(kind != RELKIND_RELATION && kind != RELKIND_PARTITIONED_TABLE))
		return;
	caller = MemoryContextSwitchTo(former_context);
	search->columns =
		lappend(search->columns,
				memcpy(palloc(sizeof(column)), &column, sizeof(column)));
	MemoryContextSwitchTo(caller);
}

static void
add_column_of_default(UserSearch *search, Oid default_id)
{
	Relation	defaults = table_open(AttrDefaultRelationId, AccessShareLock);
	ScanKeyData key;
	SysScanDesc scan;
	HeapTuple	tuple;

	ScanKeyInit(&key, Anum_pg_attrdef_oid, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(default_id));
	scan = systable_beginscan(defaults, AttrDefaultOidIndexId, true, NULL, 1,
							  &key);
	tuple = systable_getnext(scan);
	if (tuple != NULL)
		add_column(search, ((Form_pg_attrdef) GETSTRUCT(tuple))->adrelid,
				   ((Form_pg_attrdef) GETSTRUCT(tuple))->adnum);
	systable_endscan(scan);
	table_close(defaults, AccessShareLock);
}

/*
 * Returns true for an SQL function that mints or returns a layout.  We call
 * that a wrapper.  No other function can decide a column's layout.
 */
static bool
is_wrapper(Form_pg_proc function)
{
	return function->prolang == SQLlanguageId &&
		   (strstr(format_type_be(getBaseType(function->prorettype)),
				   "snowflake_layout") != NULL ||
			default_minting((Node *) makeFuncExpr(
								function->oid, function->prorettype, NIL,
								InvalidOid, InvalidOid, COERCE_EXPLICIT_CALL))
				.mints);
}

/* Returns a FunctionBody for each of the users' SQL functions. */
static List *
read_bodies(void)
{
	List	   *bodies = NIL;
	Relation	functions = table_open(ProcedureRelationId, AccessShareLock);
	ScanKeyData key;
	SysScanDesc scan;
	HeapTuple	tuple;

	ScanKeyInit(&key, Anum_pg_proc_oid, BTGreaterEqualStrategyNumber, F_OIDGE,
				ObjectIdGetDatum(FirstNormalObjectId));
	scan = systable_beginscan(functions, ProcedureOidIndexId, true, NULL, 1,
							  &key);
	while ((tuple = systable_getnext(scan)) != NULL)
	{
		Form_pg_proc  function = (Form_pg_proc) GETSTRUCT(tuple);
		bool		  isnull;
		char		 *source;
		FunctionBody *body;

		if (function->prolang != SQLlanguageId)
			continue;
		source = TextDatumGetCString(heap_getattr(
			tuple, Anum_pg_proc_prosrc, RelationGetDescr(functions), &isnull));
		body = palloc(sizeof(FunctionBody));
		*body =
			(FunctionBody){function->oid, asc_tolower(source, strlen(source))};
		bodies = lappend(bodies, body);
	}
	systable_endscan(scan);
	table_close(functions, AccessShareLock);
	return bodies;
}

/*
 * Follows each SQL function whose body contains a wrapper's name.  We must
 * search the text, because PostgreSQL records no dependencies for a body that
 * is a string.
 */
static void
follow_mentions(UserSearch *search, const char *name)
{
	ListCell *cell;

	if (search->bodies == NIL)
		search->bodies = read_bodies();
	name = asc_tolower(name, strlen(name));
	foreach (cell, search->bodies)
	{
		FunctionBody *body = lfirst(cell);

		CHECK_FOR_INTERRUPTS();
		if (strstr(body->text, name) != NULL)
			follow_users(search, ProcedureRelationId, body->function);
	}
}

/*
 * If the function is a wrapper that we have not seen yet, this follows the
 * functions that mention it and returns true.
 */
static bool
enter_function(UserSearch *search, Oid function)
{
	HeapTuple tuple = SearchSysCacheCopy1(PROCOID, ObjectIdGetDatum(function));

	if (tuple == NULL || list_member_oid(search->functions, function) ||
		!is_wrapper((Form_pg_proc) GETSTRUCT(tuple)))
		return false;
	search->functions = lappend_oid(search->functions, function);
	follow_mentions(search,
					NameStr(((Form_pg_proc) GETSTRUCT(tuple))->proname));
	return true;
}

/* Collects the columns that use a function or domain, even indirectly. */
static void
follow_users(UserSearch *search, Oid catalog, Oid object)
{
	Relation	dependencies;
	ScanKeyData keys[2];
	SysScanDesc scan;
	HeapTuple	tuple;

	check_stack_depth();
	if (catalog == ProcedureRelationId && !enter_function(search, object))
		return;
	ScanKeyInit(&keys[0], Anum_pg_depend_refclassid, BTEqualStrategyNumber,
				F_OIDEQ, ObjectIdGetDatum(catalog));
	ScanKeyInit(&keys[1], Anum_pg_depend_refobjid, BTEqualStrategyNumber,
				F_OIDEQ, ObjectIdGetDatum(object));
	dependencies = table_open(DependRelationId, AccessShareLock);
	scan = systable_beginscan(dependencies, DependReferenceIndexId, true, NULL,
							  lengthof(keys), keys);
	while ((tuple = systable_getnext(scan)) != NULL)
	{
		Form_pg_depend user = (Form_pg_depend) GETSTRUCT(tuple);

		if (user->classid == AttrDefaultRelationId)
			add_column_of_default(search, user->objid);
		else if (user->classid == RelationRelationId && user->objsubid > 0)
			add_column(search, user->objid, (AttrNumber) user->objsubid);
		else if (user->classid == TypeRelationId ||
				 (user->classid == ProcedureRelationId &&
				  catalog == ProcedureRelationId))
			follow_users(search, user->classid, user->objid);
	}
	systable_endscan(scan);
	table_close(dependencies, AccessShareLock);
}

/* Follows every function of a name, since the command may replace any. */
static void
follow_namesakes(UserSearch *search, const char *name)
{
	CatCList *functions =
		SearchSysCacheList1(PROCNAMEARGSNSP, CStringGetDatum(name));

	for (int i = 0; i < functions->n_members; i++)
		follow_users(
			search, ProcedureRelationId,
			((Form_pg_proc) GETSTRUCT(&functions->members[i]->tuple))->oid);
	ReleaseSysCacheList(functions);
}

void
wrappers_before(Node *statement)
{
	CreateFunctionStmt *function = (CreateFunctionStmt *) statement;
	AlterDomainStmt	   *domain = (AlterDomainStmt *) statement;
	UserSearch			search = {NIL};
	Oid					type;

	former = NIL;
	if (former_context == NULL)
		former_context = AllocSetContextCreate(TopMemoryContext,
											   "snowflake_id former defaults",
											   ALLOCSET_SMALL_SIZES);
	MemoryContextReset(former_context);

	if (IsA(function, CreateFunctionStmt) && function->replace)
		follow_namesakes(&search, strVal(llast(function->funcname)));
	else if (IsA(domain, AlterDomainStmt) && domain->def != NULL &&
			 OidIsValid(
				 type = LookupTypeNameOid(
					 NULL, makeTypeNameFromNameList(domain->typeName), true)))
		follow_users(&search, TypeRelationId, type);
	former = search.columns;
}

/*
 * Returns a MintingColumn for each column whose layout the command changed.
 * Each holds what the column minted before.
 */
List *
wrappers_after(Node *statement)
{
	List	 *changed = NIL;
	ListCell *cell;

	if (!IsA(statement, CreateFunctionStmt) &&
		!IsA(statement, AlterDomainStmt))
		return NIL;
	foreach (cell, former)
	{
		MintingColumn *column = lfirst(cell);
		Minting		   now = column_minting(column->relid, column->number);

		if (now.knows_layout &&
			layout_pack(&now.layout) != layout_pack(&column->minting.layout))
			changed = lappend(changed, memcpy(palloc(sizeof(MintingColumn)),
											  column, sizeof(MintingColumn)));
	}
	return changed;
}
