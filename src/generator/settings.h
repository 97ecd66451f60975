/*
 * settings.h
 *	  The snowflake_id.* configuration parameters.
 */
#ifndef SNOWFLAKE_SETTINGS_H
#define SNOWFLAKE_SETTINGS_H

#include "core/decide.h"

extern Limits setting_limits;
extern int	  setting_max_jump_s; /* -1 is off */
extern char	 *setting_owner;

extern void settings_init(void (*owner_callback)(void));

#endif /* SNOWFLAKE_SETTINGS_H */
