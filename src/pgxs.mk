# How the library and the program are built.  SOURCE is the top of the source tree.

PG_CPPFLAGS = -I$(SOURCE)/src -DEXTVERSION='"$(EXTVERSION)"'

# Calls between our files then skip the PLT and cannot clash with other modules.
PG_CFLAGS = -fvisibility=hidden

# JIT could not resolve those hidden symbols, and has nothing here to inline.
override with_llvm = no

PGXS := $(shell $(PG_CONFIG) --pgxs)
ifeq ($(wildcard $(PGXS)),)
$(error PostgreSQL's server headers are missing: install postgresql-server-dev-<version>, or set PG_CONFIG)
endif
include $(PGXS)

$(OBJS): $(wildcard $(SOURCE)/*.control $(SOURCE)/src/*.h $(SOURCE)/src/*/*.h $(SOURCE)/src/*/*/*.h)
