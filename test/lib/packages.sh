# shellcheck shell=bash
# Finding, and on Debian or Ubuntu installing, what the targets need.

say() {
	printf '\n== %s\n' "$*" >&2
}

die() {
	printf 'error: %s\n' "$*" >&2
	exit 1
}

# At a terminal, asks first.  Anywhere else, goes ahead and says so.
announce_install() {
	local answer

	if [[ -t 0 && -t 2 ]]; then
		read -r -p "Install $*? [y/N] " answer || true
		[[ ${answer,,} =~ ^[[:space:]]*y(es)?[[:space:]]*$ ]] || die "nothing was installed; this target needs $*"
	fi
	say "Installing $*"
}

install_packages() (
	# Without this file, Debian's server package creates and starts a cluster.
	local no_cluster=/etc/postgresql-common/createcluster.d/snowflake_id.conf root=()

	command -v apt-get >/dev/null || die "please install your system's equivalent of: $*"
	if ((EUID != 0)); then
		command -v sudo >/dev/null || die "please run as root: apt-get install $*"
		root=(sudo)
	fi
	announce_install "system packages $*"
	trap '"${root[@]}" rm -f "$no_cluster"' EXIT
	echo 'create_main_cluster = false' | "${root[@]}" install -D -m 644 /dev/stdin "$no_cluster"
	"${root[@]}" apt-get update -qq
	"${root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >/dev/null
)

# Each argument is command:package, Perl::Module:package or just :package.
need() {
	local item missing=()

	for item; do
		case $item in
		:*) dpkg-query -W -f '${Status}' "${item#:}" 2>/dev/null | grep -q 'ok installed' ;;
		*::*) perl -M"${item%:*}" -e 1 2>/dev/null ;;
		*) PATH=$PATH:/usr/sbin command -v "${item%:*}" >/dev/null ;;
		esac || missing+=("${item##*:}")
	done
	((${#missing[@]} == 0)) || install_packages "${missing[@]}"
}

major_version() {
	"$1" --version | sed -E 's/^PostgreSQL ([0-9]+).*/\1/'
}

is_complete() {
	[[ -x $("$1" --bindir 2>/dev/null)/initdb && -f $("$1" --includedir-server 2>/dev/null)/postgres.h ]]
}

# Leaves in PG_CONFIG an installation with both the server and its headers.
need_postgresql() {
	local version

	need gcc:gcc
	is_complete "$PG_CONFIG" && return
	[[ $PG_CONFIG == pg_config ]] || die "$PG_CONFIG names no PostgreSQL with both server and headers"

	# The newest server that is there already, or else the distribution's.
	command -v apt-get >/dev/null || die "please install the PostgreSQL server and its headers, or set PG_CONFIG"
	need :postgresql-common
	version=$(find /usr/lib/postgresql -name initdb 2>/dev/null | cut -d/ -f5 | sort -n | tail -n 1) || true
	version=${version:-$(/usr/share/postgresql-common/supported-versions | tail -n 1)}
	need ":postgresql-$version" ":postgresql-server-dev-$version" :libc6-dev
	PG_CONFIG=/usr/lib/postgresql/$version/bin/pg_config
}

# PostgreSQL's TAP modules drive any version, and not every build ships them.
find_test_modules() {
	local candidates

	candidates=("$(dirname "$("$PG_CONFIG" --pgxs)")/../test/perl" /usr/lib/postgresql/*/lib/pgxs/src/test/perl)
	for test_modules in "${candidates[@]}"; do
		[[ -f $test_modules/PostgreSQL/Test/Cluster.pm ]] && return
	done
	die "PostgreSQL's TAP modules are missing: install postgresql-server-dev-<version>, or build with --enable-tap-tests"
}

# The tests do not run as root, and must be able to read what is kept here.
cache_directory() {
	if ((EUID == 0)); then
		echo /var/cache/snowflake_id
	else
		echo "${XDG_CACHE_HOME:-$HOME/.cache}/snowflake_id"
	fi
}

# Prints the pg_config of a major version: the system's, or conda-forge's.
pg_config_for() {
	local prefix

	prefix=$(cache_directory)/$1
	if is_complete "/usr/lib/postgresql/$1/bin/pg_config"; then
		prefix=/usr/lib/postgresql/$1
	elif ! is_complete "$prefix/bin/pg_config"; then
		command -v micromamba >/dev/null || die "PostgreSQL $1 is missing: install it with its headers, or install micromamba"
		announce_install "PostgreSQL $1 from conda-forge into $prefix"
		micromamba create --quiet --yes --prefix "$prefix" --channel conda-forge "postgresql=$1" >&2
	fi
	echo "$prefix/bin/pg_config"
}
