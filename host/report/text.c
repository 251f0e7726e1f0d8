/* The report for a terminal: the verdict first, then each kernel, then the timeline. */
#include "host/report/explain.h"
#include "host/report/report.h"
#include "host/report/words.h"

#include <math.h>
#include <string.h>

enum { FINDINGS_SHOWN = 3, KERNELS_SHOWN = 6, SITES_SHOWN = 10 };

static void print_heading(FILE *out, const char *heading)
{
    fputc('\n', out);
    print_style(out, STYLE_BOLD);
    text_print(out, "%s", heading);
    print_style(out, STYLE_PLAIN);
}

static void print_finding(const struct report *report, guint index, bool in_full, FILE *out)
{
    const struct waste *waste = &g_array_index(report->wastes, struct waste, index);
    const struct cltrail_kernel *kernel = waste->kernel->kernel;
    struct explanation explanation = explain_waste(report->profile->model, waste, report->path);
    fprintf(out, "%s%u. ", in_full ? "\n" : "", index + 1);
    print_style(out, STYLE_BAD);
    text_print(out, "%s", words_place(explanation.place).text);
    print_style(out, STYLE_PLAIN);
    text_print(out, " in %s: %s, %s of the kernel's cost\n", kernel->name, explanation.title,
               words_percent(waste->share).text);
    if (in_full) {
        g_autofree char *source = words_source_line(kernel, explanation.place);
        if (*source)
            text_print(out, "     | %s\n", source);
        print_wrapped(out, 3, "", explanation.what);
        print_wrapped(out, 3, "Try:  ", explanation.advice);
        print_style(out, STYLE_FAINT);
        text_print(out, "   More: %s\n", explanation.command);
        print_style(out, STYLE_PLAIN);
    }
    explanation_clear(&explanation);
}

static void print_findings(const struct report *report, bool all, FILE *out)
{
    guint count = report->wastes->len;
    if (!count) {
        print_heading(out, "No site wastes much");
        fputs(" under this model.\n", out);
        return;
    }
    print_heading(out, "Worst sites, by total waste");
    fputc('\n', out);
    guint in_full = all ? count : MIN(count, FINDINGS_SHOWN);
    guint listed = all ? count : MIN(count, 3 * FINDINGS_SHOWN);
    for (guint i = 0; i < listed; i++) {
        if (i == in_full)
            fputc('\n', out);
        print_finding(report, i, i < in_full, out);
    }
    if (in_full < count)
        fprintf(out, "--all explains each of the %u findings.\n", count);
}

static void print_summary(const struct report *report, const struct kernel_profile *kernel,
                          FILE *out)
{
    const struct tally *total = &kernel->tallies->total;
    const struct cltrail_geometry *geometry = &kernel->geometry;
    const char *about = kernel->unique_estimated ? "about " : "";
    struct kernel_time time;
    print_heading(out, kernel->kernel->name);
    text_print(out, " (%s): %s", words_place(kernel->kernel->place).text,
               words_of(kernel->launches, "launch", "launches").text);
    fprintf(out, ", %s%s in groups of %s", kernel->launches > 1 ? "the largest " : "",
            words_sizes(geometry->global_size, geometry->dimensions).text,
            words_sizes(geometry->local_size, geometry->dimensions).text);
    if (kernel->size_left_open)
        fputs(" (the runtime's choice)", out);
    if (report_kernel_time(report, kernel, &time))
        fprintf(out, ", %s%s", words_time(time.total_ns).text,
                time.disturbed ? " (disturbed by tracing)" : "");
    fputc('\n', out);

    g_autofree char *coverage = words_coverage(kernel);
    if (coverage)
        print_wrapped(out, 2, "figures  ", coverage);
    if (*kernel->kernel->unseen)
        print_wrapped(out, 2, "unseen   ", kernel->kernel->unseen);
    fprintf(out, "  memory   %s requested, %s%s distinct; footprint %s; %s flop a byte\n",
            words_bytes(total->bytes).text, about, words_bytes(kernel->unique_bytes).text,
            words_bytes(kernel->footprint_bytes).text,
            words_decimal(ratio(kernel_float_operations(kernel), total->bytes)).text);
    fprintf(out,
            "  balance  %s of %u lanes active; busiest work-item %sx, work-group %sx the mean\n",
            words_decimal(ratio(total->count, total->requests)).text,
            model_lanes(report->profile->model),
            words_decimal(ratio(total->item_peak, total->count)).text,
            words_decimal(ratio(total->group_peak, total->count)).text);
    fprintf(out, "  entropy  %s%s bits of address, %s bits a branch\n", about,
            words_decimal(ratio(kernel->entropy_sum, kernel->entropy_weight)).text,
            words_decimal(kernel_branch_entropy(kernel)).text);
}

