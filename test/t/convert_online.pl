#!/usr/bin/perl
# snowflake_convert_online makes an equivalent database, in either edition, while the application writes.
use strict;
use warnings;

use Checks qw(example);
use Online;
use Plain qw(shell);
use PostgreSQL::Test::Utils qw(run_command slurp_file);
use Test::More;

my ($old, $new) = map { Online::server($_) } qw(old new);
$_->sql('CREATE ROLE owner LOGIN; CREATE ROLE clerk LOGIN; CREATE ROLE stranger LOGIN')
  for $old, $new;

sub cut_over_under_load
{
	my ($move, $writers, $cut_over) = @_;
	my $logged = $move->sql(old => 'SELECT count(*) FROM log');

	$move->session('old')->await("SELECT count(*) > $logged + 50 FROM log");
	$cut_over->();
	$writers->finish;
	is_deeply($move->rows('new'), $move->rows('old'), 'every row has arrived');
	ok($move->pgbench('new', qw(-t 50))->finish, 'the application runs on the new database');
	return is($move->sql(new => 'SELECT count(*) - count(DISTINCT invoice) FROM orders'),
		0, 'a sequence that stays goes on');
}

subtest "the manual's steps" => sub {
	my $move = Online->create('manual', $old, $new)->load(20_000);
	my $follow = sub {
		shell(example('convert-online', @_), map { uc $_ => $move->conninfo($_) } qw(old new));
	};
	my $found = $move->traces('old');
	my $writers = $move->pgbench('old', qw(-T 300 -R 200));

	like(
		$follow->('prepare'),
		qr/invoice keeps its sequence.*^3 of 3 tables filled, \d+ kB copied of about \d+ kB, lag \d/ms,
		'prepare shows the warnings and its progress');
	like(
		eval { $move->session('new', 'user=app') } // $@,
		qr/too many connections/,
		'the copy is closed');
	like($follow->('status'), qr/ready for cut-over/, 'the status');
	cut_over_under_load($move, $writers, sub { $follow->('cut-over') });
	is( $move->sql(
			new =>
			  'SELECT count(*), min(snowflake_shard(customer_id)) FROM orders WHERE id > 2 ^ 40'),
		'100|5',
		'with new IDs');
	is($move->sql(new => 'SELECT count(*) FROM busiest'), 3, 'a materialized view has rows');
	is($move->traces('new'), $found, 'nothing of ours is left in the new database');
	like($move->traces('old'), qr/^0\|.*\|\{\}\|\{\}\|\{\}\|$/, 'and no replication in the old');
	like(
		eval { $move->session('old') } // $@,
		qr/does not exist/,
		'which not even a superuser finds');
	like(
		(run_command([ qw(pg_dumpall --schema-only -d), $old->connstr('postgres') ]))[0],
		qr/replaced_\d+_manual old.*CREATE TABLE public.orders/s,
		'except to dump it');
	like($move->attempt($_), qr/^ok: The cut-over is done/, "$_ says so again")
	  for qw(cut-over status);

	like($follow->('abort'), qr/lacks whatever was written/, 'the way back');
	is($move->traces('old'), $found, 'leaves the old database as it was found');
	ok($move->pgbench('old', qw(-t 5))->finish, 'and open');
};

subtest 'the plain edition, on one server' => sub {
	my $move = Online->create('plain', $old, $old)->load(2000);
	$move->sql(old => <<'SQL');
ALTER DATABASE "plain old" OWNER TO owner;
CREATE SCHEMA "Sh op'; --";
CREATE TABLE "Sh op'; --".items (id serial PRIMARY KEY);
CREATE SCHEMA untouched;
CREATE TABLE untouched.items (id serial PRIMARY KEY);
SQL
	my $writers = $move->pgbench('old', qw(-T 300 -R 200));
	$move->run(qw(prepare --shard 3 --plain snowflake_id_plain.sql --schema public --schema),
		"Sh op'; --", '--layout', 'js, epoch=2020-01-01');
	cut_over_under_load($move, $writers, sub { $move->run('cut-over') });
	is( $move->sql(
			new =>
			  q{SELECT relation, shard, layout = 'js, epoch=2020-01-01' FROM snowflake_columns() ORDER BY relation::text}
		),
		qq{"Sh op'; --".items|3|t\ncustomers|3|t\norders|3|t},
		'the chosen schemas mint the layout');
	is($move->session('new', 'user=owner')->attempt(slurp_file('snowflake_id_plain.sql')),
		'ok', "the database's owner can update the edition");
};

