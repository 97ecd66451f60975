/*
 * functions.c
 *	  Recognizing the extension's SQL functions, and building calls of them.
 */
#include "postgres.h"

#include "access/transam.h"
#include "catalog/namespace.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/planmain.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"
#include "utils/typcache.h"

#include "compat.h"
#include "datums.h"
#include "planner/functions.h"

/*
 * The OID of each kind's support function.  We recognize our functions by
 * their support functions, which only a superuser can attach.  So the
 * extension's schema does not matter, and a function of the same name cannot
 * mislead us.
 *
 * Every call in a query passes through its support function before a hook sees
 * the call.  So these OIDs are current even if the extension was dropped and
 * created again.
 */
static Oid supports[NUM_FUNCTION_KINDS];

void
function_note_support(FunctionKind kind, Oid support)
{
	supports[kind] = support;
}

bool
function_is(FunctionKind kind, Oid function)
{
	return OidIsValid(supports[kind]) && function >= FirstNormalObjectId &&
		   get_func_support(function) == supports[kind];
}

static bool
function_reads_ids(Oid function, void *context)
{
	return function_is(FUNCTION_TIMESTAMP, function) ||
		   function_is(FUNCTION_DECODE, function) ||
		   function_is(FUNCTION_READ, function);
}

static bool
reads_ids_walker(Node *node, void *context)
{
	return node != NULL &&
		   (check_functions_in_node(node, function_reads_ids, NULL) ||
			expression_tree_walker(node, reads_ids_walker, NULL));
}

bool
expression_reads_ids(Node *expression)
{
	return reads_ids_walker(expression, NULL);
}

/*
 * Returns true if the current role may execute the function.  A rewrite must
 * neither bypass a privilege nor require an extra one.
 *
 * This also records dependencies, so that a cached plan is made again if the
 * answer could change.  "root" is NULL if there is no plan.
 */
bool
function_is_allowed(PlannerInfo *root, Oid function)
{
	if (root != NULL)
		record_plan_function_dependency(root, function);
	if (pg_proc_aclcheck(function, ACL_ID_PUBLIC, ACL_EXECUTE) == ACLCHECK_OK)
		return true;
	if (root != NULL)
		root->glob->dependsOnRole = true;
	return pg_proc_aclcheck(function, GetUserId(), ACL_EXECUTE) == ACLCHECK_OK;
}

/* Returns a call's arguments, adding the default layout if it has just one. */
List *
function_arguments(const FuncExpr *call)
{
	Const *layout;

	if (list_length(call->args) > 1)
		return list_copy(call->args);
	layout = makeConst(
		GetSysCacheOid2(TYPENAMENSP, Anum_pg_type_oid,
						CStringGetDatum("snowflake_layout"),
						ObjectIdGetDatum(get_func_namespace(call->funcid))),
		-1, InvalidOid, sizeof(int64), LayoutGetDatum(&DEFAULT_LAYOUT), false,
		FLOAT8PASSBYVAL);
	layout->location = LOCATION_OF_OMITTED_LAYOUT;
	return list_make2(linitial(call->args), layout);
}

/*
 * Builds a call of the named function.  Returns NULL if there is no such
 * function, or if the current role may not execute it.
 */
FuncExpr *
function_call(PlannerInfo *root, Oid schema, const char *name, List *arguments)
{
	oidvector *types = buildoidvector(NULL, list_length(arguments));
	Oid		   function;
	FuncExpr  *call;

	for (int i = 0; i < list_length(arguments); i++)
		types->values[i] = getBaseType(exprType(list_nth(arguments, i)));
	function = GetSysCacheOid3(PROCNAMEARGSNSP, Anum_pg_proc_oid,
							   CStringGetDatum(name), PointerGetDatum(types),
							   ObjectIdGetDatum(schema));
	if (!OidIsValid(function) || !function_is_allowed(root, function))
		return NULL;

	call = makeFuncExpr(function, get_func_rettype(function), arguments,
						InvalidOid, InvalidOid, COERCE_EXPLICIT_CALL);
	call->funcretset = get_func_retset(function);
	return call;
}

/* Like function_call, for a function in snowflake_catalog. */
FuncExpr *
function_call_internal(PlannerInfo *root, const char *name, List *arguments)
{
	return function_call(root, get_namespace_oid("snowflake_catalog", true),
						 name, arguments);
}

/*
 * Returns the OID of check_time, the function that checks undated numbers.
 *
 * A database whose extension has not been updated yet lacks check_time, but
 * its rows must be protected too.  There we return timestamp_support, which
 * runs the same check if it is given several arguments.  SQL cannot call
 * either function.
 */
Oid
function_of_check(void)
{
	Oid schema = get_namespace_oid("snowflake_catalog", true);
	Oid types[] = {INTERNALOID, ANYOID};
	Oid check = GetSysCacheOid3(
		PROCNAMEARGSNSP, Anum_pg_proc_oid, CStringGetDatum("check_time"),
		PointerGetDatum(buildoidvector(types, 2)), ObjectIdGetDatum(schema));

	return OidIsValid(check) ?
			   check :
			   GetSysCacheOid3(PROCNAMEARGSNSP, Anum_pg_proc_oid,
							   CStringGetDatum("timestamp_support"),
							   PointerGetDatum(buildoidvector(types, 1)),
							   ObjectIdGetDatum(schema));
}

/* Returns the type's default B-tree operator family. */
Oid
btree_family_of(Oid type)
{
	return lookup_type_cache(type, TYPECACHE_BTREE_OPFAMILY)->btree_opf;
}

Node *
make_bigint_constant(int64 value)
{
	return (Node *) makeConst(INT8OID, -1, InvalidOid, sizeof(int64),
							  Int64GetDatum(value), false, FLOAT8PASSBYVAL);
}
