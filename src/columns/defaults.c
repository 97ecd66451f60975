/*
 * defaults.c
 *	  Finding out what a column's default mints.
 *
 * We look for minting calls in the default's tree, and in the SQL functions
 * that the default calls.
 *
 * A function body that was given as a string is only parsed, and never
 * analyzed.  Analysis would lock the tables that the body reads, depend on the
 * search_path, and run the constraints of other roles' domains.  So the code
 * below handles both raw and analyzed trees.  sql/defaults.sql has test cases.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/transam.h"
#include "catalog/namespace.h"
#include "catalog/pg_language.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "parser/parser.h"
#include "utils/builtins.h"
#include "utils/catcache.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "compat.h"
#include "core/layout_text.h"
#include "columns/defaults.h"

/* We follow calls this deep.  The limit also stops a recursive function. */
#define DEEPEST_WRAPPER 4

/*
 * Any role can write a default, so we limit the nodes that a search visits.
 * That bounds both its time and its depth.
 */
#define MOST_STEPS 3000

/*
 * A function call that the search has reached.  Its arguments are expressions
 * in the caller's body, or in the default itself.
 */
typedef struct Call
{
	struct Call *caller;
	int			 depth;
	HeapTuple	 function;
	List		*arguments;
	Minting		*found;
	int			*steps;
} Call;

#define FORM_OF(call) ((Form_pg_proc) GETSTRUCT((call)->function))

/*
 * Returns true for next_snowflake_id with a shard, next_snowflake_ids,
 * snowflake_local_shard and as_minted, which share the support function
 * mint_support.  We look mint_support up by name, because a stored expression
 * has not passed through any support function that could have told us its OID.
 */
static bool
function_has_mint_support(Oid function)
{
	Oid internal = INTERNALOID;
	Oid support = get_func_support(function);

	return OidIsValid(support) &&
		   support ==
			   GetSysCacheOid3(PROCNAMEARGSNSP, Anum_pg_proc_oid,
							   CStringGetDatum("mint_support"),
							   PointerGetDatum(buildoidvector(&internal, 1)),
							   ObjectIdGetDatum(get_namespace_oid(
								   "snowflake_catalog", true)));
}

static char *
text_field(HeapTuple function, AttrNumber field)
{
	bool  isnull;
	Datum value = SysCacheGetAttr(PROCOID, function, field, &isnull);

	return isnull ? NULL : TextDatumGetCString(value);
}

/*
 * Returns the OIDs of the functions that a raw call may mean.  We cannot know
 * each caller's search path.  So an unqualified name means the matches in the
 * calling function's own schema if there are any, and otherwise those in all
 * schemas.
 */
static List *
functions_named(const FuncCall *call, Oid own_schema)
{
	int		  parts = list_length(call->funcname);
	Oid		  schema = parts > 1 ?
						   get_namespace_oid(
							   strVal(list_nth(call->funcname, parts - 2)), true) :
						   own_schema;
	CatCList *candidates = SearchSysCacheList1(
		PROCNAMEARGSNSP, CStringGetDatum(strVal(llast(call->funcname))));
	List *near = NIL;
	List *far = NIL;

	for (int i = 0; i < candidates->n_members; i++)
	{
		Form_pg_proc form =
			(Form_pg_proc) GETSTRUCT(&candidates->members[i]->tuple);

		if (list_length(call->args) > form->pronargs ||
			list_length(call->args) < form->pronargs - form->pronargdefaults)
			continue;
		if (form->pronamespace == schema)
			near = lappend_oid(near, form->oid);
		else if (parts == 1)
			far = lappend_oid(far, form->oid);
	}
	ReleaseSysCacheList(candidates);
	return near != NIL ? near : far;
}

/* Returns a Call for each function that this node may call. */
static List *
calls_at(Node *node, Call *caller)
{
	List	 *calls = NIL;
	List	 *functions = NIL;
	ListCell *cell;

	if (IsA(node, FuncExpr))
		functions = list_make1_oid(((FuncExpr *) node)->funcid);
	else if (IsA(node, FuncCall) && caller->function != NULL)
		functions =
			functions_named((FuncCall *) node, FORM_OF(caller)->pronamespace);
	foreach (cell, functions)
	{
		Call *call = palloc(sizeof(Call));

		*call = (Call){
			caller,
			caller->depth + 1,
			SearchSysCacheCopy1(PROCOID, ObjectIdGetDatum(lfirst_oid(cell))),
			IsA(node, FuncExpr) ? ((FuncExpr *) node)->args :
								  ((FuncCall *) node)->args,
			caller->found,
			caller->steps};
		if (call->function != NULL)
			calls = lappend(calls, call);
	}
	return calls;
}

