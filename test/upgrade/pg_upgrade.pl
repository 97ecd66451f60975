#!/usr/bin/perl
# pg_upgrade from the version in OLD_BINDIR, onto a clock that is behind.
use strict;
use warnings;

use Checks qw(are_increasing);
use File::Basename;
use PostgreSQL::Test::Utils qw(command_ok slurp_file);
use Server;
use Test::More;

my $old = Server->create(
	'old',
	install_path => dirname($ENV{OLD_BINDIR}),
	extra => ['--data-checksums']);
my $new = Server->create('new', bare => 1, extra => ['--data-checksums']);
cmp_ok($old->pg_version, '<', $new->pg_version, 'the versions differ');

$old->sql(
	"CREATE TABLE posts (id bigint PRIMARY KEY DEFAULT next_snowflake_id(1), layout snowflake_layout DEFAULT 'js');
	 CREATE INDEX ON posts (snowflake_timestamp(id));
	 SELECT snowflake_grant_shards('me', 0, 3, now());
	 ALTER DATABASE postgres SET snowflake_id.owner = me");

my $plain = slurp_file('snowflake_id_plain.sql');
$old->sql('CREATE DATABASE plain');
$old->sql($plain, 'plain');

$old->sql($_) for 'CREATE ROLE founder LOGIN SUPERUSER', 'CREATE DATABASE founded';
$old->session('founded', 'user=founder')->sql('CREATE EXTENSION snowflake_id');
$old->sql('ALTER ROLE founder NOSUPERUSER');

$old->sql($_)
  for 'CREATE ROLE lodger LOGIN', 'CREATE DATABASE lent', 'GRANT CREATE ON DATABASE lent TO lodger';
$old->session('lent', 'user=lodger')->sql('CREATE EXTENSION snowflake_id');
$old->sql('REASSIGN OWNED BY lodger TO CURRENT_USER; DROP OWNED BY lodger; DROP ROLE lodger',
	'lent');

my $insert = 'INSERT INTO posts SELECT FROM generate_series(1, 1000) RETURNING id';
my @ids = ($old->sql($insert), $old->mint(1, 1000));
$_->stop for $old, $new;

chdir $new->basedir or BAIL_OUT("chdir: $!");
command_ok(
	[
		'pg_upgrade', '--no-sync', '-b', $ENV{OLD_BINDIR},
		'-s', $new->host, '-d', $old->data_dir,
		'-p', $old->port, '-D', $new->data_dir,
		'-P', $new->port
	],
	'pg_upgrade');
chdir $ENV{TESTDIR} or BAIL_OUT("chdir: $!");

$new->start;
$new->rewind_clock_to($ids[0]);
are_increasing([ @ids, $new->sql($insert) ], 'no ID repeats, stored or not');
is($new->sql('SELECT DISTINCT layout::text FROM posts'), 'js', 'layouts are kept');
is($new->attempt('SELECT next_snowflake_id(4)'), '55S03', 'and so are grants');

# A stored body that names a catalog's columns by their places may load, and read the wrong ones.
# Parentheses and the names of outputs are left out, since a reload changes some harmlessly.
my $routines = <<'SQL';
SELECT regexp_replace(pg_get_functiondef(oid), '[()]| AS [\w"]+', '', 'g') FROM pg_proc
WHERE pronamespace::regnamespace::text IN ('public', 'snowflake_catalog') AND prosqlbody IS NOT NULL
ORDER BY oid::regprocedure::text
SQL
for ([ postgres => 'CREATE EXTENSION snowflake_id' ], [ plain => $plain ])
{
	my ($database, $install) = @$_;
	$new->sql("CREATE DATABASE fresh_$database");
	$new->sql($install, "fresh_$database");
	is_deeply(
		[ $new->sql($routines, $database) ],
		[ $new->sql($routines, "fresh_$database") ],
		"the routines of database $database equal a fresh one's");
}

done_testing();
