EXTENSION = snowflake_id

# The top of the source tree, which is elsewhere in an out-of-tree build.
SOURCE := $(patsubst %/,%,$(or $(VPATH),$(dir $(firstword $(MAKEFILE_LIST)))))
sources = $(sort $(patsubst $(SOURCE)/%,%,$(wildcard $(addprefix $(SOURCE)/,$(1)))))

# Not VERSION, which PGXS sets to PostgreSQL's.
EXTVERSION := $(shell sed -n "s/^default_version = '\(.*\)'/\1/p" $(SOURCE)/$(EXTENSION).control)
PREVIOUS = 1.0

MODULE_big = $(EXTENSION)
OBJS = $(patsubst %.c,%.o,$(call sources,src/core/*.c src/generator/*.c src/api/*.c))

# Released scripts are kept in sql/.  This version's are assembled from these
# topics, each of which may use those before it.
TOPICS = prologue schema layout layout_operators mint read tables status mark \
	grants coordinator member convert partitions epilogue
DATA = $(call sources,sql/$(EXTENSION)--*.sql)
DATA_built = $(EXTENSION)--$(EXTVERSION).sql $(EXTENSION)--$(PREVIOUS)--$(EXTVERSION).sql

REGRESS = setup mint read layout operate convert partitions grants objects
REGRESS_OPTS = --load-extension=$(EXTENSION) --encoding=UTF8 --no-locale

PG_CPPFLAGS = -I$(SOURCE)/src

# Calls between our files then skip the PLT and cannot clash with other modules.
PG_CFLAGS = -fvisibility=hidden

# JIT could not resolve those hidden symbols, and has nothing here to inline.
override with_llvm = no

PG_CONFIG ?= pg_config

# These find or install PostgreSQL themselves, so they must work without it.
SCRIPTED = demo test test-all test-compat test-clients test-ha soak bench fuzz lint

ifneq ($(filter-out $(SCRIPTED) dist,$(or $(MAKECMDGOALS),all)),)
PGXS := $(shell $(PG_CONFIG) --pgxs)
ifeq ($(wildcard $(PGXS)),)
$(error PostgreSQL's server headers are missing: install postgresql-server-dev-<version>, or set PG_CONFIG)
endif
include $(PGXS)

$(OBJS): $(call sources,src/*.h src/*/*.h) | object-directories

object-directories:
	@$(MKDIR_P) $(sort $(dir $(OBJS)))

$(EXTENSION)--$(PREVIOUS)--$(EXTVERSION).sql: FROM = $(PREVIOUS)
$(DATA_built): src/sql/assemble.awk $(TOPICS:%=src/sql/%.sql)
	awk -v from='$(FROM)' -f $^ >$@
endif

.PHONY: $(SCRIPTED) dist object-directories

$(SCRIPTED):
	@PG_CONFIG='$(PG_CONFIG)' $(SOURCE)/test/run $@

dist:
	git -C $(SOURCE) archive --format=zip --prefix=$(EXTENSION)-$(EXTVERSION).0/ \
		--output='$(CURDIR)/$(EXTENSION)-$(EXTVERSION).0.zip' HEAD
