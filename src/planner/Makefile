# The planner's library.  The makefile at the top runs this one.

MODULE_big = snowflake_id_planner
ROOMS = $(addprefix $(SOURCE)/src/planner,/ /guards/ /speedups/)
OBJS = $(patsubst %.c,%.o,$(notdir $(sort $(wildcard $(ROOMS:=*.c))))) \
	layout.o layout_text.o isotime.o defaults.o facts.o probe.o

vpath %.c $(ROOMS) $(SOURCE)/src/core $(SOURCE)/src/columns

include $(SOURCE)/src/library.mk
