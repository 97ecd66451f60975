/*
 * refusal.c
 *	  Raising the error for an undated row, with a hint on how to avoid it.
 */
#include "postgres.h"

#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "planner/undated/check.h"

static const char *
detail_for(CheckKind kind)
{
	switch (kind)
	{
		case CHECK_READ:
			return "The limit is before the first minted ID, so their rows may lie on either side of it.";
		case CHECK_CHANGE:
		case CHECK_BRANCH:
		case CHECK_COLUMN:
			return "Numbers from a sequence read as very old, so this would pick their rows whatever their age.";
		case CHECK_GROUP:
		case CHECK_ROLLUP:
			return "Numbers from a sequence all read as the same time, so this would group their rows together.";
		default:
			return "Numbers from a sequence read as very old, so this would store or act on a false time.";
	}
}

/*
 * Returns the hint for a kind of check.  Following a hint must not cost the
 * user any rows, so some hints carry a warning.
 *
 * A change may delete the rows that fail a test, as with NOT IN.  So the hint
 * for a change says which form keeps the undated rows.
 *
 * For a value that is computed from the time, we suggest a CASE that is null
 * in every undated row.  A job that removes duplicates would treat those nulls
 * as equal, so we also suggest a grouping key that keeps the rows apart.
 */
static const char *
hint_for(CheckKind kind, const char *column)
{
	char *dated = psprintf("%s >= " INT64_FORMAT, column, FIRST_DATED_ID);
	char *undated = psprintf("%s < " INT64_FORMAT, column, FIRST_DATED_ID);
	char *key = psprintf("CASE WHEN %s THEN %s END", undated, column);
	char *either = psprintf(
		"Write the test of the time as \"(test AND %s)\" to leave their rows out, or as \"(test OR %s)\" to take them too.",
		dated, undated);

	switch (kind)
	{
		case CHECK_READ:
			return either;
		case CHECK_CHANGE:
		case CHECK_BRANCH:
		case CHECK_COLUMN:
			return psprintf(
				"%s If the test picks the rows to keep, as one inside NOT or NOT IN does, only the second form keeps them.",
				either);
		case CHECK_GROUP:
			return psprintf(
				"Add the key \"%s\" to keep each of their rows apart.", key);
		case CHECK_ROLLUP:
			return psprintf(
				"Add the key \"%s\" to keep each of their rows apart. For totals, add the condition \"%s\" instead, to leave their rows out.",
				key, dated);
		default:
			return psprintf(
				"Write the time, or what is computed from it, as \"CASE WHEN %s THEN ... END\". If you remove duplicates by that value, add the key \"%s\" too.",
				dated, key);
	}
}

RAISES_ERROR
refuse_undated(const CheckHeader *header)
{
	char *name = get_attname(header->relid, header->number, false);

	ereport(
		ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
		errmsg("column \"%s\" of table \"%s\" holds numbers that have no time",
			   name, get_rel_name(header->relid)),
		errdetail("%s", detail_for(header->kind)),
		errhint("%s", hint_for(header->kind, quote_identifier(name))));
}