/*
 * Returns the last statement of a function body, or NULL if the body does not
 * parse.  A faulty body must fail the INSERT that uses it, and not a query
 * that reads the column.  We can catch the error without a subtransaction,
 * because the grammar holds nothing that a rollback would have to free.
 */
static Node *
parse_last_statement(const char *source)
{
	MemoryContext context = CurrentMemoryContext;
	List *volatile statements = NIL;

	PG_TRY();
	{
		statements = raw_parser(source, RAW_PARSE_DEFAULT);
	}
	PG_CATCH();
	{
		int category = ERRCODE_TO_CATEGORY(geterrcode());

		if (category == ERRCODE_OPERATOR_INTERVENTION ||
			category == ERRCODE_INSUFFICIENT_RESOURCES ||
			category == ERRCODE_TRANSACTION_ROLLBACK)
			PG_RE_THROW();
		MemoryContextSwitchTo(context);
		FlushErrorState();
	}
	PG_END_TRY();
	return statements != NIL ? llast_node(RawStmt, statements)->stmt : NULL;
}

/*
 * Returns the statement that gives a user's SQL function its result, or NULL.
 */
static Node *
body_of(const Call *call)
{
	char *stored = text_field(call->function, Anum_pg_proc_prosqlbody);
	Node *body;

	if (FORM_OF(call)->prolang != SQLlanguageId ||
		FORM_OF(call)->oid < FirstNormalObjectId ||
		call->depth > DEEPEST_WRAPPER)
		return NULL;
	body = stored != NULL ? stringToNode(stored) :
							parse_last_statement(text_field(
								call->function, Anum_pg_proc_prosrc));

	/* BEGIN ATOMIC is stored as a list that holds a list of statements. */
	while (body != NULL && IsA(body, List))
		body = llast((List *) body);
	return body != NULL && (IsA(body, Query) || IsA(body, SelectStmt) ||
							IsA(body, InsertStmt) || IsA(body, UpdateStmt) ||
							is_merge_statement(body)) ?
			   body :
			   NULL;
}

/* Returns the position of the named input parameter, from 0, or -1. */
static int
place_of(const Call *call, const char *name)
{
	Oid	  *types;
	char **names;
	char  *modes;
	int	   count = get_func_arg_info(call->function, &types, &names, &modes);
	int	   place = 0;

	for (int i = 0; i < count && names != NULL; i++)
	{
		if (modes != NULL &&
			(modes[i] == PROARGMODE_OUT || modes[i] == PROARGMODE_TABLE))
			continue;
		if (strcmp(names[i], name) == 0)
			return place;
		place++;
	}
	return -1;
}

/*
 * Returns the position of the parameter that a name in the body refers to, or
 * -1.  The name may be qualified with the function's name, as in "f.shard".
 */
static int
place_meant(const Call *call, List *name)
{
	if (call->function == NULL || !IsA(llast(name), String) ||
		(list_length(name) > 1 &&
		 strcmp(strVal(linitial(name)), NameStr(FORM_OF(call)->proname)) != 0))
		return -1;
	return place_of(call, strVal(llast(name)));
}

static char *value_of(Node *node, Call *within);

/*
 * Returns the constant that a call passes for a parameter, as text, or NULL.
 */
static char *
argument_value(const Call *call, int place)
{
	int		  first_default;
	ListCell *cell;

	if (place < 0 || call->function == NULL ||
		place >= FORM_OF(call)->pronargs)
		return NULL;
	foreach (cell, call->arguments)
	{
		NamedArgExpr *named = lfirst(cell);

		if (IsA(named, NamedArgExpr) ? place_of(call, named->name) == place :
									   foreach_current_index(cell) == place)
			return value_of(lfirst(cell), call->caller);
	}
	first_default = FORM_OF(call)->pronargs - FORM_OF(call)->pronargdefaults;
	if (place < first_default)
		return NULL;
	return value_of(list_nth(stringToNode(text_field(
								 call->function, Anum_pg_proc_proargdefaults)),
							 place - first_default),
					&(Call){.depth = call->depth,
							.found = call->found,
							.steps = call->steps});
}

static bool
is_local_shard(const Call *call)
{
	return FORM_OF(call)->pronargs == 0 &&
		   function_has_mint_support(FORM_OF(call)->oid);
}

/*
 * Returns the constant that a function returns, as text, or NULL.  We must not
 * run a user's function, so we read the constant from its body.
 */
static char *
result_value(Call *call)
{
	Node *body = body_of(call);

	if (is_local_shard(call))
		return psprintf("%d", LOCAL_SHARD);
	if (body != NULL && IsA(body, Query) &&
		((Query *) body)->targetList != NIL)
		return value_of(
			(Node *) linitial_node(TargetEntry, ((Query *) body)->targetList)
				->expr,
			call);
	if (body != NULL && IsA(body, SelectStmt) &&
		((SelectStmt *) body)->targetList != NIL)
		return value_of(
			linitial_node(ResTarget, ((SelectStmt *) body)->targetList)->val,
			call);
	return NULL;
}

