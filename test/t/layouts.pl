#!/usr/bin/perl
# Layouts: the manual's examples, and the binary form.
use strict;
use warnings;

use Checks qw(example);
use Plain qw(create_plain);
use Server;
use Test::More;

my $server = Server->create('main');
my $one = $server->session;

is( $server->sql("SELECT shard / 32, shard % 32 FROM snowflake_decode(517815304351786, 'classic')"),
	'3|7', 'datacenter and machine');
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

is( $server->script(example('layouts', 'foreign')),
	"2020-08-12 17:35:29.98+00|1051|0\n2017-01-19 04:15:46+00|4|9",
	'other generators');

subtest 'read-only layouts in binary' => sub {
	my $file = $server->data_dir . '/foreign';
	$one->sql(
		"CREATE TABLE sent AS SELECT format('epoch=2020-02-02, time_bits=%s, shard_bits=%s, sequence_bits=7, tick=%s, low_field=%s',
			bits, bits % 16, tick, low)::snowflake_layout AS layout
		 FROM generate_series(1, 41) bits, unnest('{1us, 10us, 100us, 1ms, 10ms, 100ms, 1s}'::text[]) tick, unnest('{shard, sequence}'::text[]) low;
		 CREATE TABLE received (LIKE sent); COPY sent TO '$file' (FORMAT binary); COPY received FROM '$file' (FORMAT binary)"
	);
	is($one->sql('SELECT count(DISTINCT layout::text) FROM sent JOIN received USING (layout)'),
		574, 'read back');

	# Sonyflake's code, with an unknown tick, and with neither a tick nor a low shard.
	is( $one->attempt(
			"COPY (SELECT x'$_'::bigint) TO '$file' (FORMAT binary); COPY received FROM '$file' (FORMAT binary)"
		),
		'22P03',
		"$_ is refused") for qw(f9482e82d80069f7 81482e82d80069f7);
};

is( $one->sql(
		q{SELECT snowflake_timestamp(38352658567418872, 'classic')::date,
			snowflake_timestamp(100::bigint << 24, 'sonyflake, epoch=2025-01-01')}),
	'2020-04-15|2025-01-01 00:00:01+00',
	"a TSID from tsid-creator's README, and Sonyflake 2");

for my $edition ([ C => $one ], [ plain => create_plain($server, 'plain') ])
{
	my ($name, $session) = @{$edition};
	my $read = sub {
		my $outcome =
		  $session->attempt("SELECT snowflake_timestamp(1593572310593806338, \$\$$_[0]\$\$)");
		return $outcome eq 'ok' ? join ' ', $session->rows, $session->notices : $session->message;
	};

	subtest "$name: layouts as they are pasted" => sub {
		is($read->("epoch=$_, shard_bits=10L, sequence_bits=12"), '2022-11-18 11:50:20.644+00', $_)
		  for '1288834974657L', '1288834974657n', '1_288_834_974_657', '1_288_834_974_657l',
		  '2010/11/04 01:42:54.657';
		is( $read->('epoch=2015/01/01'),
			$read->('default, epoch=1420070400000'),
			'a date with slashes');
		like($read->("epoch=$_"), qr/ISO 8601/, "$_ is refused as a date")
		  for qw(01/02/2015 2015/01-01 31.01.2015 20150131T12), '1 Jan 2015', '';
		like(
			$read->("epoch=$_"),
			qr/DETAIL: +The epoch must be a whole number of Unix milliseconds(?!.*(?:date|ISO))/,
			"$_ is refused as a number")
		  for
		  qw(1288834974657x 1288834974657LL 1288834974657.5 1.288e12 -5 1__2 _1 1_ 0x12c148d03c1),
		  '1 288 834 974 657';
		like($read->('epoch=2_020L'), qr/ambiguous/, 'a year is still no number');
		like(
			$read->('twitter, time_bits=42, shard_bits=10, sequence_bits=12'),
			qr/write time_bits=41/,
			'published widths');
		like($read->("epoch=$_"), qr/epoch of the preset "twitter"/, "$_ with no widths is doubted")
		  for qw(2010-11-04T01:42:54.657Z 1288834974657L);
		unlike($read->($_), qr/WARNING/, "$_ is not")
		  for 'epoch=2015-01-01', 'default, epoch=2010-11-04T01:42:54.657Z',
		  'epoch=1970-01-19 12:00';
	};
}

done_testing();
