/*
 * trial.h
 *	  Trying conditions on the times that a sequence's numbers may have.
 */
#ifndef SNOWFLAKE_TRIAL_H
#define SNOWFLAKE_TRIAL_H

#include "datatype/timestamp.h"

#include "planner/guards/conditions.h"

/* From best to worst. */
typedef enum Verdict
{
	VERDICT_SOUND,
	VERDICT_NEEDS_PARAMETERS,
	VERDICT_GUESSES,
	VERDICT_PICKS_OLD_ROWS
} Verdict;

extern bool	   trial_picks_old_rows(PlannerInfo			*root,
									const TimeCondition *condition);
extern Verdict trial_judge(PlannerInfo *root, List *conditions,
						   TimestampTz first_minted, bool changes_data);

#endif /* SNOWFLAKE_TRIAL_H */
