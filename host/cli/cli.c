#include "host/cli/cli.h"

#include "host/cli/help.h"
#include "host/format/options.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <unistd.h>

enum { PROGRESS_DELAY_US = 500000, PROGRESS_PERIOD_US = 100000 };

static GMutex stderr_lock;
static bool progress_shown;
static _Atomic gint64 progress_due;

static void erase_progress(void)
{
    if (progress_shown)
        fputs("\r\033[K", stderr);
    progress_shown = false;
}

static void warn_with(const char *format, va_list arguments)
{
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    g_autofree char *safe = text_safe(message);
    g_mutex_lock(&stderr_lock);
    erase_progress();
    fprintf(stderr, "cltrail: %s\n", safe);
    g_mutex_unlock(&stderr_lock);
}

void cli_warn(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    warn_with(format, arguments);
    va_end(arguments);
}

void cli_fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    warn_with(format, arguments);
    va_end(arguments);
    exit(EXIT_TROUBLE);
}

void cli_progress(const char *activity, uint64_t done, uint64_t total)
{
    gint64 now = g_get_monotonic_time(), due = progress_due;
    gint64 next = now + (due ? PROGRESS_PERIOD_US : PROGRESS_DELAY_US);
    if (now < due || !atomic_compare_exchange_strong(&progress_due, &due, next) || !due ||
        !isatty(STDERR_FILENO))
        return;
    g_mutex_lock(&stderr_lock);
    text_print(stderr, "\r\033[K%s: %.0f%%", activity,
               total ? 100 * (double)done / (double)total : 0);
    progress_shown = true;
    g_mutex_unlock(&stderr_lock);
}

void cli_progress_end(void)
{
    g_mutex_lock(&stderr_lock);
    erase_progress();
    progress_due = 0;
    g_mutex_unlock(&stderr_lock);
}

static void remove_separator(int *argc, char **argv)
{
    for (int i = 1; i < *argc; i++) {
        if (!strcmp(argv[i], "--")) {
            memmove(argv + i, argv + i + 1, (size_t)(*argc - i - 1) * sizeof *argv);
            argv[--*argc] = nullptr;
            return;
        }
    }
}

void cli_parse(const struct command_help *help, int *argc, char ***argv, int least, int most)
{
    const char *name = (*argv)[0];
    gboolean wants_help = FALSE;
    const GOptionEntry common[] = {{"help", 'h', 0, G_OPTION_ARG_NONE, &wants_help, "", nullptr},
                                   {0}};
    g_autoptr(GOptionContext) context = g_option_context_new(nullptr);
    g_option_context_set_help_enabled(context, FALSE);
    g_option_context_set_strict_posix(context, help->runs_command);
    g_option_context_add_main_entries(context, common, nullptr);
    if (help->options)
        g_option_context_add_main_entries(context, help->options, nullptr);

    g_autoptr(GError) error = nullptr;
    if (!g_option_context_parse(context, argc, argv, &error))
        cli_fail("%s; see `cltrail %s --help`", error->message, name);
    if (wants_help) {
        help_print_command(name, help);
        exit(EXIT_SUCCESS);
    }
    /* GLib leaves the separator in if an operand looks like an option. */
    if (!help->runs_command || (*argc > 1 && !strcmp((*argv)[1], "--")))
        remove_separator(argc, *argv);
    if (*argc - 1 < least || *argc - 1 > most)
        cli_fail("too %s operands; usage: cltrail %s [OPTION...] %s",
                 *argc - 1 < least ? "few" : "many", name, help->operands);
}

uint64_t cli_number(const char *flag, const char *text)
{
    guint64 number;
    if (!g_ascii_string_to_unsigned(text, 10, 0, G_MAXINT64, &number, nullptr))
        cli_fail("%s%s takes a whole number, not \"%s\"", *flag == '-' ? "" : "--", flag, text);
    return number;
}

void cli_relay(void *, const char *message)
{
    cli_warn("%s", message);
}

struct cltrail_trace *cli_open(const char *path)
{
    struct cltrail_trace *trace = cltrail_open(path, cli_relay, nullptr);
    if (!trace)
        exit(EXIT_TROUBLE);
    return trace;
}

struct cltrail_trace *cli_parse_and_open(const struct command_help *help, int argc, char **argv)
{
    cli_parse(help, &argc, &argv, 0, 1);
    return cli_open(argc > 1 ? argv[1] : OPTIONS_DEFAULT_OUTPUT);
}

const struct cltrail_launch *cli_launch(struct cltrail_trace *trace, uint64_t number)
{
    const struct cltrail_launch *launch = cltrail_launch_open(trace, number);
    if (!launch)
        cli_fail("out of memory");
    return launch;
}

int cli_close(struct cltrail_trace *trace, int status)
{
    cli_progress_end();
    uint64_t mismatched = cltrail_health(trace).groups_mismatched;
    cltrail_close(trace);
    if (!mismatched)
        return status;
    cli_warn("the replay of %" PRIu64 " work-group%s disagrees with the device, so do not trust "
             "those events. The usual causes are a race or undefined behaviour in the kernel; "
             "`record --record-all` derives nothing",
             mismatched, plural(mismatched));
    return status == EXIT_SUCCESS ? EXIT_FINDINGS : status;
}

bool cli_explain_empty(struct cltrail_trace *trace)
{
    uint64_t count = cltrail_launch_count(trace);
    for (uint64_t number = 0; number < count; number++) {
        const struct cltrail_launch *launch = cli_launch(trace, number);
        bool has_events = launch->kernel && launch->status != CLTRAIL_STATUS_FAILED;
        cltrail_launch_close(launch);
        if (has_events)
            return false;
    }
    if (cltrail_process(trace, 0)->api_only)
        cli_warn("the trace has no kernel events: it was recorded with --trace api");
    else if (!count)
        cli_warn("the trace has no kernel events: no kernel was launched");
    else
        cli_warn("the trace has no kernel events: no launch was traced; `cltrail info` says why");
    return true;
}

void cli_print_json(json_t *document)
{
    if (!document)
        cli_fail("out of memory");
    /* In ASCII, so that no C1 control reaches a terminal. */
    json_dumpf(document, stdout, JSON_INDENT(2) | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15));
    putchar('\n');
    json_decref(document);
}
