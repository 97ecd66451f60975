#!/usr/bin/perl
# A conversion changes only types and defaults, and its undo only changes them back, as pg_dump sees it.
use strict;
use warnings;

use PostgreSQL::Test::Utils qw(run_command slurp_file);
use Server;
use Test::More;

my $server = Server->create('main', bare => 1, conf => 'client_min_messages = error');
my $tablespace = PostgreSQL::Test::Utils::tempdir();

$server->sql('CREATE ROLE owner; CREATE ROLE reader');
$server->sql("CREATE TABLESPACE elsewhere OWNER owner LOCATION '$tablespace'");

# The dump's statements, in order of their text.  It shows few of the triggers of foreign keys.
sub statements
{
	my ($database) = @_;
	my ($dump) =
	  run_command([ qw(pg_dump --schema-only --schema=shop), $server->connstr($database) ]);
	my $place = '';
	my @statements;

	for (split /;\n/, $dump =~ s/^(--|\\).*\n//mgr)
	{
		s/^\s+|(?<=RI_ConstraintTrigger_[ac])_\d+//g;
		$place = $_ if /^SET default_tablespace/;
		push @statements,
		  /^CREATE.* (TABLE|INDEX|MATERIALIZED) | ADD CONSTRAINT /x ? "$_ $place" : $_
		  if !/^SET /;
	}
	return [
		sort @statements,
		$server->sql(
			q{SELECT tgrelid::regclass, tgfoid::regproc, tgenabled FROM pg_trigger WHERE tgisinternal},
			$database)
	];
}

# What a conversion is meant to change, with the casts that the server then adds to expressions.
sub without_intended
{
	my ($statements) = @_;
	return [
		sort map {
			s/\b(integer|bigint)\b/number/gr =~ s/::number|[()]//gr =~
			  s/ DEFAULT public.next_snowflake_id5//r
		  }
		  grep { !/OWNED BY|SET DEFAULT (nextval|public[.]next_snowflake_id)/ } @{$statements}
	];
}

for my $edition ([ c => 'CREATE EXTENSION snowflake_id' ],
	[ plain => slurp_file('snowflake_id_plain.sql') ])
{
	my ($database, $installer) = @{$edition};
	$server->sql("CREATE DATABASE $database");
	my $session = $server->session($database);
	$session->sql($_) for $installer, slurp_file('test/t/convert_dump.sql');

	my $before = statements($database);
	cmp_ok(scalar @{$before}, '>', 90, "$database: the dump is understood");
	my @undo =
	  $session->sql(q{SELECT unnest(undo) FROM snowflake_convert_schema('shop', 5, widen => true)});
	is($session->sql('SELECT DISTINCT pg_typeof(order_id) FROM shop.lines'),
		'bigint', 'the conversion widens');
	is_deeply(
		without_intended(statements($database)),
		without_intended($before),
		'and changes nothing else');

	$session->sql(join ';', 'BEGIN', @undo, 'ROLLBACK');
	$session->sql(join ';', @undo);
	is_deeply(statements($database), $before, 'its undo restores all');

	# The same changes, made to a schema that was never converted, give the right dump.
	my $later = <<'SQL';
ALTER POLICY own ON shop.orders USING (id > 0 AND note = current_user);
CREATE POLICY newer ON shop.customers AS RESTRICTIVE USING (id > 7);
REVOKE SELECT ON shop.recent FROM reader;
REVOKE SELECT (id) ON shop.totals FROM reader;
CREATE OR REPLACE VIEW shop.recent WITH (security_barrier) AS SELECT id, note FROM shop.orders WHERE id > 9;
ALTER POLICY rounded ON shop.customers USING (id > 0 AND random()::numeric >= 5);
DROP TRIGGER same ON shop.orders;
DROP INDEX shop.partial;
SQL
	my $convert = q{SELECT unnest(undo) FROM snowflake_convert_schema('shop', 5, widen => true)};
	@undo = $session->sql($convert);
	$session->sql(join ';', $later, @undo);
	my $undone = statements($database);
	$session->sql($_) for 'DROP SCHEMA shop CASCADE', slurp_file('test/t/convert_dump.sql'), $later;
	is_deeply($undone, statements($database), 'and keeps what has changed since');
}

done_testing();
