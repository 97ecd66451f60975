/*
 * functions.h
 *	  Recognizing the extension's SQL functions, and building calls of them.
 */
#ifndef SNOWFLAKE_FUNCTIONS_H
#define SNOWFLAKE_FUNCTIONS_H

#include "nodes/pathnodes.h"

/*
 * We mark two kinds of node by giving them a special "location": a layout that
 * the user left out, and a bound that we derived.  That field is copied with
 * the node, but equal() ignores it, so the expression still matches an index.
 * PostgreSQL treats any negative location as unknown.
 */
#define LOCATION_OF_OMITTED_LAYOUT (-2)
#define LOCATION_OF_DERIVED_BOUND (-3)

/* Each kind has a support function of its own. */
typedef enum FunctionKind
{
	FUNCTION_MINT,
	FUNCTION_DECODE,
	FUNCTION_TIMESTAMP,
	FUNCTION_READ, /* the others that take a layout */
	NUM_FUNCTION_KINDS
} FunctionKind;

extern void		 function_note_support(FunctionKind kind, Oid support);
extern bool		 function_is(FunctionKind kind, Oid function);
extern bool		 expression_reads_ids(Node *expression);
extern bool		 function_is_allowed(PlannerInfo *root, Oid function);
extern List		*function_arguments(const FuncExpr *call);
extern FuncExpr *function_call(PlannerInfo *root, Oid schema, const char *name,
							   List *arguments);
extern FuncExpr *function_call_internal(PlannerInfo *root, const char *name,
										List *arguments);
extern Oid		 function_of_check(void);
extern Oid		 btree_family_of(Oid type);
extern Node		*make_bigint_constant(int64 value);

/* Returns the partitioned table or UNION ALL above a relation, or NULL. */
static inline RelOptInfo *
parent_of(PlannerInfo *root, const RelOptInfo *rel)
{
	if (rel->reloptkind != RELOPT_OTHER_MEMBER_REL)
		return NULL;
	return root
		->simple_rel_array[root->append_rel_array[rel->relid]->parent_relid];
}

#endif /* SNOWFLAKE_FUNCTIONS_H */
