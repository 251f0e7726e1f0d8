#include "host/report/report.h"

#include "host/report/words.h"

#include <math.h>
#include <string.h>

static int compare_costs(const void *left, const void *right)
{
    double a = kernel_cost(*(struct kernel_profile *const *)left);
    double b = kernel_cost(*(struct kernel_profile *const *)right);
    return (a < b) - (a > b);
}

void report_init(struct report *report, struct cltrail_trace *trace, const char *path,
                 const struct profile *profile)
{
    *report = (struct report){
        trace, path, profile, timeline_summarize(trace), waste_rank(profile), g_ptr_array_new()};
    g_ptr_array_extend(report->kernels, profile->kernels, nullptr, nullptr);
    g_ptr_array_sort(report->kernels, compare_costs);
}

void report_clear(struct report *report)
{
    timeline_summary_free(report->timeline);
    g_array_unref(report->wastes);
    g_ptr_array_unref(report->kernels);
}

static void add_completeness(GString *text, const struct profile *profile)
{
    bool estimated = false, cut_short = false;
    double events = 0, variance = 0;
    for (guint i = 0; i < profile->kernels->len; i++) {
        const struct kernel_profile *kernel = profile->kernels->pdata[i];
        const struct tally *total = &kernel->tallies->total;
        estimated |= kernel->estimated;
        cut_short |= kernel->cut_short;
        events += total->count;
        variance += pow(kernel_error(kernel, total) * total->count, 2);
    }
    struct words coverage = words_percent(profile_coverage(profile));
    if (!estimated && !cut_short) {
        if (profile->workload->untraced->len)
            g_string_append_printf(text, " These are %s of the run's work-items.", coverage.text);
        else
            g_string_append(text, " Every event is counted.");
        return;
    }
    g_string_append_printf(text, " Figures are scaled up from a sample: coverage %s, ",
                           coverage.text);
    if (cut_short)
        g_string_append(text, "with some work-groups cut short, so totals are lower bounds.");
    else if (isnan(variance))
        g_string_append(text, "too little to give an error.");
    else
        g_string_append_printf(text, "error %s at 95%% confidence.",
                               words_percent(ratio(sqrt(variance), events)).text);
    if (profile->sampled)
        g_string_append(text, " --exact counts all that the trace holds.");
}

char *report_scope(const struct report *report)
{
    const struct profile *profile = report->profile;
    const struct cltrail_device *device = profile->workload->device;
    if (!profile->kernels->len)
        return g_strdup("No launch has events to analyse.");
    double launches = 0, recorded = 0, accesses = 0;
    for (guint i = 0; i < profile->kernels->len; i++) {
        const struct kernel_profile *kernel = profile->kernels->pdata[i];
        launches += kernel->launches - kernel->untraced_launches;
        recorded += (double)kernel->traced_launches;
        accesses += kernel_accesses(kernel);
    }
    GString *text = g_string_new(nullptr);
    g_string_append(text, words_of(launches, "launch", "launches").text);
    if (recorded < round(launches))
        g_string_append_printf(text, " (%s with events)", words_count(recorded).text);
    g_string_append_printf(text, " of %s",
                           words_of(profile->kernels->len, "kernel", "kernels").text);
    if (device && *device->name)
        g_string_append_printf(text, " on %s", device->name);
    g_string_append_printf(text, " made %s.", words_of(accesses, "access", "accesses").text);
    add_completeness(text, profile);
    uint64_t mismatches = cltrail_health(report->trace).groups_mismatched;
    if (mismatches)
        g_string_append_printf(text,
                               " The replay of %s disagrees with the device: see `cltrail "
                               "check`.",
                               words_of((double)mismatches, "work-group", "work-groups").text);
    return g_string_free(text, false);
}

char *report_basis(const struct report *report)
{
    const struct model *model = report->profile->model;
    GString *text = g_string_new(nullptr);
    g_string_append_printf(text, "%s (%u lanes, %u-byte %ss", model->name, model_lanes(model),
                           model_sector_bytes(model), model->sector);
    if (model->banks)
        g_string_append_printf(text, ", %u banks", model->banks);
    g_string_append(text, "), applied to the accesses that the source asks for; these are no "
                          "hardware counters.");
    if (model->banks && device_is_cpu(report->profile->workload->device))
        g_string_append(text, " To tune for this CPU, add `--model cpu`.");
    return g_string_free(text, false);
}

bool report_kernel_time(const struct report *report, const struct kernel_profile *kernel,
                        struct kernel_time *time)
{
    return !kernel->shares_name && report->profile->workload->scope->launch == CLTRAIL_NO_LAUNCH &&
           timeline_kernel_time(report->timeline, kernel->kernel->name, time);
}
