/*
 * settings.h
 *	  The snowflake_id.* configuration parameters.
 */
#ifndef SNOWFLAKE_SETTINGS_H
#define SNOWFLAKE_SETTINGS_H

#include "core/decide.h"

extern Limits setting_limits;
extern int	  setting_max_jump_s; /* -1 is off */
extern int	  setting_shard;	  /* -1 is unset */
extern char	 *setting_owner;

extern int64 settings_harmless_advance_ms(void);
extern void	 settings_init(void (*callback)(void));
extern void	 settings_require(void);

#endif /* SNOWFLAKE_SETTINGS_H */