static int compare_costs(const void *left, const void *right)
{
    double a = (*(struct tally *const *)left)->cost, b = (*(struct tally *const *)right)->cost;
    return (a < b) - (a > b);
}

static void print_site(const struct report *report, const struct kernel_profile *kernel,
                       const struct tally *tally, FILE *out)
{
    const struct cltrail_site *site = tally_site(kernel->kernel, tally);
    g_autofree char *pattern = words_pattern(report->profile->model, kernel->kernel, tally);
    g_autofree char *moved =
        site_is_access(site) && tally->space != CLTRAIL_SPACE_IMAGE
            ? g_strdup_printf(
                  "%s/%s",
                  words_decimal(ratio(tally->sectors + tally->bank_passes, tally->requests)).text,
                  words_decimal(
                      ratio(tally->ideal_sectors + tally->ideal_bank_passes, tally->requests))
                      .text)
            : g_strdup("");
    text_print(out, "  %5s %5u  %s %7s %5s %11s  %s",
               words_percent(ratio(tally->cost, kernel_cost(kernel))).text, site->place.line,
               words_cell(kernel->kernel, tally->site, tally->object).text,
               words_count(tally->count).text,
               words_decimal(ratio(tally->count, tally->requests)).text, moved, pattern);
    if (site_is_access(site) && tally->space != CLTRAIL_SPACE_GLOBAL)
        text_print(out, " (%s)", cltrail_space_name(tally->space));
    if (strcmp(site->place.file, kernel->kernel->place.file) != 0)
        text_print(out, " in %s", words_place(site->place).text);
    fputc('\n', out);
}

static void print_sites(const struct report *report, const struct kernel_profile *kernel, bool all,
                        FILE *out)
{
    g_autoptr(GPtrArray) sites = g_ptr_array_new();
    for (guint i = 0; i < kernel->tallies->all->len; i++)
        if (all || ((struct tally *)kernel->tallies->all->pdata[i])->cost > 0)
            g_ptr_array_add(sites, kernel->tallies->all->pdata[i]);
    if (!sites->len)
        return;
    g_ptr_array_sort(sites, compare_costs);
    print_style(out, STYLE_FAINT);
    fprintf(out, "  %5s %5s  %-*s %7s %5s %11s  %s\n", "cost", "line", CELL_COLUMNS, "site",
            "count", "lanes", "moved/ideal", "pattern");
    print_style(out, STYLE_PLAIN);
    guint shown = all ? sites->len : MIN(sites->len, SITES_SHOWN);
    for (guint i = 0; i < shown; i++)
        print_site(report, kernel, sites->pdata[i], out);
    if (kernel->tallies->arithmetic_cost)
        fprintf(out, "  %5s %5s  arithmetic\n",
                words_percent(kernel->tallies->arithmetic_cost / kernel_cost(kernel)).text, "");
    if (shown < sites->len)
        fprintf(out, "  and %u more, which --all shows\n", sites->len - shown);
}

void report_print(const struct report *report, bool all, FILE *out)
{
    g_autofree char *scope = report_scope(report), *basis = report_basis(report);
    guint kernels = report->kernels->len;
    print_wrapped(out, 0, "Traced: ", scope);
    print_untraced(out, "Untraced", report->profile->workload);
    timeline_print_time(report->timeline, out);
    if (kernels) {
        print_wrapped(out, 0, "Model: ", basis);
        print_findings(report, all, out);
    }
    guint shown = all ? kernels : MIN(kernels, KERNELS_SHOWN);
    for (guint i = 0; i < shown; i++) {
        print_summary(report, report->kernels->pdata[i], out);
        print_sites(report, report->kernels->pdata[i], all, out);
    }
    if (shown < kernels)
        fprintf(out, "\n--all or --kernel shows the other %s.\n",
                words_of(kernels - shown, "kernel", "kernels").text);
    timeline_print_details(report->timeline, out);
}
