#include <stddef.h>
#include <string.h>

#include "commands.h"

static const struct command {
	const char *name;
	int (*run)(int argc, char **argv);
} commands[] = {
	{ NULL, NULL },
};

int main(int argc, char **argv)
{
	for (const struct command *command = commands; argc > 1 && command->name; command++) {
		if (strcmp(argv[1], command->name) == 0)
			return command->run(argc - 1, argv + 1);
	}
	return 2;
}
