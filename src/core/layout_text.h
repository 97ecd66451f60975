/*
 * layout_text.h
 *	  The text form of a layout.
 */
#ifndef SNOWFLAKE_LAYOUT_TEXT_H
#define SNOWFLAKE_LAYOUT_TEXT_H

#include "core/layout.h"

#define LAYOUT_TEXT_MAX 255

/* Holds a layout's text, or a complaint that quotes all of one. */
#define LAYOUT_BUFFER_SIZE 512

extern bool		   layout_parse(const char *text, Layout *layout,
								char problem[LAYOUT_BUFFER_SIZE]);
extern const char *layout_format(const Layout *layout,
								 char		   text[LAYOUT_BUFFER_SIZE]);

/* For messages.  The text lasts until the end of the enclosing block. */
#define LAYOUT_TEXT(layout) \
	layout_format(layout, (char[LAYOUT_BUFFER_SIZE]){0})

#endif /* SNOWFLAKE_LAYOUT_TEXT_H */
