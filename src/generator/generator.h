/*
 * generator.h
 *	  Minting IDs.
 */
#ifndef SNOWFLAKE_GENERATOR_H
#define SNOWFLAKE_GENERATOR_H

#include "core/decide.h"
#include "generator/clock.h"

#define HORIZON_WARNING_MS (365 * MS_PER_DAY)

/* Consecutive IDs from one millisecond, taken under one lock. */
typedef struct Run
{
	int64 last_id;
	int32 count;
} Run;

extern Run generate(const Request *request);

#endif /* SNOWFLAKE_GENERATOR_H */
