/*
 * module.c
 *	  The library's entry point.  To read the code, start at
 *	  generator/generator.c.
 */
#include "postgres.h"

#include "utils/builtins.h"

#include "compat.h"
#include "generator/durable.h"
#include "generator/permit.h"
#include "generator/segment.h"
#include "generator/settings.h"
#include "planner/hooks.h"

PG_MODULE_MAGIC;

SQL_FUNCTION(snowflake_library_version);

/*
 * Returns true if a library has defined the setting.  A placeholder does not
 * count.
 */
static bool
is_defined(const char *setting)
{
	return GetConfigOption(setting, true, false) != NULL &&
		   (GetConfigOptionFlags(setting, false) & GUC_CUSTOM_PLACEHOLDER) ==
			   0;
}

/*
 * Shared memory is not set up until its first use, so preloading is optional.
 *
 * A process that holds an earlier release's library can load this library too,
 * through one of the links that the Makefile installs.  The settings then stay
 * with the library that defined them first.
 */
void
_PG_init(void)
{
	if (!is_defined("snowflake_id.enable_rewrites"))
		hooks_define_setting();
	if (is_defined("snowflake_id.max_wait"))
		return;
	settings_init(permit_end);
	segment_init();
	durable_init();
	permit_init();
}

/* The extension's scripts call this, and refuse a library that is too old. */
Datum
snowflake_library_version(PG_FUNCTION_ARGS)
{
	PG_RETURN_TEXT_P(cstring_to_text(EXTVERSION));
}
