/*
 * fuzz_layout.c
 *	  Any text is refused with a cause, or is a layout that reads back.
 */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "core/layout_text.h"

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char  *input = strndup((const char *) data, size);
	char   problem[LAYOUT_BUFFER_SIZE] = "";
	char   text[LAYOUT_BUFFER_SIZE];
	Layout layout;
	Layout again;

	if (layout_parse(input, &layout, problem))
	{
		again = layout_unpack(layout_pack(&layout));
		assert(layout_check(&again) == NULL);
		assert(layout_ms_of(&again, layout_max_id(&again)) ==
			   layout_horizon_ms(&layout));

		assert(layout_parse(layout_format(&layout, text), &again, problem));
		assert(layout_pack(&again) == layout_pack(&layout));
	}
	else
	{
		/* A whole sentence: one cut short could split a character. */
		assert(problem[0] != '\0' && problem[strlen(problem) - 1] == '.');
		assert(strlen(problem) < LAYOUT_BUFFER_SIZE - 1);
	}
	free(input);
	return 0;
}
