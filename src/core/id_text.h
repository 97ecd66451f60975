/*
 * id_text.h
 *	  An ID as text, in Crockford's base32 or in base62.
 */
#ifndef SNOWFLAKE_ID_TEXT_H
#define SNOWFLAKE_ID_TEXT_H

#include <stddef.h>
#include <stdint.h>

#define BASE32_LENGTH 13
#define BASE62_LENGTH 11

/* These write an ID, which must not be negative, with no terminating zero. */
extern void base32_format(int64_t id, char *text);
extern void base62_format(int64_t id, char *text);

/* These return NULL on success, or else a sentence on what is wrong. */
extern const char *base32_parse(const char *text, size_t length, int64_t *id);
extern const char *base62_parse(const char *text, size_t length, int64_t *id);

#endif /* SNOWFLAKE_ID_TEXT_H */
