/*
 * layout.h
 *	  How an ID's 63 bits divide into time, shard and sequence.
 *
 * Includes no PostgreSQL header, so that the simulation and the fuzzer link
 * the code that ships.  Here and throughout, "_ms" is Unix milliseconds.
 */
#ifndef SNOWFLAKE_LAYOUT_H
#define SNOWFLAKE_LAYOUT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define LAYOUT_ID_BITS 63

#define MS_PER_DAY INT64_C(86400000)

/* Beyond any timestamp in either direction, yet safe to add and subtract. */
#define FOREVER_MS (INT64_C(1) << 60)

typedef struct Layout
{
	int64_t epoch_ms;
	int		time_bits;
	int		shard_bits;
	int		sequence_bits;
} Layout;

typedef struct LayoutPreset
{
	const char *name;
	Layout		layout;
} LayoutPreset;

/* A macro, so that the compiler folds it into the fast path. */
#define DEFAULT_LAYOUT_FIELDS INT64_C(1735689600000), 40, 13, 10
#define DEFAULT_LAYOUT ((Layout){DEFAULT_LAYOUT_FIELDS})

/* Ends with a NULL name. */
extern const LayoutPreset layout_presets[];

extern const char *layout_check(const Layout *layout);

/*
 * The stored and binary form of snowflake_layout, which can never change:
 * 48 bits of epoch, then the three widths in 6, 5 and 5 bits.
 */
static inline uint64_t
layout_pack(const Layout *layout)
{
	return (uint64_t) layout->epoch_ms << 16 |
		   (uint64_t) layout->time_bits << 10 |
		   (uint64_t) layout->shard_bits << 5 |
		   (uint64_t) layout->sequence_bits;
}

static inline Layout
layout_unpack(uint64_t packed)
{
	return (Layout){.epoch_ms = (int64_t) (packed >> 16),
					.time_bits = (int) (packed >> 10 & 63),
					.shard_bits = (int) (packed >> 5 & 31),
					.sequence_bits = (int) (packed & 31)};
}

static inline int64_t
layout_field_max(int bits)
{
	return (int64_t) ((UINT64_C(1) << bits) - 1);
}

/* The last millisecond that the layout can express. */
static inline int64_t
layout_horizon_ms(const Layout *layout)
{
	return layout->epoch_ms + layout_field_max(layout->time_bits);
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

/* Masks nothing: the caller has checked that every field is in range. */
static inline int64_t
layout_compose(const Layout *layout, int64_t ms, int64_t shard,
			   int64_t sequence)
{
	int64_t id = ms - layout->epoch_ms;

	id = id << layout->shard_bits | shard;
	return id << layout->sequence_bits | sequence;
}

static inline int64_t
layout_ms_of(const Layout *layout, int64_t id)
{
	return layout->epoch_ms +
		   (id >> layout->sequence_bits >> layout->shard_bits);
}

static inline int32_t
layout_shard_of(const Layout *layout, int64_t id)
{
	return (int32_t) (id >> layout->sequence_bits & layout_max_shard(layout));
}

static inline int32_t
layout_sequence_of(const Layout *layout, int64_t id)
{
	return (int32_t) (id & layout_max_sequence(layout));
}

#endif /* SNOWFLAKE_LAYOUT_H */
