/*
 * isotime.h
 *	  ISO 8601 times, for a layout's epoch.
 */
#ifndef SNOWFLAKE_ISOTIME_H
#define SNOWFLAKE_ISOTIME_H

#include <stdint.h>

#define ISOTIME_SIZE 64

extern const char *isotime_parse(const char *text, int64_t *ms);
extern void		   isotime_format(int64_t ms, char text[ISOTIME_SIZE]);

#endif /* SNOWFLAKE_ISOTIME_H */
