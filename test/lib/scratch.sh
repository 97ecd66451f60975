# shellcheck shell=bash
# A scratch directory that holds a copy of the tree and of PostgreSQL.

readonly PROGRAMS=(initdb pg_basebackup pg_config pg_controldata pg_ctl pg_dump pg_dumpall pg_isready
	pg_resetwal pg_restore pg_rewind pg_upgrade pg_waldump pgbench postgres psql vacuumdb)

# Tests stop their own servers, unless they were killed first.  The number in a
# leftover file may be another process's by now, and root can signal any.  So
# only a process that works in that very data directory is signalled.
stop_servers_in() {
	local pid_file pid

	while read -r pid_file; do
		pid=$(head -n 1 "$pid_file" 2>/dev/null) || continue
		if [[ $pid =~ ^[1-9][0-9]*$ && /proc/$pid/cwd -ef ${pid_file%/*} ]]; then
			kill -QUIT "$pid" 2>/dev/null || true
		fi
	done < <(find "$1" -name postmaster.pid -type f)
}

remove_scratch() {
	local status=$?

	stop_servers_in "$scratch"
	if ((status != 0)) && [[ -d $scratch/tree/tmp_check/log ]]; then
		rm -rf test/logs
		cp -R "$scratch/tree/tmp_check/log" test/logs
		say "The logs are in test/logs/"
	fi
	rm -rf "$scratch"
}

make_scratch() {
	scratch=$(mktemp -d "${TMPDIR:-/tmp}/snowflake_id.XXXXXX")
	trap remove_scratch EXIT
	trap 'exit 1' INT TERM
	mkdir "$scratch/tmp"

	# The variables of the make that called us must not reach our own.
	unset MAKEFLAGS MAKELEVEL MFLAGS
}

# PostgreSQL finds its files relative to its programs, so a copy is private.
copy_postgresql() {
	local pg_config=$1 root=$2 bindir directory program

	bindir=$("$pg_config" --bindir)
	mkdir -p "$root$bindir"
	for program in "${PROGRAMS[@]}"; do
		cp "$bindir/$program" "$root$bindir/"
	done
	for directory in "$("$pg_config" --pkglibdir)" "$("$pg_config" --sharedir)"; do
		mkdir -p "$root$directory"
		cp -RP "$directory/." "$root$directory/"
	done

	# Links that led out of those directories, as Debian's stop words do.
	find "$root" -xtype l -delete
	find "$root" -name 'snowflake_id*' ! -type d -delete

	# Conda's programs ignore where they lie, but pad their paths for rewriting.
	if [[ $("$root$bindir/pg_config" --sharedir) != "$root"/* ]]; then
		ROOT=$root PREFIX=${bindir%/bin} perl -0777 -pi -e 'my $room = length $ENV{ROOT};
			s{(\Q$ENV{PREFIX}\E/(?:bin|lib|share))\0{$room}}{$ENV{ROOT}$1}g' "$root$bindir"/*
	fi
}

# A build may come from another toolchain, with warnings that ours lacks and an
# older C library's xlocale.h.
build_flags() {
	local flag flags=()

	for flag in $("$1" --cflags); do
		if [[ $flag != -W* ]] || gcc -Werror -Wall "$flag" -fsyntax-only -x c /dev/null 2>/dev/null; then
			flags+=("$flag")
		fi
	done
	echo '#include <locale.h>' >"$scratch/xlocale.h"
	echo "${flags[*]} -Werror -idirafter $scratch"
}

copy_source() {
	mkdir -p "$scratch/tree"
	tar -c --exclude=.git --exclude='*.o' --exclude='*.so' --exclude='*.deb' --exclude=test/logs . |
		tar -x --no-same-owner -C "$scratch/tree"
}

# Makes a copy of a PostgreSQL, without the extension, the one that in_scratch uses.
stage_server() {
	staged_pg_config=$(command -v "$1")
	staged_root=$scratch/$(major_version "$staged_pg_config")
	staged_bindir=$staged_root$("$staged_pg_config" --bindir)
	staged_cflags=$(build_flags "$staged_pg_config")
	[[ -d $staged_root ]] || copy_postgresql "$staged_pg_config" "$staged_root"
}

# The same, with the tree built against it and installed into the copy.
stage() {
	stage_server "$1"
	[[ -f $staged_root/built ]] && return

	say "Building for $("$staged_pg_config" --version)"
	copy_source
	make -s -C "$scratch/tree" PG_CONFIG="$staged_pg_config" clean
	make -s -C "$scratch/tree" -j "$(nproc)" PG_CONFIG="$staged_pg_config" CC=gcc \
		CFLAGS="$staged_cflags" DESTDIR="$staged_root" install plain
	touch "$staged_root/built"
}

# Gives the scratch tree a history of its own, whatever the checkout's state.
copy_history() {
	in_scratch git init --quiet
	in_scratch git add --all
	in_scratch git -c user.name=test -c user.email=test@localhost commit --quiet --message=test
}

# Runs a command in the scratch tree, as a user that PostgreSQL accepts, and
# with none of the caller's PG* variables.
in_scratch() (
	local as_user=()

	unset "${!PG@}"
	export PATH=$scratch/tree/test/lib/bin:$staged_bindir:$PATH:/usr/sbin HOME=$scratch TMPDIR=$scratch/tmp LC_ALL=C TZ=UTC
	export TESTDIR=$scratch/tree TESTDATADIR=$scratch/tree/tmp_check TESTLOGDIR=$scratch/tree/tmp_check/log
	export BUILD_PG_CONFIG=$staged_pg_config BUILD_CFLAGS=$staged_cflags STAGED_ROOT=$staged_root PG_REGRESS
	PG_REGRESS=$(dirname "$("$staged_pg_config" --pgxs)")/../test/regress/pg_regress
	if ((EUID == 0)); then
		chown -Rh nobody: "$scratch"
		as_user=(setpriv --reuid=nobody --regid="$(id -g nobody)" --clear-groups)
	fi
	cd "$scratch/tree" || exit
	"${as_user[@]}" "$@"
)

run_tap() {
	rm -rf "$scratch/tree/tmp_check"
	say "Testing on $("$staged_bindir/pg_config" --version)"
	in_scratch prove --jobs "${JOBS:-4}" --timer -I "${test_modules:?}" -I test/lib "$@"
}
