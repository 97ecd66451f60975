#!/usr/bin/perl
# Conversion, partitioning and layouts: the manual's examples, and concurrency.
use strict;
use warnings;

use Checks qw(example);
use Server;
use Test::More;

my $server = Server->create('main');
my ($one, $another) = map { $server->session } 1, 2;

sub follow
{
	my ($name) = @_;
	return $server->script(example('adopting', $name));
}

subtest 'converting' => sub {
	my $convert = "SELECT snowflake_convert_column('orders', 'id', 5";
	follow('legacy');
	$one->sql('BEGIN; TABLE orders');
	is($another->attempt("SET lock_timeout = '50ms'; $convert)"), '55P03', 'honours lock_timeout');
	is($another->attempt("SET lock_timeout = '5s'; $convert, dry_run => true)"),
		'ok', 'a dry run does not wait');
	$one->sql('COMMIT');

	follow('convert');
	is($one->sql('INSERT INTO orders DEFAULT VALUES RETURNING snowflake_shard(id)'),
		5, 'the example');
};

subtest 'historic rows' => sub {
	$one->sql(
		"CREATE TABLE history AS
		 SELECT g AS old_key, NULL::bigint AS id, timestamptz '2025-06-01' + (g / 2500) * interval '600 us' AS created_at
		 FROM generate_series(1, 9000) g");
	follow('backfill');
	is( $one->sql(
			"SELECT count(DISTINCT id), bool_and(snowflake_timestamp(id) = date_trunc('milliseconds', created_at)) FROM history"
		),
		'9000|t',
		'get distinct IDs that keep their times');
};

subtest 'partitioning' => sub {
	follow('partition');
	is($one->attempt('INSERT INTO events DEFAULT VALUES'), 'ok', 'the example');

	$one->sql('CREATE TABLE raced (id bigint) PARTITION BY RANGE (id)');
	my $create =
	  "SELECT count(*) FROM snowflake_create_partitions('raced', '2050-01-01', '2050-01-04', '1 day')";
	my $reader = $server->session;
	$reader->sql('BEGIN; LOCK TABLE ONLY raced IN ACCESS SHARE MODE');
	$server->await_wait($_->start($create), 'relation') for $one, $another;
	$reader->sql('COMMIT');
	is_deeply(
		[ map { ($_->finish, $_->rows) } $one, $another ],
		[ 'ok', 3, 'ok', 0 ],
		'of two concurrent calls, one makes the partitions and the other finds them');

	follow('retain');
	is( $one->sql(
			"SELECT now() - min(start_at) BETWEEN '90 days' AND '91 days' FROM snowflake_partitions('events')"
		),
		't',
		'retention drops just the old ones');
};

is($server->script(example('layouts', 'classic')), '3|7', 'datacenter and machine');
is( $server->script(example('layouts', 'custom')),
	'2089-09-06 15:47:35.551+00|4096',
	'a custom layout');

subtest 'a layout in binary' => sub {
	my $file = $server->data_dir . '/layouts';
	$one->sql(
		"CREATE TABLE layouts (layout snowflake_layout);
		 COPY (VALUES ('js'::snowflake_layout), ('epoch=9999-01-01, shard_bits=3, sequence_bits=9'))
		   TO '$file' (FORMAT binary);
		 COPY layouts FROM '$file' (FORMAT binary)");
	is( $one->sql('TABLE layouts'),
		"js\nepoch=9999-01-01T00:00:00.000Z, time_bits=51, shard_bits=3, sequence_bits=9",
		'reads back');
	is( $one->attempt(
			"COPY (SELECT 65535::bigint) TO '$file' (FORMAT binary); COPY layouts FROM '$file' (FORMAT binary)"
		),
		'22P03',
		'and is checked');
};

done_testing();
