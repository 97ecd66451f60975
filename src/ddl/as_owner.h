/*
 * as_owner.h
 *	  Running a check of src/sql/native/ddl.sql as the owner of its table.
 */
#ifndef SNOWFLAKE_AS_OWNER_H
#define SNOWFLAKE_AS_OWNER_H

extern void call_as_owner(const char *name, int nargs, const Oid *types,
						  const Datum *arguments);

#endif /* SNOWFLAKE_AS_OWNER_H */
