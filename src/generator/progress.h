/*
 * progress.h
 *	  Which tables the first use of a mark has read, shared among backends.
 */
#ifndef SNOWFLAKE_PROGRESS_H
#define SNOWFLAKE_PROGRESS_H

#include "generator/mark.h"

/*
 * A backend's reference to a mark's entry.  The claim lapses if the entry is
 * released, or is taken over for another mark.
 */
typedef struct ProgressClaim
{
	int	   place;
	uint64 serial; /* 0 in a claim that was never made */
} ProgressClaim;

extern ProgressClaim progress_claim(const Scope *mark);
extern bool			 progress_is_held(ProgressClaim claim);
extern bool			 progress_has_read(ProgressClaim claim, Oid table);
extern void progress_note(ProgressClaim claim, Oid table, bool was_read,
						  Oid previous);
extern void progress_release(ProgressClaim claim);

#endif /* SNOWFLAKE_PROGRESS_H */
