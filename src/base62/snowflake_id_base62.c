/*
 * snowflake_id_base62.c
 *	  An ID as text in a named format: base62, or else base32.
 *
 * Generated columns call these, so an insert can need them on a connection
 * that loaded the main library before they were installed.  In a library of
 * their own, that connection can still load them.
 */
#include "postgres.h"

#include "common/int.h"
#include "mb/pg_wchar.h"
#include "parser/scansup.h"
#include "utils/builtins.h"

#include "compat.h"

#define BASE62_LENGTH 11
#define LONGEST_QUOTATION 100

PG_MODULE_MAGIC;

SQL_FUNCTION(snowflake_to_format);
SQL_FUNCTION(snowflake_from_format);

/* In ASCII order, so that the texts sort bytewise as the IDs do. */
static const char digits[] =
	"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

static PGFunction to_base32;
static PGFunction from_base32;

void
_PG_init(void)
{
	to_base32 = (PGFunction) load_external_function(
		"$libdir/snowflake_id", "snowflake_to_text", true, NULL);
	from_base32 = (PGFunction) load_external_function(
		"$libdir/snowflake_id", "snowflake_from_text", true, NULL);
}

/* Bad input can be any length; the log need not hold it all. */
static char *
quotation_of(const text *input)
{
	return pnstrdup(VARDATA_ANY(input),
					pg_mbcharcliplen(VARDATA_ANY(input),
									 (int) VARSIZE_ANY_EXHDR(input),
									 LONGEST_QUOTATION));
}

/* Refuses any format but the two. */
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
				errmsg("unknown format \"%s\"", quotation_of(format)),
				errhint("The formats are base32 and base62."));
	return strcmp(name, "base62") == 0;
}

Datum
snowflake_to_format(PG_FUNCTION_ARGS)
{
	int64 id = PG_GETARG_INT64(0);
	char  symbols[BASE62_LENGTH];

	/* Both formats refuse a negative ID in the same words. */
	if (!is_base62(PG_GETARG_TEXT_PP(1)) || id < 0)
		return DirectFunctionCall1(to_base32, PG_GETARG_DATUM(0));
	for (int i = BASE62_LENGTH - 1; i >= 0; i--, id /= 62)
		symbols[i] = digits[id % 62];
	PG_RETURN_TEXT_P(cstring_to_text_with_len(symbols, BASE62_LENGTH));
}

/* Returns what is wrong with the text, as a sentence, or NULL. */
static const char *
parse_base62(const char *input, int64 *id)
{
	const char *first = input + strspn(input, " \t\r\n");
	const char *end = first + strspn(first, digits);

	if (end[strspn(end, " \t\r\n")] != '\0')
		return "Only digits and the letters A to Z and a to z are allowed.";
	if (end == first)
		return "It is empty.";
	if (end - first > BASE62_LENGTH)
		return "It is longer than 11 characters.";
	for (*id = 0; first < end; first++)
	{
		if (pg_mul_s64_overflow(*id, 62, id) ||
			pg_add_s64_overflow(*id, strchr(digits, *first) - digits, id))
			return "It is above the largest ID, AzL8n0Y58m7.";
	}
	return NULL;
}

Datum
snowflake_from_format(PG_FUNCTION_ARGS)
{
	text	   *input = PG_GETARG_TEXT_PP(0);
	const char *problem;
	int64		id = 0;

	if (!is_base62(PG_GETARG_TEXT_PP(1)))
		return DirectFunctionCall1(from_base32, PointerGetDatum(input));
	if ((problem = parse_base62(text_to_cstring(input), &id)) != NULL)
		ereport(
			ERROR, errcode(ERRCODE_INVALID_TEXT_REPRESENTATION),
			errmsg("invalid text for an ID: \"%s\"", quotation_of(input)),
			errdetail_internal("%s", problem),
			errhint(
				"Pass what snowflake_to_text returns for base62, in the same case."));
	PG_RETURN_INT64(id);
}
