/*
 * layout_text.c
 *	  The text form of a layout: a preset's name, key=value settings, or both.
 *
 * Nothing here may depend on a locale or a setting.
 */
#include "core/layout_text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/isotime.h"

#define SPACES " \t\r\n"
#define DIGITS "0123456789"

typedef enum Key
{
	KEY_EPOCH,
	KEY_TIME_BITS,
	KEY_SHARD_BITS,
	KEY_SEQUENCE_BITS,
	KEY_TICK,
	KEY_LOW_FIELD,
	NUM_KEYS
} Key;

static const char *const key_names[NUM_KEYS] = {
	"epoch", "time_bits", "shard_bits", "sequence_bits", "tick", "low_field"};

static const char *const tick_names[NUM_TICKS] = {
	"1ms", "1us", "10us", "100us", "10ms", "100ms", "1s"};

/* Writes a message into "problem", and evaluates to false. */
#define COMPLAIN(problem, ...) \
	(snprintf(problem, LAYOUT_BUFFER_SIZE, __VA_ARGS__), false)

static char *
trim(char *text)
{
	char *end = text + strlen(text);

	while (end > text && strchr(SPACES, end[-1]) != NULL)
		*--end = '\0';
	return text + strspn(text, SPACES);
}

static bool
is_number(const char *text)
{
	return *text != '\0' && text[strspn(text, DIGITS)] == '\0';
}

/*
 * Reduces a number written as 1_000, 1000L or 1000n to its digits, in place.
 * Any other text is returned unchanged.
 */
static char *
as_digits(char *text)
{
	size_t length = strspn(text, DIGITS "_");
	char  *digits = text;

	if (length == 0 || text[0] == '_' || text[length - 1] == '_' ||
		strstr(text, "__") != NULL ||
		(text[length] != '\0' && strcmp(text + length, "l") != 0 &&
		 strcmp(text + length, "n") != 0))
		return text;
	for (size_t i = 0; i < length; i++)
		if (text[i] != '_')
			*digits++ = text[i];
	*digits = '\0';
	return text;
}

/*
 * Returns true if an invalid epoch looks more like a number than like a date,
 * as "1.5e12" does.  This only chooses the error message.
 *
 * No date begins with nine digits.  And a date that begins with a digit has a
 * dash, a slash, a colon, two dots, or a letter that occurs in no number or
 * unit.
 */
static bool
was_meant_as_number(const char *text)
{
	if (*text == '\0' || strchr("+-_" DIGITS, *text) == NULL)
		return false;
	return strspn(text + 1, DIGITS "_") >= 8 || strncmp(text, "0x", 2) == 0 ||
		   (text[1 + strspn(text + 1, DIGITS "_ .'+elmnsu")] == '\0' &&
			strchr(text, '.') == strrchr(text, '.'));
}

/*
 * Returns true for numbers such as 2020 and 20200131, which are also ISO 8601
 * dates.  As Unix milliseconds they would be moments of 1970 that nobody
 * means.
 */
static bool
looks_like_date(int64_t number)
{
	int64_t month = number / 100 % 100;
	int64_t day = number % 100;

	if (number >= 1970 && number <= 2999)
		return true;
	return number >= 19700101 && number <= 29991231 && month >= 1 &&
		   month <= 12 && day >= 1 && day <= 31;
}

/*
 * Writes a warning into "problem" if the epoch looks like a date or like Unix
 * seconds, although it is valid as Unix milliseconds.  This is not an error,
 * because existing scripts hold such layouts.
 */
static void
doubt_epoch(int64_t number, char *problem)
{
	char		epoch[ISOTIME_SIZE];
	const char *cause = NULL;

	/* Look for the forms YYYYMM, YYYYMMDDHHMM and YYYYMMDDHHMMSS. */
	if ((number >= 197001 && looks_like_date(number * 100 + 1)) ||
		(number >= INT64_C(10000) * 19700101 &&
		 looks_like_date(number / 10000)) ||
		(number >= INT64_C(1000000) * 19700101 &&
		 looks_like_date(number / 1000000)))
		cause = "If it is a date, write it as YYYY-MM-DD";
	else if (number > 0 && number < 365 * MS_PER_DAY)
		cause = "If it is in seconds, add three zeros";
	if (cause == NULL)
		return;
	isotime_format(number, epoch);
	snprintf(problem, LAYOUT_BUFFER_SIZE,
			 "Epochs are Unix milliseconds, so %lld reads as %s. %s.",
			 (long long) number, epoch, cause);
}

