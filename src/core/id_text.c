/*
 * id_text.c
 *	  An ID as 13 characters of Crockford's base32.
 */
#include "core/id_text.h"

#include <stdbool.h>
#include <string.h>

/* In ASCII order, so that the texts sort as the IDs do. */
static const char alphabet[] = "0123456789ABCDEFGHJKMNPQRSTVWXYZ";

/* The ID must not be negative.  Writes no terminator. */
void
id_text_format(int64_t id, char text[ID_TEXT_LENGTH])
{
	for (int i = ID_TEXT_LENGTH - 1; i >= 0; i--, id >>= 5)
		text[i] = alphabet[id & 31];
}

static bool
is_space(char c)
{
	return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

/* A character's value, or -1. */
static int
symbol_value(int c)
{
	const char *found;

	if (c >= 'a' && c <= 'z')
		c += 'A' - 'a';
	if (c == 'I' || c == 'L')
		return 1;
	if (c == 'O')
		return 0;
	found = memchr(alphabet, c, sizeof(alphabet) - 1);
	return found ? (int) (found - alphabet) : -1;
}

/*
 * Returns what is wrong with the text, as a sentence, or NULL.  Short text is
 * refused rather than padded: it is more likely cut off than small.
 */
const char *
id_text_parse(const char *text, size_t length, int64_t *id)
{
	const char *end = text + length;
	int			symbols = 0;

	while (text < end && is_space(*text))
		text++;
	while (text < end && is_space(end[-1]))
		end--;

	for (*id = 0; text < end; text++)
	{
		int value = symbol_value((unsigned char) *text);

		if (*text == '-')
			continue;
		if (value < 0)
			return "Only digits, hyphens and letters other than U are allowed.";
		if (++symbols > ID_TEXT_LENGTH)
			return "It is longer than 13 characters, hyphens aside.";
		if (*id > INT64_MAX >> 5)
			return "It is above the largest ID, 7ZZZZZZZZZZZZ.";
		*id = *id << 5 | value;
	}
	if (symbols < ID_TEXT_LENGTH)
		return "It is shorter than 13 characters, hyphens aside.";
	return NULL;
}
