/*
 * layout.h
 *	  How an ID's 63 bits divide into time, shard and sequence.
 *
 * This file includes no PostgreSQL header, so that the simulation and the
 * fuzzer link the code that ships.  Throughout the source, a point in time
 * whose name ends in "_ms" is in Unix milliseconds.
 */
#ifndef SNOWFLAKE_LAYOUT_H
#define SNOWFLAKE_LAYOUT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define LAYOUT_ID_BITS 63

/* A read-only layout's stored form has room for an epoch up to 2248. */
#define READ_ONLY_EPOCH_BITS 43

#define MS_PER_DAY INT64_C(86400000)

/*
 * Stands for infinity.  It is beyond any timestamp in either direction, yet
 * small enough to add and subtract without overflow.
 */
#define FOREVER_MS (INT64_C(1) << 60)

/* The unit of the time field.  Stored layouts hold these enum values. */
typedef enum Tick
{
	TICK_1MS,
	TICK_1US,
	TICK_10US,
	TICK_100US,
	TICK_10MS,
	TICK_100MS,
	TICK_1S,
	NUM_TICKS
} Tick;

typedef struct Layout
{
	int64_t epoch_ms;
	int		time_bits;
	int		shard_bits;
	int		sequence_bits;

	/*
	 * These two are for reading other generators' IDs.  Both are zero in a
	 * layout that can mint.
	 */
	Tick tick;
	bool shard_is_low;
} Layout;

typedef struct LayoutPreset
{
	const char *name;
	Layout		layout;
} LayoutPreset;

/* This is a macro so that the compiler can fold it into the fast path. */
#define DEFAULT_LAYOUT_FIELDS \
	INT64_C(1735689600000), 40, 13, 10, TICK_1MS, false
#define DEFAULT_LAYOUT ((Layout){DEFAULT_LAYOUT_FIELDS})

/* The last entry has a NULL name. */
extern const LayoutPreset layout_presets[];

extern const char *layout_check(const Layout *layout);
extern uint64_t	   layout_pack(const Layout *layout);

static inline bool
layout_can_mint(const Layout *layout)
{
	return layout->tick == TICK_1MS && !layout->shard_is_low;
}

/*
 * Unpacks the stored form of a layout that can mint; see layout_pack.
 *
 * A read-only layout comes out with an epoch after the year 6400.  The fast
 * path of minting already rejects an epoch in the future, so it needs no
 * separate test for such a layout.
 */
static inline Layout
layout_unpack_for_minting(uint64_t packed)
{
	return (Layout){.epoch_ms = (int64_t) (packed >> 16),
					.time_bits = (int) (packed >> 10 & 63),
					.shard_bits = (int) (packed >> 5 & 31),
					.sequence_bits = (int) (packed & 31)};
}

static inline bool
layout_widths_fit(const Layout *layout)
{
	return layout->time_bits >= 1 &&
		   layout->time_bits + layout->shard_bits + layout->sequence_bits <=
			   LAYOUT_ID_BITS;
}

static inline int64_t
layout_field_max(int bits)
{
	return (int64_t) ((UINT64_C(1) << bits) - 1);
}

/*
 * Turns widths that fit in an ID into widths that do not, and back again.  A
 * total of 63 bits or less becomes a total of 64 or more, or else time_bits
 * becomes 0.  layout_pack marks a read-only layout in this way.
 */
static inline Layout
layout_mirror_widths(Layout layout)
{
	layout.time_bits = (65 - layout.time_bits) & 63;
	layout.shard_bits = 31 - layout.shard_bits;
	layout.sequence_bits = 31 - layout.sequence_bits;
	return layout;
}

/* Unpacks any layout.  This is inline, since every read of an ID runs it. */
static inline Layout
layout_unpack(uint64_t packed)
{
	Layout layout = layout_unpack_for_minting(packed);

	if (packed >> 63 != 0 && !layout_widths_fit(&layout))
	{
		layout = layout_mirror_widths(layout);
		layout.epoch_ms &= layout_field_max(READ_ONLY_EPOCH_BITS);
		layout.tick = (Tick) (packed >> 60 & 7);
		layout.shard_is_low = (packed >> 59 & 1) != 0;
	}
	return layout;
}

static inline int64_t
layout_tick_us(const Layout *layout)
{
	static const int64_t lengths[NUM_TICKS] = {1000,  1,	  10,	  100,
											   10000, 100000, 1000000};

	return lengths[layout->tick];
}

static inline int64_t
layout_max_ticks(const Layout *layout)
{
	return layout_field_max(layout->time_bits);
}

static inline int64_t
layout_max_shard(const Layout *layout)
{
	return layout_field_max(layout->shard_bits);
}

static inline int64_t
layout_max_sequence(const Layout *layout)
{
	return layout_field_max(layout->sequence_bits);
}

static inline int64_t
layout_max_id(const Layout *layout)
{
	return layout_field_max(layout->time_bits + layout->shard_bits +
							layout->sequence_bits);
}

/* Builds an ID.  The caller must have checked that every field is in range. */
static inline int64_t
layout_encode(const Layout *layout, int64_t ticks, int64_t shard,
			  int64_t sequence)
{
	if (layout->shard_is_low)
		return (ticks << layout->sequence_bits | sequence)
				   << layout->shard_bits |
			   shard;
	return (ticks << layout->shard_bits | shard) << layout->sequence_bits |
		   sequence;
}

static inline int64_t
layout_ticks_of(const Layout *layout, int64_t id)
{
	return id >> layout->sequence_bits >> layout->shard_bits;
}

static inline int32_t
layout_shard_of(const Layout *layout, int64_t id)
{
	return (int32_t) (id >>
						  (layout->shard_is_low ? 0 : layout->sequence_bits) &
					  layout_max_shard(layout));
}

static inline int32_t
layout_sequence_of(const Layout *layout, int64_t id)
{
	return (int32_t) (id >> (layout->shard_is_low ? layout->shard_bits : 0) &
					  layout_max_sequence(layout));
}

/* The functions below need a layout that can mint, whose tick is 1 ms. */

static inline int64_t
layout_horizon_ms(const Layout *layout)
{
	return layout->epoch_ms + layout_max_ticks(layout);
}

static inline int64_t
layout_compose(const Layout *layout, int64_t ms, int64_t shard,
			   int64_t sequence)
{
	return layout_encode(layout, ms - layout->epoch_ms, shard, sequence);
}

#endif /* SNOWFLAKE_LAYOUT_H */
