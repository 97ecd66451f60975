# Random statements on the tables of test/t/differential.sql.
#
# Each has one right answer, whatever the plan.  So a LIMIT either comes WITH TIES,
# or the query returns nothing but its sort keys.
#
# A scope lists the expressions that may be used, by type: "id" in the default
# layout, "small" in the js layout, "time" and "number".
package RandomQuery;

use strict;
use warnings;

use Exporter qw(import);
use List::Util qw(shuffle);

our @EXPORT_OK = qw(random_settings random_statement);

my @TABLES = qw(heap keyed indexed timed ranged inherited guarded fenced dealt);
my @SOURCES =
  (@TABLES, qw(keyed indexed ranged lookup far mixed feed decoded joined barrier united));
my @TYPES = qw(id small number time);

# The state of the statement that is being built.
my ($aliases, $tables_left, $misreads, @parameters);

# The scope that a lateral subquery may take its layouts from, while one is being built.
my $outer_row;

sub pick
{
	my @choices = @_;
	return $choices[ rand @choices ];
}

sub chance
{
	my ($probability) = @_;
	return rand() < $probability;
}

# Takes pairs of a weight and code, and runs one piece of the code.
sub weighted
{
	my @pairs = @_;
	return pick(map { ($pairs[ 2 * $_ + 1 ]) x $pairs[ 2 * $_ ] } 0 .. $#pairs / 2)->();
}

sub merged
{
	my @scopes = @_;
	my %all;
	for my $type (@TYPES)
	{
		$all{$type} = [ map { @{ $_->{$type} // [] } } @scopes ];
	}
	return \%all;
}

sub column
{
	my ($scope, $type) = @_;
	return pick(@{ $scope->{$type} });
}

sub scope_of
{
	my ($alias) = @_;
	return {
		id => ["$alias.id"],
		small => ["$alias.small"],
		number => ["$alias.n"],
		time => ["$alias.at"]
	};
}

# A layout that is not known until a row of the scope is.
sub computed_layout
{
	my ($scope) = @_;
	my $case = 'CASE WHEN ' . column($scope, 'number') . " < 4 THEN 'classic'%s ELSE 'default' END";
	return pick(sprintf($case, '::snowflake_layout'),
		'(' . sprintf($case, '') . ')::snowflake_layout');
}

# The arguments of a function that reads an ID.  Now and then the layout is wrong.
sub id_arguments
{
	my ($scope) = @_;
	return column($scope, 'id') . ', ' . computed_layout($outer_row // $scope)
	  if chance($outer_row ? 0.2 : 0.02);
	return column($scope, 'id') . pick('', '', ", 'default'") if chance(0.8);
	return column($scope, 'small') . ", 'js'" if chance(0.96);
	$misreads = 1;
	return column($scope, 'small') . pick('', ", 'default'");
}

sub time_of
{
	my ($scope) = @_;
	return column($scope, 'time') if chance(0.35);
	return sprintf pick(('snowflake_timestamp(%s)') x 3, '(snowflake_decode(%s)).generated_at'),
	  id_arguments($scope);
}

sub number_of
{
	my ($scope) = @_;
	return column($scope, 'number') if chance(0.8);
	return 'snowflake_' . pick(qw(shard sequence)) . '(' . id_arguments($scope) . ')';
}

# On, or just beside, a time that the tables hold.
sub moment
{
	return sprintf q{'2026-03-0%d %s:00:00.%s'}, 1 + rand 3, pick('00', '12'),
	  pick(qw(0 0 0 001 001 0005 002));
}

sub parameter
{
	my ($value) = @_;
	push @parameters, $value;
	return '$' . @parameters . ($value =~ /(::\S+)$/)[0];
}

sub fixed_time
{
	return weighted(
		12 => sub { moment() . '::timestamptz' },
		4 => sub { parameter(pick((moment()) x 5, 'NULL') . '::timestamptz') },
		2 => sub { moment() . pick('::date', '::timestamp') },
		2 => sub { 'now() - (now() - ' . moment() . ')' },
		1 => sub { '(SELECT max(at) FROM lookup WHERE n < ' . int(rand 8) . ')' },
		1 => sub { pick('NULL', "'infinity'", "'-infinity'", "'2020-01-01'") . '::timestamptz' });
}

# A condition on the time in $own.  Its limits come from $other, if that is given.
sub time_condition
{
	my ($own, $other) = @_;
	my $time = time_of($own);
	my $limit = sub { $other && chance(0.85) ? time_of($other) : fixed_time() };
	my $inequality = sub { pick(qw(< <= > >=)) };
	my $range =
	  sub { "$time BETWEEN " . pick('', '', 'SYMMETRIC ') . $limit->() . ' AND ' . $limit->() };
	my $id = sub {
		pick($other ? column($other, 'id') : (),
			0, 'NULL::bigint', 'ids.snowflake_encode(' . moment() . ', ' . pick(0, 3) . ', 1)');
	};

	return weighted(
		4 => sub { "$time " . $inequality->() . ' ' . $limit->() },
		1 => sub { $limit->() . ' ' . $inequality->() . " $time" },
		4 => sub { "$time = " . $limit->() },
		3 => $range,
		1 => sub { '(' . $range->() . ' OR ' . $range->() . ')' },
		2 => sub {
			"$time IN (" . join(', ', map { $limit->() } 0 .. rand 4) . ')';
		},
		1 => sub {
			"$time "
			  . pick('= ANY', '= ANY', '< ANY', '>= ALL')
			  . ' (ARRAY['
			  . join(', ', map { pick(moment(), moment(), 'NULL') } 1 .. rand 4) . ']::'
			  . pick(qw(timestamptz date)) . '[])';
		},
		3 => sub {
			my $key = $time =~ /[(](\w+[.]\w+)/ ? $1 : column($own, 'id');
			my @sides = (
				"($time, " . pick($key, $key, number_of($own)) . ')',
				'(' . $limit->() . ', ' . $id->() . ')');
			join ' ' . $inequality->() . ' ', chance(0.8) ? @sides : reverse @sides;
		},
		1 => sub { "$time " . pick('IS NULL', 'IS NOT NULL', '<> ' . fixed_time()) },
		1 => sub {
			'snowflake_between(' . column($own, 'id') . ', ' . $limit->() . ', ' . $limit->() . ')';
		});
}

# Its bound is null, so an OR with it folds to the other arm.
sub never
{
	my ($scope) = @_;
	return time_of($scope) . " < '2000-01-01'";
}

sub sublink
{
	my ($scope) = @_;
	my ($from, $inner) = from_item(1, $scope);
	my $link = column($inner, 'number') . ' = ' . column($scope, 'number');
	my $where = condition($inner, 1);

	return weighted(
		4 => sub { pick('', '', 'NOT ') . "EXISTS (SELECT FROM $from WHERE $link AND $where)" },
		2 => sub {
			pick('', 'NOT ')
			  . "EXISTS (SELECT FROM $from WHERE "
			  . time_condition($inner, $scope) . ')';
		},
		3 => sub {
			time_of($scope)
			  . pick(' ', ' ', ' NOT ')
			  . 'IN (SELECT '
			  . time_of($inner)
			  . " FROM $from WHERE $where)";
		},
		1 => sub {
			time_of($scope)
			  . ' >= (SELECT '
			  . pick(qw(min max)) . '('
			  . time_of($inner)
			  . ") FROM $from WHERE $link)";
		});
}

sub condition
{
	my ($scope, $depth) = @_;
	my $part = sub { condition($scope, $depth - 1) };

	return weighted(
		8 => sub { time_condition($scope) },
		1 => sub { column($scope, 'id') . ' IS NOT NULL' },
		2 => sub { number_of($scope) . pick(' = ', ' = ', ' < ') . int rand 6 },
		$depth < 1 ? ()
		: ( 4 => sub { $part->() . ' AND ' . $part->() },
			3 => sub { '(' . $part->() . ' OR ' . $part->() . ')' },
			1 => sub { '(' . never($scope) . ' OR ' . $part->() . ')' },
			1 => sub { 'NOT (' . $part->() . ')' },
			1 => sub { time_condition($scope, $scope) }),
		$depth < 1 || $tables_left < 1 ? ()
		: ( 3 => sub { sublink($scope) },
			1 => sub { '(' . sublink($scope) . ' OR ' . $part->() . ')' }));
}

sub table
{
	my ($name) = @_;
	my $alias = 't' . ++$aliases;
	$tables_left--;
	return (($name // pick(@SOURCES)) . " $alias", scope_of($alias));
}

sub decode
{
	my ($scope) = @_;
	my $alias = 'd' . ++$aliases;
	return (
		'snowflake_decode(' . id_arguments($scope) . ") $alias",
		{
			time => [ ("$alias.generated_at") x 3 ],
			number => [ "$alias.shard", "$alias.sequence" ]
		});
}

sub sort_key
{
	my ($expression, $direction) = @_;
	return "$expression " . ($direction && chance(0.85) ? $direction : direction());
}

sub direction
{
	return pick(('ASC', 'DESC') x 3, 'DESC NULLS LAST', 'ASC NULLS FIRST');
}

# Returns an ORDER BY clause, and the expressions in it.
sub ordering
{
	my ($scope) = @_;
	my $time = time_of($scope);
	my $id = $time =~ /[(](\w+[.]\w+)/ ? $1 : column($scope, 'id');
	my $n = column($scope, 'number');
	my @keys = @{
		pick(
			[$time],
			[$time],
			[ $time, $id ],
			[ $time, $n ],
			[ $n, $time ],
			[ $n, $time, $id ],
			[ $time, $id, $n ])
	};
	my $direction = direction();

	return ('ORDER BY ' . join(', ', map { sort_key($_, $direction) } @keys), @keys);
}

sub with_ties
{
	my ($scope) = @_;
	return (ordering($scope))[0] . ' FETCH FIRST ' . (1 + int rand 9) . ' ROWS WITH TIES';
}

# A SELECT with the columns of a table.  It may refer to $outer, if that is given.
sub table_like
{
	my ($depth, $outer) = @_;
	my ($from, $scope) = from_item($depth, $outer);
	my @conditions = (
		chance(0.5) ? condition($scope, 1) : 'true',
		$outer && chance(0.6) ? time_condition($scope, $outer) : ());
	my $shown = $outer && chance(0.3) ? $outer : $scope;

	return (
		sprintf(
			'SELECT %s::bigint AS id, %s AS small, %s AS n, %s AS at FROM %s WHERE %s',
			column($scope, 'id'), column($scope, 'small'), number_of($scope),
			time_of($shown), $from, join ' AND ',
			@conditions),
		$scope);
}

sub subquery
{
	my ($depth, $outer) = @_;
	my $alias = 's' . ++$aliases;
	my ($query, $scope) = table_like($depth - 1, $outer);
	my $former_row = $outer_row;

	$outer_row = $outer;
	$query .= weighted(
		4 => sub { '' },
		1 => sub { pick(' OFFSET 0', ' GROUP BY 1, 2, 3, 4') },
		2 => sub { ' ' . with_ties($scope) },
		$tables_left < 1 ? () : (3 => sub { ' UNION ALL ' . (table_like(0, $outer))[0] }));
	$outer_row = $former_row;
	return (($outer ? 'LATERAL ' : '') . "($query) $alias", scope_of($alias));
}

sub join_condition
{
	my @scopes = @_;
	my ($one, $other) = shuffle @scopes;
	my $equality = number_of($one) . ' = ' . number_of($other);

	return weighted(
		3 => sub { $equality },
		4 => sub { time_condition($one, $other) },
		1 => sub {
			'('
			  . never($one) . ' OR '
			  . join(' = ', shuffle map { column($_, 'id') } $one, $other) . ')';
		},
		2 => sub { "$equality AND " . time_condition($one, $other) },
		2 => sub { "$equality AND " . condition($one, 1) });
}

# A decode that reads a column from outside its own join.
sub decode_with_lookup
{
	my ($outer) = @_;
	my ($decode, $fields) = decode($outer);
	my ($table, $scope) = table(pick(qw(lookup lookup indexed ranged)));
	my $on = pick("$scope->{number}[0] = " . column($fields, 'number'),
		"$scope->{time}[0] = $fields->{time}[0]");

	return ("($decode " . pick('JOIN', 'JOIN', 'LEFT JOIN') . " $table ON $on)",
		merged($fields, $fields, $scope));
}

sub joined
{
	my ($depth, $outer) = @_;
	my ($first, $scope) = from_item($depth - 1, $outer);
	my $type = pick('JOIN', 'JOIN', 'LEFT JOIN', 'LEFT JOIN', 'RIGHT JOIN', 'FULL JOIN');
	my $lateral = $type !~ /RIGHT|FULL/;

	if ($lateral && ($tables_left < 1 || chance(0.45)))
	{
		my ($item, $fields) =
		  $tables_left > 0 && chance(0.5) ? decode_with_lookup($scope) : decode($scope);
		my $both = merged($scope, $fields);
		return ("($first $type $item ON " . (chance(0.7) ? 'true' : condition($both, 0)) . ')',
			$both);
	}
	return ($first, $scope) if $tables_left < 1;

	# A full join needs an equality that can be hashed or merged.
	my ($item, $other) = from_item($depth - 1, $lateral && chance(0.4) ? $scope : undef);
	my $on =
	  $type eq 'FULL JOIN'
	  ? join(' = ', map { 'snowflake_timestamp(' . column($_, 'id') . ')' } $scope, $other)
	  . pick('', ' AND ' . time_condition($other))
	  : join_condition($scope, $other);
	return ("($first $type $item ON $on)", merged($scope, $other));
}

# Returns its text and its scope.
sub from_item
{
	my ($depth, $outer) = @_;
	return table() if $depth < 1;
	return weighted(
		3 => sub { table() },
		2 => sub { subquery($depth, $outer) },
		5 => sub { joined($depth, $outer) });
}

sub select_statement
{
	my ($from, $scope) = from_item(pick(0, 0, 1, 1, 2, 2, 3));
	my $body = "FROM $from" . (chance(0.7) ? ' WHERE ' . condition($scope, 2) : '');
	my $time = time_of($scope);
	my $columns =
	  sub { join ', ', $time, column($scope, 'id'), column($scope, 'time'), number_of($scope) };

	return weighted(
		6 => sub { 'SELECT ' . $columns->() . " $body" },
		1 => sub { 'SELECT ' . column($scope, 'number') . " $body" },
		1 => sub { "SELECT $time, " . sublink($scope) . " $body" },
		1 => sub { 'SELECT ' . $columns->() . " $body " . with_ties($scope) },
		2 => sub {
			"SELECT min($time), max("
			  . pick($time, time_of($scope), column($scope, 'id'))
			  . ") $body";
		},
		1 => sub { "SELECT $time, count(*) $body GROUP BY " . pick('1', "ROLLUP ($time)") },
		1 => sub { "SELECT $time, rank() OVER (" . (ordering($scope))[0] . ") $body" },
		4 => sub {
			my ($order, @keys) = ordering($scope);
			my $limit = pick('', ' LIMIT 3', ' LIMIT 10', ' LIMIT 5 OFFSET 2');
			return (
				'SELECT '
				  . pick('', '', '', 'DISTINCT ')
				  . join(', ', @keys)
				  . " $body $order$limit",
				'ordered');
		});
}

# Only its sort key may refer to the outer row, or its scan could not be parallel.
sub lateral_top_rows
{
	my ($outer, $row) = table('lookup');
	my ($table, $scope) = table(pick(qw(keyed indexed ranged)));
	my $where = chance(0.5) ? condition($scope, 0) : 'true';
	my $time = "snowflake_timestamp($scope->{id}[0], "
	  . pick("'default'", (computed_layout($row)) x 2) . ')';

	return
		"SELECT $row->{number}[0], top.* FROM $outer, LATERAL (SELECT $time FROM $table"
	  . " WHERE $where AND length(md5($scope->{id}[0]::text)) > 0 ORDER BY 1 "
	  . direction()
	  . " LIMIT 20) top"
	  . " WHERE $row->{number}[0] IN (3, 4)";
}

sub change_statement
{
	my ($name) = @_;
	my ($target, $scope) = table($name);
	my ($from, $other) = chance(0.4) ? from_item(1) : ();
	my $where = 'WHERE ' . ($from ? join_condition($scope, $other) : condition($scope, 2));
	$where .=
		" AND $scope->{id}[0] "
	  . pick('=', '>=')
	  . " (SELECT max(id) FROM $name WHERE n < "
	  . int(rand 8) . ')'
	  if chance(0.4);
	$where .= " AND snowflake_timestamp($scope->{id}[0]) >= " . moment() . '::date' if chance(0.3);
	my $returning = "RETURNING $scope->{id}[0], " . time_of($scope);

	return weighted(
		3 =>
		  sub { "UPDATE $target SET n = 0 " . ($from ? "FROM $from" : '') . " $where $returning" },
		3 => sub { "DELETE FROM $target " . ($from ? "USING $from" : '') . " $where $returning" },
		1 => sub {
			"SELECT $scope->{id}[0] FROM "
			  . join(', ', $target, $from // ())
			  . " $where FOR UPDATE OF "
			  . (split ' ', $target)[1];
		},

		# This fails with a duplicate or null key if it finds any row.
		1 => sub {
			"INSERT INTO keyed (id) SELECT $scope->{id}[0] FROM "
			  . join(', ', $target, $from // ())
			  . " $where";
		});
}

# Given true, it draws mostly changes.  Returns a hash: "sql" to run, "prepare" to run before it, "ordered" if the
# order of its rows counts, "misreads" if it reads with a wrong layout,
# "parallel" if it wants workers, and "contested" if another transaction is to
# update that table meanwhile.
sub random_statement
{
	my ($mostly_changes) = @_;
	($aliases, $tables_left, $misreads, @parameters) = (0, 3, 0);
	my %statement = weighted(
		84 => sub { my ($sql, $ordered) = select_statement(); (sql => $sql, ordered => $ordered) },
		($mostly_changes ? 200 : 10) =>
		  sub { sql => change_statement(pick(@TABLES, qw(feed mixed))) },
		5 => sub {
			my $table = pick(qw(keyed fenced dealt dealt));
			(sql => change_statement($table), contested => $table);
		},
		1 => sub { sql => lateral_top_rows(), parallel => 1 });

	$statement{misreads} = $misreads;
	return \%statement if !@parameters;

	return {
		%statement,
		prepare => 'PREPARE random ('
		  . join(', ', ('timestamptz') x @parameters)
		  . ") AS $statement{sql}",
		sql => 'EXECUTE random (' . join(', ', @parameters) . ')'
	};
}

# The tables are small, so it takes these to get the plans that large ones would.
sub random_settings
{
	my ($statement) = @_;
	my %odds = (
		seqscan => 0.6,
		bitmapscan => 0.3,
		indexscan => 0.1,
		indexonlyscan => 0.1,
		hashjoin => 0.5,
		mergejoin => 0.5,
		nestloop => 0.1,
		material => 0.4,
		memoize => 0.1,
		sort => 0.4,
		incremental_sort => 0.1,
		hashagg => 0.2,
		partition_pruning => 0.1);
	my @settings = map { "enable_$_ = off" } grep { chance($odds{$_}) } sort keys %odds;

	push @settings, map { "enable_partitionwise_$_ = on" } qw(join aggregate) if chance(0.3);
	push @settings, 'plan_cache_mode = force_generic_plan' if chance(0.7);
	push @settings, map { "${_}_collapse_limit = 1" } qw(join from) if chance(0.15);
	push @settings, 'parallel_leader_participation = off',
	  map { "$_ = 0" }
	  qw(parallel_setup_cost parallel_tuple_cost min_parallel_table_scan_size min_parallel_index_scan_size)
	  if $statement->{parallel} || chance(0.01);
	return @settings;
}

1;
