#include "host/report/diff_view.h"

#include "host/report/json_values.h"
#include "host/report/words.h"

#include <math.h>
#include <string.h>

enum { KERNELS_SHOWN = 10, SITES_SHOWN = 8 };

static const char *const side_names[SIDES] = {"old", "new"};

static struct words words_metric(enum metric metric, double value)
{
    return metric == METRIC_TIME ? words_time(value) : words_count(value);
}

static struct words words_change(const struct figures sides[SIDES], enum metric metric)
{
    double before = sides[OLD].values[metric], after = sides[NEW].values[metric];
    struct words words;
    if (!sides[OLD].present || !sides[NEW].present)
        g_strlcpy(words.text, sides[NEW].present ? "added" : "removed", sizeof words.text);
    else if (round(before) == round(after) || !before)
        g_strlcpy(words.text, round(before) == round(after) ? "same" : "from 0", sizeof words.text);
    else
        g_snprintf(words.text, sizeof words.text, "%c%s", after > before ? '+' : '-',
                   words_percent(fabs(after - before) / before).text);
    return words;
}

static bool changed(const struct figures sides[SIDES])
{
    for (enum metric metric = 0; metric < METRIC_TIME; metric++)
        if (round(sides[OLD].values[metric]) != round(sides[NEW].values[metric]))
            return true;
    return sides[OLD].present != sides[NEW].present;
}

/* `kernel` is null for the total. */
static void add_failures(json_t *failures, const struct comparison *comparison, const char *kernel,
                         const struct figures sides[SIDES])
{
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++) {
        double threshold = comparison->thresholds[metric];
        if (!isfinite(threshold) || !diff_exceeds(sides, metric, threshold))
            continue;
        g_autofree char *message = g_strdup_printf(
            "%s of %s went from %s to %s (%s), past the threshold of %g%%", metric_name(metric),
            kernel ? kernel : "all kernels", words_metric(metric, sides[OLD].values[metric]).text,
            words_metric(metric, sides[NEW].values[metric]).text, words_change(sides, metric).text,
            threshold * 100);
        json_array_append_new(
            failures, json_pack("{so? ss so}", "kernel", kernel ? text_json(kernel) : nullptr,
                                "metric", metric_name(metric), "message", text_json(message)));
    }
}

static bool lost_events(const struct comparison *comparison, const struct kernel_change *change)
{
    const struct profile *after = comparison->profiles[NEW];
    if (change->sides[NEW].present)
        return false;
    for (guint i = 0; i < after->workload->untraced->len; i++)
        if (!strcmp(((struct untraced_launches *)after->workload->untraced->pdata[i])->name,
                    change->name))
            return true;
    return after->kernels->len == 0;
}

static json_t *failures_json(const struct comparison *comparison)
{
    const GPtrArray *kernels = comparison->diff->kernels;
    json_t *failures = json_array();
    bool gated = false;
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
        gated |= isfinite(comparison->thresholds[metric]);
    for (guint i = 0; gated && i < kernels->len; i++) {
        const struct kernel_change *change = kernels->pdata[i];
        add_failures(failures, comparison, change->name, change->sides);
        if (!lost_events(comparison, change))
            continue;
        g_autofree char *message =
            g_strdup_printf("%s has no events in the new trace to compare", change->name);
        json_array_append_new(failures, json_pack("{so sn so}", "kernel", text_json(change->name),
                                                  "metric", "message", text_json(message)));
    }
    if (kernels->len > 1)
        add_failures(failures, comparison, nullptr, comparison->diff->totals);
    return failures;
}

guint diff_failure_count(const struct comparison *comparison)
{
    json_t *failures = failures_json(comparison);
    guint count = (guint)json_array_size(failures);
    json_decref(failures);
    return count;
}

static void print_change(const struct figures sides[SIDES], enum metric metric, FILE *out)
{
    double before = sides[OLD].values[metric], after = sides[NEW].values[metric];
    fprintf(out, " %9s -> %-9s ", words_metric(metric, before).text,
            words_metric(metric, after).text);
    if (round(before) != round(after))
        print_style(out, after > before ? STYLE_BAD : STYLE_GOOD);
    fprintf(out, "%7s", words_change(sides, metric).text);
    print_style(out, STYLE_PLAIN);
}

static void print_metrics(const struct figures sides[SIDES], FILE *out)
{
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++) {
        if (!sides[OLD].values[metric] && !sides[NEW].values[metric])
            continue;
        fprintf(out, "  %-18s", metric_name(metric));
        print_change(sides, metric, out);
        if (metric == METRIC_TIME && (sides[OLD].disturbed || sides[NEW].disturbed))
            fputs("  (disturbed by tracing)", out);
        if (metric == METRIC_COST && (sides[OLD].variance || sides[NEW].variance))
            fprintf(out, "  (sampled: errors %s and %s)",
                    words_percent(figures_error(&sides[OLD])).text,
                    words_percent(figures_error(&sides[NEW])).text);
        fputc('\n', out);
    }
}

