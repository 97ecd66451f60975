#!/usr/bin/perl
# Layouts: the manual's examples, and the binary form.
use strict;
use warnings;

use Checks qw(example);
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

done_testing();
