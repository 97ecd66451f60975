# Interleaved measurements, and their report as Markdown and as a chart.
package Race;

use strict;
use warnings;

use List::Util qw(max min pairs shuffle);

sub median
{
	my @values = @_;
	@values = sort { $a <=> $b } @values;
	return ($values[ $#values / 2 ] + $values[ @values / 2 ]) / 2;
}

# Each entrant is a name and code that returns one value for each metric.  A
# round runs them all, in a new order, so that drift hits them alike and none
# always follows the same rival.
sub run
{
	my ($class, %race) = @_;
	my @entrants = pairs @{ $race{entrants} };

	for (1 .. $race{rounds})
	{
		$race{before_round}->() if $race{before_round};
		for my $entrant (shuffle @entrants)
		{
			my ($name, $code) = @{$entrant};
			push @{ $race{samples}{$name} }, [ $code->() ];
		}
	}
	return bless { %race, names => [ map { $_->[0] } @entrants ] }, $class;
}

# The first metric against the first entrant's, round by round.
sub ratios
{
	my ($self, $name) = @_;
	my ($own, $baseline) = @{ $self->{samples} }{ $name, $self->{names}[0] };
	return map { $own->[$_][0] / $baseline->[$_][0] } 0 .. $#{$own};
}

sub summary
{
	my @values = @_;
	my $middle = median(@values);
	my $format = $middle >= 200 ? '%.0f' : $middle >= 10 ? '%.1f' : '%.2f';
	my ($low, $high) = map { sprintf $format, $_ } min(@values), max(@values);
	return sprintf($format, $middle) . ($low eq $high ? '' : " ($low-$high)");
}

sub markdown
{
	my ($self) = @_;
	my @metrics = @{ $self->{metrics} };
	my @rows =
	  ([ '', $metrics[0], 'Ratio', @metrics[ 1 .. $#metrics ] ], [ ('---') x (@metrics + 2) ]);

	for my $name (@{ $self->{names} })
	{
		my @cells;
		for my $metric (0 .. $#metrics)
		{
			push @cells, summary(map { $_->[$metric] } @{ $self->{samples}{$name} });
		}
		push @rows, [ $name, shift @cells, summary($self->ratios($name)), @cells ];
	}
	return
	  "### $self->{title}\n\n" . join('', map { '| ' . join(' | ', @{$_}) . " |\n" } @rows) . "\n";
}

# Bars of the median ratio, shortest first.
sub svg
{
	my ($self, $caption) = @_;
	my %ratio = map { $_ => median($self->ratios($_)) } @{ $self->{names} };
	my $scale = 400 / max values %ratio;
	my ($y, $bars) = (20, '');

	for my $name (sort { $ratio{$a} <=> $ratio{$b} } keys %ratio)
	{
		my $width = $ratio{$name} * $scale;
		$y += 24;
		$bars .= sprintf
		  qq{<text x="310" y="%d" text-anchor="end">%s</text><rect x="320" y="%d" width="%.0f" height="16" fill="%s"/><text x="%.0f" y="%d">%.2f</text>\n},
		  $y + 13, $name, $y, $width, $name =~ /^snowflake_id/ ? '#1f6fb2' : '#a6adb4',
		  326 + $width, $y + 13, $ratio{$name};
	}
	$y += 32;
	return <<"SVG";
<svg xmlns="http://www.w3.org/2000/svg" width="780" height="$y" font-family="sans-serif" font-size="13">
<rect width="780" height="$y" fill="white"/>
<text x="390" y="24" text-anchor="middle" font-weight="bold">$caption</text>
$bars</svg>
SVG
}

1;
