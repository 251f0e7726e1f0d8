/* Picks the subcommand. */
#include "host/cli/help.h"

#include <errno.h>

static int dispatch(int argc, char **argv)
{
    const char *word = argv[1];
    bool wants_help = !strcmp(word, "--help") || !strcmp(word, "-h") || !strcmp(word, "help");
    if (wants_help && argc == 2) {
        help_print_overview(stdout);
    } else if (!strcmp(word, "--version")) {
        puts("cltrail " CLTRAIL_VERSION);
    } else if (!strcmp(word, "--print-manual")) {
        help_print_manual();
    } else if (!strcmp(word, "--print-completion")) {
        help_print_completion();
    } else {
        const char *name = wants_help ? argv[2] : word;
        const struct command *command = command_find(name);
        if (!command)
            cli_fail("there is no command \"%s\"; see `cltrail --help`", name);
        if (!wants_help)
            return command->run(argc - 1, argv + 1);
        help_print_command(name, command->help);
    }
    return EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        help_print_overview(stderr);
        return EXIT_TROUBLE;
    }
    int status = dispatch(argc, argv);
    if (fflush(stdout) != 0 || ferror(stdout))
        cli_fail("cannot write the output: %s", g_strerror(errno));
    return status;
}
