/*
 * commands.h
 *		The program's four commands.
 */
#ifndef SNOWFLAKE_COMMANDS_H
#define SNOWFLAKE_COMMANDS_H

#include "database.h"

typedef struct Options
{
	Database old;
	Database new;
	const char	*shard;
	const char	*layout;
	const char **schemas; /* ends with NULL */
	const char **tables;  /* likewise */
	char		*plain_script;
	int			 timeout;
} Options;

extern Options options;

extern void command_prepare(void);
extern void command_status(void);
extern void command_cut_over(void);
extern void command_abort(void);
extern void clean_up(void);

#endif /* SNOWFLAKE_COMMANDS_H */
