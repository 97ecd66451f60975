EXTENSION = snowflake_id
VERSION = $(shell sed -n "s/^default_version = '\(.*\)'/\1/p" $(EXTENSION).control)

MODULE_big = $(EXTENSION)
OBJS = $(patsubst %.c,%.o,$(sort $(wildcard src/*.c)))
DATA = $(wildcard sql/$(EXTENSION)--*.sql)
REGRESS = setup mint read layout operate convert partitions grants objects
REGRESS_OPTS = --load-extension=$(EXTENSION) --encoding=UTF8 --no-locale

# Calls between our files then skip the PLT and cannot clash with other modules.
PG_CFLAGS = -fvisibility=hidden

# JIT could not resolve those hidden symbols, and has nothing here to inline.
override with_llvm = no

PG_CONFIG ?= pg_config

# These find or install PostgreSQL themselves, so they must work without it.
SCRIPTED = demo test test-all test-clients test-ha soak bench fuzz lint

ifneq ($(filter-out $(SCRIPTED) dist,$(or $(MAKECMDGOALS),all)),)
PGXS := $(shell $(PG_CONFIG) --pgxs)
ifeq ($(wildcard $(PGXS)),)
$(error PostgreSQL's server headers are missing: install postgresql-server-dev-<version>, or set PG_CONFIG)
endif
include $(PGXS)

$(OBJS): $(wildcard src/*.h)
endif

.PHONY: $(SCRIPTED) dist

$(SCRIPTED):
	@PG_CONFIG='$(PG_CONFIG)' test/run $@

dist:
	git archive --format=zip --prefix=$(EXTENSION)-$(VERSION).0/ \
		--output=$(EXTENSION)-$(VERSION).0.zip HEAD
