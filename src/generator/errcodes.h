/*
 * errcodes.h
 *	  The SQLSTATEs that are this extension's own.
 */
#ifndef SNOWFLAKE_ERRCODES_H
#define SNOWFLAKE_ERRCODES_H

#define ERRCODE_CLOCK_BEHIND MAKE_SQLSTATE('5', '5', 'S', '0', '1')
#define ERRCODE_CLOCK_LEAPT MAKE_SQLSTATE('5', '5', 'S', '0', '2')
#define ERRCODE_SHARD_NOT_OWNED MAKE_SQLSTATE('5', '5', 'S', '0', '3')
#define ERRCODE_MARK_DAMAGED MAKE_SQLSTATE('5', '5', 'S', '0', '4')

#endif /* SNOWFLAKE_ERRCODES_H */
