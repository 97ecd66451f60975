/*
 * refusal.h
 *	  The errors for calls that get no ID, and the warning of a layout's end.
 */
#ifndef SNOWFLAKE_REFUSAL_H
#define SNOWFLAKE_REFUSAL_H

#include "compat.h"
#include "core/decide.h"

extern RAISES_ERROR refuse_unset_shard(void);
extern RAISES_ERROR refuse_unnumbered_node(void);
extern RAISES_ERROR refuse_constant_shard(int32 shard);
extern RAISES_ERROR refuse_no_shard(void);
extern RAISES_ERROR refuse_decision(const Request  *request,
									const Decision *decision,
									const Permit *permit, int64 now_ms);
extern void			warn_of_horizon(const Layout *layout, int64 now_ms);

#endif /* SNOWFLAKE_REFUSAL_H */
