/*
 * layout_type.c
 *	  The SQL type snowflake_layout.
 */
#include "postgres.h"

#include "libpq/pqformat.h"
#include "utils/timestamp.h"

#include "api/arguments.h"
#include "rows.h"
#include "compat.h"
#include "core/layout_text.h"
#include "datums.h"

SQL_FUNCTION(snowflake_layout_in);
SQL_FUNCTION(snowflake_layout_out);
SQL_FUNCTION(snowflake_layout_recv);
SQL_FUNCTION(snowflake_layout_info);
SQL_FUNCTION(snowflake_layout_presets);

Datum
snowflake_layout_in(PG_FUNCTION_ARGS)
{
	const char *input = PG_GETARG_CSTRING(0);
	char		problem[LAYOUT_BUFFER_SIZE];
	Layout		layout;

	if (!layout_parse(input, &layout, problem))
		ereport(
			ERROR, errcode(ERRCODE_INVALID_TEXT_REPRESENTATION),
			errmsg("invalid input syntax for type %s: \"%s\"",
				   "snowflake_layout", clip_for_message(input)),
			errdetail_internal("%s", problem),
			errhint(
				"Give a name from snowflake_layout_presets(), or settings such as 'epoch=2020-01-01, shard_bits=12, sequence_bits=10'."));
	if (problem[0] != '\0')
		ereport(WARNING,
				errmsg("the epoch of layout \"%s\" may be misread",
					   clip_for_message(input)),
				errdetail_internal("%s", problem));
	return LayoutGetDatum(&layout);
}

Datum
snowflake_layout_out(PG_FUNCTION_ARGS)
{
	Layout layout = PG_GETARG_LAYOUT(0);

	PG_RETURN_CSTRING(pstrdup(LAYOUT_TEXT(&layout)));
}

Datum
snowflake_layout_recv(PG_FUNCTION_ARGS)
{
	uint64 packed = (uint64) pq_getmsgint64((StringInfo) PG_GETARG_POINTER(0));
	Layout layout = layout_unpack(packed);
	const char *problem = layout_check(&layout);

	/*
	 * Layouts are compared by their packed codes, so a layout must not have a
	 * second code.
	 */
	if (problem == NULL && layout_pack(&layout) != packed)
		problem = "The code is not in use.";
	if (problem != NULL)
		ereport(
			ERROR, errcode(ERRCODE_INVALID_BINARY_REPRESENTATION),
			errmsg("invalid external value for type %s", "snowflake_layout"),
			errdetail_internal("%s", problem));
	return LayoutGetDatum(&layout);
}

Datum
snowflake_layout_info(PG_FUNCTION_ARGS)
{
	Layout layout = PG_GETARG_LAYOUT(0);
	Datum  values[] = {TimestampTzGetDatum(ms_to_timestamp(layout.epoch_ms)),
					   TimestampTzGetDatum(layout_horizon(&layout)),
					   Int32GetDatum(layout.time_bits),
					   Int32GetDatum(layout.shard_bits),
					   Int32GetDatum(layout.sequence_bits),
					   Int64GetDatum(layout_max_shard(&layout) + 1),
					   Int64GetDatum((layout_max_sequence(&layout) + 1) * 1000 /
									 layout_tick_us(&layout))};
	bool   nulls[lengthof(values)] = {false};

	return result_row(fcinfo, values, nulls);
}

Datum
snowflake_layout_presets(PG_FUNCTION_ARGS)
{
	FuncCallContext *context =
		SRF_IS_FIRSTCALL() ? SRF_FIRSTCALL_INIT() : SRF_PERCALL_SETUP();
	const LayoutPreset *preset = &layout_presets[context->call_cntr];

	if (preset->name == NULL)
		SRF_RETURN_DONE(context);
	SRF_RETURN_NEXT(context, LayoutGetDatum(&preset->layout));
}
