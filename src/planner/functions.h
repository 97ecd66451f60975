/*
 * functions.h
 *	  Recognizing the extension's SQL functions, and building calls of them.
 */
#ifndef SNOWFLAKE_FUNCTIONS_H
#define SNOWFLAKE_FUNCTIONS_H

#include "nodes/pathnodes.h"

/* Each kind has a support function of its own. */
typedef enum FunctionKind
{
	FUNCTION_MINT,
	FUNCTION_DECODE,
	FUNCTION_TIMESTAMP,
	FUNCTION_READ, /* the others that read an ID */
	NUM_FUNCTION_KINDS
} FunctionKind;

extern void		 function_note_support(FunctionKind kind, Oid support);
extern bool		 function_is(FunctionKind kind, Oid function);
extern bool		 expression_reads_ids(Node *expression);
extern bool		 function_mints_one_id(const FuncExpr *call);
extern Oid		 function_extension_schema(void);
extern bool		 function_is_allowed(PlannerInfo *root, Oid function);
extern FuncExpr *function_with_all_arguments(const FuncExpr *call);
extern List		*function_arguments(const FuncExpr *call);
extern FuncExpr *function_call(PlannerInfo *root, Oid schema, const char *name,
							   List *arguments);
extern FuncExpr *function_call_internal(PlannerInfo *root, const char *name,
										List *arguments);
extern Oid		 btree_family_of(Oid type);

/* The partitioned table or UNION ALL that a relation is part of, or NULL. */
static inline RelOptInfo *
parent_of(PlannerInfo *root, const RelOptInfo *rel)
{
	if (rel->reloptkind != RELOPT_OTHER_MEMBER_REL)
		return NULL;
	return root
		->simple_rel_array[root->append_rel_array[rel->relid]->parent_relid];
}

#endif /* SNOWFLAKE_FUNCTIONS_H */
