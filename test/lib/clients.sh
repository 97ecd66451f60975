# shellcheck shell=bash
# The drivers, ORMs and other extensions that test/clients needs, and its linters.

# Debian's Django has no db_default, and its Node.js is too old for the ORMs.
readonly CONDA_CLIENTS=(alembic=1.18 django=6.0 nodejs=24 psycopg=3 sqlalchemy=2.1)
readonly JAVA_CLIENTS=(javac:default-jdk-headless :libeclipselink-java :libhibernate3-java :libjavassist-java
	:libpostgresql-jdbc-java)
readonly CLIENT_JARS=/usr/share/java/postgresql.jar:/usr/share/java/eclipselink.jar:/usr/share/java/eclipselink-jpa-2.1-spec.jar
readonly HIBERNATE_JARS=(postgresql hibernate-{core,entitymanager,commons-annotations} antlr commons-collections3 dom4j
	geronimo-jpa_2.0_spec geronimo-jta-1.2-spec javassist slf4j-{api,nop})

# Leaves in CLIENT_BINDIR the directory of conda-forge's node and python.
need_conda_clients() {
	local prefix

	prefix=$(cache_directory)/clients

	# The list is written last, so an interrupted or outdated install is made again.
	if [[ $(cat "$prefix/installed" 2>/dev/null) != "${CONDA_CLIENTS[*]}" ]]; then
		command -v micromamba >/dev/null || die "please install micromamba, which fetches ${CONDA_CLIENTS[*]}"
		announce_install "${CONDA_CLIENTS[*]} from conda-forge into $prefix"
		rm -rf "$prefix"
		micromamba create --quiet --yes --prefix "$prefix" --channel conda-forge "${CONDA_CLIENTS[@]}" >&2
		echo "${CONDA_CLIENTS[*]}" >"$prefix/installed"
	fi
	export CLIENT_BINDIR=$prefix/bin
}

target_test_clients() {
	local version

	need_test_tools
	version=$(major_version "$PG_CONFIG")
	need pgbouncer:pgbouncer ruby:ruby :ruby-activerecord :ruby-pg "${JAVA_CLIENTS[@]}" \
		php:php-cli :php-pgsql :php-doctrine-orm :php-illuminate-database :php-symfony-cache \
		":postgresql-$version-cron" ":postgresql-$version-partman" \
		":postgresql-$version-plpgsql-check"
	need_conda_clients
	stage "$PG_CONFIG"
	PATH=$CLIENT_BINDIR:$PATH npm --prefix "${scratch:?}/tree/test/clients" ci --silent --omit=dev
	HIBERNATE_CLASSPATH=$(printf '/usr/share/java/%s.jar:' "${HIBERNATE_JARS[@]}") CLASSPATH=$CLIENT_JARS suite test/clients/*.pl
}

lint_clients() {
	need flake8:flake8 rubocop:rubocop node:nodejs npm:npm phpcs:php-codesniffer "${JAVA_CLIENTS[@]}"
	flake8 --max-line-length 100 --extend-exclude node_modules test/clients
	rubocop --format quiet --cache false --config test/clients/.rubocop.yml test/clients/*/*.rb
	phpcs -q --standard=PSR12 test/clients/php

	# Debian's jars name optional ones that are not installed, which "path" would report.
	javac -Xlint:all,-path -Werror -proc:none -classpath "$CLIENT_JARS" -d "$scratch/classes" test/clients/java/*.java
	cp -R test/clients "$scratch/"
	npm --prefix "$scratch/clients" ci --silent
	npm --prefix "$scratch/clients" run --silent lint
}
