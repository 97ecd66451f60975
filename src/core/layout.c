/*
 * layout.c
 *	  The presets, the rules that every layout obeys, and its stored form.
 */
#include "core/layout.h"

/* The end of year 9999, so that an epoch prints with a four-digit year. */
#define LAST_EPOCH_MS INT64_C(253402300799999)

/* The last millisecond that timestamptz can hold, in year 294276. */
#define LAST_TIMESTAMP_MS INT64_C(9224318015999999)

/* Stored IDs depend on these.  Add to the list; never change an entry. */
const LayoutPreset layout_presets[] = {
	{"default", {DEFAULT_LAYOUT_FIELDS}},
	{"classic", {INT64_C(1577836800000), 41, 10, 12, TICK_1MS, false}},
	{"js", {INT64_C(1735689600000), 41, 4, 8, TICK_1MS, false}},
	{"instagram", {INT64_C(1314220021721), 40, 13, 10, TICK_1MS, false}},
	{"twitter", {INT64_C(1288834974657), 41, 10, 12, TICK_1MS, false}},
	{"discord", {INT64_C(1420070400000), 41, 10, 12, TICK_1MS, false}},
	{"pgedge", {INT64_C(1672531200000), 41, 10, 12, TICK_1MS, false}},
	{"clickhouse", {0, 41, 10, 12, TICK_1MS, false}},
	{"mastodon", {0, 47, 0, 16, TICK_1MS, false}},
	{"sonyflake", {INT64_C(1409529600000), 39, 16, 8, TICK_10MS, true}},
	{NULL, {0}},
};

/* Returns NULL if the layout is valid, or else a sentence on what is wrong. */
const char *
layout_check(const Layout *layout)
{
	if (layout->epoch_ms < 0 || layout->epoch_ms > LAST_EPOCH_MS)
		return "The epoch must lie in the years 1970 to 9999.";
	if (layout->tick >= NUM_TICKS)
		return "The tick is not known.";
	if (!layout_can_mint(layout) &&
		layout->epoch_ms > layout_field_max(READ_ONLY_EPOCH_BITS))
		return "With tick or low_field, the epoch must be before September 2248.";
	if (layout->shard_bits > 31)
		return "shard_bits must be at most 31, for a shard to fit in type integer.";
	if (layout->sequence_bits > 31)
		return "sequence_bits must be at most 31, for a sequence to fit in type integer.";
	if (layout->time_bits < 1)
		return "time_bits must be at least 1.";
	if (!layout_widths_fit(layout))
		return "time_bits, shard_bits and sequence_bits must add up to at most 63; the 64th bit is the sign.";

	/*
	 * Callers compute layout_max_ticks() + 1, which would overflow with 63
	 * time bits.  The first condition rules that out.
	 */
	if (layout_max_ticks(layout) > INT64_MAX / 2 ||
		layout_max_ticks(layout) > INT64_MAX / layout_tick_us(layout) ||
		layout_max_ticks(layout) * layout_tick_us(layout) / 1000 >
			LAST_TIMESTAMP_MS - layout->epoch_ms)
		return layout->tick == TICK_1MS ?
				   "time_bits is too large for the last millisecond to fit in type timestamptz; set it to 52 or less." :
				   "time_bits is too large for the last tick to fit in type timestamptz; give a smaller one.";
	return NULL;
}

static uint64_t
pack_widths(Layout layout)
{
	return (uint64_t) (layout.time_bits << 10 | layout.shard_bits << 5 |
					   layout.sequence_bits);
}

/*
 * Returns the stored and binary form of snowflake_layout.  This form can never
 * change.
 *
 * A layout that can mint has 48 bits of epoch, and then the widths of the
 * time, shard and sequence in 6, 5 and 5 bits.
 *
 * That leaves no bit spare to flag a read-only layout.  So a read-only layout
 * is stored with mirrored widths, which no layout that can mint has.  Its top
 * 48 bits hold a 1, the tick in 3 bits, shard_is_low, and 43 bits of epoch.
 */
uint64_t
layout_pack(const Layout *layout)
{
	uint64_t epoch = (uint64_t) layout->epoch_ms << 16;

	if (layout_can_mint(layout))
		return epoch | pack_widths(*layout);
	return UINT64_C(1) << 63 | (uint64_t) layout->tick << 60 |
		   (uint64_t) layout->shard_is_low << 59 | epoch |
		   pack_widths(layout_mirror_widths(*layout));
}
