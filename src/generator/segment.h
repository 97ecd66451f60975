/*
 * segment.h
 *	  Shared memory that needs no preloading.
 */
#ifndef SNOWFLAKE_SEGMENT_H
#define SNOWFLAKE_SEGMENT_H

#include "storage/dsm.h"

extern void		   segment_init(void);
extern dsm_handle *segment_main_handle(void);
extern void		  *segment_attach(dsm_handle *handle, Size size,
								  void (*initialize)(void *address));

#endif /* SNOWFLAKE_SEGMENT_H */
