/*
 * minting_of.c
 *	  The SQL function that tells what a column's default mints.
 */
#include "postgres.h"

#include "utils/builtins.h"

#include "columns/defaults.h"
#include "compat.h"
#include "datums.h"
#include "rows.h"

SQL_FUNCTION(snowflake_minting_of);

/* Takes the default's expression tree, so that it need not lock the table. */
Datum
snowflake_minting_of(PG_FUNCTION_ARGS)
{
	Minting minting =
		default_minting(stringToNode(text_to_cstring(PG_GETARG_TEXT_PP(0))));
	Datum values[] = {BoolGetDatum(minting.mints),
					  Int32GetDatum(minting.shard),
					  LayoutGetDatum(&minting.layout)};
	bool  nulls[] = {false, !minting.knows_shard, !minting.knows_layout};

	return result_row(fcinfo, values, nulls);
}