static bool
parse_epoch(const char *value, int64_t *ms, char *problem)
{
	const char *cause;

	if (value == NULL)
		return true;
	if (is_number(value))
	{
		/* On overflow strtoll saturates, and layout_check refuses that. */
		*ms = strtoll(value, NULL, 10);
		if (looks_like_date(*ms))
			return COMPLAIN(
				problem,
				"The epoch %s is ambiguous between a date and Unix milliseconds; write it as YYYY-MM-DD.",
				value);
		if (*ms < INT64_MAX / 1000)
			doubt_epoch(*ms, problem);
		return true;
	}
	if (was_meant_as_number(value))
		return COMPLAIN(
			problem,
			"The epoch must be a whole number of Unix milliseconds, such as 1288834974657, not \"%s\".",
			value);
	cause = isotime_parse(value, ms);
	return cause == NULL || COMPLAIN(problem, "%s", cause);
}

static bool
parse_width(Key key, const char *const values[NUM_KEYS], int *bits,
			char *problem)
{
	long width;

	if (values[key] == NULL)
		return true;
	width = is_number(values[key]) ? strtol(values[key], NULL, 10) : -1;
	if (width < 0 || width > LAYOUT_ID_BITS)
		return COMPLAIN(problem,
						"%s must be a whole number from 0 to 63, not \"%s\".",
						key_names[key], values[key]);
	*bits = (int) width;
	return true;
}

/* Accepts any spelling of a supported tick, such as "10 ms" or "1000us". */
static bool
parse_tick(const char *value, Layout *layout, char *problem)
{
	size_t		digits;
	const char *unit;
	int64_t		unit_us;

	if (value == NULL)
		return true;
	digits = strspn(value, DIGITS);
	unit = value + digits + strspn(value + digits, SPACES);
	unit_us = strcmp(unit, "us") == 0 ? 1 :
			  strcmp(unit, "ms") == 0 ? 1000 :
			  strcmp(unit, "s") == 0  ? 1000000 :
										0;
	for (layout->tick = 0; layout->tick < NUM_TICKS; layout->tick++)
	{
		if (digits <= 7 &&
			strtoll(value, NULL, 10) * unit_us == layout_tick_us(layout))
			return true;
	}
	return COMPLAIN(
		problem,
		"tick must be 1us, 10us, 100us, 1ms, 10ms, 100ms or 1s, not \"%s\".",
		value);
}

static bool
parse_low_field(const char *value, Layout *layout, char *problem)
{
	if (value == NULL)
		return true;
	layout->shard_is_low = strcmp(value, "shard") == 0;
	return layout->shard_is_low || strcmp(value, "sequence") == 0 ||
		   COMPLAIN(problem,
					"low_field must be shard or sequence, not \"%s\".", value);
}

/* Splits the text in place, and stores each value at its key's index. */
static bool
split_settings(char *text, const char *values[NUM_KEYS], char *problem)
{
	while (*text != '\0')
	{
		char *name = text;
		char *equals;
		int	  key = 0;

		text += strcspn(text, ",");
		if (*text == ',')
			*text++ = '\0';
		equals = strchr(name, '=');
		if (equals == NULL || strchr(equals + 1, '=') != NULL)
			return COMPLAIN(
				problem, "Expected one key=value between commas, not \"%s\".",
				trim(name));
		*equals = '\0';
		name = trim(name);
		while (key < NUM_KEYS && strcmp(name, key_names[key]) != 0)
			key++;
		if (key == NUM_KEYS)
			return COMPLAIN(
				problem,
				"Unknown key \"%s\"; the keys are epoch, time_bits, shard_bits, sequence_bits, tick and low_field.",
				name);
		if (values[key] != NULL)
			return COMPLAIN(problem, "Key \"%s\" is repeated.", name);
		values[key] = as_digits(trim(equals + 1));
	}
	return true;
}

/*
 * Writes a warning into "problem" if the text gives the epoch of a preset but
 * no widths, and that preset's widths are not the default ones.
 *
 * Whoever copies an epoch from another generator's manual probably means its
 * widths too, and the default widths would read its IDs as wrong times.  A
 * date with no time of day draws no warning, because several presets begin on
 * a New Year's Day, which anyone may choose.
 */
static void
doubt_widths(const char *const values[NUM_KEYS], const Layout *layout,
			 char *problem)
{
	const char *likely = NULL;

	if (values[KEY_EPOCH] == NULL ||
		(!is_number(values[KEY_EPOCH]) &&
		 strchr(values[KEY_EPOCH], ':') == NULL) ||
		values[KEY_TIME_BITS] != NULL || values[KEY_SHARD_BITS] != NULL ||
		values[KEY_SEQUENCE_BITS] != NULL)
		return;
	for (const LayoutPreset *preset = layout_presets; preset->name; preset++)
	{
		if (preset->layout.epoch_ms != layout->epoch_ms)
			continue;
		if (preset->layout.shard_bits == layout->shard_bits)
			return;
		if (likely == NULL)
			likely = preset->name;
	}
	if (likely != NULL)
		snprintf(
			problem, LAYOUT_BUFFER_SIZE,
			"That is the epoch of the preset \"%s\", but the widths stay the default ones. Name the preset, or give the widths.",
			likely);
}

