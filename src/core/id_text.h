/*
 * id_text.h
 *	  An ID as 13 characters of Crockford's base32.
 */
#ifndef SNOWFLAKE_ID_TEXT_H
#define SNOWFLAKE_ID_TEXT_H

#include <stddef.h>
#include <stdint.h>

#define ID_TEXT_LENGTH 13

extern void		   id_text_format(int64_t id, char text[ID_TEXT_LENGTH]);
extern const char *id_text_parse(const char *text, size_t length, int64_t *id);

#endif /* SNOWFLAKE_ID_TEXT_H */
