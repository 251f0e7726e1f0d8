/* `cltrail record`: runs a program under the layer, and sums up what was recorded. */
#include "host/cli/inspect/verify.h"
#include "host/cli/launcher/output_directory.h"
#include "host/cli/launcher/setup.h"
#include "host/format/job.h"
#include "host/format/trace_files.h"
#include "host/format/writer_open.h"
#include "host/reader/inspect.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_SUMMARY_LINES = 8, EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 }; /* as a shell's */

#define NO_CALLS                                                                                   \
    "the program made no OpenCL call through the layer. If it does use OpenCL, run "               \
    "`cltrail doctor`"

/* Programs that build from cached binaries show the layer no source. */
static const char *const cache_switches[][2] = {
    {"PYOPENCL_NO_CACHE", "1"},
    {"OPENCV_OPENCL_CACHE_ENABLE", "0"},
};

static gboolean set_variable(const char *flag, const char *value, void *, GError **)
{
    const char *name = !strcmp(flag, "-o") ? "output" : flag + strlen("--");
    if (value && !*value)
        cli_fail("%s needs a value", flag);
#define OPTION_SET(member, long_name, variable, value_name, help)                                  \
    if (!strcmp(name, long_name))                                                                  \
        g_setenv(variable, value ? value : "1", TRUE);
    OPTIONS(OPTION_SET)
    return TRUE;
}

static gboolean quiet;

#define OPTION_ENTRY(member, flag, variable, value_name, help)                                     \
    {flag,                                                                                         \
     offsetof(struct options, member) == offsetof(struct options, output) ? 'o' : 0,               \
     _Generic(value_name, char *: G_OPTION_FLAG_FILENAME, default: G_OPTION_FLAG_NO_ARG),          \
     G_OPTION_ARG_CALLBACK,                                                                        \
     set_variable,                                                                                 \
     help,                                                                                         \
     value_name},

static const GOptionEntry entries[] = {
    OPTIONS(OPTION_ENTRY) /* and one that the layer need not know: */
    {"quiet", 'q', 0, G_OPTION_ARG_NONE, &quiet, "print no summary", nullptr},
    {0},
};

const struct command_help help_record = {
    .summary = "run a program and trace it",
    .operands = "-- COMMAND...",
    .description =
        "Runs COMMAND, and traces every OpenCL process that it starts. An earlier trace\n"
        "in the directory is moved to DIR.1, DIR.2 and so on. Prints a summary to\n"
        "stderr, and exits as COMMAND did.",
    .example = "cltrail record -o blur.trace -- ./blur input.png\n"
               "mpirun -n 4 cltrail record -o run.trace -- ./solver",
    .options = entries,
    .runs_command = true,
};

/* Before anything else, so that a slip of the keyboard does not move the last trace aside. */
static void require_program(const char *name)
{
    g_autofree char *path = g_find_program_in_path(name);
    if (path)
        return;
    bool exists = strchr(name, '/') && g_file_test(name, G_FILE_TEST_EXISTS);
    cli_warn("cannot run %s: %s", name, exists ? "it is not an executable file" : "not found");
    exit(exists ? EXIT_CANNOT_RUN : EXIT_NOT_FOUND);
}

/* Passes on the signals that are sent to us alone; a terminal sends its own to both. Returns the
 * wait status. */
static int run_program(char **command)
{
    static const int handled[] = {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
    sigset_t signals, given_mask;
    sigemptyset(&signals);
    for (size_t i = 0; i < G_N_ELEMENTS(handled); i++)
        sigaddset(&signals, handled[i]);
    sigprocmask(SIG_BLOCK, &signals, &given_mask);
    sighandler_t given_action = signal(SIGCHLD, SIG_DFL);

    pid_t child = fork();
    if (child < 0)
        cli_fail("cannot start %s: %s", command[0], g_strerror(errno));
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL); /* whoever kills us means the program */
        signal(SIGCHLD, given_action);
        sigprocmask(SIG_SETMASK, &given_mask, nullptr);
        execvp(command[0], command);
        int error = errno;
        cli_warn("cannot run %s: %s", command[0], g_strerror(error));
        _exit(error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
    }
    int status = 0;
    while (waitpid(child, &status, WNOHANG) == 0) {
        siginfo_t sender;
        int number = sigwaitinfo(&signals, &sender);
        if (number > 0 && number != SIGCHLD && sender.si_code != SI_KERNEL &&
            sender.si_pid != child)
            kill(child, number);
    }
    return status;
}

static int exit_like(int status)
{
    if (!WIFSIGNALED(status))
        return WEXITSTATUS(status);
    int number = WTERMSIG(status);
    prctl(PR_SET_DUMPABLE, 0); /* a core of ours would replace the program's */
    signal(number, SIG_DFL);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    sigprocmask(SIG_UNBLOCK, &only, nullptr);
    raise(number);
    return 128 + number;
}

