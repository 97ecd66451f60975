/*
 * fuzz_layout.c
 *	  Any text is refused with a cause, or is a layout that reads back.
 */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "core/layout_text.h"

/* A code that the binary input accepts has a text, and encodes any ID. */
static void
check_code(const uint8_t *data)
{
	char	 problem[LAYOUT_BUFFER_SIZE];
	uint64_t code;
	Layout	 layout;
	Layout	 again;
	int64_t	 id;

	memcpy(&code, data, sizeof(code));
	layout = layout_unpack(code);
	if (layout_check(&layout) != NULL || layout_pack(&layout) != code)
		return;
	assert(layout_parse(LAYOUT_TEXT(&layout), &again, problem));
	assert(problem[0] == '\0' && layout_pack(&again) == code);

	id = (int64_t) (code * 31 >> 1) & layout_max_id(&layout);
	assert(layout_encode(&layout, layout_ticks_of(&layout, id),
						 layout_shard_of(&layout, id),
						 layout_sequence_of(&layout, id)) == id);
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char  *input = strndup((const char *) data, size);
	char   problem[LAYOUT_BUFFER_SIZE] = "";
	char   text[LAYOUT_BUFFER_SIZE];
	Layout layout;
	Layout again;

	if (size == sizeof(uint64_t))
		check_code(data);
	if (layout_parse(input, &layout, problem))
	{
		again = layout_unpack(layout_pack(&layout));
		assert(layout_check(&again) == NULL);
		assert(layout_ticks_of(&again, layout_max_id(&again)) ==
			   layout_max_ticks(&layout));
		assert(again.epoch_ms == layout.epoch_ms &&
			   again.tick == layout.tick &&
			   again.shard_is_low == layout.shard_is_low &&
			   again.shard_bits == layout.shard_bits &&
			   again.sequence_bits == layout.sequence_bits);

		/* The fast path reads every code as one that can mint. */
		again = layout_unpack_for_minting(layout_pack(&layout));
		assert((layout_check(&again) == NULL) == layout_can_mint(&layout));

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
