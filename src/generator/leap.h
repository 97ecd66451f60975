/*
 * leap.h
 *	  Keeping a clock or a slot that has leapt ahead from reaching the mark.
 */
#ifndef SNOWFLAKE_LEAP_H
#define SNOWFLAKE_LEAP_H

extern int64 leap_measure_ms(int64 now_ms, int64 highest_mark_ms);
extern void	 leap_check(int32 shard, int64 now_ms);
extern bool	 leap_is_drag(int64 slot_ms, int64 now_ms, int64 highest_mark_ms);
extern void	 leap_check_slot(int32 shard, int64 incarnation, int64 now_ms);

#endif /* SNOWFLAKE_LEAP_H */
