/*
 * layout_text.h
 *	  The text form of a layout.
 */
#ifndef SNOWFLAKE_LAYOUT_TEXT_H
#define SNOWFLAKE_LAYOUT_TEXT_H

#include "core/layout.h"

#define LAYOUT_TEXT_MAX 255

/* Enough for a layout's text, or for a message that quotes the whole text. */
#define LAYOUT_BUFFER_SIZE 512

extern bool		   layout_parse(const char *text, Layout *layout,
								char problem[LAYOUT_BUFFER_SIZE]);
extern const char *layout_format(const Layout *layout,
								 char		   text[LAYOUT_BUFFER_SIZE]);

/*
 * Formats a layout for a message.  The result is valid until the end of the
 * enclosing block.
 */
#define LAYOUT_TEXT(layout) \
	layout_format(layout, (char[LAYOUT_BUFFER_SIZE]){0})

#endif /* SNOWFLAKE_LAYOUT_TEXT_H */
