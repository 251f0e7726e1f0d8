/* The report as JSON, which the page is drawn from too. docs/analysis.md defines each field. */
#include "host/report/explain.h"
#include "host/report/json_values.h"
#include "host/report/report.h"
#include "host/report/words.h"

#include <math.h>

static void put_stride(json_t *json, const char *key, const struct stride *stride)
{
    json_object_set_new(json, key,
                        stride_known(stride) ? json_integer(stride->bytes) : json_null());
}

static void put_access(json_t *json, const struct model *model, const struct kernel_profile *kernel,
                       const struct tally *tally)
{
    json_put_count(json, "size", ratio(tally->bytes, tally->count));
    json_put_count(json, "bytes", tally->bytes);
    json_put_count(json, "unique_bytes", tally->unique_bytes);
    put_stride(json, "stride", &tally->lane_stride);
    put_stride(json, "loop_stride", &tally->loop_stride);
    if (tally->space == CLTRAIL_SPACE_LOCAL) {
        json_put_count(json, "bank_passes", tally->bank_passes);
        json_put_count(json, "ideal_bank_passes", tally->ideal_bank_passes);
    } else {
        json_put_count(json, "sectors", tally->sectors);
        json_put_count(json, "ideal_sectors", tally->ideal_sectors);
    }
    if (tally_site(kernel->kernel, tally)->kind == CLTRAIL_KIND_ATOMIC)
        json_put_count(json, "atomic_passes", tally->atomic_passes);
    if (!model->banks) {
        const struct stride *stride = crowding_stride(model, kernel, tally);
        json_put_count(json, "cache_sets",
                       (double)(stride ? model_sets_reached(model, stride->bytes)
                                       : cache_sets(&model->caches[0])));
    }
}

static json_t *trips_json(const struct trips *trips)
{
    json_t *json = json_object(), *histogram = json_array();
    double mean = ratio(trips->sum, trips->loops);
    json_put_count(json, "loops", trips->loops);
    json_put_count(json, "min", (double)trips->least);
    json_put_count(json, "max", (double)trips->most);
    json_put_figure(json, "mean", mean);
    json_put_figure(json, "deviation",
                    sqrt(fmax(ratio(trips->squares, trips->loops) - mean * mean, 0)));
    for (int bucket = 0; bucket < TRIP_BUCKETS; bucket++) {
        if (!trips->buckets[bucket])
            continue;
        json_t *entry = json_object();
        json_put_count(entry, "at_least", floor(exp2(bucket - 1)));
        json_put_count(entry, "loops", trips->buckets[bucket]);
        json_array_append_new(histogram, entry);
    }
    json_object_set_new(json, "histogram", histogram);
    return json;
}

static void put_branch(json_t *json, const struct tally *tally)
{
    if (!tally->cases)
        json_put_count(json, "taken", tally->taken);
    json_put_count(json, "divergent_requests", tally->divergent_requests);
    json_put_figure(json, "entropy", tally_entropy(tally));
    if (tally->trips)
        json_object_set_new(json, "trips", trips_json(tally->trips));
}

/* The fields that a site and a whole kernel have alike. */
static void put_activity(json_t *json, const struct kernel_profile *kernel,
                         const struct tally *tally)
{
    json_put_count(json, "count", tally->count);
    json_put_count(json, "requests", tally->requests);
    json_put_figure(json, "error", kernel_error(kernel, tally));
    json_put_figure(json, "active_lanes", ratio(tally->count, tally->requests));
    json_put_figure(json, "item_imbalance", ratio(tally->item_peak, tally->count));
    json_put_figure(json, "group_imbalance", ratio(tally->group_peak, tally->count));
}

static json_t *site_json(const struct model *model, const struct kernel_profile *kernel,
                         const struct tally *tally)
{
    const struct cltrail_site *site = tally_site(kernel->kernel, tally);
    g_autofree char *pattern = words_pattern(model, kernel->kernel, tally);
    json_t *json = json_site(kernel->kernel, tally->site, tally->object);
    json_put_text(json, "space", cltrail_space_name(tally->space));
    json_put_text(json, "form", cltrail_form_name(site->form));
    json_put_text(json, "pattern", pattern);
    json_put_count(json, "cost", tally->cost);
    put_activity(json, kernel, tally);
    if (site_is_access(site))
        put_access(json, model, kernel, tally);
    else if (site->kind == CLTRAIL_KIND_BRANCH)
        put_branch(json, tally);
    else if (site->kind == CLTRAIL_KIND_BARRIER)
        json_put_figure(json, "waiting", ratio(tally->waiting_steps, tally->phase_steps));
    return json;
}

static json_t *objects_json(const struct kernel_profile *kernel)
{
    json_t *list = json_array();
    for (uint32_t index = 0; index <= kernel->kernel->object_count; index++) {
        const struct object_profile *object = &kernel->objects[index];
        if (!object->loaded_bytes && !object->stored_bytes)
            continue;
        json_t *json = json_object();
        json_put_text(json, "name", object_name(kernel->kernel, index));
        json_put_text(json, "space", cltrail_space_name(object->space));
        json_put_count(json, "size", (double)object->size);
        json_put_count(json, "loaded_bytes", object->loaded_bytes);
        json_put_count(json, "stored_bytes", object->stored_bytes);
        json_put_count(json, "unique_loaded_bytes", object->unique_loaded_bytes);
        json_put_count(json, "unique_bytes", object->unique_bytes);
        if (object->space == CLTRAIL_SPACE_LOCAL)
            json_put_count(json, "unread_bytes", object->unread_bytes);
        json_array_append_new(list, json);
    }
    return list;
}

