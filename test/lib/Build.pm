# Building source trees, and installing them into the private copy of PostgreSQL.
package Build;

use strict;
use warnings;

use Exporter qw(import);
use PostgreSQL::Test::Utils qw(command_ok);

our @EXPORT_OK = qw(install_current install_released make);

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

# Leaves the files of release 1.0, and no others.
sub install_released
{
	make($ENV{TESTDIR}, 'uninstall');
	return make($ENV{RELEASED_TREE}, 'install');
}

sub install_current
{
	return make($ENV{TESTDIR}, 'install');
}

1;
