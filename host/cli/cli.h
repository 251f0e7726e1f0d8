/* What the subcommands share: their help, their arguments, opening a trace, and the terminal.
 *
 * host/cli/NAME.c defines `const struct command_help help_NAME` and
 * `int command_NAME(int argc, char **argv)`, whose argv[0] is NAME. commands.h, which the build
 * generates and this header includes, declares both. main reports a failed write to stdout. */
#ifndef CLTRAIL_CLI_H
#define CLTRAIL_CLI_H

#include "cltrail/reader.h"
#include "host/text/text.h"

enum { EXIT_FINDINGS = 1, EXIT_TROUBLE = 2 }; /* trouble: wrong usage or unreadable input */

/* The source of --help, the manual page and shell completion. */
struct command_help {
    const char *summary;     /* one line in lower case, for the list of commands */
    const char *operands;    /* "TRACE", say */
    const char *description; /* sentences, in lines of at most 80 columns */
    const char *example;     /* command lines */
    /* Bound to the command's static variables; null if none. Use G_OPTION_ARG_FILENAME for every
     * string, since it keeps the bytes. An arg_description such as "a|b" is offered to complete. */
    const GOptionEntry *options;
    bool runs_command; /* its first operand ends its options */
};

#include "host/cli/commands.h"

/* Takes the options out of argv, leaving the command's name and its operands. Exits after --help,
 * on a bad option, and unless there are from `least` to `most` operands. */
void cli_parse(const struct command_help *help, int *argc, char ***argv, int least, int most);

/* For a command whose one operand is TRACE: parses as above, and opens it or the default one. */
struct cltrail_trace *cli_parse_and_open(const struct command_help *help, int argc, char **argv);

/* Exits if it cannot be read. Damage and mismatches go to stderr as they are found. */
struct cltrail_trace *cli_open(const char *path);
void cli_relay(void *context, const char *message); /* the cltrail_warn that it uses */

/* cltrail_launch_open of a launch that exists, or cli_fail. */
const struct cltrail_launch *cli_launch(struct cltrail_trace *trace, uint64_t number);

/* Closes the trace, saying how many replays disagreed with the device. Returns `status`, or
 * EXIT_FINDINGS in place of success if any did. */
int cli_close(struct cltrail_trace *trace, int status);

/* If no launch has events, says why on stderr in one plain sentence, and returns true. */
bool cli_explain_empty(struct cltrail_trace *trace);

/* "cltrail: " and a line on stderr, made safe. cli_fail exits with EXIT_TROUBLE. */
void cli_warn(const char *format, ...) G_GNUC_PRINTF(1, 2);
[[noreturn]] void cli_fail(const char *format, ...) G_GNUC_PRINTF(1, 2);

static inline const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

/* An option's value as a whole number, or cli_fail. */
uint64_t cli_number(const char *flag, const char *text);

/* Prints a document to stdout, and releases it. */
void cli_print_json(json_t *document);

/* A progress line, if stderr is a terminal and the work has lasted half a second. Any thread may
 * call it, as often as it likes. */
void cli_progress(const char *activity, uint64_t done, uint64_t total);
void cli_progress_end(void);

#endif
