# shellcheck shell=bash
# Building the Debian packages, and testing one without installing it.

need_deb_tools() {
	command -v dpkg >/dev/null || die "this target needs Debian, Ubuntu or another system with dpkg"
	need :build-essential :debhelper :postgresql-server-dev-all
}

# Builds for every PostgreSQL whose headers are installed, or for PG_VERSIONS.
# The build writes into its tree and the parent of that, so it runs on a copy.
target_deb() {
	local package

	need_deb_tools
	copy_source
	say "Building the Debian packages"
	(
		cd "${scratch:?}/tree" || exit
		export PG_SUPPORTED_VERSIONS=${PG_VERSIONS:-installed} DEB_BUILD_OPTIONS="noautodbgsym ${DEB_BUILD_OPTIONS:-}"

		# Without this, the clean step would ask whichever pg_config the caller chose.
		PG_CONFIG=/usr/bin/pg_config dpkg-buildpackage --build=binary --no-sign
	)
	for package in "$scratch"/*.deb; do
		install -m 644 "$package" .
		say "Wrote ${package##*/}"
	done
}

# The test runs "make deb" itself, as a user who cannot install the tools.
target_test_deb() {
	need_deb_tools
	need_test_tools
	need lintian:lintian
	[[ $("$PG_CONFIG" --bindir) == /usr/lib/postgresql/* ]] || die "PG_CONFIG must name a server from a Debian package"
	stage_server "$PG_CONFIG"
	copy_source
	run_tap test/package/deb.pl
}
