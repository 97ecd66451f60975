/*
 * text_forms.c
 *	  SQL functions that write an ID as text, and read it back.
 */
#include "postgres.h"

#include "parser/scansup.h"
#include "utils/builtins.h"

#include "api/arguments.h"
#include "compat.h"
#include "core/id_text.h"

SQL_FUNCTION(snowflake_to_text);
SQL_FUNCTION(snowflake_from_text);
SQL_FUNCTION(snowflake_to_format);
SQL_FUNCTION(snowflake_from_format);

/* Returns true for base62 and false for base32, and refuses anything else. */
static bool
is_base62(const text *format)
{
	char *name = text_to_cstring(format);
	int	  length = 0;

	for (const char *next = name; *next != '\0'; next++)
	{
		if (!scanner_isspace(*next))
			name[length++] = (char) pg_ascii_tolower(*next);
	}
	name[length] = '\0';
	if (strcmp(name, "base62") != 0 && strcmp(name, "base32") != 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("unknown format \"%s\"",
					   clip_for_message(text_to_cstring(format))),
				errhint("The formats are base32 and base62."));
	return strcmp(name, "base62") == 0;
}

static Datum
write_id(int64 id, bool in_base62)
{
	char symbols[Max(BASE32_LENGTH, BASE62_LENGTH)];

	require_range("ID", id, PG_INT64_MAX, NULL);
	(in_base62 ? base62_format : base32_format)(id, symbols);
	PG_RETURN_TEXT_P(cstring_to_text_with_len(
		symbols, in_base62 ? BASE62_LENGTH : BASE32_LENGTH));
}

static Datum
read_id(const text *input, bool in_base62)
{
	int64_t		id;
	const char *problem = (in_base62 ? base62_parse : base32_parse)(
		VARDATA_ANY(input), VARSIZE_ANY_EXHDR(input), &id);

	if (problem != NULL)
		ereport(
			ERROR, errcode(ERRCODE_INVALID_TEXT_REPRESENTATION),
			errmsg("invalid text for an ID: \"%s\"",
				   clip_for_message(text_to_cstring(input))),
			errdetail_internal("%s", problem),
			in_base62 ?
				errhint(
					"Pass what snowflake_to_text returns for base62, in the same case.") :
				errhint(
					"Pass what snowflake_to_text returns; cast a decimal ID to bigint instead."));
	PG_RETURN_INT64(id);
}

Datum
snowflake_to_text(PG_FUNCTION_ARGS)
{
	return write_id(PG_GETARG_INT64(0), false);
}

Datum
snowflake_from_text(PG_FUNCTION_ARGS)
{
	return read_id(PG_GETARG_TEXT_PP(0), false);
}

Datum
snowflake_to_format(PG_FUNCTION_ARGS)
{
	return write_id(PG_GETARG_INT64(0), is_base62(PG_GETARG_TEXT_PP(1)));
}

Datum
snowflake_from_format(PG_FUNCTION_ARGS)
{
	return read_id(PG_GETARG_TEXT_PP(0), is_base62(PG_GETARG_TEXT_PP(1)));
}
