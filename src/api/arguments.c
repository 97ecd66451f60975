/*
 * arguments.c
 *	  The errors for invalid arguments.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"

#include "api/arguments.h"
#include "core/layout_text.h"

#define LONGEST_QUOTATION 100

/* Shortens an input for quoting, so that a huge one does not fill the log. */
const char *
clip_for_message(const char *input)
{
	int length = pg_mbcliplen(input, (int) strlen(input), LONGEST_QUOTATION);

	return input[length] == '\0' ? input : psprintf("%.*s...", length, input);
}

void
refuse_null(const char *argument)
{
	ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
			errmsg("%s must not be null", argument));
}

/* Pass a NULL layout if the range does not depend on the layout. */
void
refuse_range(const char *what, int64 value, int64 maximum,
			 const Layout *layout)
{
	ereport(
		ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
		errmsg("%s %lld is out of range", what, (long long) value),
		errdetail("The valid range is 0 to %lld.", (long long) maximum),
		layout && value >= 0 ?
			errhint(
				"That is for layout \"%s\"; pass the layout that you mean as the last argument.",
				LAYOUT_TEXT(layout)) :
			0);
}
