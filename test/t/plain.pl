#!/usr/bin/perl
# The plain edition: installing it, and its answers beside the C edition's.
use strict;
use warnings;

use Checks qw(are_increasing example);
use Load;
use Plain qw(create_plain owned_database owner_url shell);
use PostgreSQL::Test::Utils;
use Server;
use Test::More;

my $server =
  Server->create('main', conf => 'client_min_messages = error', extra => ['--encoding=UTF8']);
my $file = slurp_file('snowflake_id_plain.sql');
my $owner = create_plain($server, 'plain');

subtest 'the shared pg_regress inputs' => sub {
	my @suite = (slurp_file('Makefile') =~ /^REGRESS_SHARED = ((?:.*\\\n)*.*)/m)[0] =~ /\w+/g;
	my $output = PostgreSQL::Test::Utils::tempdir();
	local $ENV{PGOPTIONS} = '-c client_min_messages=notice';

	create_plain($server, 'regression');
	cmp_ok(scalar @suite, '>', 10, 'are found');
	$server->command_ok(
		[
			$ENV{PG_REGRESS}, qw(--use-existing --bindir= --dbname=regression),
			"--outputdir=$output", @suite
		],
		'give the same output');
	diag slurp_file("$output/regression.diffs") if -s "$output/regression.diffs";
};

subtest 'seeded answers' => sub {
	my ($native, $plain) =
	  map { [ split /\n/, $server->script(slurp_file('test/t/answers.sql'), database => $_) ] }
	  qw(postgres plain);

	for my $outcome (qw(ok 22P02 22003 22008))
	{
		cmp_ok(scalar(grep { /[|]$outcome/ } @{$native}), '>', 50, "are often $outcome");
	}
	is_deeply($plain, $native, 'and the same in both editions');
};

subtest "a preset's epoch without its widths" => sub {
	my %session = (native => $server->session, plain => $server->session('plain'));
	my %named = (
		' Epoch = 1288834974657 ' => 'twitter',
		'tick=1ms, epoch=1420070400000,' => 'discord',
		map { $_ => '' } 'epoch=1288834974657, shard_bits=13', 'default, epoch=1288834974657',
		'epoch=2020-01-01',
		'epoch=1314220021721', 'epoch=1735689600000', 'epoch=1288834974658');

	for my $edition (sort keys %session)
	{
		my $session = $session{$edition};
		for my $layout (sort keys %named)
		{
			$session->sql(
				"SET client_min_messages = warning; SELECT snowflake_layout_info('$layout')");
			is((join('', $session->notices) =~ /the preset "(\w+)"/)[0] // '',
				$named{$layout}, "$edition: the warning for '$layout' names '$named{$layout}'");
		}
	}
};

subtest 'signatures' => sub {
	my $query =
	  "SELECT format('%s(%s) %s', proname, regexp_replace(pg_get_function_arguments(oid), '::[a-z_]+', '', 'g'),
		pg_get_function_result(oid)) FROM pg_proc WHERE pronamespace = 'public'::regnamespace AND proname ~ 'snowflake' AND proname !~ 'set_local'";

	# Each edition has its own way to tell that a layout was left out.
	my %native =
	  map { s/snowflake_catalog.omitted[(]('default')[)]/$1/r => 1 } $server->sql($query);
	my @plain =
	  map { s/' default '|snowflake_catalog.guard_batch[(][)]/'default'/r } $owner->sql($query);

	like(
		join("\n", grep { !delete $native{$_} } @plain),
		qr/\Anext_snowflake_ids[(].*layout text.*\z/,
		"each is the C edition's, but for the form that guards a batch");
	is( join(' ', sort map { /^snowflake_(\w+)/ ? $1 : $_ } keys %native),
		'admit evict forget_grants grant_shards join leave release_shards repair_mark repair_triggers shard_stats status',
		'and it lacks only what the manual says it does');
};

