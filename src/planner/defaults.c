/*
 * defaults.c
 *	  Finding out what a column's default mints.
 *
 * We look for calls of next_snowflake_id in the default's tree, and in the SQL
 * functions that it calls.  The planner's own inlining will not do for this:
 * it passes over a function that is SECURITY DEFINER or has a SET clause, and
 * raises an error if a body does not parse under the reader's search_path.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/transam.h"
#include "access/xact.h"
#include "catalog/pg_language.h"
#include "catalog/pg_proc.h"
#include "executor/functions.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/analyze.h"
#include "tcop/tcopprot.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/resowner.h"
#include "utils/syscache.h"

#include "compat.h"
#include "planner/defaults.h"
#include "planner/functions.h"
#include "rows.h"

SQL_FUNCTION(snowflake_minting_of);

/* Also what ends the search of a function that calls itself. */
#define DEEPEST_WRAPPER 4

typedef struct Search
{
	bool	found;
	Minting minting;
	int		depth;
} Search;

static bool search_expression(Node *node, void *context);

/*
 * Returns what "work" does, or NULL if it raises an error.  A faulty default
 * must fail the INSERT that uses it, not every query that reads the column.
 */
static Node *
attempt(Node *(*work)(Node *), Node *input)
{
	MemoryContext context = CurrentMemoryContext;
	ResourceOwner owner = CurrentResourceOwner;
	Node *volatile result = NULL;
	ErrorData *volatile error = NULL;

	if (IsInParallelMode())
		return NULL;
	BeginInternalSubTransaction(NULL);
	MemoryContextSwitchTo(context);
	PG_TRY();
	{
		result = work(input);
	}
	PG_CATCH();
	{
		MemoryContextSwitchTo(context);
		error = CopyErrorData();
		FlushErrorState();
	}
	PG_END_TRY();

	/* This also undoes any setting or user that the work changed. */
	RollbackAndReleaseCurrentSubTransaction();
	MemoryContextSwitchTo(context);
	CurrentResourceOwner = owner;
	if (error != NULL && ERRCODE_TO_CATEGORY(error->sqlerrcode) ==
							 ERRCODE_OPERATOR_INTERVENTION)
		ReThrowError(error);
	return result;
}

static Oid
language_of(Oid function)
{
	return GetSysCacheOid1(PROCOID, Anum_pg_proc_prolang,
						   ObjectIdGetDatum(function));
}

/*
 * A body that was given as a string is parsed anew for each caller.  We stand
 * in for a caller who can see the extension and the function's own schema.
 */
static void
set_search_path_for(HeapTuple function)
{
	bool  isnull;
	Datum settings =
		SysCacheGetAttr(PROCOID, function, Anum_pg_proc_proconfig, &isnull);
	Oid schema = ((Form_pg_proc) GETSTRUCT(function))->pronamespace;

	set_config_option(
		"search_path",
		psprintf(
			"%s, %s",
			quote_identifier(get_namespace_name(function_extension_schema())),
			quote_identifier(get_namespace_name(schema))),
		PGC_USERSET, PGC_S_SESSION, GUC_ACTION_LOCAL, true, 0, false);
	if (!isnull)
		ProcessGUCArray(DatumGetArrayTypeP(settings), PGC_USERSET,
						PGC_S_SESSION, GUC_ACTION_LOCAL);
}

/*
 * Parsing a literal can run the constraints of a domain.  They get no more
 * rights than the function's owner has, if the caller's include those.
 */
static void
lower_rights_to(Oid owner)
{
	Oid user;
	int context;

	GetUserIdAndSecContext(&user, &context);
	SetUserIdAndSecContext(has_privs_of_role(user, owner) ? owner : user,
						   context | SECURITY_RESTRICTED_OPERATION);
}

/* The statement that gives an SQL function its result. */
static Node *
parse_body(Node *call)
{
	HeapTuple function = SearchSysCache1(
		PROCOID, ObjectIdGetDatum(((FuncExpr *) call)->funcid));
	bool  isnull;
	Datum source;
	Node *body;

	if (!HeapTupleIsValid(function))
		return NULL;
	source =
		SysCacheGetAttr(PROCOID, function, Anum_pg_proc_prosqlbody, &isnull);
	if (!isnull)
		body = stringToNode(TextDatumGetCString(source));
	else
	{
		ParseState *parser = make_parsestate(NULL);
		List	   *statements;

		source =
			SysCacheGetAttr(PROCOID, function, Anum_pg_proc_prosrc, &isnull);
		parser->p_sourcetext = TextDatumGetCString(source);
		statements = pg_parse_query(parser->p_sourcetext);
		set_search_path_for(function);
		lower_rights_to(((Form_pg_proc) GETSTRUCT(function))->proowner);
		sql_fn_parser_setup(
			parser, prepare_sql_fn_parse_info(function, call, InvalidOid));
		body = statements == NIL ?
				   NULL :
				   (Node *) transformTopLevelStmt(parser, llast(statements));
	}
	ReleaseSysCache(function);

	/* BEGIN ATOMIC is stored as a list that holds a list of statements. */
	while (body != NULL && IsA(body, List))
		body = llast((List *) body);
	return body;
}

