# The planner's library.  PGXS builds one library to a makefile, so the one at
# the top runs this one.

MODULE_big = snowflake_id_planner
OBJS = $(patsubst %.c,%.o,$(notdir $(sort $(wildcard $(SOURCE)/src/planner/*.c)))) layout.o layout_text.o isotime.o

vpath %.c $(SOURCE)/src/core

include $(SOURCE)/src/library.mk
