EXTENSION = snowflake_id

# The top of the source tree, which is elsewhere in an out-of-tree build.
SOURCE := $(patsubst %/,%,$(or $(VPATH),$(dir $(firstword $(MAKEFILE_LIST)))))
VPATH = $(SOURCE)
sources = $(sort $(patsubst $(SOURCE)/%,%,$(wildcard $(addprefix $(SOURCE)/,$(1)))))

# Not VERSION, which PGXS sets to PostgreSQL's.
EXTVERSION := $(shell sed -n "s/^default_version = '\(.*\)'/\1/p" $(SOURCE)/$(EXTENSION).control)

# Each of these gets a direct update to this version.
RELEASES = 1.0 1.1 1.2 1.3

MODULE_big = $(EXTENSION)
OBJS = $(patsubst %.c,%.o,$(filter-out src/bin/%,$(call sources,src/*.c src/*/*.c src/*/*/*.c)))

# A database names these libraries until it is updated from an earlier release, so they are installed as links.
LINKS = $(addprefix $(EXTENSION)_,planner ddl base62)

# The scripts are assembled from these files of src/sql, each of which may use
# those before it.
NATIVE = script/native_prologue native/schema script/library common/arguments \
	$(addprefix native/,layout layout_operators mint read defaults tables status mark) \
	$(addprefix shards/,grants local coordinator connection member) \
	common/mint_locally common/minting_columns common/roles $(TOOLS) \
	$(addprefix native/,planner citus_ddl ddl) script/native_epilogue script/native_installer
PLAIN_START = script/plain_prologue plain/state common/arguments \
	$(addprefix plain/,layout read between text_formats lateral plans mint mint_many local_shard) \
	common/mint_locally plain/defaults common/minting_columns common/roles plain/first_use plain/position
PLAIN_END = plain/privileges script/plain_epilogue
TOOLS = $(addprefix common/,layouts columns fences \
	$(addprefix partitions/,bounds layout lock guard create keep drop) column_problems backdate \
	$(addprefix convert/,$(CONVERT)) retired)
CONVERT = carry_privileges properties views attachments obstacles rehearse lock widen undo sequences \
	cutover admission routines old_generator warnings plan convert widen_column
assembled_from = src/sql/script/assemble.awk $(1:%=src/sql/%.sql)

DATA_built = $(EXTENSION)--$(EXTVERSION).sql $(RELEASES:%=$(EXTENSION)--%--$(EXTVERSION).sql)

# The first of these lists runs on the plain edition too.
REGRESS_SHARED = setup mint read base62 defaults columns convert convert_refusals \
	convert_schema convert_attachments convert_warnings adoption \
	backdate partitions partition_guards retention
REGRESS = $(REGRESS_SHARED) layout foreign_layouts operate misread layout_ddl undated repeats \
	decode search search_limits copy grants objects
PLAIN_FILES = $(addprefix $(EXTENSION)_plain,.sql _core.sql _uninstall.sql)
EXTRA_CLEAN = $(PLAIN_FILES)
REGRESS_OPTS = --load-extension=$(EXTENSION) --encoding=UTF8 --no-locale

# PGXS builds one library or program to a makefile, so the program has its own.
PROGRAM_TARGETS = $(addprefix bin/,all install uninstall clean)

PG_CONFIG ?= pg_config

# These find or install PostgreSQL themselves, so they must work without it.
SCRIPTED = demo test test-all test-package test-online test-compat test-clients test-ha test-citus \
	test-tle test-deb model soak bench fuzz lint deb

ifneq ($(filter-out $(SCRIPTED) dist plain,$(or $(MAKECMDGOALS),all)),)
include $(SOURCE)/src/pgxs.mk

$(OBJS): | object-directories

object-directories:
	@$(MKDIR_P) $(sort $(dir $(OBJS))) src/bin

all: bin/all
install: bin/install install-links
uninstall: bin/uninstall uninstall-links
clean: bin/clean

# The library comes first, so that no link ever leads to an earlier release's.
install-links: install-lib
	for link in $(LINKS); do ln -sf $(shlib) "$(DESTDIR)$(pkglibdir)/$$link$(DLSUFFIX)" || exit; done

uninstall-links:
	rm -f $(LINKS:%='$(DESTDIR)$(pkglibdir)/%$(DLSUFFIX)')

# Otherwise a parallel install would build the program twice at once.
bin/install: bin/all

# A relative path would not hold in the other directory.
PG_CONFIG_PATH = $(if $(findstring /,$(PG_CONFIG)),$(abspath $(PG_CONFIG)),$(PG_CONFIG))

$(PROGRAM_TARGETS): object-directories
	$(MAKE) -C src/bin -f $(abspath $(SOURCE))/src/bin/Makefile $(@F) EXTVERSION=$(EXTVERSION) \
		SOURCE=$(abspath $(SOURCE)) VPATH=$(abspath $(SOURCE))/src/bin PG_CONFIG='$(PG_CONFIG_PATH)'

$(EXTENSION)--$(EXTVERSION).sql: $(call assembled_from,$(NATIVE))
	awk -v version=$(EXTVERSION) -f $^ >$@

$(EXTENSION)--%--$(EXTVERSION).sql: $(call assembled_from,$(NATIVE))
	awk -v version=$(EXTVERSION) -v from=$* -f $^ >$@
endif

.PHONY: $(SCRIPTED) $(PROGRAM_TARGETS) dist plain object-directories install-links uninstall-links

# A script that the assembler refused must not look up to date.
.DELETE_ON_ERROR:

$(SCRIPTED):
	@PG_CONFIG='$(PG_CONFIG)' $(SOURCE)/test/run $@

plain: $(PLAIN_FILES)

PLAIN_FULL = $(PLAIN_START) $(TOOLS) $(PLAIN_END)

$(EXTENSION)_plain.sql: $(call assembled_from,$(PLAIN_FULL))
	awk -v version=$(EXTVERSION) -v plain=full -f $^ >$@

$(EXTENSION)_plain_core.sql: $(call assembled_from,$(PLAIN_START) $(PLAIN_END))
	awk -v version=$(EXTVERSION) -v plain=core -f $^ >$@

$(EXTENSION)_plain_uninstall.sql: $(call assembled_from,$(PLAIN_FULL) script/plain_uninstall)
	awk -v version=$(EXTVERSION) -v plain=uninstall -f $^ >$@

dist:
	git -C $(SOURCE) archive --format=zip --prefix=$(EXTENSION)-$(EXTVERSION).0/ \
		--output='$(CURDIR)/$(EXTENSION)-$(EXTVERSION).0.zip' HEAD