/* So that the directory is a trace, which says why it is empty. */
static void write_empty_trace(const struct options *options)
{
    struct trace_writer *writer = trace_writer_open(options);
    trace_write_note(writer, NO_CALLS);
    trace_writer_close(writer);
}

static void print_gaps(const char *state, const GPtrArray *gaps, bool with_skipped, unsigned *lines)
{
    for (guint i = 0; i < gaps->len; i++) {
        const struct gap_tally *gap = gaps->pdata[i];
        g_autofree char *text = gap_describe(gap);
        if ((with_skipped || !gap->skipped) && ++*lines <= MAX_SUMMARY_LINES)
            cli_warn("%s: %s", state, text);
    }
}

static void print_notes(const struct cltrail_trace *trace, unsigned *lines)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (uint32_t i = 0; i < cltrail_process_count(trace); i++) {
        const struct cltrail_process *process = cltrail_process(trace, i);
        for (uint32_t note = 0; note < process->note_count; note++)
            if (g_hash_table_add(seen, (char *)process->notes[note]) &&
                ++*lines <= MAX_SUMMARY_LINES)
                cli_warn("%s", process->notes[note]);
    }
}

/* The rest is left to `info`: it can take much longer than the program did. */
static void print_verdict(struct cltrail_trace *trace, const struct tally *tally)
{
    verify_trace(trace, tally, VERIFY_SOME);
    g_autofree char *verified = verify_describe(trace, tally);
    cli_warn("verified %s", verified);
}

static void print_summary(const struct options *options, const char *name)
{
    struct cltrail_trace *trace = trace_open_rank(options->output, job_rank(), cli_relay, nullptr);
    if (!trace)
        return;
    struct tally tally = tally_trace(trace);
    g_autofree char *rank =
        job_rank() < 0 ? g_strdup("") : g_strdup_printf("rank %d: ", job_rank());
    g_autofree char *launches = tally_describe_launches(&tally);
    g_autofree char *size = text_size(tally.file_bytes);
    cli_warn("%s%s; %" PRIu64 " API call%s; %s in %s", rank, launches, tally.api_calls,
             plural(tally.api_calls), size, name);
    if (options->verify && tally.groups_checksummed)
        print_verdict(trace, &tally);
    unsigned lines = 0;
    /* What the user left out is news only if that was everything: a mistyped --kernel, say. */
    print_gaps("untraced", tally.untraced, !tally.traced && !options->api_only, &lines);
    print_gaps("truncated", tally.truncations, false, &lines);
    print_notes(trace, &lines);
    if (lines > MAX_SUMMARY_LINES)
        cli_warn("and %u more; see `cltrail info`", lines - MAX_SUMMARY_LINES);
    if (tally.unfinished) {
        const struct cltrail_launch *launch = cli_launch(trace, tally.first_unfinished);
        cli_warn("a launch of %s never finished; `cltrail info` shows its arguments, and "
                 "`cltrail check` looks for a fault in it",
                 launch->name);
        cltrail_launch_close(launch);
    }
    tally_release(&tally);
    cltrail_close(trace);
}

static bool has_files(const char *directory)
{
    char **paths = trace_files_find(directory, job_rank());
    bool any = paths && paths[0];
    trace_files_free(paths);
    return any;
}

int command_record(int argc, char **argv)
{
    cli_parse(&help_record, &argc, &argv, 1, INT_MAX);
    argv[argc] = nullptr;
    struct options options;
    char error[512];
    if (!options_from_environment(&options, error, sizeof error))
        cli_fail("%s", error);
    if (options.api_only && (options.verify || options.record_all || options.device_clock))
        cli_warn("--verify, --record-all and --device-clock do nothing under --trace api");
    require_program(argv[1]);
    setup_use_layer();
    setup_use_capable_loader();
    for (size_t i = 0; i < G_N_ELEMENTS(cache_switches) && !options.api_only; i++)
        g_setenv(cache_switches[i][0], cache_switches[i][1], TRUE);

    uint64_t run = job_id() ? job_id() : (uint64_t)g_random_int() << 32 | g_random_int();
    g_autofree char *run_text = g_strdup_printf("%" PRIx64, run);
    g_autofree char *name = g_strdup(options.output);
    g_autofree char *directory = output_directory_prepare(name, run);
    options.output = directory;
    g_setenv(RUN_VARIABLE, run_text, TRUE);
    set_variable("--output", directory, nullptr, nullptr);

    int status = run_program(argv + 1);
    /* Nothing that befalls the summary may change the exit status. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    if (!has_files(directory)) {
        write_empty_trace(&options);
        cli_warn(NO_CALLS);
    } else if (!quiet) {
        print_summary(&options, name);
    }
    return exit_like(status);
}
