#!/usr/bin/perl
# Installing outside the checkout, from the archive, from git and out of tree.
use strict;
use warnings;

use Build qw(make);
use Checks qw(readme_example);
use File::Find;
use PostgreSQL::Test::Utils qw(command_ok);
use Server;
use Test::More;

my $elsewhere = PostgreSQL::Test::Utils::tempdir();
my $server = Server->create('main');
my $version = $server->sql("SELECT extversion FROM pg_extension WHERE extname = 'snowflake_id'");
my $package = "snowflake_id-$version.0";

command_ok([ qw(git clone -q), "file://$ENV{TESTDIR}", "$elsewhere/clone" ], 'clone');
make("$elsewhere/clone", 'clean', 'dist');
command_ok([ qw(unzip -q), "$elsewhere/clone/$package.zip", '-d', $elsewhere ], 'unzip');

# The builds out of tree come first, while their source has no objects in it.
my @sources = (
	[ beside => '-f', "$elsewhere/clone/Makefile" ],
	[ vpath => '-f', "$elsewhere/clone/Makefile", "VPATH=$elsewhere/clone" ],
	[$package], ['clone']);

for my $build (@sources)
{
	my ($source, @options) = @{$build};
	my @files;

	mkdir "$elsewhere/$source";
	make("$elsewhere/$source", @options, 'uninstall');
	find(sub { push @files, $_ if /^snowflake_id/ }, $ENV{STAGED_ROOT});
	is("@files", '', 'leaves nothing');

	make("$elsewhere/$source", @options, 'install');
	$server->sql(qq{CREATE DATABASE "$source"});
	like(
		$server->script(readme_example(), database => $source),
		qr/^(?:\d+\|\w+\|[^|]+\|5\|\d+\n?){3}\z/m,
		"the README's example runs from $source");
}

done_testing();
