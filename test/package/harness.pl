#!/usr/bin/perl
# What the make targets do to the machine that they run on.
use strict;
use warnings;

use IPC::Run qw(run start);
use PostgreSQL::Test::Utils qw(append_to_file slurp_file);
use Test::More;

my $mocks = PostgreSQL::Test::Utils::tempdir();

# This sudo runs nothing.  It only records what it was asked, and its input.
append_to_file("$mocks/sudo",
	qq{#!/bin/sh\necho "\$*" >>$mocks/calls\n[ "\$1" != install ] || cat >>$mocks/calls\n});
append_to_file("$mocks/apt-get", "#!/bin/sh\nexit 1\n");
chmod 0755, "$mocks/sudo", "$mocks/apt-get";
local $ENV{PATH} = "$mocks:$ENV{PATH}";

# With an answer, it is typed at a terminal.  Returns the output and the calls.
sub install
{
	my ($answer) = @_;
	my $command = q{bash -ec '. test/lib/packages.sh; need no-such-program:its-package'};
	my $output;

	unlink "$mocks/calls";
	append_to_file("$mocks/calls", '');
	run defined $answer ? [ qw(script -qec), $command, '/dev/null' ] : [ qw(sh -c), $command ],
	  '<', \($answer // ''), '>&', \$output;
	return ($output, slurp_file("$mocks/calls"));
}

subtest 'installing packages' => sub {
	my ($output, $calls) = install();
	like($output, qr/\A\s*== Installing system packages its-package/, 'says so, without asking');
	like(
		$calls,
		qr/createcluster[.]d .* create_main_cluster[ ]=[ ]false .* its-package .* rm[ ]-f[ ]\S+createcluster[.]d/sx,
		'and holds back the system cluster meanwhile');

	like((install($_))[1], qr/install .* its-package/, 'at a terminal, a yes goes ahead')
	  for "y\n", " Yes \n";
	for my $answer ("n\n", "\n")
	{
		($output, $calls) = install($answer);
		like($output, qr/Install system packages its-package[?]/, 'it asks');
		is($calls, '', 'and anything else changes nothing');
	}
};

subtest 'leftover servers' => sub {
	my %process;
	for my $name (qw(server stranger))
	{
		my $directory = $name eq 'server' ? "$mocks/server" : '/';
		my $output = '';

		mkdir "$mocks/$name";
		$process{$name} = start [
			$^X,
			'-e',
			'$| = 1; $SIG{$_} = sub { print @_; exit } for qw(QUIT TERM); chdir shift; print "$$\n"; sleep 60',
			$directory
		  ],
		  '>', \$output;
		$process{$name}->pump while $output !~ /\n/;
		append_to_file("$mocks/$name/postmaster.pid", $output);
		$process{$name} = [ $process{$name}, \$output ];
	}
	run [ qw(bash -ec), ". test/lib/scratch.sh; stop_servers_in $mocks" ];
	$process{stranger}[0]->signal('TERM');
	$_->[0]->finish for values %process;
	like(${ $process{server}[1] }, qr/QUIT/, 'are stopped');
	like(${ $process{stranger}[1] }, qr/\nTERM/, 'but not another process with the number');
};

done_testing();