/*
 * Applies key=value settings to a layout.  Unless time_bits is given, the
 * layout keeps its total width, and the time gets the bits that the other
 * fields leave.  So "js, shard_bits=6" still fits in 53 bits.
 */
static bool
apply_settings(char *text, bool has_preset, Layout *layout, char *problem)
{
	const char *values[NUM_KEYS] = {NULL};
	int width = layout->time_bits + layout->shard_bits + layout->sequence_bits;
	const char *cause;

	if (!split_settings(text, values, problem) ||
		!parse_epoch(values[KEY_EPOCH], &layout->epoch_ms, problem) ||
		!parse_width(KEY_SHARD_BITS, values, &layout->shard_bits, problem) ||
		!parse_width(KEY_SEQUENCE_BITS, values, &layout->sequence_bits,
					 problem))
		return false;

	layout->time_bits = width - layout->shard_bits - layout->sequence_bits;
	if (!parse_width(KEY_TIME_BITS, values, &layout->time_bits, problem) ||
		!parse_tick(values[KEY_TICK], layout, problem) ||
		!parse_low_field(values[KEY_LOW_FIELD], layout, problem))
		return false;

	if (!has_preset)
		doubt_widths(values, layout, problem);
	if (values[KEY_TIME_BITS] != NULL && layout->time_bits > 1 &&
		layout->time_bits + layout->shard_bits + layout->sequence_bits ==
			LAYOUT_ID_BITS + 1)
		return COMPLAIN(
			problem,
			"The widths add up to 64, so time_bits counts the sign bit; write time_bits=%d.",
			layout->time_bits - 1);
	cause = layout_check(layout);
	return cause == NULL || COMPLAIN(problem, "%s", cause);
}

static bool
parse_preset(const char *name, Layout *layout, char *problem)
{
	for (const LayoutPreset *preset = layout_presets; preset->name; preset++)
	{
		if (strcmp(name, preset->name) == 0)
		{
			*layout = preset->layout;
			return true;
		}
	}
	return COMPLAIN(problem, "There is no preset named \"%s\".", name);
}

/*
 * Parses a layout, and returns whether the text is valid.  On failure,
 * "problem" gives the cause in a sentence.  On success, "problem" is either
 * empty or a warning that the text may not mean what was intended.
 */
bool
layout_parse(const char *text, Layout *layout,
			 char problem[LAYOUT_BUFFER_SIZE])
{
	char   lower[LAYOUT_TEXT_MAX + 1] = "";
	size_t length = strlen(text);
	char  *settings = lower;

	problem[0] = '\0';
	if (length > LAYOUT_TEXT_MAX)
		return COMPLAIN(
			problem, "The text is too long: %zu bytes, where the limit is %d.",
			length, LAYOUT_TEXT_MAX);
	for (size_t i = 0; i < length; i++)
		lower[i] =
			(char) (text[i] >= 'A' && text[i] <= 'Z' ? text[i] - 'A' + 'a' :
													   text[i]);

	*layout = DEFAULT_LAYOUT;
	if (lower[strcspn(lower, ",=")] != '=')
	{
		settings += strcspn(lower, ",");
		if (*settings == ',')
			*settings++ = '\0';
		if (!parse_preset(trim(lower), layout, problem))
			return false;
	}
	return apply_settings(trim(settings), settings != lower, layout, problem);
}

/*
 * Returns the canonical text: a preset's name if one matches, or else the
 * settings, written into "text".
 */
const char *
layout_format(const Layout *layout, char text[LAYOUT_BUFFER_SIZE])
{
	char epoch[ISOTIME_SIZE];

	for (const LayoutPreset *preset = layout_presets; preset->name; preset++)
	{
		if (layout_pack(&preset->layout) == layout_pack(layout))
			return preset->name;
	}
	isotime_format(layout->epoch_ms, epoch);
	snprintf(text, LAYOUT_BUFFER_SIZE,
			 "epoch=%s, time_bits=%d, shard_bits=%d, sequence_bits=%d%s%s%s",
			 epoch, layout->time_bits, layout->shard_bits,
			 layout->sequence_bits, layout->tick != TICK_1MS ? ", tick=" : "",
			 layout->tick != TICK_1MS ? tick_names[layout->tick] : "",
			 layout->shard_is_low ? ", low_field=shard" : "");
	return text;
}
