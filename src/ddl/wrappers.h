/*
 * wrappers.h
 *	  Noticing that a command has changed what a default mints from afar.
 */
#ifndef SNOWFLAKE_WRAPPERS_H
#define SNOWFLAKE_WRAPPERS_H

#include "columns/facts.h"

extern void	 wrappers_before(Node *statement);
extern List *wrappers_after(Node *statement);

#endif /* SNOWFLAKE_WRAPPERS_H */
