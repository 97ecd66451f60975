/*
 * main.c
 *		The command line of snowflake_convert_online.
 */
#include "commands.h"

#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

Options options = {.old.name = "old", .new.name = "new", .timeout = 30};

static const char help[] = PROGRAM
	" gives a database's keys Snowflake IDs with no long lock.\n"
	"It converts an empty copy, and fills that by logical replication.\n"
	"\n"
	"Usage:\n"
	"  " PROGRAM " COMMAND --old CONNINFO --new CONNINFO [OPTION]...\n"
	"\n"
	"Commands, each of which can be run again after a failure:\n"
	"  prepare   check both databases, make the converted copy, and fill it\n"
	"  status    show how far the copy has come\n"
	"  cut-over  close the old database, and open the new one\n"
	"  abort     remove the replication, and leave the old database open\n"
	"\n"
	"Options:\n"
	"  --old CONNINFO     the database to convert, as a superuser\n"
	"  --new CONNINFO     an empty database, as a superuser\n"
	"  --shard N          prepare: the shard to mint (default: the local shard)\n"
	"  --layout L         prepare: the layout to mint\n"
	"  --schema S         prepare: a schema to convert; may be repeated (default: public)\n"
	"  --table NAME       prepare: convert only this table's key; may be repeated\n"
	"  --plain FILE       prepare: install the plain edition from this file\n"
	"  --timeout SECONDS  cut-over: the longest that the old database stays closed (default: 30)\n"
	"  --help             show this help\n"
	"  --version          show the version\n";

static const struct option long_options[] = {
	{"old", required_argument, NULL, 'o'},
	{"new", required_argument, NULL, 'n'},
	{"shard", required_argument, NULL, 's'},
	{"layout", required_argument, NULL, 'l'},
	{"schema", required_argument, NULL, 'c'},
	{"table", required_argument, NULL, 'b'},
	{"plain", required_argument, NULL, 'p'},
	{"timeout", required_argument, NULL, 't'},
	{"help", no_argument, NULL, 'h'},
	{"version", no_argument, NULL, 'V'},
	{NULL, 0, NULL, 0},
};

static const struct Command
{
	const char *name;
	void (*run)(void);
	const char *takes; /* its options, as letters from long_options */
} commands[] = {
	{"prepare", command_prepare, "onslcbp"},
	{"status", command_status, "on"},
	{"cut-over", command_cut_over, "ont"},
	{"abort", command_abort, "on"},
	{NULL, NULL, "onslcbpt"},
};

static int
parse_number(const char *option, const char *text, int lowest, int highest)
{
	char *end;
	long  number = strtol(text, &end, 10);

	if (end == text || end[strspn(end, " \t")] != '\0' || number < lowest ||
		number > highest)
		fail("--%s must be a whole number from %d to %d", option, lowest,
			 highest);
	return (int) number;
}

static char *
read_file(const char *path)
{
	FILE  *file = fopen(path, "r");
	char  *text = NULL;
	size_t room = 0;

	errno = file == NULL ? errno : 0;
	if (file == NULL || getdelim(&text, &room, '\0', file) < 0)
		fail("cannot read \"%s\": %s", path,
			 errno != 0 ? strerror(errno) : "it is empty");
	fclose(file);
	return text;
}

static void
take_option(int letter)
{
	static int schema_count = 0;
	static int table_count = 0;

	switch (letter)
	{
		case 'o':
			options.old.conninfo = optarg;
			break;
		case 'n':
			options.new.conninfo = optarg;
			break;
		case 's':
			parse_number("shard", optarg, 0, INT_MAX);
			options.shard = optarg;
			break;
		case 'l':
			options.layout = optarg;
			break;
		case 'c':
			options.schemas[schema_count++] = optarg;
			break;
		case 'b':
			options.tables[table_count++] = optarg;
			break;
		case 'p':
			options.plain_script = read_file(optarg);
			break;
		case 't':
			options.timeout = parse_number("timeout", optarg, 1, 86400);
			break;
		case 'h':
			fputs(help, stdout);
			exit(EXIT_SUCCESS);
		default:
			puts(PROGRAM " " EXTVERSION);
			exit(EXIT_SUCCESS);
	}
}

/* No message repeats a stray argument, because it may hold a password. */
int
main(int argc, char **argv)
{
	const struct Command *command = commands;
	int					  letter;
	int					  index;

	setvbuf(stdout, NULL, _IOLBF, 0);
	options.schemas = calloc(argc, sizeof(*options.schemas));
	options.tables = calloc(argc, sizeof(*options.tables));
	while (command->name != NULL &&
		   (argc < 2 || strcmp(command->name, argv[1]) != 0))
		command++;
	optind = command->name != NULL ? 2 : 1;
	opterr = 0;
	while ((letter = getopt_long(argc, argv, "", long_options, &index)) != -1)
	{
		if (letter == '?')
			fail("an option is unknown, or lacks its value; see --help");
		if (strchr(command->takes, letter) == NULL && letter != 'h' &&
			letter != 'V')
			fail("%s does not take --%s", command->name,
				 long_options[index].name);
		take_option(letter);
	}

	if (command->name == NULL)
		fail("begin with prepare, status, cut-over or abort; see --help");
	if (optind < argc)
		fail("too many arguments; put each connection string in quotes");
	if (options.old.conninfo == NULL || options.new.conninfo == NULL ||
		*options.old.conninfo == '\0' || *options.new.conninfo == '\0')
		fail("both --old and --new must name a database");
	check_conninfo(&options.old);
	check_conninfo(&options.new);

	catch_signals(clean_up);
	command->run();
	return EXIT_SUCCESS;
}
