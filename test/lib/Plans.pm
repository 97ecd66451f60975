# Our effects on the planner, each to be seen in a connection's first query.
package Plans;

use strict;
use warnings;

use Exporter qw(import);
use Test::More;

our @EXPORT_OK = qw(create_plan_tables plans_are_helped);

sub create_plan_tables
{
	my ($session) = @_;
	return $session->sql(<<'SQL');
CREATE TABLE orders AS SELECT g AS n, 1 + g % 3 AS qty FROM generate_series(1, 1000) g;
CREATE TABLE old_posts (id bigint PRIMARY KEY);
INSERT INTO old_posts SELECT snowflake_encode(timestamptz '2026-01-01' + g * interval '1 hour', 5, 0) FROM generate_series(1, 9000) g;
ANALYZE orders, old_posts;
CREATE TABLE loaded (id bigint PRIMARY KEY DEFAULT next_snowflake_id(5), n integer);
SQL
}

# $connect returns a connection that has not loaded the library.
sub plans_are_helped
{
	my ($connect) = @_;
	my $search = 'EXPLAIN SELECT * FROM old_posts';

	is($connect->()->sql("SELECT count(id), count(DISTINCT id) FROM orders, $_"),
		'2000|2000', "no repeat from $_")
	  for 'next_snowflake_ids(5, qty) id',
	  'LATERAL (SELECT next_snowflake_id(5) FROM generate_series(1, qty)) i (id)';
	unlike(
		$connect->()->sql("$search, snowflake_decode(id)"),
		qr/Function Scan/,
		'decoding needs no scan');
	like(
		$connect->()->sql("$search$_ < '2026-01-02'"),
		qr/Index Cond: [(]id <=/,
		"the key serves$_")
	  for ' WHERE snowflake_timestamp(id)', ' WHERE (snowflake_decode(id)).generated_at',
	  ', snowflake_decode(id) WHERE generated_at';

	# Row by row, there would be a WAL record for the table beside each for the index.
	my $session = $connect->();
	my $before = $session->sql('SELECT pg_current_wal_insert_lsn()');
	$session->sql("COPY loaded (n) FROM PROGRAM 'seq 20000'");
	cmp_ok($session->sql("SELECT (pg_current_wal_insert_lsn() - '$before') / 20000"),
		'<', 110, 'COPY batches');
	return;
}

1;
