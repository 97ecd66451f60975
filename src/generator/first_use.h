/*
 * first_use.h
 *	  Starting a mark that was never used past the IDs that the tables hold.
 */
#ifndef SNOWFLAKE_FIRST_USE_H
#define SNOWFLAKE_FIRST_USE_H

extern bool first_use_read_tables(Oid mark);

#endif /* SNOWFLAKE_FIRST_USE_H */
