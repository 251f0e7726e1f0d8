/* `cltrail info`: what a trace holds, what it lacks, and whether it can be trusted. */
#include "host/cli/inspect/describe.h"
#include "host/cli/inspect/verify.h"
#include "host/reader/inspect.h"

#include <inttypes.h>

#define BLOCK_CHECK_BYTES ((uint64_t)256 << 20)

enum { MAX_UNFINISHED_SHOWN = 8 };

static gboolean as_json, verify_all;

static const GOptionEntry options[] = {
    {"json", 0, 0, G_OPTION_ARG_NONE, &as_json, "print JSON", nullptr},
    {"verify", 0, 0, G_OPTION_ARG_NONE, &verify_all, "check every block and every checksum",
     nullptr},
    {0},
};

const struct command_help help_info = {
    .summary = "say what a trace holds, and what it lacks",
    .operands = "[TRACE]",
    .description = "Lists a trace's processes, devices and kernels, and the launches that were\n"
                   "untraced, truncated or unfinished, with the reasons. It replays some of the\n"
                   "work-groups that have checksums, or all of them for a trace recorded with\n"
                   "--verify, and exits with 1 if any disagrees with the device.",
    .example = "cltrail info cltrail.trace",
    .options = options,
};

static uint32_t probed_sites(const struct cltrail_kernel *kernel)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < kernel->site_count; i++)
        count += kernel->sites[i].probed;
    return count;
}

static void close_launch(void *launch)
{
    cltrail_launch_close(launch);
}

/* The first of each process, since that is the likeliest to have ended it. */
static GPtrArray *first_unfinished(struct cltrail_trace *trace, const struct tally *tally)
{
    GPtrArray *launches = g_ptr_array_new_with_free_func(close_launch);
    uint64_t number = tally->unfinished ? tally->first_unfinished : CLTRAIL_NO_LAUNCH;
    while (number < cltrail_launch_count(trace) && launches->len < MAX_UNFINISHED_SHOWN) {
        const struct cltrail_launch *launch = cli_launch(trace, number++);
        if (launch->status != CLTRAIL_STATUS_UNFINISHED) {
            cltrail_launch_close(launch);
            continue;
        }
        g_ptr_array_add(launches, (void *)launch);
        const struct cltrail_process *process = cltrail_process(trace, launch->process);
        if (cltrail_process_count(trace) > 1)
            number = process->first_launch + process->launch_count;
    }
    return launches;
}

static void set_count(json_t *object, const char *key, uint64_t count)
{
    json_object_set_new(object, key, json_integer((json_int_t)MIN(count, G_MAXINT64)));
}

static void set_text(json_t *object, const char *key, const char *text)
{
    json_object_set_new(object, key, text_json(text));
}

static json_t *add_list(json_t *object, const char *key)
{
    json_object_set_new(object, key, json_array());
    return json_object_get(object, key);
}

static json_t *add_object(json_t *list)
{
    json_array_append_new(list, json_object());
    return json_array_get(list, json_array_size(list) - 1);
}

static void add_texts(json_t *list, const char *const *texts, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        json_array_append_new(list, text_json(texts[i]));
}

static void add_gaps(json_t *list, const GPtrArray *gaps)
{
    for (guint i = 0; i < gaps->len; i++) {
        const struct gap_tally *gap = gaps->pdata[i];
        json_t *object = add_object(list);
        set_text(object, "kernel", gap->kernel);
        set_count(object, "launches", gap->launches);
        set_text(object, "reason", gap->reason);
        set_text(object, "remedy", gap->remedy);
        set_count(object, "first_launch", gap->first_launch);
        json_object_set_new(object, "skipped", json_boolean(gap->skipped));
    }
}

static void fill_kernel(json_t *object, const struct kernel_tally *tally)
{
    const struct cltrail_kernel *kernel = tally->kernel;
    set_text(object, "name", kernel->name);
    set_text(object, "file", kernel->place.file);
    set_count(object, "line", kernel->place.line);
    set_count(object, "launches", tally->launches);
    json_object_set_new(object, "weight", json_real(tally->weight));
    json_object_set_new(object, "work_items", json_real(tally->work_items));
    json_object_set_new(object, "coverage",
                        json_real(tally->groups ? tally->groups_available / tally->groups : 1));
    set_count(object, "sites", kernel->site_count);
    set_count(object, "probed_sites", probed_sites(kernel));
    set_count(object, "probes", kernel->probe_count);
    set_count(object, "recorded_bytes", tally->recorded_bytes);
    set_text(object, "unseen", kernel->unseen);
}

