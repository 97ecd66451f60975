/*
 * hooks.h
 *	  Where the planner calls us: support functions and hooks.
 */
#ifndef SNOWFLAKE_HOOKS_H
#define SNOWFLAKE_HOOKS_H

#include "fmgr.h"

extern void hooks_define_setting(void);
extern void hooks_note_folded_bound(FunctionCallInfo fcinfo, int64 id);

#endif /* SNOWFLAKE_HOOKS_H */
