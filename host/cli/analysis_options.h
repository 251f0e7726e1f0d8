/* The options and output files that the analysing commands share. */
#ifndef CLTRAIL_CLI_ANALYSIS_OPTIONS_H
#define CLTRAIL_CLI_ANALYSIS_OPTIONS_H

#include "host/analysis/profile.h"
#include "host/cli/cli.h"

extern struct analysis_options {
    char *kernel, *launch, *groups, *threads, *model;
    gboolean json, exact;
} analysis_options;

#define TEXT_OPTION(name, variable, help, value)                                                   \
    {name, 0, 0, G_OPTION_ARG_FILENAME, &(variable), help, value}
#define FLAG_OPTION(name, variable, help)                                                          \
    {name, 0, 0, G_OPTION_ARG_NONE, &(variable), help, nullptr}

#define JSON_OPTION FLAG_OPTION("json", analysis_options.json, "Print JSON")
#define EXACT_OPTION                                                                               \
    FLAG_OPTION("exact", analysis_options.exact, "Count every work-group, however long it takes")
#define MODEL_OPTION                                                                               \
    TEXT_OPTION("model", analysis_options.model, "The device model to count under", MODEL_NAMES)
#define KERNEL_OPTION                                                                              \
    TEXT_OPTION("kernel", analysis_options.kernel, "Only kernels whose names match", "GLOB")
#define LAUNCH_OPTION TEXT_OPTION("launch", analysis_options.launch, "Only this launch", "N")
#define GROUPS_OPTION                                                                              \
    TEXT_OPTION("groups", analysis_options.groups, "Only this many work-groups of a launch", "N")
#define THREADS_OPTION                                                                             \
    TEXT_OPTION("threads", analysis_options.threads, "Use this many threads, not all cores", "N")

/* These exit on a bad value, or if the options select nothing in a trace that has launches. */
struct scope chosen_scope(struct cltrail_trace *trace);
const struct model *chosen_model(void); /* null if none was named */
double chosen_budget(void);

/* For a command whose one operand is TRACE: what cli_parse_and_open does, also giving the path. */
struct cltrail_trace *open_operand(const struct command_help *help, int argc, char **argv,
                                   const char **path);

/* "-" is stdout. Both exit on failure. */
FILE *output_open(const char *path);
void output_close(FILE *out, const char *path);

#endif
