#!/usr/bin/perl
# META.json against version 1 of the PGXN Meta Spec, and against the tree.
use strict;
use warnings;

use JSON::PP;
use PostgreSQL::Test::Utils qw(slurp_file);
use Test::More;

my $meta = decode_json(slurp_file('META.json'));
my ($version) = slurp_file('snowflake_id.control') =~ /^default_version = '(.*)'/m;

# PGXN wants three numbers, so PostgreSQL's own "14" or our "1.1" will not do.
my $SEMVER = qr/(?:0|[1-9]\d*) (?:[.](?:0|[1-9]\d*)){2}/x;
my $BOUND = qr/(?:[<>]=?|[=!]=)? \s* $SEMVER/x;

# The specification forbids any other key, unless it begins with "x_".
sub has_keys
{
	my ($name, $map, $required, $optional) = @_;
	my %known = map { $_ => 1 } @{$required}, @{$optional};

	is_deeply([ grep { !length $map->{$_} } @{$required} ], [], "$name lacks no key");
	return is_deeply([ grep { !$known{$_} && !/^x_/i } keys %{$map} ], [],
		'and has no unknown one');
}

subtest 'the distribution' => sub {
	has_keys(
		'it', $meta,
		[qw(abstract license maintainer meta-spec name provides version)],
		[qw(description generated_by no_index prereqs release_status resources tags)]);
	has_keys('meta-spec', $meta->{'meta-spec'}, ['version'], ['url']);
	is($meta->{'meta-spec'}{version}, '1.0.0', "the one version that PGXN's validator knows");
	is($meta->{name}, 'snowflake_id', 'the name is that of the archive');
	like($meta->{version}, qr/\A$SEMVER\z/, 'the version has three numbers');
	is($meta->{version}, "$version.0", 'and agrees with the control file');
	is($meta->{license}, 'postgresql', 'the licence is spelt as in the specification');
	like($_, qr{\A[^/\\[:cntrl:]]{2,255}\z}, "'$_' is a tag") for @{ $meta->{tags} };
};

subtest 'the extension' => sub {
	my $provided = $meta->{provides}{snowflake_id};

	has_keys('it', $provided, [qw(file version)], [qw(abstract docfile)]);
	is($provided->{version}, "$version.0", 'its version agrees with the control file');
	ok(-f "./$provided->{$_}", "its $_ is in the tree") for qw(file docfile);
};

subtest 'the prerequisites' => sub {
	has_keys('prereqs', $meta->{prereqs}, ['runtime'], [qw(configure build test develop)]);
	for my $phase (sort keys %{ $meta->{prereqs} })
	{
		my $relations = $meta->{prereqs}{$phase};

		has_keys($phase, $relations, [], [qw(requires recommends suggests conflicts)]);
		like($_, qr/\A(?:0|$BOUND(?:,\s*$BOUND)*)\z/, "$_ is a range of versions")
		  for map { values %{$_} } values %{$relations};
	}
};

done_testing();
