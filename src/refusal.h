/*
 * refusal.h
 *	  The errors for arguments and verdicts that yield no ID.
 */
#ifndef SNOWFLAKE_REFUSAL_H
#define SNOWFLAKE_REFUSAL_H

#include "decide.h"

/* Standard C, where PostgreSQL's spelling differs between versions. */
#define REFUSAL _Noreturn pg_attribute_cold void

extern REFUSAL	   refuse_null(const char *argument);
extern REFUSAL	   refuse_range(const char *what, int64 value, int64 maximum,
								const Layout *layout);
extern REFUSAL	   refuse_no_shard(void);
extern REFUSAL	   refuse_decision(const Request  *request,
								   const Decision *decision, const Permit *permit,
								   int64 now_ms);
extern char		  *layout_to_text(const Layout *layout);
extern const char *clip_for_message(const char *input);

static inline void
require_range(const char *what, int64 value, int64 maximum,
			  const Layout *layout)
{
	if (unlikely(value < 0 || value > maximum))
		refuse_range(what, value, maximum, layout);
}

#endif /* SNOWFLAKE_REFUSAL_H */
