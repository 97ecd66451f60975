/*
 * fuzz_id_text.c
 *	  Any text is refused, or is an ID that reads back.
 */
#include <assert.h>

#include "core/id_text.h"

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char	text[BASE32_LENGTH];
	int64_t id;
	int64_t again;

	if (base32_parse((const char *) data, size, &id) == NULL)
	{
		assert(id >= 0);
		base32_format(id, text);
		assert(base32_parse(text, sizeof(text), &again) == NULL);
		assert(again == id);
	}
	if (base62_parse((const char *) data, size, &id) == NULL)
	{
		assert(id >= 0);
		base62_format(id, text);
		assert(base62_parse(text, BASE62_LENGTH, &again) == NULL);
		assert(again == id);
	}
	return 0;
}