static void print_sites(const struct kernel_change *change, bool all, FILE *out)
{
    guint count = 0;
    for (guint i = 0; i < change->sites->len; i++) {
        const struct site_change *site = change->sites->pdata[i];
        if (!changed(site->sides) || (count++ >= SITES_SHOWN && !all))
            continue;
        enum side side = site->tallies[NEW] ? NEW : OLD;
        const struct tally *tally = site->tallies[side];
        struct words cell = words_cell(site->kernels[side], tally->site, tally->object);
        fprintf(out, "  %-18s", count == 1 ? "cost by site" : "");
        print_change(site->sides, METRIC_COST, out);
        text_print(out, "  %s %s\n",
                   words_place(tally_site(site->kernels[side], tally)->place).text,
                   g_strchomp(cell.text));
    }
    if (count > SITES_SHOWN && !all)
        fprintf(out, "  and %u more, which --all shows\n", count - SITES_SHOWN);
}

static void print_title(const char *title, FILE *out)
{
    print_style(out, STYLE_BOLD);
    text_print(out, "\n%s", title);
    print_style(out, STYLE_PLAIN);
}

void diff_print(const struct comparison *comparison, bool all, FILE *out)
{
    const struct diff *diff = comparison->diff;
    text_print(out, "%s -> %s, under model %s\n", comparison->paths[OLD], comparison->paths[NEW],
               comparison->profiles[NEW]->model->name);
    for (enum side side = 0; side < SIDES; side++) {
        const struct profile *profile = comparison->profiles[side];
        print_untraced(out, side == OLD ? "Untraced before" : "Untraced after", profile->workload);
        if (profile->kernels->len && profile_coverage(profile) < 1)
            fprintf(
                out,
                "Coverage of the %s trace: %s; kernels are scaled up to all of their launches\n",
                side_names[side], words_percent(profile_coverage(profile)).text);
    }
    guint count = 0;
    for (guint i = 0; i < diff->kernels->len; i++) {
        const struct kernel_change *change = diff->kernels->pdata[i];
        if (!changed(change->sides) || (count++ >= KERNELS_SHOWN && !all))
            continue;
        print_title(change->name, out);
        fprintf(out, ": %s -> %s\n", words_count(change->launches[OLD]).text,
                words_of(change->launches[NEW], "launch", "launches").text);
        print_metrics(change->sides, out);
        if (change->sides[OLD].present && change->sides[NEW].present)
            print_sites(change, all, out);
    }
    if (diff->kernels->len > 1 || (diff->kernels->len && !count)) {
        print_title("All kernels", out);
        fprintf(out, ": %u of %u changed%s\n", count, diff->kernels->len,
                count > KERNELS_SHOWN && !all ? "; --all shows each" : "");
        print_metrics(diff->totals, out);
    }
    if (!diff->kernels->len)
        fputs("Nothing to compare: no launch has events.\n", out);

    json_t *failures = failures_json(comparison);
    for (size_t i = 0; i < json_array_size(failures); i++) {
        print_style(out, STYLE_BAD);
        fputs(i ? "Failed" : "\nFailed", out);
        print_style(out, STYLE_PLAIN);
        text_print(out, ": %s\n",
                   json_string_value(json_object_get(json_array_get(failures, i), "message")));
    }
    json_decref(failures);
}

static json_t *figures_json(const struct figures *figures, enum metric end)
{
    if (!figures->present)
        return json_null();
    json_t *json = json_object();
    for (enum metric metric = 0; metric < end; metric++)
        json_put_count(json, metric_name(metric), figures->values[metric]);
    if (end > METRIC_TIME)
        json_put_figure(json, "error", figures_error(figures));
    return json;
}

static json_t *site_json(const struct site_change *site)
{
    enum side last = site->tallies[NEW] ? NEW : OLD;
    json_t *json =
        json_site(site->kernels[last], site->tallies[last]->site, site->tallies[last]->object);
    for (enum side side = 0; side < SIDES; side++) {
        json_t *figures = figures_json(&site->sides[side], METRIC_TIME);
        if (site->tallies[side])
            json_put_place(figures, site->kernels[side],
                           tally_site(site->kernels[side], site->tallies[side])->place);
        json_object_set_new(json, side_names[side], figures);
    }
    return json;
}

static json_t *kernel_json(const struct kernel_change *change)
{
    json_t *json = json_object(), *sites = json_array();
    json_put_text(json, "name", change->name);
    json_object_set_new(json, "changed", json_boolean(changed(change->sides)));
    for (enum side side = 0; side < SIDES; side++) {
        json_t *figures = figures_json(&change->sides[side], METRIC_COUNT);
        if (change->sides[side].present)
            json_put_count(figures, "launches", change->launches[side]);
        json_object_set_new(json, side_names[side], figures);
    }
    for (guint i = 0; i < change->sites->len; i++)
        json_array_append_new(sites, site_json(change->sites->pdata[i]));
    json_object_set_new(json, "sites", sites);
    return json;
}

json_t *diff_json(const struct comparison *comparison)
{
    json_t *json = json_object(), *kernels = json_array();
    json_put_text(json, "model", comparison->profiles[NEW]->model->name);
    for (enum side side = 0; side < SIDES; side++) {
        const struct profile *profile = comparison->profiles[side];
        struct figures totals = comparison->diff->totals[side];
        totals.present = true;
        json_t *figures = figures_json(&totals, METRIC_COUNT);
        json_put_figure(figures, "coverage", profile_coverage(profile));
        json_object_set_new(figures, "untraced", json_untraced(profile->workload));
        json_object_set_new(json, side_names[side], figures);
    }
    json_object_set_new(json, "failures", failures_json(comparison));
    for (guint i = 0; i < comparison->diff->kernels->len; i++)
        json_array_append_new(kernels, kernel_json(comparison->diff->kernels->pdata[i]));
    json_object_set_new(json, "kernels", kernels);
    return json;
}
