/*
 * snowflake_id.h
 *	  What every file that talks to PostgreSQL shares.
 */
#ifndef SNOWFLAKE_ID_H
#define SNOWFLAKE_ID_H

#include "fmgr.h"

#include "compat.h"
#include "layout.h"

#define ERRCODE_CLOCK_BEHIND MAKE_SQLSTATE('5', '5', 'S', '0', '1')
#define ERRCODE_CLOCK_LEAPT MAKE_SQLSTATE('5', '5', 'S', '0', '2')
#define ERRCODE_SHARD_NOT_OWNED MAKE_SQLSTATE('5', '5', 'S', '0', '3')
#define ERRCODE_MARK_DAMAGED MAKE_SQLSTATE('5', '5', 'S', '0', '4')

#define PG_GETARG_LAYOUT(n) layout_unpack(DatumGetUInt64(PG_GETARG_DATUM(n)))
#define LayoutGetDatum(layout) UInt64GetDatum(layout_pack(layout))

#endif /* SNOWFLAKE_ID_H */
