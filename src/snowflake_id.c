/*
 * snowflake_id.c
 *	  The module's entry point.  To read the code, start at generator.c.
 */
#include "postgres.h"

#include "durable.h"
#include "permit.h"
#include "settings.h"
#include "snowflake_id.h"

PG_MODULE_MAGIC;

/* Shared memory waits for its first use, so preloading is optional. */
void
_PG_init(void)
{
	settings_init();
	durable_init();
	permit_init();
}
