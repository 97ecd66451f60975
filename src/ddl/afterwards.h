/*
 * afterwards.h
 *	  Checking the expressions that a command has added to a table.
 */
#ifndef SNOWFLAKE_AFTERWARDS_H
#define SNOWFLAKE_AFTERWARDS_H

#include "nodes/nodes.h"

extern void afterwards_check(Node *statement);

#endif /* SNOWFLAKE_AFTERWARDS_H */
