/*
 * arguments.h
 *	  The errors for invalid arguments.
 */
#ifndef SNOWFLAKE_ARGUMENTS_H
#define SNOWFLAKE_ARGUMENTS_H

#include "compat.h"
#include "core/layout.h"

extern RAISES_ERROR refuse_null(const char *argument);
extern RAISES_ERROR refuse_range(const char *what, int64 value, int64 maximum,
								 const Layout *layout);
extern const char  *clip_for_message(const char *input);

static inline void
require_range(const char *what, int64 value, int64 maximum,
			  const Layout *layout)
{
	if (unlikely(value < 0 || value > maximum))
		refuse_range(what, value, maximum, layout);
}

#endif /* SNOWFLAKE_ARGUMENTS_H */