static char *
constant_text(const Const *constant)
{
	Oid	 output;
	bool is_varlena;

	getTypeOutputInfo(constant->consttype, &output, &is_varlena);
	return constant->constisnull ?
			   NULL :
			   OidOutputFunctionCall(output, constant->constvalue);
}

/* Returns the constant that an expression stands for, as text, or NULL. */
static char *
value_of(Node *node, Call *within)
{
	Node *part;
	List *calls;

	if (++*within->steps > MOST_STEPS)
		return NULL;
	switch (nodeTag(node))
	{
		case T_Const:
			return constant_text((Const *) node);
		case T_A_Const:
			part = (Node *) &((A_Const *) node)->val;
			if (IsA(part, Integer))
				return psprintf("%d", (int) intVal(part));
			return IsA(part, String) ? strVal(part) : NULL;
		case T_Param:
			return ((Param *) node)->paramkind == PARAM_EXTERN ?
					   argument_value(within, ((Param *) node)->paramid - 1) :
					   NULL;
		case T_ParamRef:
			return argument_value(within, ((ParamRef *) node)->number - 1);
		case T_ColumnRef:
			return argument_value(
				within, place_meant(within, ((ColumnRef *) node)->fields));
		case T_NamedArgExpr:
			return value_of((Node *) ((NamedArgExpr *) node)->arg, within);
		case T_TypeCast:
			return value_of(((TypeCast *) node)->arg, within);
		case T_CoerceViaIO:
			return value_of((Node *) ((CoerceViaIO *) node)->arg, within);
		default:
			calls = calls_at(node, within);
			return list_length(calls) == 1 ? result_value(linitial(calls)) :
											 NULL;
	}
}

/*
 * Records the shard and the layout of a call of next_snowflake_id or
 * next_snowflake_ids.  The layout is the last parameter, if there are several.
 */
static void
note_minting(const Call *call)
{
	Minting *found = call->found;
	int		 last = FORM_OF(call)->pronargs - 1;
	char	*shard_text = argument_value(call, 0);
	char	*layout_text = last == 0 ? "default" : argument_value(call, last);
	char	*end = NULL;
	int32	 shard =
		   shard_text != NULL ? (int32) strtol(shard_text, &end, 10) : 0;
	Layout layout = DEFAULT_LAYOUT;
	bool   knows_layout =
		layout_text != NULL &&
		layout_parse(layout_text, &layout, (char[LAYOUT_BUFFER_SIZE]){0});

	found->knows_shard =
		end != shard_text && *end == '\0' &&
		(!found->mints || (found->knows_shard && found->shard == shard));
	found->knows_layout =
		knows_layout && (!found->mints ||
						 (found->knows_layout && layout_pack(&found->layout) ==
													 layout_pack(&layout)));
	found->mints = true;
	found->shard = shard;
	found->layout = layout;
}

static bool search_analyzed(Node *node, void *within);
static bool search_raw(Node *node, void *within);

static void
search_calls(Node *node, Call *within)
{
	ListCell *cell;

	CHECK_FOR_INTERRUPTS();
	foreach (cell, calls_at(node, within))
	{
		Call *call = lfirst(cell);
		Node *body = body_of(call);

		within->found->uses_sequence |= FORM_OF(call)->oid == F_NEXTVAL;
		within->found->uses_local_shard |= is_local_shard(call);
		if (body != NULL)
			(IsA(body, Query) ? search_analyzed : search_raw)(body, call);
		else if (function_has_mint_support(FORM_OF(call)->oid) &&
				 place_of(call, "shard") == 0)
			note_minting(call);
	}
}

static bool
search_analyzed(Node *node, void *within)
{
	if (node == NULL || ++*((Call *) within)->steps > MOST_STEPS)
		return false;
	if (IsA(node, Query))
		return query_tree_walker((Query *) node, search_analyzed, within, 0);
	search_calls(node, within);
	return expression_tree_walker(node, search_analyzed, within);
}

static bool
search_raw(Node *node, void *within)
{
	if (node == NULL || ++*((Call *) within)->steps > MOST_STEPS)
		return false;
	search_calls(node, within);
	return raw_expression_tree_walker(node, search_raw, within);
}

/* Returns what a default mints.  Pass NULL for a column with no default. */
Minting
default_minting(Node *expression)
{
	Minting found = {0};
	int		steps = 0;

	search_analyzed(expression, &(Call){.found = &found, .steps = &steps});
	if (steps > MOST_STEPS)
		found.knows_shard = found.knows_layout = false;
	return found;
}
