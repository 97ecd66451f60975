#!/usr/bin/perl
# The planner's rewrites: against a stored column, and against being turned off.
use strict;
use warnings;

use Bench qw(entrants milliseconds race report rounds start_server);
use List::Util qw(pairs);

my ($server, $session) = start_server();

# A million rows, ten seconds apart, of 1,000 users.  Each view "x" reads the time
# from the key, and each view "x_column" from an indexed column.
$session->sql($_) for <<'SQL', 'VACUUM ANALYZE';
CREATE TABLE plain_stored (id bigint PRIMARY KEY, user_id integer, created_at timestamptz);
INSERT INTO plain_stored SELECT snowflake_encode(t, 5, 0), g % 1000, t
FROM generate_series(1, 1000000) g, LATERAL (SELECT timestamptz '2026-01-01' + g * interval '10 s') s (t);
CREATE TABLE parted_stored (LIKE plain_stored INCLUDING INDEXES) PARTITION BY RANGE (id);
CREATE TABLE plain_rows (id bigint PRIMARY KEY DEFAULT next_snowflake_id(5), user_id integer);
CREATE TABLE parted_rows (LIKE plain_rows INCLUDING ALL) PARTITION BY RANGE (id);
SELECT snowflake_create_partitions(t, '2026-01-01', '2026-05-01', '2 weeks')
FROM unnest('{parted_stored, parted_rows}'::regclass[]) t;
INSERT INTO parted_stored TABLE plain_stored;
INSERT INTO plain_rows SELECT id, user_id FROM plain_stored;
INSERT INTO parted_rows TABLE plain_rows;
CREATE INDEX ON plain_stored (created_at, id);
CREATE INDEX ON plain_stored (user_id, created_at, id);
CREATE INDEX ON parted_stored (created_at, id);
CREATE INDEX ON parted_stored (user_id, created_at, id);
CREATE INDEX ON plain_rows (user_id, id);
CREATE INDEX ON parted_rows (user_id, id);
CREATE VIEW plain AS SELECT *, snowflake_timestamp(id) AS created_at FROM plain_rows;
CREATE VIEW parted AS SELECT *, snowflake_timestamp(id) AS created_at FROM parted_rows;
CREATE VIEW plain_column AS TABLE plain_stored;
CREATE VIEW parted_column AS TABLE parted_stored;

CREATE TABLE moments AS SELECT timestamptz '2026-03-02' + n * interval '1 day' AS moment FROM generate_series(1, 20) n;
CREATE TABLE unindexed AS TABLE plain_rows;
CREATE TABLE time_indexed (LIKE plain_rows INCLUDING ALL);
INSERT INTO time_indexed TABLE plain_rows;
CREATE INDEX ON time_indexed (snowflake_timestamp(id));
CREATE TABLE many (LIKE plain_rows INCLUDING DEFAULTS, PRIMARY KEY (id)) PARTITION BY RANGE (id);
SELECT snowflake_create_partitions('many', '2026-01-01', timestamptz '2026-01-01' + 1000 * interval '3 hours', '3 hours');
INSERT INTO many TABLE plain_rows;
SQL

# Times a statement, planning included, for about 50 ms.
sub microseconds
{
	my ($query) = @_;
	my $count = 1 + int(50 / milliseconds($query));
	return milliseconds("$query;" x $count) * 1000 / $count;
}

my $newest = 'ORDER BY created_at DESC';
my $list = join ', ', map { "'2026-03-$_'" } 11 .. 20;

# A page's cost depends on where it falls in the index's leaf, so we take several.
my $pages = join ';',
  map { "SELECT * FROM %1\$s WHERE (created_at, id) < ($_) $newest, id DESC LIMIT 20" } split /\n/,
  $session->sql("SELECT format('%L, %s', moment, snowflake_encode(moment, 5, 0)) FROM moments");

my @served = (
	'the newest 20' => "SELECT * FROM %s $newest LIMIT 20",
	'with a further key' => "SELECT * FROM %s $newest, user_id LIMIT 20",
	'with ties' => "SELECT * FROM %s $newest FETCH FIRST 20 ROWS WITH TIES",
	"one user's newest" => "SELECT * FROM %s WHERE user_id = 7 $newest LIMIT 20",
	'min and max' => 'SELECT min(created_at), max(created_at) FROM %s',
	'20 keyset pages' => $pages,
	'a list of 10 times' => "SELECT * FROM %s WHERE created_at IN ($list)",
	'IN a subquery' => 'SELECT * FROM %s WHERE created_at IN (TABLE moments)',
	'two days, joined by OR' =>
	  "SELECT sum(user_id) FROM %s WHERE created_at BETWEEN '2026-02-02' AND '2026-02-03' OR created_at BETWEEN '2026-03-02' AND '2026-03-03'",
	'a day, by BETWEEN SYMMETRIC' =>
	  "SELECT sum(user_id) FROM %s WHERE created_at BETWEEN SYMMETRIC '2026-03-03' AND '2026-03-02'"
);