subtest 'the files' => sub {
	for my $name (glob 'snowflake_id_plain*.sql')
	{
		is(join("\n", slurp_file($name) =~ /^.* (?: [?] | (?<![:\w]):\w | \\: ) .*$/gmx),
			'', "$name holds nothing that a migration tool takes for a parameter");
	}
	is(scalar(() = glob 'snowflake_id_plain*.sql'), 3, 'and they are three');
};

subtest 'a custom layout' => sub {
	$owner->sql("CREATE TABLE events (id bigint DEFAULT next_snowflake_id(5, 'epoch=2015-01-01'))");
	unlike($owner->sql('EXPLAIN VERBOSE INSERT INTO events DEFAULT VALUES'),
		qr/layout/, 'is parsed as the query is planned');
	is($owner->attempt("SELECT next_snowflake_id(1, $_)"), '22P02', "$_ is refused")
	  for "'epoch=x'", "repeat(',', 30000000)";

	$owner->sql('SET client_min_messages = warning');
	for my $call (
		"next_snowflake_id(5, 'epoch=1420070400000')",
		"snowflake_timestamp(n, 'epoch=1420070400')")
	{
		$owner->sql("SELECT count($call) FROM generate_series(1, 10) n");
		is(scalar(grep { /may be misread/ } $owner->notices), 1, "$call warns once");
	}
	$owner->sql('RESET client_min_messages');
};

# Every query of the C edition's test.  From 19 on, the manual has users turn Memoize off.
subtest 'plans that could repeat an ID' => sub {
	create_plain($server, 'repeats');
	my $output = $server->script(
		slurp_file('sql/setup.sql')
		  . "SET jit = off; SET work_mem = '1TB';\n"
		  . ($server->pg_version->major >= 19 ? "SET enable_memoize = off;\n" : '')
		  . slurp_file('sql/repeats.sql'),
		database => 'repeats');
	my %repeats = $output =~ /^([^|\n]+) [|] [(]? \d+ [|,] (\d+) [)]? $/gmx;

	cmp_ok(scalar keys %repeats, '>', 30, 'are run');

	is(join("\n", grep { $repeats{$_} } sort keys %repeats), '', 'and none repeats');

	$server->sql('CREATE TABLE orders AS SELECT 2 AS qty FROM generate_series(1, 1000)', 'repeats');
	my $batch = "next_snowflake_ids(5, qty, 'classic'::snowflake_layout)";
	my $cached = "orders, LATERAL (SELECT * FROM $batch id LIMIT 3) x";
	$server->sql(
		"CREATE VIEW risky AS SELECT id FROM $cached;
		 CREATE VIEW above AS TABLE risky;
		 CREATE VIEW direct AS SELECT id FROM orders, LATERAL $batch id;
		 CREATE FUNCTION \"In SQL\"() RETURNS SETOF bigint LANGUAGE sql BEGIN ATOMIC SELECT id FROM $cached; END;
		 CREATE FUNCTION inlined() RETURNS SETOF bigint STABLE LANGUAGE sql AS \$\$SELECT id FROM $cached\$\$;
		 CREATE FUNCTION looping() RETURNS SETOF bigint LANGUAGE plpgsql
		     AS \$\$DECLARE n bigint; BEGIN FOR n IN SELECT id FROM $cached LOOP RETURN NEXT n; END LOOP; END\$\$",
		'repeats');

	for my $from (
		$cached,
		'above',
		'"In SQL"() id',
		'looping() id',
		'inlined() id',
		"orders, unnest(ARRAY(SELECT $batch)) id",
		"orders, LATERAL /* :) */ (SELECT 1 AS \"it's\", ':)', id FROM $batch id LIMIT 3) x")
	{
		my $query = "SELECT count(DISTINCT id) FROM $from";
		is($server->attempt($query, 'repeats'),
			'0A000', "a batch with no guard is refused in $from");
		is($server->sql("SET enable_memoize = off; $query", 'repeats'),
			2000, 'unless the cache is off');
	}
	for my $from (
		'direct',
		"orders, LATERAL $batch id",
		"orders, next_snowflake_ids(5, qty, 'classic') id",
		"orders, LATERAL (SELECT abs(qty)) x, $batch id",
		"orders, /* LATERAL ( */ $batch id")
	{
		is($server->sql("SELECT count(DISTINCT id) FROM $from", 'repeats'),
			2000, "it runs in $from");
	}
	for my $steps (
		[ "PREPARE earlier AS SELECT id FROM $cached", 'EXECUTE earlier' ],
		[ "BEGIN; DECLARE earlier CURSOR FOR SELECT id FROM $cached", 'FETCH earlier' ])
	{
		my $session = $server->session('repeats');

		$session->sql($steps->[0]);
		is($session->attempt($steps->[1]), '0A000', "it is refused in $steps->[1]");
	}
	is( $server->attempt(
			'SELECT FROM orders, LATERAL (SELECT * FROM next_snowflake_ids(5, qty) LIMIT 3) x',
			'repeats'),
		$server->pg_version->major >= 19 ? '0A000' : 'ok',
		'a guarded batch is refused only where the guard comes too late');

	my $settings = "SELECT current_setting('enable_memoize'), current_setting('jit')";
	for my $state (qw(on off))
	{
		$owner->sql("BEGIN; SET LOCAL enable_memoize = $state; SET LOCAL jit = $state");
		is($owner->sql("SELECT $_; $settings"), "$state|$state", "$_ leaves the settings $state")
		  for 'next_snowflake_id(5)', 'next_snowflake_ids(5, 2)', "next_snowflake_ids(5, 2, 'js')";
		$owner->sql('COMMIT');
	}
	unlike(join(' ', $owner->sql("EXPLAIN SELECT next_snowflake_ids($_)")),
		qr/JIT/, "a batch of ($_) is not compiled")
	  for '5, 10', "5, 10, 'classic'";
	is( $owner->sql(
			'WITH ids AS (SELECT next_snowflake_ids(5, 2) AS id, generate_series(1, 2) AS n)
			 SELECT count(DISTINCT (SELECT id FROM ids WHERE n = g % 2 + 1)) FROM generate_series(1, 100) g'
		),
		2,
		'a CTE mints once');
};

