#!/usr/bin/perl
# snowflake_convert_online checks before it acts, and never leaves the application with no database.
use strict;
use warnings;

use Online;
use PostgreSQL::Test::Utils qw(run_command slurp_file);
use Test::More;

my $old = Online::server('old', conf => 'max_prepared_transactions = 1');
my $new = Online::server('new',
	conf => "logging_collector = on\nlog_destination = 'stderr, csvlog'\nlog_statement = all");
my @prepare = qw(prepare --shard 5);

sub lists
{
	my ($output, @patterns) = @_;
	is(scalar(() = $output =~ /^- /mg), scalar @patterns, 'no other problem is listed')
	  or diag $output;
	like($output, qr/^- .*$_/m, $_) for @patterns;
	return;
}

sub await_lock
{
	my ($server, $query) = @_;
	return $server->session->await(
		"SELECT count(*) > 0 FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND query ~ '$query'"
	);
}

subtest 'the command line' => sub {
	like((run_command([qw(snowflake_convert_online --help)]))[0], qr/^  cut-over /m, 'has help');
	for my $case (
		[ 'begin with prepare', '--old', 'a' ],
		[ 'both --old and --new', qw(status --old a) ],
		[ 'status does not take --shard', qw(status --shard 1) ],
		[ '--timeout must be a whole number', qw(cut-over --timeout 5m) ],
		[ 'too many arguments', qw(status --new a --old host=a password=hunter2) ],
		[ 'an option is unknown', qw(status --password=hunter2) ],
		[ 'not a valid connection string', qw(status --new a --old), 'password=a hunter2' ],
		[ 'not a valid connection string', qw(status --new a --old postgres:/u:hunter2@h/d) ],
		[ 'as %40', qw(status --new a --old postgres://u:p@hunter2@h/d) ])
	{
		my ($message, @arguments) = @{$case};
		like(
			(run_command([ 'snowflake_convert_online', @arguments ]))[1],
			qr/\A(?!.*hunter2).*\Q$message\E/s,
			"$message, and no password");
	}
};

subtest 'every problem is listed, and nothing is changed' => sub {
	my $small = Online::server(
		'small', conf => "wal_level = replica\nmax_replication_slots = 2\nmax_wal_senders = 2
		max_logical_replication_workers = 1\nmax_worker_processes = 2");
	my $move = Online->create('unfit', $small, $small);

	$move->sql(old => <<'SQL');
CREATE TABLE keyless (n integer);
CREATE TABLE deferred (id integer PRIMARY KEY DEFERRABLE);
CREATE UNLOGGED TABLE cache (id integer PRIMARY KEY);
CREATE TABLE documents (body json);
ALTER TABLE documents REPLICA IDENTITY FULL;
CREATE TABLE computed (n integer, id integer GENERATED ALWAYS AS (n) STORED PRIMARY KEY);
SELECT lo_create(0);
SQL
	$move->sql(new => 'CREATE TABLE theirs ()');
	my @found = map { $move->traces($_) } qw(old new);
	my @problems = (
		'wal_level = logical',
		'keyless has no replica identity',
		'deferred has no replica identity',
		'cache is unlogged',
		'documents cannot be compared.*json',
		'large objects',
		'computed has a generated column',
		'not empty: it has table public.theirs',
		'old server .* max_replication_slots',
		'max_wal_senders',
		'max_logical_replication_workers',
		'max_worker_processes',
		'new server .* max_(active_)?replication_');
	splice @problems, -1 if $small->pg_version >= 18;
	lists(
		$move->attempt(qw(prepare --schema Public)),
		@problems, 'no schema named "Public"',
		'pass --shard');
	$move->{$_}{conninfo} = $move->conninfo($_) . ' user=app' for qw(old new);
	lists($move->attempt(@prepare), @problems, 'superuser on the old', 'superuser on the new');
	is_deeply([ map { $move->traces($_) } qw(old new) ], \@found,
		'both databases are as they were');
	$small->stop;

	$move = Online->create('lacking', $old, $new);
	$old->sql('CREATE ROLE rare');
	$new->sql($_)
	  for 'DROP DATABASE "lacking new"',
	  q{CREATE DATABASE "lacking new" TEMPLATE template0 ENCODING 'LATIN1' LOCALE 'C'};
	$move->sql(old => 'GRANT USAGE ON SCHEMA public TO rare');
	lists(
		$move->attempt(@prepare, qw(--plain snowflake_id_plain_core.sql)),
		'lacks role rare',
		'compare text differently',
		'must name snowflake_id_plain.sql');
	$move = Online->create('furnished', $old, $new);
	like($move->attempt(@prepare), qr/^failed: .*nothing to convert/s, 'there must be a key');
	$move->sql(new => 'ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO app');
	lists($move->attempt(@prepare), 'it has default privileges');
	{
		# The program looks for pg_dump in its own directory first, so we ask its check directly.
		my $session = $move->session('new');
		$session->sql(
			join '',
			map { slurp_file("src/bin/$_.sql") }
			  qw(common properties jobs schema checks set_aside copy replication closing));
		$session->attempt(
			q{SELECT pg_temp.check_both(pg_temp.describe(), '', NULL, '', 'pg_dump (PostgreSQL) 13.9')}
		);
		like($session->message, qr/pg_dump is version 13/, 'an older pg_dump is refused');
	}
	$move->{new} = $move->{old};
	lists($move->attempt(@prepare), 'the same database');
};

subtest 'a conversion that is refused' => sub {
	my $move = Online->create('refused', $old, $new);
	my $found = $move->traces('old');

	$move->sql(old =>
		  'CREATE TABLE posts (id bigserial PRIMARY KEY CONSTRAINT small CHECK (id < 2 ^ 50))');
	like($move->attempt(@prepare), qr/^failed: .*"small" would refuse new IDs/s, 'says why');
	is($move->traces($_), $found, "and leaves the $_ database alone") for qw(old new);

	$move->sql(old => 'ALTER TABLE posts DROP CONSTRAINT small; INSERT INTO posts VALUES (9e18)');
	like(
		$move->attempt(@prepare),
		qr/^failed: .*may have a layout/s,
		"so do another generator's IDs");
	like(
		$move->attempt('cut-over'),
		qr/^failed: .*prepare has not finished/,
		'which stop the cut-over');
	like(
		$move->attempt(@prepare, qw(--layout js)),
		qr/^failed: .*other options/,
		'options cannot change half way');
	$move->run('abort') for 1 .. 2;
	is($move->traces('old'), $found, 'abort leaves the old database as it was found');
	like($move->attempt(@prepare), qr/^failed: .*not empty/s, 'and the copy cannot be used again');
};

my $move = Online->create('shop', $old, $new)->load(1000);
$old->sql(
	q{ALTER DATABASE "shop old" CONNECTION LIMIT 20; ALTER DATABASE "shop old" SET default_transaction_read_only = off;
			CREATE ROLE admin LOGIN SUPERUSER PASSWORD 'hun\''ter 2'});
my $hba = slurp_file($old->data_dir . '/pg_hba.conf');
unlink $old->data_dir . '/pg_hba.conf';
$old->append_conf('pg_hba.conf', "local all admin md5\n$hba");
$old->reload;
$move->{old}{conninfo} = $move->conninfo('old') . q{ user=admin password='hun\\\\\'ter 2'};

sub is_open
{
	my ($name) = @_;
	return is($move->traces('old') =~ s/\|\{snowflake.*//sr,
		'20|{default_transaction_read_only=off}', $name)
	  && ok($move->pgbench('old', qw(-t 2))->finish, 'and the application can write');
}

subtest 'prepare, interrupted at each step' => sub {
	for my $step (
		[ 'INT', old => 'LOCK orders', $old, 'describe' ],
		[ 'KILL', new => 'LOCK pg_subscription IN SHARE MODE', $new, 'check_both' ],
		[ 'INT', new => 'LOCK pg_extension IN SHARE MODE', $new, 'make_copy' ],
		[ 'TERM', old => 'LOCK orders IN SHARE MODE', $old, 'publish' ],
		[ 'INT', old => 'SELECT txid_current()', $old, 'missing_slot' ])
	{
		my ($signal, $side, $statement, $server, $query) = @{$step};
		my $blocker = $move->session($side);
		$blocker->sql("BEGIN; $statement");
		my $program = $move->launch(@prepare);
		await_lock($server, $query);
		$program->signal($signal);
		$blocker->sql('ROLLBACK');
		ok(!$program->finish, "$signal in $query");
	}
	is_open('the old database is open');

	$move->sql(new => 'ALTER TABLE orders ADD CONSTRAINT wrong CHECK (id < 500)');
	like(
		$move->attempt(@prepare),
		qr/^failed: .*worker that fills public.orders has failed.*new server's log/s,
		'a table that cannot be filled stops it');
	$move->sql(new => 'ALTER TABLE orders DROP CONSTRAINT wrong');
	unlike($move->run(@prepare), qr/ter 2/, 'it then finishes, and shows no password');
	my $logs = join '', map { slurp_file($_) } glob $new->data_dir . '/log/*';
	like($logs, qr/,ERROR,.*wrong/, 'the server writes a csvlog');
	unlike($logs, qr/ter 2/, 'and no log of it has the password');
	like($move->attempt(@prepare), qr/^ok: .*keeps its sequence/s, 'and can be run once more');
};

subtest 'a cut-over that must not begin' => sub {
	my $watcher = $move->session('old', 'user=app');
	my $refuses = sub {
		my ($pattern, @command) = @_;
		return like($move->attempt(@command ? @command : 'cut-over'), qr/^failed: .*$pattern/s,
			$pattern);
	};

	$move->sql(old => 'GRANT SELECT ON orders TO PUBLIC');
	$refuses->(
		'schema has changed since prepare:\n- TABLE orders; Type: ACL; Schema: public\nRun abort',
		$_) for qw(cut-over status);
	$move->sql(old => 'REVOKE SELECT ON orders FROM PUBLIC; SELECT lo_create(1)');
	$refuses->('large objects');
	$move->sql(old =>
		  q{BEGIN; SELECT lo_unlink(1); COMMIT; BEGIN; DELETE FROM log; PREPARE TRANSACTION 'late'}
	);
	$refuses->("'late' is prepared");
	$move->sql(old => q{COMMIT PREPARED 'late'});

	$move->sql(new => q{ALTER TABLE log ADD CONSTRAINT wrong CHECK (entry <> 'halt')});
	$move->sql(old => q{INSERT INTO log VALUES ('halt')});
	$refuses->('worker that applies changes has failed');
	$move->sql(new => 'ALTER TABLE log DROP CONSTRAINT wrong');

	my $blocker = $move->session('new');
	$blocker->sql('BEGIN; LOCK log');
	$move->sql(old => q{INSERT INTO log VALUES ('behind')});
	$refuses->('timed out while the copy was catching up', qw(cut-over --timeout 1));
	$blocker->sql('ROLLBACK');
	is($watcher->attempt('SELECT 1'), 'ok', 'the application was never shut out');
};

# The last step sets this sequence, so a lock on it holds the program while the old database is closed.
subtest 'a cut-over that fails with the old database closed' => sub {
	my %faults = (
		'a timeout' => sub { },
		'Ctrl-C' => sub { $_[0]->signal('INT') },
		'a kill' => sub { $_[0]->signal('KILL') },
		'a restart of the old server' => sub { $old->restart('immediate'); $_[0]->signal('TERM') },
		'an error' => sub {
			$new->sql(
				q{SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE wait_event_type = 'Lock'}
			);
		});

	for my $fault (sort keys %faults)
	{
		my $blocker = $move->session('new');
		$blocker->sql('BEGIN; ALTER SEQUENCE orders_invoice_seq CACHE 2');
		my $program = $move->launch('cut-over', $fault eq 'a timeout' ? qw(--timeout 4) : ());
		await_lock($new, 'finish_copy');
		$faults{$fault}->($program);
		ok(!$program->finish, "$fault makes it fail");
		$old->session->await(
			q{SELECT datconnlimit = 20 FROM pg_database WHERE datname = 'shop old'})
		  if $fault eq 'a kill';
		$blocker->sql('ROLLBACK');
		is_open('the old database has its former limit and settings') or diag $move->{output};
	}

	my $blocker = $move->session('new');
	$blocker->sql('BEGIN; ALTER SEQUENCE orders_invoice_seq CACHE 2');
	my $program = $move->launch('cut-over');
	await_lock($new, 'finish_copy');
	like(
		eval { $move->session('old') } // $@,
		qr/not currently accepting/,
		'no superuser can write meanwhile');
	$old->stop('immediate');
	$program->signal('TERM');
	$program->pump until $move->{output} =~ /both databases are closed.* abort --old/s;
	$program->kill_kill(grace => 0);
	$blocker->sql('ROLLBACK');
	$old->start;

	$move->run('cut-over');
	is_deeply($move->rows('new'), $move->rows('old'), 'in the end, every row has arrived');
};

subtest 'a superuser who insists on writing' => sub {
	$move = Online->create('insistent', $old, $new)->load(10);
	$move->run(@prepare);
	my $program = $move->launch('cut-over');
	my ($written, $session) = (0);
	while ($program->pumpable)
	{
		$program->pump_nb;
		$session //= eval { $move->session('old') } // next;
		if (eval { $session->sql(q{BEGIN READ WRITE; INSERT INTO log VALUES ('mine'); COMMIT}); 1 })
		{
			$written++;
		}
		else { undef $session }
	}
	ok($program->finish, 'does not stop the cut-over') or diag $move->{output};
	cmp_ok(
		$move->sql(new => q{SELECT count(*) FROM log WHERE entry = 'mine'}),
		'>=',
		$written || 1,
		'and loses no row');
	is_deeply($move->rows('new'), $move->rows('old'), 'nor leaves one behind');
};

subtest 'a background worker' => sub {
	my $workers = q{SELECT count(*) FROM pg_stat_activity WHERE backend_type = 'idle worker'};

	$move = Online->create('worked', $old, $new)->load(10);
	$move->sql(old => "LOAD '" . $old->build_module('idle_worker') . q{'});
	$old->session->await("SELECT ($workers) = 1");
	like(
		$move->run(@prepare),
		qr/worker "idle worker" uses the old database.*Making/s,
		'is named before anything changes');

	my $blocker = $move->session('new');
	$blocker->sql('BEGIN; ALTER SEQUENCE orders_invoice_seq CACHE 2');
	my $program = $move->launch('cut-over');
	await_lock($new, 'finish_copy');
	is($old->sql($workers), 0, 'and is gone before the new database opens');
	$blocker->sql('ROLLBACK');
	ok($program->finish, 'which it then does');
};

subtest 'a table that is replaced on the copy' => sub {
	$move = Online->create('replaced', $old, $new)->load(10);
	$move->run(@prepare);
	$move->sql(new =>
		  'ALTER TABLE orders RENAME TO former; CREATE TABLE orders (LIKE former INCLUDING ALL)');
	like($move->attempt($_), qr/^failed: .*table public.orders gets no changes/s, "stops $_")
	  for qw(status cut-over);
	$move->run('abort');
};

subtest 'abort, after a change of schema and with the new server gone' => sub {
	$move = Online->create('gone', $old, $new)->load(10);
	my $found = $move->traces('old');

	$move->run(@prepare);
	$move->sql(old => q{ALTER TABLE orders ALTER note TYPE text USING 'rewritten'});
	like(
		$move->attempt('cut-over'),
		qr/^failed: .*^- the columns of table public.orders/ms,
		'a rewrite is noticed, though it leaves the dump as it was');
	like(
		(   run_command(
				[
					qw(snowflake_convert_online abort --old), $move->conninfo('new'),
					'--new', $move->conninfo('old')
				]))[1],
		qr/swapped/,
		'abort needs the databases the right way round');
	$new->stop;
	like($move->attempt('abort'), qr/^failed: .*cannot use the new database/s, 'says so');
	is($move->traces('old'), $found, 'but frees the old one');
	$new->start;
	like(
		$move->attempt('cut-over'),
		qr/^failed: .*not being replicated/s,
		'the stale copy cannot be used');
	like($move->attempt('abort'), qr/^ok: .*Drop it/s, 'and a second abort ends its subscription');
};

done_testing();
