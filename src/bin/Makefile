# The program snowflake_convert_online.  The makefile at the top runs this one.

PROGRAM = snowflake_convert_online
OBJS = main.o commands.o old_server.o database.o routines.o
EXTRA_CLEAN = routines.inc

# Each of these may use those before it.
ROUTINES = common.sql properties.sql jobs.sql schema.sql checks.sql set_aside.sql copy.sql \
	replication.sql closing.sql renaming.sql

include $(SOURCE)/src/pgxs.mk

override CPPFLAGS += -I$(includedir) -DBINDIR='"$(bindir)"'

# PGXS would link with all that the server needs, whose packages may be absent.
override LIBS = $(libpq)

routines.inc: $(ROUTINES)
	{ echo 'const char routines[] ='; sed 's/[\\"?]/\\&/g; s/.*/"&\\n"/' $^; echo ';'; } >$@

routines.o: routines.inc
	$(CC) $(CFLAGS) -c -x c -o $@ $<