subtest 'an equivalent database' => sub {
	my $move = Online->create(q{we=ird $(x) `db` \\}, $old, $new);
	my $has_filters = $old->pg_version >= 15;
	my $name = q{"we=ird $(x) `db` \\ old"};

	$move->sql(old => <<"SQL" . slurp_file('test/t/convert_online.sql'));
ALTER DATABASE $name OWNER TO owner;
ALTER DATABASE $name CONNECTION LIMIT 17;
COMMENT ON DATABASE $name IS 'it''s ours';
REVOKE ALL ON DATABASE $name FROM PUBLIC;
GRANT CONNECT ON DATABASE $name TO clerk WITH GRANT OPTION;
SET ROLE clerk; GRANT CONNECT ON DATABASE $name TO app; RESET ROLE;
ALTER DATABASE $name SET search_path = public, "a, b";
ALTER DATABASE $name SET statement_timeout = '1h';
ALTER ROLE app IN DATABASE $name SET app.motto = 'it''s, "so"';
ALTER ROLE clerk SET work_mem = '7MB';
SQL
	$move->sql(
		old => 'CREATE PUBLICATION filtered FOR TABLE accounts (id) WHERE (id > 1);
					   CREATE PUBLICATION archived FOR TABLES IN SCHEMA archive') if $has_filters;
	$move->sql(old => q{SELECT pg_create_logical_replication_slot('feed', 'pgoutput')});
	$old->sql('GRANT clerk TO app');

	like(
		$move->run(qw(prepare --shard 5)),
		qr/slot feed is not carried.*role app is not a member of clerk/s,
		'what cannot be carried is named');
	$move->sql(
		old => "INSERT INTO accounts (balance) VALUES (5); ALTER DATABASE $name SET app.later = 1");
	$move->sql(old =>
		  'TRUNCATE shops CASCADE; INSERT INTO shops VALUES (2); INSERT INTO sales VALUES (2)');
	$move->sql(old => 'VACUUM FULL');
	$move->run('cut-over');
	is( $move->sql(
			new => q{SELECT extowner::regrole FROM pg_extension WHERE extname = 'snowflake_id'}),
		'owner',
		"the extension is the database owner's");
	is_deeply($move->rows('new'), $move->rows('old'),
		'rows that break a check arrive, and no trigger fires twice');
	is($move->sql(new => 'TABLE counted'),
		1, 'a materialized view holds no row that a policy hides');
	$move->run('abort');
	$move->sql(old => q{SELECT pg_drop_replication_slot('feed')});

	my $properties =
	  q{SELECT datdba::regrole, datacl, datconnlimit, shobj_description(oid, 'pg_database')
					   FROM pg_database WHERE datname = current_database()};
	my $settings =
	  q{SELECT name, setting FROM pg_settings WHERE name ~ '^(search_path|statement_timeout|work_mem)$'
					 UNION ALL SELECT current_setting('app.motto', true), current_setting('app.later')};
	is( $move->sql(new => $properties),
		scalar $move->sql(old => $properties),
		'the owner, privileges and limit');
	is( $move->session('new', "user=$_")->sql($settings),
		scalar $move->session('old', "user=$_")->sql($settings),
		"the settings of role $_") for qw(app clerk);
	like(
		eval { $move->session('new', 'user=stranger') } // $@,
		qr/permission denied/,
		'no other role can connect');
	is($move->sql(new => q{SELECT nextval('invoices'), nextval('tickets')}),
		'101|8', 'each sequence goes on');

	# The old database, converted in place, is what the new one should be.
	$move->sql(old => 'DROP PUBLICATION filtered') if $has_filters;
	$move->sql(
		old => q{CREATE EXTENSION snowflake_id; SET client_min_messages = error;
						SELECT snowflake_convert_schema('public', 5, widen => true)});
	$move->sql(old => 'CREATE PUBLICATION filtered FOR TABLE accounts (id) WHERE (id > 1)')
	  if $has_filters;
	my @dumps =
	  map { (run_command([ qw(pg_dump --schema-only), $move->conninfo($_) ]))[0] =~ s/^\\.*//mgr }
	  qw(new old);
	like($dumps[0], qr/CREATE PUBLICATION everything/, 'the publications');
	is($dumps[0], $dumps[1], 'and the whole schema');
};

subtest 'settings that would change a value, or stop the filling' => sub {
	my $move = Online->create('settings', $old, $new);
	my $values = q{1 / 3.0::float8, '-1 day -2 hours', '{a, NULL}', 'text <a/>', 12.5};
	my @timeouts = ('statement_timeout', $old->pg_version >= 17 ? 'transaction_timeout' : ());

	$move->sql(old => <<"SQL");
CREATE TABLE samples (id serial PRIMARY KEY, f float8, i interval, a text[], t text, m money);
CREATE TABLE others (id serial PRIMARY KEY);
CREATE TABLE days (day date PRIMARY KEY) PARTITION BY RANGE (day);
CREATE TABLE days_2 PARTITION OF days FOR VALUES FROM ('2030-01-01') TO ('2031-01-01');
CREATE TABLE days_1 PARTITION OF days FOR VALUES FROM (MINVALUE) TO ('2030-01-01');
INSERT INTO samples VALUES (DEFAULT, $values);
INSERT INTO others SELECT FROM generate_series(1, 300000);
CREATE PUBLICATION kept FOR TABLE samples;
CREATE PUBLICATION dropped FOR TABLE samples;
SQL
	my $writer = $move->session('old');
	$old->sql(qq{ALTER DATABASE "settings old" SET $_})
	  for 'extra_float_digits = -5', 'IntervalStyle = sql_standard', 'array_nulls = off',
	  'work_mem = 777',
	  map { "$_ = 50" } @timeouts;
	$old->sql('CREATE ROLE lonely LOGIN');
	like(
		$move->attempt(qw(prepare --shard 5 --table nothing)),
		qr/^failed: .*(no table nothing|timeout would)/s,
		'a table must exist');

	# Some releases of PostgreSQL give us no way to turn these off.
	$old->sql($_) for $move->{output} =~ /on the old server, run (.*)/g;
	my $output = $move->run(qw(prepare --shard 5 --table SAMPLES));
	like(
		$output,
		qr/role lonely can log in to the old database, but does not exist.*Making/s,
		'a missing login is named');
	like(
		$output,
		qr/days is partitioned, and its partitions reach 2031-01-01/,
		'and so are partitions');

	$writer->sql("INSERT INTO samples VALUES (DEFAULT, $values); DROP PUBLICATION dropped");
	$writer->sql('ALTER DATABASE "settings old" RESET work_mem');
	$move->sql(new => 'CREATE PUBLICATION added; ALTER DATABASE "settings new" SET geqo = off');
	$move->run('cut-over');

	my $options = join ' ', map { "-c$_" } 'array_nulls=on', 'IntervalStyle=postgres',
	  map { "$_=0" } @timeouts;
	my $session = $move->session('new', "options='$options'");
	is($session->sql("SELECT count(*) FROM samples WHERE (f, i, a, t, m::numeric) = ($values)"),
		2, 'each value is exact');
	is($session->sql('SELECT relation FROM snowflake_columns()'),
		'samples', 'only the named table is converted');
	is( $session->sql(
			'SELECT array_agg(pubname ORDER BY pubname), current_setting($$geqo$$) FROM pg_publication'
		),
		'{added,kept}|off',
		'what was made on the copy stays');
	is( $session->sql(
			q{SELECT name FROM pg_settings WHERE source LIKE 'database%' AND name !~ 'timeout' ORDER BY 1}
		),
		"extra_float_digits\ngeqo",
		'and no setting of ours does');
	$old->sql('DROP ROLE lonely');
};

# The new server's clock is behind, and an ID that was never committed may live on elsewhere.
for my $edition (qw(c plain))
{
	subtest "$edition: an old database that mints already" => sub {
		my $move = Online->create("minting $edition", $old, $new);
		my $plain = slurp_file('snowflake_id_plain.sql');

		$move->sql(old => qq{ALTER DATABASE "minting $edition old" OWNER TO owner});
		$move->session('old', 'user=owner')
		  ->sql($edition eq 'c' ? 'CREATE EXTENSION snowflake_id' : $plain);
		$old->configure('snowflake_id.owner', 'east');
		$move->sql(
			old => $edition eq 'c'
			? q{SELECT snowflake_grant_shards('east', 9, 9, '2025-01-01')}
			: 'SET ROLE owner; SELECT snowflake_set_local_shard(9)');
		$move->sql(
			old => 'CREATE TABLE posts (id bigint PRIMARY KEY DEFAULT next_snowflake_id());
						   CREATE TABLE tags (id serial PRIMARY KEY); INSERT INTO posts DEFAULT VALUES');
		$move->run('prepare', $edition eq 'c' ? () : qw(--plain snowflake_id_plain.sql));

		$old->shift_clock(60);
		my $last = $move->sql(old => 'SELECT next_snowflake_id()');
		if ($edition eq 'c')
		{
			like(
				$move->attempt('cut-over'),
				qr/^failed: .*could not mint/,
				'a clock that is behind stops it');
			unlike($move->{output}, qr/Closing/, 'before the old database is closed');
			$new->configure('snowflake_id.max_lead', '5min');
		}
		$move->run('cut-over');
		$old->shift_clock(0);
		is( $move->sql(
				new => q{SELECT extowner::regrole FROM pg_extension WHERE extname = 'snowflake_id'}
			),
			'owner',
			'the extension keeps its owner') if $edition eq 'c';
		is( $move->sql(
				new => "INSERT INTO $_ DEFAULT VALUES RETURNING id > $last, snowflake_shard(id)"),
			't|9',
			"$_ goes on from the last ID, on the local shard") for qw(posts tags);
	};
}

done_testing();