static Node *
fold(Node *expression)
{
	return eval_const_expressions(NULL, expression);
}

static bool
is_users_function(Oid function, void *context)
{
	return function >= FirstNormalObjectId &&
		   language_of(function) != ClanguageId;
}

static bool
calls_users_function(Node *node, void *context)
{
	return node != NULL &&
		   (check_functions_in_node(node, is_users_function, NULL) ||
			expression_tree_walker(node, calls_users_function, NULL));
}

/*
 * We must not run a user's function, since a superuser may be the one asking.
 * But we can read one that only returns a constant.
 */
static Const *
constant_value(Node *argument)
{
	if (IsA(argument, FuncExpr) && ((FuncExpr *) argument)->args == NIL &&
		language_of(((FuncExpr *) argument)->funcid) == SQLlanguageId)
	{
		Query *body = (Query *) attempt(parse_body, argument);

		if (body == NULL || list_length(body->targetList) != 1 ||
			exprType(
				(Node *) linitial_node(TargetEntry, body->targetList)->expr) !=
				exprType(argument))
			return NULL;
		argument = (Node *) linitial_node(TargetEntry, body->targetList)->expr;
	}
	if (!IsA(argument, Const) && !calls_users_function(argument, NULL))
		argument = attempt(fold, argument);
	return argument != NULL && IsA(argument, Const) &&
				   !((Const *) argument)->constisnull ?
			   (Const *) argument :
			   NULL;
}

/* Two calls that disagree leave the value unknown. */
static Const *
if_same(Const *known, Const *next)
{
	return equal(known, next) ? known : NULL;
}

static void
note_call(Search *search, const FuncExpr *call)
{
	List   *arguments = function_arguments(call);
	Minting next = {constant_value(linitial(arguments)),
					constant_value(lsecond(arguments))};

	if (search->found)
		next = (Minting){if_same(search->minting.shard, next.shard),
						 if_same(search->minting.layout, next.layout)};
	search->minting = next;
	search->found = true;
}

/* Puts a call's arguments in place of the parameters in a function's body. */
static Node *
substitute_arguments(Node *node, void *arguments)
{
	if (node == NULL || IsA(node, Query))
		return node;
	if (IsA(node, Param) && ((Param *) node)->paramkind == PARAM_EXTERN)
		return list_nth(arguments, ((Param *) node)->paramid - 1);
	return expression_tree_mutator(node, substitute_arguments, arguments);
}

static void
search_wrapper(Search *search, FuncExpr *call)
{
	Query *body = (Query *) attempt(parse_body, (Node *) call);

	if (body == NULL)
		return;
	search->depth++;
	search_expression(
		substitute_arguments((Node *) body->targetList, call->args), search);
	search->depth--;
}

static bool
search_expression(Node *node, void *context)
{
	Search	 *search = context;
	FuncExpr *call;

	if (node == NULL)
		return false;
	if (!IsA(node, FuncExpr) ||
		((FuncExpr *) node)->funcid < FirstNormalObjectId)
		return expression_tree_walker(node, search_expression, search);

	call = function_with_all_arguments((FuncExpr *) node);
	if (function_mints_one_id(call))
	{
		note_call(search, call);
		return false;
	}
	if (language_of(call->funcid) == SQLlanguageId &&
		search->depth < DEEPEST_WRAPPER)
		search_wrapper(search, call);
	return search_expression((Node *) call->args, search);
}

/* The expression may be NULL, for a column without a default. */
bool
default_mints(Node *expression, Minting *minting)
{
	Search search = {0};

	search_expression(expression, &search);
	*minting = search.minting;
	return search.found;
}

/* Takes the tree and not the column, so that it needs no lock on the table. */
Datum
snowflake_minting_of(PG_FUNCTION_ARGS)
{
	Minting minting;
	bool	mints = default_mints(
		   stringToNode(text_to_cstring(PG_GETARG_TEXT_PP(0))), &minting);
	Datum values[] = {BoolGetDatum(mints),
					  minting.shard ? minting.shard->constvalue : 0,
					  minting.layout ? minting.layout->constvalue : 0};
	bool  nulls[] = {false, minting.shard == NULL, minting.layout == NULL};

	return result_row(fcinfo, values, nulls);
}
