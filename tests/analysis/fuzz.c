#include "tests/analysis/fuzz.h"

#include "host/export/export.h"
#include "host/report/cache_view.h"
#include "host/report/check_view.h"
#include "host/report/diff_view.h"
#include "host/report/report.h"

/* The time of the analyses that take every event rightly grows with these. */
enum { MOST_ITEMS = 1024, MOST_ACCESS_BYTES = 4096 };

static const double budget = 2e5;
static const struct scope scope = {.launch = CLTRAIL_NO_LAUNCH, .group_limit = 2, .threads = 1};

static bool is_small(struct cltrail_trace *trace)
{
    bool small = true;
    for (uint64_t number = 0; number < cltrail_launch_count(trace); number++) {
        const struct cltrail_launch *launch = cltrail_launch_open(trace, number);
        small &= launch->group_items <= MOST_ITEMS;
        for (uint32_t site = 0; launch->kernel && site < launch->kernel->site_count; site++)
            small &= launch->kernel->sites[site].size <= MOST_ACCESS_BYTES;
        cltrail_launch_close(launch);
    }
    return small;
}

static void show_profile(struct cltrail_trace *trace, const struct model *model, bool page)
{
    struct profile *profile = profile_trace(trace, &scope, model, budget);
    struct report report;
    report_init(&report, trace, "trace", profile);
    if (page)
        report_write_html(&report, stdout);
    report_print(&report, true, stdout);
    report_clear(&report);

    struct source_paths *paths = source_paths_new(nullptr);
    export_callgrind(profile, paths, stdout);
    export_lcov(profile, paths, stdout);
    source_paths_free(paths);

    struct diff *diff = diff_profiles(profile, profile);
    struct comparison comparison = {
        .paths = {"old", "new"}, .profiles = {profile, profile}, .diff = diff};
    diff_print(&comparison, true, stdout);
    json_decref(diff_json(&comparison));
    diff_free(diff);
    profile_free(profile);
}

static void show_check(struct cltrail_trace *trace)
{
    struct check *check = check_trace(trace, &scope, true);
    check_print(check, "trace", stdout);
    json_decref(check_json(check, "trace"));
    check_free(check);
}

static void show_cache(struct cltrail_trace *trace)
{
    const struct hierarchy hierarchy = {nullptr, 2, {{256, 2, 32}, {1536, 4, 64}}, false};
    struct locality *locality = locality_simulate(trace, &scope, &hierarchy);
    cache_print(locality, &hierarchy, true, stdout);
    json_decref(cache_json(locality, &hierarchy));
    locality_free(locality);
    export_din(trace, &scope, stdout);
}

void fuzz_analyses(struct cltrail_trace *trace, size_t choice)
{
    static const char *const models[] = {"nvidia", "amd", "cpu"};
    choice %= G_N_ELEMENTS(models) + 2;
    if (choice < G_N_ELEMENTS(models))
        show_profile(trace, model_named(models[choice]), choice == 0);
    else if (is_small(trace))
        (choice == G_N_ELEMENTS(models) ? show_check : show_cache)(trace);
}
