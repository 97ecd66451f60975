/*
 * wrappers.c
 *	  Noticing that a command has changed what a default mints from afar.
 *
 * To replace a function, or a domain's default, can change the layout of any
 * column.  The catalog does not record every caller of a function, so we
 * compare all the minting columns before and after the command.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "commands/defrem.h"
#include "utils/builtins.h"
#include "utils/catcache.h"
#include "utils/hsearch.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "ddl/wrappers.h"

/* The MintingColumns before the command, or NULL if it can change none. */
static HTAB *former;

/* We cannot tell what a function in another language mints. */
static bool
is_in_sql(const CreateFunctionStmt *function)
{
	ListCell *cell;

	foreach (cell, function->options)
	{
		if (strcmp(lfirst_node(DefElem, cell)->defname, "language") == 0)
			return strcmp(defGetString(lfirst(cell)), "sql") == 0;
	}
	return true;
}

/* Does any function of this name return an ID or a layout? */
static bool
may_be_wrapper(const char *name)
{
	CatCList *functions =
		SearchSysCacheList1(PROCNAMEARGSNSP, CStringGetDatum(name));
	bool found = false;

	for (int i = 0; i < functions->n_members && !found; i++)
	{
		Form_pg_proc function =
			(Form_pg_proc) GETSTRUCT(&functions->members[i]->tuple);
		Oid type = getBaseType(function->prorettype);

		found = type == INT8OID ||
				strstr(format_type_be(type), "snowflake_layout") != NULL;
	}
	ReleaseSysCacheList(functions);
	return found;
}

void
wrappers_before(Node *statement)
{
	CreateFunctionStmt *function = (CreateFunctionStmt *) statement;
	ListCell		   *cell;

	hash_destroy(former);
	former = NULL;
	if (IsA(function, CreateFunctionStmt) &&
		!(function->replace && is_in_sql(function) &&
		  may_be_wrapper(strVal(llast(function->funcname)))))
		return;

	former =
		hash_create("snowflake_id former defaults", 16,
					&(HASHCTL){.keysize = sizeof(Oid) + sizeof(AttrNumber),
							   .entrysize = sizeof(MintingColumn)},
					HASH_ELEM | HASH_BLOBS);
	foreach (cell, minting_columns())
		memcpy(hash_search(former, lfirst(cell), HASH_ENTER, NULL),
			   lfirst(cell), sizeof(MintingColumn));
}

/* The columns that have a new layout, each with what it minted before. */
List *
wrappers_after(Node *statement)
{
	List	 *changed = NIL;
	ListCell *cell;

	if (former == NULL || !(IsA(statement, CreateFunctionStmt) ||
							IsA(statement, AlterDomainStmt)))
		return NIL;
	foreach (cell, minting_columns())
	{
		MintingColumn *column = lfirst(cell);
		MintingColumn *before = hash_search(former, column, HASH_FIND, NULL);
		Minting		   now = column->minting;
		Minting		   was = before != NULL ? before->minting : (Minting){0};

		column->minting = was;
		if (now.knows_layout &&
			(!was.knows_layout ||
			 layout_pack(&was.layout) != layout_pack(&now.layout)))
			changed = lappend(changed, column);
	}
	return changed;
}
