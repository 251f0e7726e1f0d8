#include "host/cli/analysis_options.h"

#include "host/format/options.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <sched.h>
#include <string.h>

enum { MAX_THREADS = 256 };

struct analysis_options analysis_options;

static uint32_t usable_cores(void)
{
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (uint32_t)CPU_COUNT(&cores)
                                                           : g_get_num_processors();
}

static uint64_t positive(const char *flag, const char *text)
{
    uint64_t number = cli_number(flag, text);
    if (!number)
        cli_fail("%s must be at least 1", flag);
    return number;
}

static bool selects_any(struct cltrail_trace *trace, const struct scope *scope)
{
    bool found = false;
    for (uint64_t number = 0; !found && number < cltrail_launch_count(trace); number++) {
        const struct cltrail_launch *launch = cltrail_launch_open(trace, number);
        if (launch) {
            found = scope_includes(scope, launch);
            cltrail_launch_close(launch);
        }
    }
    return found;
}

struct scope chosen_scope(struct cltrail_trace *trace)
{
    const struct analysis_options *options = &analysis_options;
    uint64_t threads = options->threads ? positive("--threads", options->threads) : usable_cores();
    struct scope scope = {
        .kernel_glob = options->kernel,
        .launch = options->launch ? cli_number("--launch", options->launch) : CLTRAIL_NO_LAUNCH,
        .group_limit = options->groups ? positive("--groups", options->groups) : UINT64_MAX,
        .threads = (uint32_t)MIN(threads, MAX_THREADS),
        .progress = cli_progress,
    };
    uint64_t launches = cltrail_launch_count(trace);
    if (options->launch && scope.launch >= launches)
        cli_fail("there is no launch %s: the trace has %" PRIu64 ", numbered from 0",
                 options->launch, launches);
    if (options->kernel && launches && !selects_any(trace, &scope))
        cli_fail("no launch matches --kernel '%s'; `cltrail info` lists the kernels",
                 options->kernel);
    return scope;
}

const struct model *chosen_model(void)
{
    const char *name = analysis_options.model;
    const struct model *model = name ? model_named(name) : nullptr;
    if (name && !model)
        cli_fail("--model must be one of " MODEL_NAMES ", not '%s'", name);
    return model;
}

double chosen_budget(void)
{
    return analysis_options.exact ? INFINITY : PROFILE_USUAL_BUDGET;
}

FILE *output_open(const char *path)
{
    FILE *out = strcmp(path, "-") == 0 ? stdout : fopen(path, "we");
    if (!out)
        cli_fail("cannot write %s: %s", path, g_strerror(errno));
    return out;
}

void output_close(FILE *out, const char *path)
{
    if (out == stdout)
        return;
    bool failed = ferror(out);
    if (fclose(out) != 0 || failed)
        cli_fail("cannot write %s: %s", path, g_strerror(errno));
}

struct cltrail_trace *open_operand(const struct command_help *help, int argc, char **argv,
                                   const char **path)
{
    cli_parse(help, &argc, &argv, 0, 1);
    *path = argc > 1 ? argv[1] : OPTIONS_DEFAULT_OUTPUT;
    return cli_open(*path);
}
