/*
 * segment.h
 *	  Shared memory that needs no preloading.
 */
#ifndef SNOWFLAKE_SEGMENT_H
#define SNOWFLAKE_SEGMENT_H

extern void	 segment_init(void);
extern void *segment_attach(Size size, void (*initialize)(void *address));

#endif /* SNOWFLAKE_SEGMENT_H */
