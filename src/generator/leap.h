/*
 * leap.h
 *	  Telling a wall clock that leapt ahead from time that really passed.
 */
#ifndef SNOWFLAKE_LEAP_H
#define SNOWFLAKE_LEAP_H

extern int64 leap_measure_ms(int64 now_ms, int64 highest_mark_ms);
extern void	 leap_check(int32 shard, int64 now_ms);

#endif /* SNOWFLAKE_LEAP_H */