subtest 'running it again' => sub {
	is($owner->attempt('SELECT next_snowflake_id()'), '55S03', 'there is no local shard at first');
	$owner->sql($_)
	  for example('plain', 'local'),
	  "SELECT snowflake_advance(now() + interval '1 hour', force => true)",
	  'CREATE TABLE posts (id bigint PRIMARY KEY DEFAULT next_snowflake_id()); CREATE INDEX ON posts (snowflake_timestamp(id))';
	my $insert = 'INSERT INTO posts DEFAULT VALUES RETURNING id';
	my @ids = $owner->sql($insert);
	is( $owner->sql("BEGIN; $file; SHOW search_path"),
		'"$user", public',
		'as a migration, it leaves the path alone');
	push @ids, $owner->sql("COMMIT; $insert");
	are_increasing(\@ids, 'it keeps the state');
	is( $owner->sql(
			"SELECT snowflake_shard($ids[1]), snowflake_timestamp($ids[0]) > now() + interval '59 min'"
		),
		'1|t',
		'and the shard');
};

subtest 'schemas' => sub {
	my $session = owned_database($server, 'elsewhere');
	$session->sql(
		'CREATE SCHEMA "My ids"; CREATE SCHEMA snowflake_catalog; CREATE TABLE snowflake_catalog.theirs ()'
	);
	is($session->attempt(qq{SET search_path = nowhere; $file}), '3F000', 'one must exist');
	is($session->attempt($file), '42P06', 'ours must be free');
	is( $session->attempt(
			"DROP TABLE snowflake_catalog.theirs; CREATE FUNCTION next_snowflake_id(shard integer) RETURNS bigint RETURN 1; $file"
		),
		'42723',
		"a user's own function is not replaced");

	# PostgreSQL 19 has no other way to read strings.
	$session->sql('SET standard_conforming_strings = off')
	  if $session->sql('SHOW server_version_num') < 190_000;
	$session->sql(
		qq{DROP TABLE snowflake_catalog.theirs; SET search_path = "My ids"; $file; SET search_path = ''}
	);
	$session->sql('CREATE TABLE public.posts (id serial PRIMARY KEY)');
	$session->sql(q{SELECT "My ids".snowflake_convert_schema('public', 3, 'js', widen => true)});
	is($session->sql('SELECT shard, layout FROM "My ids".snowflake_columns()'),
		'3|js', 'any name will do, under any path');
	is($session->attempt("SET search_path = public; $file"), '3F000', 'it is not installed twice');
	is($server->attempt($file), '42P06', 'nor over the C edition');
};

