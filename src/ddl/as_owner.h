/*
 * as_owner.h
 *	  Acting as the owner of a table.
 */
#ifndef SNOWFLAKE_AS_OWNER_H
#define SNOWFLAKE_AS_OWNER_H

/* What as_owner_end must put back. */
typedef struct Caller
{
	Oid role;
	int security_context;
	int guc_nesting;
} Caller;

extern bool	  caller_owns(Oid relid);
extern Caller as_owner_begin(Oid relid);
extern void	  as_owner_end(Caller caller);

#endif /* SNOWFLAKE_AS_OWNER_H */