for my $table (qw(plain parted))
{
	for my $case (pairs @served)
	{
		my ($name, $query) = @{$case};
		race(
			"Against a stored column, $table: $name",
			['us'],
			entrants(
				\&microseconds,
				stored => sprintf($query, "${table}_column"),
				key => sprintf $query,
				$table),
			rounds => 2 * rounds() + 1);
	}
}

my $time = 'snowflake_timestamp(id)';
my $recent = "$time > now() - (now() - '2026-04-26')";
my @harmless = (
	'IN a subquery, with an index on the time' =>
	  "SELECT * FROM time_indexed WHERE $time IN (TABLE moments)",
	'a range, with an index on the time' =>
	  "SELECT sum(user_id) FROM time_indexed WHERE $recent AND $time < now()",
	'an equality join with no index' =>
	  "SELECT count(*) FROM unindexed JOIN moments ON $time = moment",
	'a range join with no index' =>
	  "SELECT count(*) FROM unindexed JOIN (TABLE moments LIMIT 3) m ON $time BETWEEN moment AND moment + '1 hour'",
	'a search with no index' => "SELECT count(*) FROM unindexed WHERE $time > '2026-01-02'",
	'a list with no index' => "SELECT count(*) FROM unindexed WHERE $time IN ($list)",
	'planning 1,000 partitions: a constant that prunes' =>
	  "EXPLAIN SELECT * FROM many WHERE $time > '2026-04-26'",
	'planning 1,000 partitions: a constant that does not' =>
	  "EXPLAIN SELECT * FROM many WHERE $time > '2025-12-01'",
	'planning 1,000 partitions: a limit from now()' => "EXPLAIN SELECT * FROM many WHERE $recent",
	'planning 1,000 partitions: a join' =>
	  "EXPLAIN SELECT * FROM many JOIN moments ON $time = moment",
	'running on 1,000 partitions: a constant that does not prune' =>
	  "SELECT count(*) FROM many WHERE $time > '2025-12-01'",
	'running on 1,000 partitions: a limit from now()' => "SELECT count(*) FROM many WHERE $recent");

for my $case (pairs @harmless)
{
	my ($name, $query) = @{$case};
	my $with =
	  sub { $session->sql("SET snowflake_id.enable_rewrites = $_[0]"); microseconds($query) };
	race(
		"Against rewrites off, $name",
		['us'],
		entrants($with, off => 'off', on => 'on'),
		rounds => 2 * rounds() + 1);
}

my $zoneless = join ', ', map { "timestamp '2026-03-$_'" } 11 .. 26;
my @costly = (
	'3,000 NOT BETWEEN' => not_between(3000),
	'50 NOT BETWEEN, the most that are rewritten' => not_between(50),
	'a chain of 20 decodes' => 'SELECT d20.* FROM plain_rows, snowflake_decode(id) d0'
	  . join('',
		map { sprintf ', snowflake_decode(d%1$s.shard + d%1$s.sequence) d%2$s', $_, $_ + 1 }
		  0 .. 19),
	'16 zoneless times, 1,000 small partitions' => "SELECT * FROM many WHERE $time IN ($zoneless)",
	'16 zoneless times, 9 large partitions' =>
	  "SELECT * FROM parted_rows WHERE $time IN ($zoneless)");

sub not_between
{
	my ($count) = @_;
	return 'SELECT * FROM plain_rows WHERE ' . join ' AND ',
	  map { "$time NOT BETWEEN to_timestamp(1770000000 + $_) AND to_timestamp(1770000000.5 + $_)" }
	  1 .. $count;
}

if ($server->pg_version < 17)
{
	report(
		"Planning memory is not measured, because EXPLAIN shows it only from PostgreSQL 17 on.\n\n"
	);
	@costly = ();
}
for my $case (pairs @costly)
{
	my ($name, $query) = @{$case};
	my $with = sub {
		$session->sql("SET snowflake_id.enable_rewrites = $_[0]");
		my $plan = $session->sql("EXPLAIN (MEMORY, SUMMARY) $query");
		return $plan =~ /Memory: used=(\d+).*Planning Time: ([\d.]+)/s;
	};
	race(
		"Planning memory against rewrites off, $name",
		[ 'kB', 'ms' ],
		entrants($with, off => 'off', on => 'on'));
}
