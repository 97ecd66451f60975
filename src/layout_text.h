/*
 * layout_text.h
 *	  The text form of a layout.
 */
#ifndef SNOWFLAKE_LAYOUT_TEXT_H
#define SNOWFLAKE_LAYOUT_TEXT_H

#include "layout.h"

#define LAYOUT_TEXT_MAX 255

/* Holds a layout's text, or a complaint that quotes all of one. */
#define LAYOUT_BUFFER_SIZE 512

extern bool layout_parse(const char *text, Layout *layout,
						 char problem[LAYOUT_BUFFER_SIZE]);
extern void layout_format(const Layout *layout, char text[LAYOUT_BUFFER_SIZE]);

#endif /* SNOWFLAKE_LAYOUT_TEXT_H */
