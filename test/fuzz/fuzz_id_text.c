/*
 * fuzz_id_text.c
 *	  Any text is refused, or is an ID that reads back.
 */
#include <assert.h>

#include "core/id_text.h"

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char	text[ID_TEXT_LENGTH];
	int64_t id;
	int64_t again;

	if (id_text_parse((const char *) data, size, &id) == NULL)
	{
		assert(id >= 0);
		id_text_format(id, text);
		assert(id_text_parse(text, sizeof(text), &again) == NULL);
		assert(again == id);
	}
	return 0;
}
