EXTENSION = snowflake_id

# The top of the source tree, which is elsewhere in an out-of-tree build.
SOURCE := $(patsubst %/,%,$(or $(VPATH),$(dir $(firstword $(MAKEFILE_LIST)))))
VPATH = $(SOURCE)
sources = $(sort $(patsubst $(SOURCE)/%,%,$(wildcard $(addprefix $(SOURCE)/,$(1)))))

# Not VERSION, which PGXS sets to PostgreSQL's.
EXTVERSION := $(shell sed -n "s/^default_version = '\(.*\)'/\1/p" $(SOURCE)/$(EXTENSION).control)
PREVIOUS = 1.1

MODULE_big = $(EXTENSION)
OBJS = $(patsubst %.c,%.o,$(call sources,src/core/*.c src/generator/*.c src/api/*.c))

# Released scripts are kept in sql/released.  This version's are assembled from
# these topics, each of which may use those before it.
TOPICS = prologue schema libraries layout layout_operators mint read composed \
	text_formats planner tables status mark grants coordinator link member \
	$(ADOPTING) retired epilogue
ADOPTING = columns partition_bounds partitions column_problems backdate \
	rehearse privileges views widen cutover sequences warnings lock conversion_plan convert

# The plain edition has its own versions of what is in C, and shares the rest.
PLAIN = $(addprefix src/plain/,prologue state layout read mint defaults) \
	$(addprefix src/sql/,composed text_formats $(ADOPTING) retired) \
	$(addprefix src/plain/,privileges epilogue)

DATA = $(call sources,sql/released/*.sql)
DATA_built = $(EXTENSION)--$(EXTVERSION).sql $(EXTENSION)--$(PREVIOUS)--$(EXTVERSION).sql

# The first of these lists runs on the plain edition too.
REGRESS_SHARED = setup mint read base62 columns convert convert_refusals \
	convert_schema convert_warnings backdate partitions retention
REGRESS = $(REGRESS_SHARED) layout foreign_layouts operate misread repeats \
	decode search copy grants objects
EXTRA_CLEAN = $(EXTENSION)_plain.sql
REGRESS_OPTS = --load-extension=$(EXTENSION) --encoding=UTF8 --no-locale

PLANNER_TARGETS = planner-all planner-install planner-uninstall planner-clean

PG_CONFIG ?= pg_config

# These find or install PostgreSQL themselves, so they must work without it.
SCRIPTED = demo test test-all test-compat test-clients test-ha test-citus test-tle test-deb \
	model soak bench fuzz lint deb

ifneq ($(filter-out $(SCRIPTED) dist plain,$(or $(MAKECMDGOALS),all)),)
include $(SOURCE)/src/library.mk

$(OBJS): | object-directories

object-directories:
	@$(MKDIR_P) $(sort $(dir $(OBJS))) src/planner

all: planner-all
install: planner-install
uninstall: planner-uninstall
clean: planner-clean

# Otherwise a parallel install would build the library twice at once.
planner-install: planner-all

# A relative path would not hold in the other directory.
PG_CONFIG_PATH = $(if $(findstring /,$(PG_CONFIG)),$(abspath $(PG_CONFIG)),$(PG_CONFIG))

$(PLANNER_TARGETS): planner-%: object-directories
	$(MAKE) -C src/planner -f $(abspath $(SOURCE))/src/planner/Makefile $* \
		SOURCE=$(abspath $(SOURCE)) VPATH=$(abspath $(SOURCE))/src/planner PG_CONFIG='$(PG_CONFIG_PATH)'

$(EXTENSION)--$(PREVIOUS)--$(EXTVERSION).sql: FROM = $(PREVIOUS)
$(DATA_built): src/sql/assemble.awk $(TOPICS:%=src/sql/%.sql)
	awk -v version=$(EXTVERSION) -v from='$(FROM)' -f $^ >$@
endif

.PHONY: $(SCRIPTED) $(PLANNER_TARGETS) dist plain object-directories

# A script that the assembler refused must not look up to date.
.DELETE_ON_ERROR:

$(SCRIPTED):
	@PG_CONFIG='$(PG_CONFIG)' $(SOURCE)/test/run $@

plain: $(EXTENSION)_plain.sql

$(EXTENSION)_plain.sql: src/sql/assemble.awk $(PLAIN:%=%.sql)
	awk -v version=$(EXTVERSION) -v plain=1 -f $^ >$@

dist:
	git -C $(SOURCE) archive --format=zip --prefix=$(EXTENSION)-$(EXTVERSION).0/ \
		--output='$(CURDIR)/$(EXTENSION)-$(EXTVERSION).0.zip' HEAD
