/*
 * expressions.h
 *	  Applying the planner's guards to the expressions that DDL defines.
 */
#ifndef SNOWFLAKE_EXPRESSIONS_H
#define SNOWFLAKE_EXPRESSIONS_H

#include "nodes/parsenodes.h"
#include "utils/relcache.h"

extern void	 expressions_check_layouts(Oid relid, Node *expression);
extern void	 expressions_check_stored(Relation table, Node *value);
extern void	 expressions_check_cast(Relation table, AttrNumber number);
extern List *expressions_of_index(const IndexStmt *index);
extern void	 expressions_check_index(Oid relid, const IndexStmt *index);

#endif /* SNOWFLAKE_EXPRESSIONS_H */
