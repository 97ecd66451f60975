#!/usr/bin/perl
# Random statements give the same answers with the planner's rewrites on, with
# them off, and with readers that the planner cannot see into.  And on tables with
# undated numbers, a statement that runs changes no such row by its time.
#
#   DIFFERENTIAL_SEED, DIFFERENTIAL_STATEMENTS
#
# Statement n is drawn from the seed plus n, so a failure can be run again alone.
use strict;
use warnings;

use List::Util qw(uniq);
use PostgreSQL::Test::Utils qw(slurp_file);
use RandomQuery qw(random_settings random_statement);
use Server;
use Test::More;

my $first_seed = $ENV{DIFFERENTIAL_SEED} // 1;
my $count = $ENV{DIFFERENTIAL_STATEMENTS} // 2000;
my $server = Server->create('main', bare => 1, real_clock => 1, conf => 'jit = off');

# A long run needs more than the usual limit.
alarm 480 + $count / 5;

# PL/pgSQL hides the calls.  Its functions come first in the search path.
my $OPAQUE = <<'SQL';
CREATE FUNCTION snowflake_decode(id bigint, layout snowflake_layout DEFAULT 'default',
		OUT generated_at timestamptz, OUT shard integer, OUT sequence integer)
	IMMUTABLE STRICT PARALLEL SAFE COST 1 LANGUAGE plpgsql AS $$
BEGIN
	generated_at := public.snowflake_timestamp(id, layout);
	shard := ids.snowflake_shard(id, layout);
	sequence := ids.snowflake_sequence(id, layout);
END $$;
SELECT format($f$CREATE FUNCTION %1$s(id bigint, layout snowflake_layout DEFAULT 'default') RETURNS %2$s
	IMMUTABLE STRICT PARALLEL SAFE COST 1 LANGUAGE plpgsql AS 'BEGIN RETURN ids.%1$s(id, layout); END'$f$, proname, prorettype::regtype)
FROM pg_proc WHERE proname IN ('snowflake_timestamp', 'snowflake_shard', 'snowflake_sequence') \gexec
CREATE FUNCTION snowflake_between(id bigint, start_at timestamptz, end_at timestamptz) RETURNS boolean
	IMMUTABLE STRICT PARALLEL SAFE COST 1 LANGUAGE plpgsql AS
	'BEGIN RETURN public.snowflake_timestamp(id) >= start_at AND public.snowflake_timestamp(id) < end_at; END';
SQL

# In this copy the undated numbers have a real time, which is later than any limit.
my $LATE = $OPAQUE . <<'SQL';
CREATE OR REPLACE FUNCTION snowflake_timestamp(id bigint, layout snowflake_layout DEFAULT 'default') RETURNS timestamptz
	IMMUTABLE STRICT PARALLEL SAFE COST 1 LANGUAGE plpgsql AS $$
BEGIN
	RETURN CASE WHEN id BETWEEN 100 AND 109 THEN '2026-06-01' ELSE ids.snowflake_timestamp(id, layout) END;
END $$;
SQL
my $UNDATED = <<'SQL';
SELECT format('ALTER TABLE %s ALTER id SET DEFAULT ids.next_snowflake_id(1)', name),
       format('INSERT INTO %s (id, n, at) SELECT 100 + n, n, moment(n) FROM generate_series(1, 7, 3) n', name)
FROM unnest('{heap, keyed, indexed, timed, ranged, inherited, guarded, fenced}'::text[]) name \gexec
SQL
my %readers = (opaque => $OPAQUE, late => $LATE);

