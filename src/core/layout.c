/*
 * layout.c
 *	  The presets, and the rules that every layout obeys.
 */
#include "core/layout.h"

/* The end of year 9999, so that an epoch prints with a four-digit year. */
#define LAST_EPOCH_MS INT64_C(253402300799999)

/* The last millisecond that timestamptz can hold, in year 294276. */
#define LAST_TIMESTAMP_MS INT64_C(9224318015999999)

/* Stored IDs depend on these.  Add to the list; never change an entry. */
const LayoutPreset layout_presets[] = {
	{"default", {DEFAULT_LAYOUT_FIELDS}},
	{"classic", {INT64_C(1577836800000), 41, 10, 12}},
	{"js", {INT64_C(1735689600000), 41, 4, 8}},
	{"instagram", {INT64_C(1314220021721), 40, 13, 10}},
	{"twitter", {INT64_C(1288834974657), 41, 10, 12}},
	{"discord", {INT64_C(1420070400000), 41, 10, 12}},
	{"pgedge", {INT64_C(1672531200000), 41, 10, 12}},
	{"clickhouse", {0, 41, 10, 12}},
	{"mastodon", {0, 47, 0, 16}},
	{NULL, {0, 0, 0, 0}},
};

/*
 * Returns what is wrong with a layout, as a sentence, or NULL if nothing is.
 */
const char *
layout_check(const Layout *layout)
{
	if (layout->epoch_ms < 0 || layout->epoch_ms > LAST_EPOCH_MS)
		return "The epoch must lie in the years 1970 to 9999.";
	if (layout->shard_bits > 31)
		return "shard_bits must be at most 31, for a shard to fit in type integer.";
	if (layout->sequence_bits > 31)
		return "sequence_bits must be at most 31, for a sequence to fit in type integer.";
	if (layout->time_bits < 1)
		return "time_bits must be at least 1.";
	if (layout->time_bits + layout->shard_bits + layout->sequence_bits >
		LAYOUT_ID_BITS)
		return "time_bits, shard_bits and sequence_bits must add up to at most 63; the 64th bit is the sign.";
	if (layout_field_max(layout->time_bits) >
		LAST_TIMESTAMP_MS - layout->epoch_ms)
		return "time_bits is too large for the last millisecond to fit in type timestamptz; set it to 52 or less.";
	return NULL;
}