static json_t *sizes_json(const uint64_t sizes[3], uint32_t dimensions)
{
    json_t *list = json_array();
    for (uint32_t axis = 0; axis < MIN(dimensions, 3); axis++)
        json_array_append_new(list, json_integer((json_int_t)sizes[axis]));
    return list;
}

static json_t *kernel_json(const struct report *report, const struct kernel_profile *kernel)
{
    const struct tally *total = &kernel->tallies->total;
    const struct cltrail_geometry *geometry = &kernel->geometry;
    json_t *json = json_object(), *sites = json_array();
    json_put_text(json, "name", kernel->kernel->name);
    json_put_place(json, kernel->kernel, kernel->kernel->place);
    json_put_count(json, "launches", kernel->launches);
    json_put_count(json, "launches_traced", (double)kernel->traced_launches);
    json_put_count(json, "launches_left_out", kernel->untraced_launches);
    json_object_set_new(json, "coverage", json_real(kernel_coverage(kernel)));
    json_object_set_new(json, "estimated", json_boolean(kernel->estimated));
    json_object_set_new(json, "unique_bytes_estimated", json_boolean(kernel->unique_estimated));
    json_object_set_new(json, "cut_short", json_boolean(kernel->cut_short));
    json_put_text(json, "unseen", kernel->kernel->unseen);
    json_object_set_new(json, "global_size",
                        sizes_json(geometry->global_size, geometry->dimensions));
    json_object_set_new(json, "local_size", sizes_json(geometry->local_size, geometry->dimensions));

    struct kernel_time time = {NAN, false};
    if (!report_kernel_time(report, kernel, &time))
        time.total_ns = NAN;
    json_put_count(json, "time_ns", time.total_ns);
    json_object_set_new(json, "time_disturbed", json_boolean(time.disturbed));

    json_put_count(json, "cost", kernel_cost(kernel));
    json_put_count(json, "arithmetic_cost", kernel->tallies->arithmetic_cost);
    put_activity(json, kernel, total);
    json_put_count(json, "accesses", kernel_accesses(kernel));
    json_put_count(json, "sectors", total->sectors);
    json_put_count(json, "ideal_sectors", total->ideal_sectors);
    json_put_count(json, "bank_passes", total->bank_passes);
    json_put_count(json, "bytes", total->bytes);
    json_put_count(json, "unique_bytes", kernel->unique_bytes);
    json_put_count(json, "footprint_bytes", kernel->footprint_bytes);
    json_put_count(json, "float_operations", kernel_float_operations(kernel));
    json_put_figure(json, "arithmetic_intensity",
                    ratio(kernel_float_operations(kernel), total->bytes));
    json_put_figure(json, "address_entropy", ratio(kernel->entropy_sum, kernel->entropy_weight));
    json_put_figure(json, "branch_entropy", kernel_branch_entropy(kernel));
    json_object_set_new(json, "objects", objects_json(kernel));
    for (guint i = 0; i < kernel->tallies->all->len; i++)
        json_array_append_new(
            sites, site_json(report->profile->model, kernel, kernel->tallies->all->pdata[i]));
    json_object_set_new(json, "sites", sites);
    return json;
}

static json_t *finding_json(const struct report *report, const struct waste *waste)
{
    const struct cltrail_kernel *kernel = waste->kernel->kernel;
    struct explanation explanation = explain_waste(report->profile->model, waste, report->path);
    json_t *json =
        waste->tally ? json_site(kernel, waste->tally->site, waste->tally->object) : json_object();
    guint index = 0;
    g_ptr_array_find(report->profile->kernels, waste->kernel, &index);
    json_put_text(json, "kind", explanation.name);
    json_put_text(json, "title", explanation.title);
    json_put_text(json, "kernel", kernel->name);
    json_put_count(json, "kernel_index", index);
    json_put_place(json, kernel, explanation.place);
    json_put_count(json, "waste", waste->steps);
    json_put_figure(json, "share", waste->share);
    json_put_text(json, "message", explanation.what);
    json_put_text(json, "advice", explanation.advice);
    json_put_text(json, "command", explanation.command);
    explanation_clear(&explanation);
    return json;
}

json_t *report_json(const struct report *report)
{
    const struct profile *profile = report->profile;
    const struct model *model = profile->model;
    json_t *json = json_object(), *kernels = json_array(), *findings = json_array();
    g_autofree char *scope = report_scope(report);
    json_put_text(json, "summary", scope);
    json_object_set_new(json, "model",
                        json_pack("{ss si si si}", "name", model->name, "lanes", model_lanes(model),
                                  "sector_bytes", model_sector_bytes(model), "banks",
                                  model->banks));
    json_object_set_new(json, "coverage", json_real(profile_coverage(profile)));
    json_object_set_new(json, "untraced", json_untraced(profile->workload));
    for (guint i = 0; i < report->wastes->len; i++)
        json_array_append_new(
            findings, finding_json(report, &g_array_index(report->wastes, struct waste, i)));
    json_object_set_new(json, "findings", findings);
    for (guint i = 0; i < profile->kernels->len; i++)
        json_array_append_new(kernels, kernel_json(report, profile->kernels->pdata[i]));
    json_object_set_new(json, "kernels", kernels);
    json_object_update_new(json, timeline_json(report->timeline));
    return json;
}
