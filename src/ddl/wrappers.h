/*
 * wrappers.h
 *	  Noticing that a change to a function or domain alters a column's layout.
 */
#ifndef SNOWFLAKE_WRAPPERS_H
#define SNOWFLAKE_WRAPPERS_H

#include "columns/facts.h"

extern void	 wrappers_before(Node *statement);
extern List *wrappers_after(Node *statement);

#endif /* SNOWFLAKE_WRAPPERS_H */
