/*
 * module.c
 *	  The module's entry point.  To read the code, start at
 *	  generator/generator.c.
 */
#include "postgres.h"

#include "api/read.h"
#include "compat.h"
#include "generator/durable.h"
#include "generator/permit.h"
#include "generator/segment.h"
#include "generator/settings.h"

PG_MODULE_MAGIC;

/* Shared memory waits for its first use, so preloading is optional. */
void
_PG_init(void)
{
	/*
	 * The planner's library defines snowflake_id.enable_rewrites.  It must do
	 * so before we reserve the prefix, which discards any unknown setting.
	 * Unlike load_file, this finds the library just as a function's call does.
	 */
	note_folded_bound = (NoteFoldedBound) load_external_function(
		"$libdir/snowflake_id_planner", "snowflake_note_folded_bound", false,
		NULL);

	settings_init(permit_end);
	segment_init();
	durable_init();
	permit_init();
}
