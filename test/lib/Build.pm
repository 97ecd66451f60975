# Building source trees, and installing them into the private copy of PostgreSQL.
package Build;

use strict;
use warnings;

use Checks qw(example);
use Exporter qw(import);
use File::Find;
use PostgreSQL::Test::Utils qw(append_to_file command_ok slurp_file);

our @EXPORT_OK =
  qw(current_version install_current install_next install_released make released_versions);

sub current_version
{
	my ($version) = slurp_file('snowflake_id.control') =~ /^default_version = '(.*)'/m;
	return $version;
}

sub released_versions
{
	return split ' ', (slurp_file('Makefile') =~ /^RELEASES = (.*)/m)[0];
}

sub make
{
	my ($directory, @arguments) = @_;
	return command_ok(
		[
			qw(make -s -j2 -C), $directory,
			@arguments, "PG_CONFIG=$ENV{BUILD_PG_CONFIG}",
			"DESTDIR=$ENV{STAGED_ROOT}", 'CC=gcc',
			"CFLAGS=$ENV{BUILD_CFLAGS}"
		],
		"make @arguments");
}

# Leaves the files of the release under test, and no others.
sub install_released
{
	find(sub { unlink if /^snowflake_id/ }, $ENV{STAGED_ROOT});
	return make($ENV{RELEASED_TREE}, 'install');
}

sub install_current
{
	return make($ENV{TESTDIR}, 'install');
}

# Starts a dummy version 99.0 in a copy of the tree, by the manual's steps, and
# installs it.  It adds a table and renames a routine.  Returns the copy.
sub install_next
{
	my $tree = PostgreSQL::Test::Utils::tempdir();

	local @ENV{qw(RELEASED NEXT)} = (current_version(), '99.0');
	command_ok(
		[
			qw(sh -ec),
			"tar -c --exclude=tmp_check --exclude=.git . | tar -x -C $tree; cd $tree\n"
			  . example('development', 'next-version')
			  . q{find src/sql -name '*.sql' | xargs sed -i 's/check_request/check_wish/'}
		],
		'the steps for a next version');
	append_to_file("$tree/src/sql/common/retired.sql", <<'SQL');

DROP FUNCTION IF EXISTS snowflake_catalog.check_request;

-- @since 99.0
CREATE TABLE snowflake_catalog.novelty ();
GRANT SELECT ON snowflake_catalog.novelty TO PUBLIC;
SQL
	make($tree, 'install');
	return $tree;
}

1;
