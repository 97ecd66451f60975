/*
 * forecast.h
 *	  What the generator would answer, without asking it for an ID.
 */
#ifndef SNOWFLAKE_FORECAST_H
#define SNOWFLAKE_FORECAST_H

#include "core/reserve.h"
#include "generator/grants.h"

/* What the caller has read from the tables and from shared memory. */
typedef struct Situation
{
	Layout		layout;
	int64		incarnation;
	MarkSummary present;
	MarkSummary restarted; /* as a new incarnation would find the mark */
	GrantList	granted;
} Situation;

extern const char *forecast_now(const Situation *situation);
extern const char *forecast_after_restart(const Situation *situation);

#endif /* SNOWFLAKE_FORECAST_H */