$server->sql('CREATE ROLE reader LOGIN');
for my $database (qw(remote native opaque undated late))
{
	$server->sql($_)
	  for "CREATE DATABASE $database", "ALTER DATABASE $database SET search_path = public, ids";
	$server->script(
		'CREATE SCHEMA ids; GRANT USAGE ON SCHEMA ids TO PUBLIC; CREATE EXTENSION snowflake_id SCHEMA ids;'
		  . ($readers{$database} // '')
		  . slurp_file('test/t/differential.sql')
		  . ($database =~ /undated|late/ ? $UNDATED : ''),
		database => $database,
		host => $server->host,
		port => $server->port);
}
$server->sql('REVOKE USAGE ON SCHEMA snowflake_catalog FROM PUBLIC', 'remote');

my (%session, %rival);
for my $mode (qw(on off opaque undated late))
{
	my $database = $mode =~ /on|off/ ? 'native' : $mode;
	$session{$mode} = $server->session($database, 'user=reader');
	$rival{$mode} = $server->session($database);
}
$session{$_}->sql("SET snowflake_id.enable_rewrites = $_") for qw(on off);

my %seen = map { $_ => 0 } qw(failures rows refusals misreads warnings rechecks);

# The rival updates every row but changes no value, and commits once the statement waits for it.
sub run_contested
{
	my ($mode, $table, $sql) = @_;
	my ($session, $rival) = ($session{$mode}, $rival{$mode});
	my $waits = 'SELECT pg_blocking_pids(' . $session->pid . ") <> '{}'";
	my $waited;

	$rival->sql("BEGIN; UPDATE $table SET n = n");
	$session->start($sql);
	$waited = $rival->sql($waits) eq 't' while !$waited && !$session->is_done;
	$rival->sql('COMMIT');
	$seen{rechecks}++ if $waited && $mode eq 'on';
	return $session->finish;
}

# The statement's SQLSTATE, rows and warnings.  It changes nothing.
sub outcome
{
	my ($mode, $statement, @settings) = @_;
	my $session = $session{$mode};
	my $sql = join '; ', $statement->{prepare} // (), $statement->{sql};

	$session->sql(join '; SET LOCAL ', 'DEALLOCATE ALL; BEGIN', @settings);
	my $state =
	  $statement->{contested}
	  ? run_contested($mode, $statement->{contested}, $sql)
	  : $session->attempt($sql);
	my %outcome = (
		state => $state,
		message => $session->message,
		rows =>
		  join("\n", $statement->{ordered} ? $session->rows : sort { $a cmp $b } $session->rows),
		warnings => join('', uniq sort { $a cmp $b } $session->notices));
	$session->sql('ROLLBACK');
	return \%outcome;
}

# Of two rows that break a constraint, either may be met first.
sub differences
{
	my ($statement, %of) = @_;
	my @found;

	# A layout that is left out, and wrong, may be refused.  Opaque readers cannot tell.
	my @answered = grep { !$statement->{misreads} || $of{$_}{state} ne '22023' } qw(on off);
	for my $mode (@answered)
	{
		push @found, "the errors with rewrites $mode: $of{$mode}{message} / $of{opaque}{message}"
		  if $of{$mode}{state} =~ s/^23.*/23/r ne $of{opaque}{state} =~ s/^23.*/23/r;
		push @found, "the rows with rewrites $mode" if $of{$mode}{rows} ne $of{opaque}{rows};
	}

	return (@found, 'only one refuses') if @answered == 1;
	return if !@answered;

	# Opaque readers never warn, and ours may only if the layout is wrong.
	push @found, "the warnings: $of{on}{warnings} / $of{off}{warnings}"
	  if $of{on}{warnings} ne $of{off}{warnings}
	  || (!$statement->{misreads} && $of{on}{warnings} ne $of{opaque}{warnings});
	return @found;
}

sub report
{
	my ($seed, $statement, $settings, @found) = @_;
	return if !@found || $seen{failures}++ >= 10;
	return diag join "\n", "Seed $seed: " . join('; ', @found), (map { "SET $_;" } @{$settings}),
	  map { "$_;" } $statement->{prepare} // (), $statement->{sql};
}

for my $seed ($first_seed .. $first_seed + $count - 1)
{
	srand $seed;
	my $statement = random_statement();
	my @settings = random_settings($statement);

	# With these, some minor releases lose a default partition by themselves; see prune.c.
	push @settings, 'enable_partition_pruning = off'
	  if ($statement->{prepare} // $statement->{sql}) =~
	  /^(?=.*snowflake_between) .* (?:id[ ]IS[ ]NOT|max[(]\w+[.]id)/x;
	my %of = map { $_ => outcome($_, $statement, @settings) } qw(on off);

	# Memoize before 18, and pruning since, can be wrong with no help from us.
	$of{opaque} =
	  outcome('opaque', $statement, 'enable_memoize = off', 'enable_partition_pruning = off');

	my @found = differences($statement, %of);
	push @found, "it is no valid statement: $of{opaque}{message}"
	  if $of{opaque}{state} !~ /^(?:ok|23)/;
	report($seed, $statement, \@settings, @found);
	$seen{rows}++ if $of{on}{rows} =~ /\d/;
	$seen{refusals}++ if $of{on}{state} ne 'ok';
	$seen{misreads}++ if $of{on}{state} eq '22023';
	$seen{warnings}++ if $of{on}{warnings};
}

is($seen{failures}, 0, "$count statements from seed $first_seed agree");
cmp_ok($seen{rows}, '>=', int($count / 2), 'most find rows');
cmp_ok($seen{$_}, '>=', int($count / 500), "some draw $_")
  for qw(refusals misreads warnings rechecks);

# Each change returns the IDs of its rows first.
%seen = map { $_ => 0 } qw(failures refusals passes);
for my $seed ($first_seed .. $first_seed + $count / 3)
{
	srand $seed;
	my $statement = random_statement('mostly changes');
	my @settings = (
		random_settings($statement),
		'snowflake_id.enable_rewrites = ' . ($seed % 4 ? 'on' : 'off'));
	my $undated = outcome('undated', $statement, @settings);
	my @found;

	if ($undated->{state} !~ /^(?:ok|23|55000|22023)/)
	{
		push @found, "it fails: $undated->{message}";
	}
	elsif ($undated->{state} eq 'ok'
		&& ($statement->{prepare} // $statement->{sql}) =~ /\b(?:UPDATE \w+ t|DELETE)/)
	{
		my $late =
		  outcome('late', $statement, 'enable_memoize = off', 'enable_partition_pruning = off');
		my %is_changed = map { $_ => 1 } $late->{rows} =~ /^(\d+)/mg;
		my @changed = $undated->{rows} =~ /^(10\d)\|/mg;

		push @found, map { "it changes row $_ by its time" } grep { !$is_changed{$_} } @changed;
		$seen{passes}++ if @changed;
	}
	report($seed, $statement, \@settings, @found);
	$seen{refusals}++ if $undated->{state} eq '55000';
}
is($seen{failures}, 0, 'none changes an undated row by its time');
cmp_ok($seen{$_}, '>=', int($count / 300), "some of those draw $_") for qw(refusals passes);

done_testing();