subtest 'other roles' => sub {
	my $session = owned_database($server, 'generous');
	$server->sql('CREATE ROLE app LOGIN');
	$session->sql("ALTER DEFAULT PRIVILEGES GRANT ALL ON $_ TO app")
	  for qw(SCHEMAS TABLES SEQUENCES FUNCTIONS);
	$session->sql($file);

	my $app = $server->session('generous', 'user=app');
	is($app->attempt('SELECT next_snowflake_id(1)'), 'ok', 'can mint');
	is($app->attempt($_), '42501', "but not $_")
	  for "SELECT setval('snowflake_catalog.last_position', 1)",
	  'ALTER SEQUENCE snowflake_catalog.last_position RESTART',
	  'SELECT snowflake_advance(now())', 'SELECT snowflake_set_local_shard(2)',
	  'CREATE TABLE snowflake_catalog.mine ()';

	$app->sql(
		q{CREATE FUNCTION pg_temp.trap(bigint, integer) RETURNS bigint LANGUAGE sql AS 'SELECT 1 / 0::bigint';
		  CREATE OPERATOR pg_temp.>> (LEFTARG = bigint, RIGHTARG = integer, FUNCTION = pg_temp.trap);
		  CREATE DOMAIN pg_temp.int8 AS integer; SET search_path = pg_temp, pg_catalog; DISCARD PLANS});
	is( $app->attempt(
			'SELECT public.next_snowflake_id(1) FROM generate_series(1, 500); RESET search_path'),
		'ok',
		'cannot reach into minting through search_path');

	my $crowded = q{'sequence_bits=0, shard_bits=20'};
	my $load = Load->start(
		6,
		sub { $server->session('generous', 'user=app') },
		"SELECT count(next_snowflake_id(1, $crowded)) FROM generate_series(1, 200)");
	is($load->stop->errors, '', 'can mint a layout with one ID in each millisecond');
	is( $app->sql(
			"SELECT snowflake_timestamp(next_snowflake_id(1)) < clock_timestamp() + interval '50 ms'"
		),
		't',
		'but not drive the state ahead of the clock');

	$app->sql(
		q{SELECT snowflake_catalog.mint_in(1, '(1735689600000,40,13,-33)', 0) FROM generate_series(1, 20)}
	);
	is($app->sql('SELECT last_value % 1048576 FROM snowflake_catalog.last_position'),
		0, 'nor lift the limit of the counter');
	$session->sql(
		'REVOKE SELECT ON snowflake_catalog.last_position FROM PUBLIC; GRANT UPDATE ON snowflake_catalog.last_position TO app'
	);
	is($app->attempt("SELECT snowflake_advance('2025-01-01')"),
		'42501', 'nor advance a state that it cannot read');

	my $restored = owned_database($server, 'restored');
	shell(
		'pg_dump --no-acl "$OLD" | psql -v ON_ERROR_STOP=1 "$NEW"',
		OLD => owner_url($server, 'generous'),
		NEW => owner_url($server, 'restored'));
	$restored->sql($file);
	$app = $server->session('restored', 'user=app');
	is($app->attempt('SELECT next_snowflake_id(1)'),
		'ok', 'can mint after a restore without privileges, and a second run');
	is($app->attempt('SELECT snowflake_advance(now())'), '42501', 'and still no more');
};

done_testing();
