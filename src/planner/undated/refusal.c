/*
 * refusal.c
 *	  The error for a row with an undated number, and the way through.
 */
#include "postgres.h"

#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "planner/undated/check.h"

/* Adds the detail and the hint to the error that is being raised. */
static int
explain_refusal(CheckKind kind, const char *column)
{
	char *dated = psprintf("%s >= " INT64_FORMAT, column, FIRST_DATED_ID);
	char *undated = psprintf("%s < " INT64_FORMAT, column, FIRST_DATED_ID);

	if (kind == CHECK_GROUP)
	{
		/* A null key, as the next hint gives, would put the rows together too.
		 */
		errdetail(
			"Numbers from a sequence all read as the same time, so this would group their rows together.");
		return errhint(
			"Add \"%s\" to the statement's outermost WHERE to leave their rows out, or add the key \"CASE WHEN %s THEN %s END\" to keep each of them apart.",
			dated, undated, column);
	}
	if (kind != CHECK_READ && kind != CHECK_CHANGE && kind != CHECK_COLUMN)
	{
		errdetail(
			"Numbers from a sequence read as very old, so this would store or act on a false time.");
		return errhint(
			"Write the time, or what is computed from it, as \"CASE WHEN %s THEN ... END\".",
			dated);
	}
	if (kind == CHECK_READ)
		errdetail(
			"The limit is before the first minted ID, so their rows may lie on either side of it.");
	else
		errdetail(
			"Numbers from a sequence read as very old, so this would pick their rows whatever their age.");
	return errhint(
		"Write the test of the time as \"(test AND %s)\" to leave their rows out, or as \"(test OR %s)\" to take them too.",
		dated, undated);
}

RAISES_ERROR
refuse_undated(const CheckHeader *header)
{
	char *name = get_attname(header->relid, header->number, false);

	ereport(
		ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
		errmsg("column \"%s\" of table \"%s\" holds numbers that have no time",
			   name, get_rel_name(header->relid)),
		explain_refusal(header->kind, quote_identifier(name)));
}
