/* The list of subcommands, and all that is derived from their descriptions: --help, the manual page
 * and shell completion. Everything is printed to stdout. */
#ifndef CLTRAIL_HELP_H
#define CLTRAIL_HELP_H

#include "host/cli/cli.h"

struct command {
    const char *name;
    const struct command_help *help;
    int (*run)(int argc, char **argv);
};

/* Null if there is none of that name. */
const struct command *command_find(const char *name);

void help_print_overview(FILE *out);
void help_print_command(const char *name, const struct command_help *help);
void help_print_manual(void);
void help_print_completion(void);

#endif
