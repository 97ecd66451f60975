# shellcheck shell=bash
# The drivers, ORMs and other extensions that test/clients needs, and its linters.

target_test_clients() {
	local version

	need_test_tools
	version=$(major_version "$PG_CONFIG")
	need pgbouncer:pgbouncer ruby:ruby node:nodejs npm:npm :prometheus-postgres-exporter \
		:python3-psycopg :python3-psycopg2 :python3-django :python3-sqlalchemy :ruby-activerecord :ruby-pg \
		":postgresql-$version-cron" ":postgresql-$version-partman"
	stage "$PG_CONFIG"
	npm --prefix "${scratch:?}/tree/test/clients" ci --silent --no-audit --no-fund
	suite test/clients
}

lint_clients() {
	need flake8:flake8 rubocop:rubocop node:nodejs npm:npm
	flake8 --max-line-length 100 test/clients/*.py
	rubocop --format quiet --cache false --config test/clients/.rubocop.yml test/clients/*.rb
	cp -R test/clients "$scratch/"
	npm --prefix "$scratch/clients" ci --silent --no-audit --no-fund
	npm --prefix "$scratch/clients" run --silent lint
}
