/*
 * shard_check.c
 *	  Reporting on the shards that this server may mint.
 *
 * The functions that look for a problem return a phrase, or NULL.
 */
#include "postgres.h"

#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "api/shard_check.h"
#include "columns/facts.h"
#include "compat.h"
#include "generator/catalog_scan.h"
#include "generator/citus.h"
#include "generator/clock.h"
#include "generator/local_shard.h"
#include "generator/settings.h"

SQL_FUNCTION(snowflake_local_shard_ranges);

/* Returns the possible local shards, as the text of an int8multirange. */
Datum
snowflake_local_shard_ranges(PG_FUNCTION_ARGS)
{
	Relation	   table = catalog_open("grants", AccessShareLock);
	GrantList	   granted = grants_read(table, clock_wall_ms());
	GrantList	   candidates = local_shard_candidates(&granted);
	StringInfoData ranges;

	catalog_close(table, AccessShareLock);
	initStringInfo(&ranges);
	for (int i = 0; i < candidates.ngrants; i++)
		appendStringInfo(&ranges, "%s[%d,%d]", i > 0 ? "," : "",
						 candidates.grants[i].first_shard,
						 candidates.grants[i].last_shard);
	PG_RETURN_TEXT_P(cstring_to_text(psprintf("{%s}", ranges.data)));
}

/* Returns the highest possible local shard, or NO_SHARD if there is none. */
static int32
highest_local_shard(const GrantList *granted)
{
	GrantList candidates = local_shard_candidates(granted);
	int32	  highest = NO_SHARD;

	for (int i = 0; i < candidates.ngrants; i++)
		highest = Max(highest, candidates.grants[i].last_shard);
	return highest;
}

/*
 * Looks for a problem with minting a shard, which may be LOCAL_SHARD.  The
 * layout is NULL if it is not known.
 */
static const char *
find_problem(const GrantList *granted, int32 shard, const Layout *layout)
{
	Permit permit = {.grants = granted->grants, .ngrants = granted->ngrants};

	if (shard != LOCAL_SHARD)
		return shard < 0 ||
					   decide_grant(&permit, shard, clock_wall_ms()) != NULL ?
				   NULL :
				   psprintf("shard %d is not granted to owner \"%s\"", shard,
							setting_owner);
	shard = highest_local_shard(granted);
	if (shard >= 0)
		return layout == NULL || shard <= layout_max_shard(layout) ?
				   NULL :
				   psprintf("local shard %d is out of range: the last is %lld",
							shard, (long long) layout_max_shard(layout));
	if (!granted->no_grants_exist)
		return psprintf("owner \"%s\" has no shard", setting_owner);
	return OidIsValid(citus_read().relid) ?
			   "defaults need a local shard, and Citus has not given this node a number" :
			   "defaults need a local shard, and snowflake_id.shard is not set";
}

const char *
shard_check_defaults(const GrantList *granted)
{
	ListCell *cell;

	foreach (cell, minting_columns())
	{
		MintingColumn *column = lfirst(cell);
		Minting		  *minting = &column->minting;
		const char	  *problem;

		if (!minting->knows_shard && !minting->uses_local_shard)
			continue;
		problem = find_problem(
			granted, minting->knows_shard ? minting->shard : LOCAL_SHARD,
			minting->knows_layout && minting->knows_shard ? &minting->layout :
															NULL);
		if (problem != NULL)
			return psprintf("%s (table \"%s\")", problem,
							get_rel_name(column->relid));
	}
	return NULL;
}

/*
 * Reports that Citus overrides snowflake_id.shard, if it does.  Call this only
 * in a database that has no grants.
 */
const char *
shard_check_overridden(void)
{
	CitusNode citus = citus_read();

	if (citus.shard == NO_SHARD || setting_shard < 0 ||
		setting_shard == citus.shard)
		return NULL;
	return psprintf(
		"Citus overrides snowflake_id.shard: this node mints shard %d, not %d",
		citus.shard, setting_shard);
}
