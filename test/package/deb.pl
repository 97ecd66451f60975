#!/usr/bin/perl
# The Debian package, as a normal user builds it from a tree without history.
use strict;
use warnings;

use Build qw(released_versions);
use Checks qw(example readme_example);
use File::Basename;
use File::Find;
use IPC::Run qw(run);
use JSON::PP;
use List::Util qw(uniq);
use Plans qw(create_plan_tables plans_are_helped);
use PostgreSQL::Test::Utils qw(run_command slurp_file);
use Server;
use Test::More;

my $server = Server->create('main', bare => 1);
my $major = $server->pg_version->major;
my $name = "postgresql-$major-snowflake-id";
my ($version) = slurp_file('snowflake_id.control') =~ /^default_version = '(.*)'/m;

sub succeeds
{
	my (@command) = @_;
	my $output;
	return ok(run(\@command, '<', \'', '>&', \$output), "@command") || diag $output;
}

# Maps the paths in the tree, its parent and TMPDIR to their contents.  It leaves
# out tmp_check, where this test's own server writes.
sub files
{
	my @files = glob "../* $ENV{TMPDIR}/*";
	find(sub { $_ eq 'tmp_check' ? ($File::Find::prune = 1) : push @files, $File::Find::name },
		'.');
	return map { $_ => -f $_ ? slurp_file($_) : '' } @files;
}

sub field
{
	my ($package, $field) = @_;
	return (run_command([ qw(dpkg-deb --field), $package, $field ]))[0];
}

sub example_runs
{
	my ($database, $script) = @_;
	$server->sql("CREATE DATABASE $database");
	return like(
		$server->script($script, database => $database),
		qr/^(?:\d+\|\w+\|[^|]+\|5\|\d+\n?){3}\z/m,
		"the README's example runs");
}

sub extension_version
{
	my ($database) = @_;
	return
	  scalar $server->sql("SELECT extversion FROM pg_extension WHERE extname = 'snowflake_id'",
		$database);
}

my %before = files();
succeeds('make', 'deb', "PG_VERSIONS=$major");
my ($package) = glob "${name}_*.deb" or BAIL_OUT('there is no package');
my %after = files();
my @changed = grep { ($before{$_} // 'absent') ne ($after{$_} // 'absent') } uniq keys %before,
  keys %after;
is_deeply(\@changed, ["./$package"], 'the build writes the package, and changes nothing else');

succeeds(qw(lintian --fail-on), 'error,warning', $package);

subtest 'its fields' => sub {
	is(field($package, 'Version'), "$version.0", 'the version agrees with the control file');
	is(field($package, 'Version'), decode_json(slurp_file('META.json'))->{version},
		'and META.json');
	like(field($package, 'Depends'), qr/\bpostgresql-$major\b/, 'it depends on its server');
};

isnt($server->attempt('CREATE EXTENSION snowflake_id'), 'ok', 'the server lacks the extension');
isnt($server->attempt("LOAD '$_'"), 'ok', "and the library $_")
  for qw(snowflake_id snowflake_id_planner);
succeeds(qw(dpkg-deb --extract), $package, $ENV{STAGED_ROOT});

subtest 'a fresh install' => sub {
	example_runs('fresh', readme_example());
	is(extension_version('fresh'), $version, 'on the current version');

	create_plan_tables($server->session('fresh'));
	plans_are_helped(sub { $server->session('fresh') });
};

like(
	(run_command([qw(snowflake_convert_online --version)]))[0],
	qr/ \Q$version\E$/,
	'the program is shipped');
is($server->sql("SELECT snowflake_to_text(62, 'base62')", 'fresh'),
	'00000000010', 'base62 is shipped');
is_deeply(
	[
		$server->sql(
			"SELECT source FROM pg_extension_update_paths('snowflake_id') WHERE path = source || '--$version' ORDER BY 1"
		)
	],
	[ released_versions() ],
	'and an update from each release');

subtest 'the manual' => sub {
	my $directory = "$ENV{STAGED_ROOT}/usr/share/doc/$name";
	for my $page (qw(README.md CHANGELOG.md), glob 'docs/*.md')
	{
		my $text = slurp_file($page);
		my @links = grep { !/:/ } $text =~ /\]\(([^)#\s]+)/g;
		ok(-f "$directory/$page" && slurp_file("$directory/$page") eq $text, "$page is shipped");
		is_deeply([ grep { !-f dirname("$directory/$page") . "/$_" } @links ],
			[], 'with all that it links to');
	}
};

done_testing();
