#!/usr/bin/perl
# Installing outside the checkout, from the archive and from git.
use strict;
use warnings;

use Checks qw(example);
use File::Find;
use JSON::PP;
use PostgreSQL::Test::Utils qw(command_ok slurp_file);
use Server;
use Test::More;

my $elsewhere = PostgreSQL::Test::Utils::tempdir();
my $server = Server->create('main');
my $version = $server->sql("SELECT extversion FROM pg_extension WHERE extname = 'snowflake_id'");
my $package = "snowflake_id-$version.0";

sub make
{
	my ($directory, $target) = @_;
	return command_ok(
		[
			qw(make -s -j2 -C), $directory,
			$target, "PG_CONFIG=$ENV{BUILD_PG_CONFIG}",
			"DESTDIR=$ENV{STAGED_ROOT}", 'CC=gcc',
			"CFLAGS=$ENV{BUILD_CFLAGS}"
		],
		"make $target");
}

subtest 'META.json' => sub {
	my $meta = decode_json(slurp_file('META.json'));
	my $provided = $meta->{provides}{snowflake_id};
	ok($meta->{$_}, "has $_") for qw(name abstract maintainer license meta-spec);
	is($_->{version}, "$version.0", 'agrees with the control file') for $meta, $provided;
	is($provided->{file}, "sql/snowflake_id--$version.sql", 'names the script');
	ok(-f $provided->{$_}, "its $_ exists") for qw(file docfile);
};

make('.', 'dist');
command_ok([ qw(unzip -q), "$package.zip", '-d', $elsewhere ], 'unzip');
command_ok([ qw(git clone -q), "file://$ENV{TESTDIR}", "$elsewhere/clone" ], 'clone');

for my $source ($package, 'clone')
{
	my @files;
	make("$elsewhere/$source", 'uninstall');
	find(sub { push @files, $_ if /^snowflake_id/ }, $ENV{STAGED_ROOT});
	is("@files", '', 'leaves nothing');

	make("$elsewhere/$source", 'install');
	$server->sql(qq{CREATE DATABASE "$source"});
	like(
		$server->script(example('README', 'example'), database => $source),
		qr/\A(?:\d+\|hello\|[^|]+\|5\|\d+\n?){3}\z/,
		"the README's example runs from $source");
}

done_testing();
