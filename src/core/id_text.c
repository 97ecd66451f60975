/*
 * id_text.c
 *	  An ID as text, in Crockford's base32 or in base62.
 */
#include "core/id_text.h"

#include <stdbool.h>
#include <string.h>

/* The symbols are in ASCII order, so the texts sort bytewise as the IDs do. */
static const char base32_symbols[] = "0123456789ABCDEFGHJKMNPQRSTVWXYZ";
static const char base62_symbols[] =
	"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

void
base32_format(int64_t id, char *text)
{
	for (int i = BASE32_LENGTH - 1; i >= 0; i--, id >>= 5)
		text[i] = base32_symbols[id & 31];
}

void
base62_format(int64_t id, char *text)
{
	for (int i = BASE62_LENGTH - 1; i >= 0; i--, id /= 62)
		text[i] = base62_symbols[id % 62];
}

static bool
is_space(char c)
{
	return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

/* Moves *start and *end inward past any white space. */
static void
trim(const char **start, const char **end)
{
	while (*start < *end && is_space(**start))
		++*start;
	while (*start < *end && is_space((*end)[-1]))
		--*end;
}

/* Returns the index of a character among the symbols, or -1. */
static int
place_among(const char *symbols, int c)
{
	const char *found = c != '\0' ? strchr(symbols, c) : NULL;

	return found != NULL ? (int) (found - symbols) : -1;
}

/*
 * Returns the value of a base32 symbol of either case, or -1.  The letters I
 * and L are read as 1, and O as 0.
 */
static int
base32_value(int c)
{
	if (c >= 'a' && c <= 'z')
		c += 'A' - 'a';
	if (c == 'I' || c == 'L')
		return 1;
	return c == 'O' ? 0 : place_among(base32_symbols, c);
}

/* A text that is too short was probably cut off, so we refuse it. */
const char *
base32_parse(const char *text, size_t length, int64_t *id)
{
	const char *end = text + length;
	int			symbols = 0;

	trim(&text, &end);
	for (*id = 0; text < end; text++)
	{
		int value = base32_value((unsigned char) *text);

		if (*text == '-')
			continue;
		if (value < 0)
			return "Only digits, hyphens and letters other than U are allowed.";
		if (++symbols > BASE32_LENGTH)
			return "It is longer than 13 characters, hyphens aside.";
		if (*id > INT64_MAX >> 5)
			return "It is above the largest ID, 7ZZZZZZZZZZZZ.";
		*id = *id << 5 | value;
	}
	if (symbols < BASE32_LENGTH)
		return "It is shorter than 13 characters, hyphens aside.";
	return NULL;
}

const char *
base62_parse(const char *text, size_t length, int64_t *id)
{
	const char *end = text + length;

	trim(&text, &end);
	for (const char *next = text; next < end; next++)
	{
		if (place_among(base62_symbols, *next) < 0)
			return "Only digits and the letters A to Z and a to z are allowed.";
	}
	if (text == end)
		return "It is empty.";
	if (end - text > BASE62_LENGTH)
		return "It is longer than 11 characters.";
	for (*id = 0; text < end; text++)
	{
		int value = place_among(base62_symbols, *text);

		if (*id > (INT64_MAX - value) / 62)
			return "It is above the largest ID, AzL8n0Y58m7.";
		*id = *id * 62 + value;
	}
	return NULL;
}
