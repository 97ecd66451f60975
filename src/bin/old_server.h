/*
 * old_server.h
 *		Reaching the old database while it is closed, and renaming it.
 */
#ifndef SNOWFLAKE_OLD_SERVER_H
#define SNOWFLAKE_OLD_SERVER_H

#include "database.h"

extern Database connect_beside(const Database *old);
extern void		reach_old(Database *old);
extern void		rename_old(Database *old, const char *name);
extern bool		try_reopening(const Database *old);

#endif /* SNOWFLAKE_OLD_SERVER_H */
