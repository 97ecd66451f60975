/*
 * beforehand.h
 *	  The checks that cannot wait for the end of a command.
 */
#ifndef SNOWFLAKE_BEFOREHAND_H
#define SNOWFLAKE_BEFOREHAND_H

#include "nodes/parsenodes.h"

extern bool beforehand_takes_index(const IndexStmt *statement);
extern void beforehand_check_index(const IndexStmt *statement);
extern void beforehand_check_new_types(AlterTableStmt *statement);
extern void beforehand_mark_table_query(const CreateTableAsStmt *statement);

#endif /* SNOWFLAKE_BEFOREHAND_H */
