/*
 * mark_cache.h
 *	  The latest reservations, shared among backends.
 */
#ifndef SNOWFLAKE_MARK_CACHE_H
#define SNOWFLAKE_MARK_CACHE_H

#include "generator/mark.h"

extern Reservations mark_cache_get(const Scope *scope, bool replicated);
extern void			mark_cache_put(const Scope *scope, bool replicated,
								   const Reservations *known);

#endif /* SNOWFLAKE_MARK_CACHE_H */