static void fill_process(json_t *object, const struct cltrail_process *process)
{
    set_text(object, "file", process->path);
    set_count(object, "pid", process->pid);
    json_object_set_new(object, "rank",
                        process->rank < 0 ? json_null() : json_integer(process->rank));
    set_text(object, "host", process->host);
    add_texts(add_list(object, "command"), process->command, process->command_count);
    set_text(object, "options", process->options);
    set_text(object, "version", process->version);
    set_count(object, "first_launch", process->first_launch);
    set_count(object, "launches", process->launch_count);
    set_count(object, "api_calls", process->api_calls);
    json_object_set_new(object, "closed_cleanly", json_boolean(process->closed_cleanly));
    set_text(object, "write_error", process->write_error ? g_strerror(process->write_error) : "");
    add_texts(add_list(object, "notes"), process->notes, process->note_count);
    json_t *devices = add_list(object, "devices");
    for (uint32_t i = 0; i < process->device_count; i++) {
        json_t *device = add_object(devices);
        set_text(device, "name", process->devices[i].name);
        set_text(device, "vendor", process->devices[i].vendor);
        set_text(device, "version", process->devices[i].version);
        set_text(device, "driver", process->devices[i].driver);
        set_text(device, "platform", process->devices[i].platform);
    }
}

static void print_json(struct cltrail_trace *trace, const struct tally *tally,
                       const GPtrArray *unfinished)
{
    struct cltrail_health health = cltrail_health(trace);
    json_t *root = json_object();
    set_count(root, "launches", tally->launches);
    set_count(root, "launches_traced", tally->traced);
    set_count(root, "launches_truncated", tally->truncated);
    set_count(root, "launches_unfinished", tally->unfinished);
    set_count(root, "launches_failed", tally->failed);
    json_object_set_new(root, "launches_represented", json_real(tally->weight));
    set_count(root, "groups_checksummed", tally->groups_checksummed);
    set_count(root, "groups_verified", health.groups_verified);
    set_count(root, "verify_mismatches", health.groups_mismatched);
    set_count(root, "api_calls", tally->api_calls);
    json_object_set_new(root, "closed_cleanly", json_boolean(tally->closed_cleanly));
    set_count(root, "damaged_parts", health.damage);
    set_count(root, "bytes", tally->file_bytes);
    add_gaps(add_list(root, "untraced"), tally->untraced);
    add_gaps(add_list(root, "truncated"), tally->truncations);
    json_t *list = add_list(root, "unfinished");
    for (guint i = 0; i < unfinished->len; i++)
        json_array_append_new(list, describe_launch_json(unfinished->pdata[i]));
    list = add_list(root, "kernels");
    for (guint i = 0; i < tally->kernels->len; i++)
        fill_kernel(add_object(list), tally->kernels->pdata[i]);
    list = add_list(root, "processes");
    for (uint32_t i = 0; i < cltrail_process_count(trace); i++)
        fill_process(add_object(list), cltrail_process(trace, i));
    cli_print_json(root);
}

static void print_totals(struct cltrail_trace *trace, const struct tally *tally)
{
    struct cltrail_health health = cltrail_health(trace);
    g_autofree char *size = text_size(tally->file_bytes);
    uint32_t processes = cltrail_process_count(trace);
    printf("Trace      %s, %" PRIu32 " process%s, %s", size, processes, processes == 1 ? "" : "es",
           tally->closed_cleanly ? "closed cleanly" : "NOT closed cleanly");
    if (health.damage)
        printf(", DAMAGED in %" PRIu64 " place%s", health.damage, plural(health.damage));
    g_autofree char *launches = tally_describe_launches(tally);
    printf("\nLaunches   %s\nAPI calls  %" PRIu64 "\n", launches, tally->api_calls);
    g_autofree char *verified = verify_describe(trace, tally);
    if (tally->groups_checksummed)
        printf("Verified   %s\n", verified);
}

