#!/usr/bin/perl
# Dumps and template copies, made by a database owner who is no superuser.
use strict;
use warnings;

use Checks qw(are_increasing example);
use PostgreSQL::Test::Utils;
use Server;
use Test::More;

my $source = Server->create('source', bare => 1, conf => 'snowflake_id.reservation = 200ms');
my $target = Server->create('target', bare => 1, conf => 'snowflake_id.reservation = 200ms');
my $archive = PostgreSQL::Test::Utils::tempdir() . '/dump';
my $insert = 'INSERT INTO posts SELECT FROM generate_series(1, 500) RETURNING id';

$_->sql('CREATE ROLE app LOGIN CREATEDB') for $source, $target;
$source->sql('CREATE DATABASE app OWNER app');
my @ids = $source->session('app', 'user=app')->sql(
	qq{CREATE SCHEMA "my ids";
	   CREATE EXTENSION snowflake_id SCHEMA "my ids";
	   CREATE TABLE posts (
		   id bigint PRIMARY KEY DEFAULT "my ids".next_snowflake_id(1),
		   other bigint DEFAULT "my ids".next_snowflake_id(2, 'epoch=2020-02-02, shard_bits=5, sequence_bits=9'),
		   shard integer GENERATED ALWAYS AS (("my ids".snowflake_decode(id)).shard) STORED);
	   CREATE INDEX ON posts ((("my ids".snowflake_decode(id)).generated_at));
	   CREATE INDEX ON posts ("my ids".snowflake_timestamp(other, 'classic'));
	   $insert});

$source->command_ok([ qw(pg_dump -U app -Fc -f), $archive, 'app' ], 'dump');
$source->command_ok([ qw(pg_dump -U app -f), "$archive.sql", 'app' ], 'plain dump');

# The restart makes the slots forget, so that only the mark can protect.
sub continues_above
{
	my ($server, $database, $name) = @_;
	$server->restart;
	my $session = $server->session($database, 'user=app');
	is($session->sql('SELECT count(*) FROM posts WHERE shard = 1'), 500, "$name: the rows");
	$server->rewind_clock_to($ids[0], -0.1);
	return are_increasing([ @ids, $session->sql($insert) ], "$name: no repeat");
}

my %restores = (
	plain => [ qw(psql -Xq -v ON_ERROR_STOP=1 -f), "$archive.sql" ],
	single => [ qw(pg_restore -1), $archive ],
	parallel => [ qw(pg_restore -e -j 3), $archive ]);
for my $server ($target, $source)
{
	for my $database (sort keys %restores)
	{
		my $name = "$database restore into the " . $server->name;
		$server->sql("CREATE DATABASE $database OWNER app");
		$server->command_ok([ @{ $restores{$database} }, '-U', 'app', '-d', $database ], $name);
		continues_above($server, $database, $name);
	}
	$server->command_ok([ qw(pg_restore -e --clean -U app -d plain), $archive ], '--clean');
	continues_above($server, 'plain', '--clean into the ' . $server->name);
}

$source->session('postgres', 'user=app')->sql('CREATE DATABASE copy TEMPLATE app');
continues_above($source, 'copy', 'a template copy');

subtest 'a role that may install the extension, but does not own the database' => sub {
	for my $database (qw(lent restored))
	{
		$source->sql($_)
		  for "CREATE DATABASE $database", "GRANT CREATE ON DATABASE $database TO app";
	}
	my $session = $source->session('lent', 'user=app');
	my @minted = $session->sql(
		'CREATE SCHEMA app; CREATE EXTENSION snowflake_id SCHEMA app; SELECT next_snowflake_id(1)');

	$source->command_ok([ qw(pg_dump -U app -Fc -f), $archive, 'lent' ], 'dumps');
	$source->command_ok([ qw(pg_restore -e -U app -d restored), $archive ], 'and restores');
	$source->restart;
	$source->rewind_clock_to($minted[0], -0.1);
	are_increasing([ @minted, $source->session('restored', 'user=app')->mint(1) ], 'with its mark');
	$source->shift_clock(0);
};

subtest 'the superuser who installed it retires' => sub {
	$source->sql($_) for 'CREATE ROLE founder LOGIN SUPERUSER', 'CREATE DATABASE founded';
	$source->session('founded', 'user=founder')->sql('CREATE EXTENSION snowflake_id');
	is( $source->attempt(
			'REASSIGN OWNED BY founder TO app; SELECT next_snowflake_id(1)', 'founded'),
		'ok',
		'and hands over what it owns');
	is($source->sql(q{SELECT count(*) FROM pg_proc WHERE proowner = 'app'::regrole}, 'founded'),
		0, 'which includes no code that an event trigger runs');
};

subtest 'a partial dump, which has no mark' => sub {
	$source->command_ok([ qw(pg_dump -t posts -d app -O -f), "$archive.sql" ], 'dump');
	$target->restart;
	$target->sql('CREATE SCHEMA "my ids"; CREATE EXTENSION snowflake_id SCHEMA "my ids"');
	$target->script(slurp_file("$archive.sql"));
	$target->rewind_clock_to($ids[0], -0.3);
	are_increasing([ @ids, $target->sql($insert) ], 'no repeat');
};

subtest 'a copy that lacks the owner\'s name' => sub {
	$source->shift_clock(60);
	$target->shift_clock(60);
	$source->sql(
		"CREATE EXTENSION snowflake_id; SELECT snowflake_grant_shards('east', 0, 3, now())");
	$source->command_ok([ 'pg_dump', '-f', "$archive.sql" ], 'dump');

	for my $remedy (qr/only a copy, run: (.*)/, qr/owner, run: (.*) If/)
	{
		$target->sql($_) for 'DROP DATABASE IF EXISTS staging', 'CREATE DATABASE staging';
		$target->safe_psql('staging', slurp_file("$archive.sql"));
		my $session = $target->session('staging');
		is($session->attempt('SELECT next_snowflake_id(1)'), '55S03', 'refuses');
		my ($commands) = $session->message =~ $remedy;
		$target->script($commands =~ s/its name/east/r, database => 'staging');
		is($target->attempt('SELECT next_snowflake_id(1), next_snowflake_id()', 'staging'),
			'ok', "until: $commands");
	}
};

done_testing();
