/*
 * isotime.c
 *	  ISO 8601 times, for a layout's epoch.
 *
 * We cannot use PostgreSQL's own parser, because a layout must be immutable.
 * That parser depends on TimeZone and DateStyle, and accepts words like
 * "today".
 */
#include "core/isotime.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "core/layout.h"

#define MS_PER_MINUTE INT64_C(60000)

static const char bad_form[] =
	"The epoch must be Unix milliseconds or ISO 8601, such as 2020-01-31 or 2020-01-31T12:00:00+02:00; other date orders are ambiguous.";

static int
leap_years_before(int year)
{
	return (year - 1) / 4 - (year - 1) / 100 + (year - 1) / 400;
}

/*
 * Returns the number of days from the start of 1970 to the first of a month.
 * Month 13 stands for January of the next year.
 */
static int
days_before(int year, int month)
{
	static const int cumulative[] = {0,	  31,  59,	90,	 120, 151, 181,
									 212, 243, 273, 304, 334, 365};

	return (year - 1970) * 365 + cumulative[month - 1] +
		   leap_years_before(month > 2 ? year + 1 : year) -
		   leap_years_before(1970);
}

static bool
is_digit(char c)
{
	return c >= '0' && c <= '9';
}

/* Each take_ function advances *p over what it recognizes. */
static bool
take_word(const char **p, const char *word)
{
	if (strncmp(*p, word, strlen(word)) != 0)
		return false;
	*p += strlen(word);
	return true;
}

static void
take_spaces(const char **p)
{
	*p += strspn(*p, " \t");
}

static bool
take_digits(const char **p, int count, int *value)
{
	for (*value = 0; count > 0; count--)
	{
		if (!is_digit(**p))
			return false;
		*value = *value * 10 + (*(*p)++ - '0');
	}
	return true;
}

static const char *
take_date(const char **p, int64_t *ms)
{
	int			year;
	int			month;
	int			day;
	const char *separator;

	if (!take_digits(p, 4, &year))
		return bad_form;
	separator = **p == '/' ? "/" : "-";
	if (!take_word(p, separator) || !take_digits(p, 2, &month) ||
		!take_word(p, separator) || !take_digits(p, 2, &day) || is_digit(**p))
		return bad_form;
	if (month < 1 || month > 12 || day < 1 ||
		day > days_before(year, month + 1) - days_before(year, month))
		return "The epoch's date does not exist; the order is year, month, day.";
	*ms += (days_before(year, month) + day - 1) * MS_PER_DAY;
	return NULL;
}

static const char *
take_time(const char **p, int64_t *ms)
{
	int hour;
	int minute;
	int second = 0;

	take_spaces(p);
	if (!take_word(p, "t") && !is_digit(**p))
		return NULL;
	if (!take_digits(p, 2, &hour) || !take_word(p, ":") ||
		!take_digits(p, 2, &minute))
		return bad_form;
	if (take_word(p, ":"))
	{
		if (!take_digits(p, 2, &second))
			return bad_form;
		if (take_word(p, "."))
		{
			for (int64_t weight = 100; is_digit(**p); weight /= 10, (*p)++)
			{
				if (weight == 0 && **p != '0')
					return "The epoch must be a whole number of milliseconds.";
				*ms += weight * (**p - '0');
			}
		}
	}
	if (hour > 23 || minute > 59 || second > 59)
		return "The epoch's time of day does not exist.";
	*ms += (hour * 60 + minute) * MS_PER_MINUTE + second * INT64_C(1000);
	return NULL;
}

static const char *
take_offset(const char **p, int64_t *ms)
{
	bool east;
	int	 hours;
	int	 minutes = 0;

	take_spaces(p);
	if (**p == '\0' || take_word(p, "z") || take_word(p, "utc"))
		return NULL;
	east = take_word(p, "+");
	if ((!east && !take_word(p, "-")) || !take_digits(p, 2, &hours))
		return bad_form;
	if ((take_word(p, ":") || is_digit(**p)) && !take_digits(p, 2, &minutes))
		return bad_form;
	if (hours > 15 || minutes > 59)
		return "The epoch's offset from UTC must be at most 15:59.";
	*ms += (hours * 60 + minutes) * (east ? -MS_PER_MINUTE : MS_PER_MINUTE);
	return NULL;
}

/*
 * Parses a date with an optional time and offset, all in lower case.  Returns
 * NULL on success, or else a sentence on what is wrong.
 */
const char *
isotime_parse(const char *text, int64_t *ms)
{
	const char *problem;

	*ms = 0;
	problem = take_date(&text, ms);
	if (problem == NULL)
		problem = take_time(&text, ms);
	if (problem == NULL)
		problem = take_offset(&text, ms);
	if (problem == NULL && *text != '\0')
		problem = bad_form;
	return problem;
}

/* Formats a time in UTC.  The time must not be before 1970. */
void
isotime_format(int64_t ms, char text[ISOTIME_SIZE])
{
	int days = (int) (ms / MS_PER_DAY);
	int rest = (int) (ms % MS_PER_DAY);
	int year = 1970 + days / 366;
	int month = 1;

	while (days_before(year + 1, 1) <= days)
		year++;
	while (days_before(year, month + 1) <= days)
		month++;
	snprintf(text, ISOTIME_SIZE, "%04d-%02d-%02dT%02d:%02d:%02d.%03dZ", year,
			 month, days - days_before(year, month) + 1, rest / 3600000,
			 rest / 60000 % 60, rest / 1000 % 60, rest % 1000);
}
