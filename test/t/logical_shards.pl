#!/usr/bin/perl
# The manual's recipe for logical shards, and for moving one.
use strict;
use warnings;

use Checks qw(example);
use Plain qw(shell);
use Server;
use Test::More;

my $server = Server->create('main', bare => 1);
my $recipe = example('many-servers', 'logical');

for my $name (qw(east west))
{
	$server->sql($_)
	  for "CREATE DATABASE $name", "ALTER DATABASE $name SET snowflake_id.owner = $name";
	$server->sql('CREATE EXTENSION snowflake_id', $name);
}
my ($east, $west) = map { $server->session($_) } qw(east west);
$east->sql(q{SELECT snowflake_grant_shards('east', 0, 15, now())});
is($server->script($recipe, database => 'east', user_id => 42), 42, 'a row is found by its ID');

my ($lookup) = $recipe =~ s/:id/25165824/gr =~ /^(SELECT user_id.*)/m;
my $partitions = sub { scalar(() = $east->sql("EXPLAIN $_[0]") =~ /Scan .*on likes_\d+ /g) };
is($partitions->($lookup), 1, 'in one partition');
is($partitions->($lookup =~ s/ AND .*//r), 16, 'if it repeats the shard');

my $insert = 'INSERT INTO likes SELECT next_snowflake_id(3), 7 FROM generate_series(1, 100)';
$east->sql($insert);
$west->sql($recipe =~ s/\n.*//sr);
shell(
	'cd ' . PostgreSQL::Test::Utils::tempdir() . "\n" . example('many-servers', 'move-shard'),
	OLD => $server->connstr('east'),
	NEW => $server->connstr('west'));

$west->await('SELECT now() > min(valid_from) FROM snowflake_catalog.grants');
is($east->attempt($insert), '55S03', 'the old server mints no more on the shard');
is($east->sql('UPDATE likes SET user_id = 8 WHERE user_id = 7 RETURNING id'),
	'', 'nor changes its rows');
$west->sql($insert);
is($west->sql('SELECT count(*) FROM likes WHERE user_id = 7'),
	200, 'the new one has them, and adds more');
is($west->attempt('INSERT INTO likes TABLE likes'), '23505', 'under their key');

done_testing();
