# The library that checks DDL.  The makefile at the top runs this one.

MODULE_big = snowflake_id_ddl
OBJS = module.o wrappers.o layout.o layout_text.o isotime.o defaults.o facts.o

vpath %.c $(SOURCE)/src/core $(SOURCE)/src/columns

include $(SOURCE)/src/library.mk