static void print_process(const struct cltrail_process *process)
{
    printf("\nProcess %" PRIu32, process->pid);
    if (process->rank >= 0)
        printf(", rank %" PRId32 ",", process->rank);
    text_print(stdout, " on %s:", process->host);
    for (uint32_t i = 0; i < process->command_count; i++)
        text_print(stdout, " %.200s", process->command[i]);
    putchar('\n');
    if (process->launch_count)
        printf("  launches  %" PRIu64 " to %" PRIu64 "\n", process->first_launch,
               process->first_launch + process->launch_count - 1);
    if (*process->options)
        text_print(stdout, "  options   %s\n", process->options);
    for (uint32_t i = 0; i < process->device_count; i++)
        text_print(stdout, "  device    %s (%s, driver %s)\n", process->devices[i].name,
                   process->devices[i].platform, process->devices[i].driver);
    for (uint32_t i = 0; i < process->note_count; i++)
        text_print(stdout, "  note      %s\n", process->notes[i]);
}

static void print_kernels(const GPtrArray *kernels)
{
    int width = (int)strlen("Kernel");
    for (guint i = 0; i < kernels->len; i++) {
        const struct kernel_tally *tally = kernels->pdata[i];
        width = MAX(width, (int)strnlen(tally->kernel->name, 40));
    }
    if (kernels->len)
        printf("\n%-*s  Launches    Work-items  Sites  Probed   Recorded\n", width, "Kernel");
    for (guint i = 0; i < kernels->len; i++) {
        const struct kernel_tally *tally = kernels->pdata[i];
        const struct cltrail_kernel *kernel = tally->kernel;
        g_autofree char *size = text_size(tally->recorded_bytes);
        text_print(stdout, "%-*s  %8" PRIu64 "  %12.0f  %5" PRIu32 "  %6" PRIu32 "  %9s", width,
                   kernel->name, tally->launches, tally->work_items, kernel->site_count,
                   probed_sites(kernel), size);
        if (tally->groups_available < tally->groups)
            printf("  %.3g%% of work-groups", 100 * tally->groups_available / tally->groups);
        if (tally->weight != (double)tally->launches)
            printf("  stands for %.0f launches", tally->weight);
        if (*kernel->unseen)
            text_print(stdout, "  not seen: %s", kernel->unseen);
        putchar('\n');
    }
}

static void print_gaps(const char *title, const GPtrArray *gaps)
{
    if (gaps->len)
        printf("\n%s\n", title);
    for (guint i = 0; i < gaps->len; i++) {
        g_autofree char *text = gap_describe(gaps->pdata[i]);
        text_print(stdout, "  %s\n", text);
    }
}

static void print_text(struct cltrail_trace *trace, const struct tally *tally,
                       const GPtrArray *unfinished)
{
    print_totals(trace, tally);
    for (uint32_t i = 0; i < cltrail_process_count(trace); i++)
        print_process(cltrail_process(trace, i));
    print_kernels(tally->kernels);
    print_gaps("Untraced", tally->untraced);
    print_gaps("Truncated", tally->truncations);
    if (unfinished->len)
        printf("\nUnfinished%s\n",
               unfinished->len < tally->unfinished ? ", the first of them" : "");
    for (guint i = 0; i < unfinished->len; i++)
        describe_launch(stdout, "  ", unfinished->pdata[i]);
}

int command_info(int argc, char **argv)
{
    struct cltrail_trace *trace = cli_parse_and_open(&help_info, argc, argv);
    trace_check_blocks(trace, verify_all ? UINT64_MAX : BLOCK_CHECK_BYTES);
    struct tally tally = tally_trace(trace);
    verify_trace(trace, &tally, verify_all ? VERIFY_ALL : VERIFY_AS_RECORDED);
    GPtrArray *unfinished = first_unfinished(trace, &tally);
    (as_json ? print_json : print_text)(trace, &tally, unfinished);
    g_ptr_array_unref(unfinished);
    tally_release(&tally);
    return cli_close(trace, EXIT_SUCCESS);
}
