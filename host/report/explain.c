#include "host/report/explain.h"

#include "host/report/words.h"

#include <inttypes.h>
#include <math.h>

/* Neighbours this close are taken to pick one field each from an array of structures. */
enum { STRUCTURE_BYTES = 64 };

static const double least_unread_share = 0.2;

struct subject {
    const struct model *model;
    const struct waste *waste;
    const struct kernel_profile *kernel;
    const struct tally *tally;
    GString *what, *advice;
};

static struct words per_request(const struct tally *tally, double total)
{
    return words_decimal(ratio(total, tally->requests));
}

static void add_pattern(const struct subject *subject)
{
    g_autofree char *pattern =
        words_pattern(subject->model, subject->kernel->kernel, subject->tally);
    g_string_append(subject->what, pattern);
}

static void add_traffic(const struct subject *subject)
{
    if (subject->tally->space == CLTRAIL_SPACE_CONSTANT)
        return;
    double share = ratio(subject->waste->sectors, kernel_traffic(subject->kernel));
    g_string_append_printf(subject->what, "; %s of this kernel's traffic",
                           words_percent(share).text);
}

static void explain_uncoalesced(const struct subject *subject)
{
    const struct tally *tally = subject->tally;
    double size = ratio(tally->bytes, tally->count),
           stride = fabs((double)tally->lane_stride.bytes);
    bool regular = stride_known(&tally->lane_stride);
    bool walks = stride_known(&tally->loop_stride) && (double)tally->loop_stride.bytes == size;
    const struct cltrail_geometry *geometry = &subject->kernel->geometry;
    double row_items = (double)geometry->local_size[0];
    bool short_rows = geometry->local_size[1] > 1 && row_items < model_lanes(subject->model);
    bool sparse = 4 * tally->count < 3 * tally->requests * model_lanes(subject->model);
    add_pattern(subject);
    if (regular && stride == size && short_rows && !sparse)
        g_string_append_printf(subject->what, ", but in rows of %.0f bytes", row_items * size);
    g_string_append_printf(subject->what, "; %s %ss a request, ideal %s",
                           per_request(tally, tally->sectors).text, subject->model->sector,
                           per_request(tally, tally->ideal_sectors).text);
    if (sparse)
        g_string_append_printf(subject->what, ", with only %s of %u lanes active",
                               per_request(tally, tally->count).text, model_lanes(subject->model));
    add_traffic(subject);

    const char *advice;
    if (tally->space == CLTRAIL_SPACE_CONSTANT && !regular)
        advice = "copy the table to __local memory, or compute its values: constant memory is fast "
                 "only where neighbours read one address.";
    else if (regular && stride <= size && sparse)
        advice = "give the work to neighbouring work-items, perhaps through a compacted list: the "
                 "idle ones between leave gaps in what is moved.";
    else if (regular && stride <= size)
        advice = "make work-groups wider in dimension 0, and start each row on a multiple of 64 "
                 "bytes: the rows of a work-group are too short or misaligned.";
    else if (walks && !(regular && geometry->global_size[1] > 1))
        advice = "let neighbouring work-items share one run and take its elements in turn, or "
                 "store the runs interleaved (element 0 of each, then element 1).";
    else if (regular && stride <= STRUCTURE_BYTES)
        advice = "keep each field in an array of its own, or move the whole element in one vector "
                 "access.";
    else if (regular)
        advice = "let get_global_id(0) choose the column, not the row. If the load and the store "
                 "cannot both, as in a transpose, pass a tile through __local memory.";
    else
        advice = "sort or renumber the data so that neighbouring work-items use nearby indices; a "
                 "small table can be copied to __local memory.";
    g_string_append(subject->advice, advice);
}

static void explain_bank_conflicts(const struct subject *subject)
{
    const struct tally *tally = subject->tally;
    add_pattern(subject);
    g_string_append_printf(subject->what, "; %s passes through the %u banks a request, ideal %s",
                           per_request(tally, tally->bank_passes).text, subject->model->banks,
                           per_request(tally, tally->ideal_bank_passes).text);
    int64_t stride = tally->lane_stride.bytes;
    if (!stride_known(&tally->lane_stride))
        g_string_append(
            subject->advice,
            tally_site(subject->kernel->kernel, tally)->kind == CLTRAIL_KIND_ATOMIC
                ? "keep several interleaved copies of the table, and sum them at the end."
                : "index so that neighbouring work-items use neighbouring words.");
    else if (subject->kernel->geometry.local_size[0] < model_lanes(subject->model) &&
             (stride >> MODEL_BANK_SHIFT & 1))
        g_string_append_printf(subject->advice,
                               "make work-groups %u wide in dimension 0: each row is free of "
                               "conflicts, but the rows of one %s meet in a bank.",
                               model_lanes(subject->model), subject->model->warp);
    else
        g_string_append(subject->advice,
                        "pad each row by one element (`tile[N][N + 1]`), or index so that "
                        "neighbouring work-items use neighbouring words.");
}

static void explain_idle_lanes(const struct subject *subject)
{
    const struct tally *tally = subject->tally;
    bool loop = tally->trips;
    double busy = loop ? ratio(tally->count, tally->requests)
                       : ratio(tally->split_count, tally->split_requests);
    add_pattern(subject);
    g_string_append_printf(subject->what, "; only %s of %u lanes are busy %s",
                           words_decimal(busy).text, model_lanes(subject->model),
                           loop ? "in it" : "in the code it controls");
    if (loop && 4 * busy < model_lanes(subject->model))
        g_string_append_printf(subject->what, ", so few %ss a request there are no good sign",
                               subject->model->sector);
    if (loop)
        g_string_append_printf(
            subject->advice,
            "even out the work, since a %s stays until its longest loop ends: let several "
            "work-items share each long one, or sort the work by length so that neighbours finish "
            "together.",
            subject->model->warp);
    else if (4 * tally->divergent_requests < tally->requests)
        g_string_append(subject->advice, "share the work that so few work-items do among more of "
                                         "them, or move some of it out of the branch.");
    else
        g_string_append(subject->advice,
                        "arrange for neighbouring work-items to go the same way (test `id < n`, "
                        "not `id % n`; sort the data by outcome), or move work out of the branch.");
}

static void explain_rereads(const struct subject *subject)
{
    const struct kernel_profile *kernel = subject->kernel;
    const struct object_profile *object = &kernel->objects[subject->tally->object];
    double unread_share;
    int32_t tile = main_tile(kernel, &unread_share);
    g_string_append_printf(
        subject->what, "each byte is read %s%s times (%s requested, %s distinct)",
        kernel->unique_estimated ? "about " : "",
        words_decimal(ratio(object->loaded_bytes, object->unique_loaded_bytes)).text,
        words_bytes(object->loaded_bytes).text, words_bytes(object->unique_loaded_bytes).text);
    add_traffic(subject);
    if (tile < 0) {
        g_string_append(subject->advice,
                        "load each work-group's part once into __local memory, or let a work-item "
                        "compute several outputs from values that it keeps. Caches may already "
                        "serve these reads, so time the change.");
    } else if (unread_share >= least_unread_share) {
        g_string_append_printf(subject->what, "; %s of what is stored in `%s` is never read",
                               words_percent(unread_share).text,
                               object_name(kernel->kernel, (uint32_t)tile));
        g_string_append(subject->advice,
                        "load only as wide a halo as is used: the tiles of "
                        "neighbouring work-groups overlap more than they need to.");
    } else {
        g_string_append(subject->advice,
                        "give each work-group a larger tile, with more outputs for a work-item, so "
                        "that fewer work-groups load the same bytes.");
    }
}

static void explain_contention(const struct subject *subject)
{
    const struct tally *tally = subject->tally;
    g_string_append_printf(subject->what, "%s lanes of a request queue for one address, ideal 1",
                           per_request(tally, tally->atomic_passes).text);
    if (tally->space == CLTRAIL_SPACE_LOCAL) {
        g_string_append(subject->advice, "add up in a private variable first, or keep several "
                                         "copies of the counters and sum them at the end.");
        return;
    }
    g_string_append_printf(subject->what, "; each address is updated %s times a launch",
                           words_count(ratio(tally->bytes, tally->unique_bytes)).text);
    g_string_append(subject->advice, "accumulate in __local memory, and make one global atomic per "
                                     "address and work-group.");
}

static void explain_cache_sets(const struct subject *subject)
{
    const struct model *model = subject->model;
    const struct stride *stride = crowding_stride(model, subject->kernel, subject->tally);
    uint64_t sets = model_sets_reached(model, stride->bytes);
    g_string_append_printf(subject->what,
                           "%s %.0f bytes apart fall in %" PRIu64 " of the L1 cache's %" PRIu64
                           " sets, so only %" PRIu64
                           " of their lines fit, and each is evicted before the rest of it is used",
                           stride == &subject->tally->lane_stride ? "neighbours"
                                                                  : "successive accesses",
                           fabs((double)stride->bytes), sets, cache_sets(&model->caches[0]),
                           sets * model->caches[0].ways);
    g_string_append_printf(subject->advice,
                           "pad each row by %u bytes, so that the stride is no power of two, or "
                           "work in small square blocks.",
                           model->caches[0].line_bytes);
}

static void explain_barrier(const struct subject *subject)
{
    add_pattern(subject);
    g_string_append(subject->what, ", for the busiest one of their work-group");
    g_string_append(subject->advice,
                    "spread the work before the barrier over the whole work-group, "
                    "or do more in each work-item before combining results.");
}

static void explain_uneven_groups(const struct subject *subject)
{
    const struct tally *total = &subject->kernel->tallies->total;
    g_string_append_printf(subject->what,
                           "the busiest work-group of a launch does %s times the average, so most "
                           "of the device idles until it ends",
                           words_decimal(ratio(total->group_peak, total->count)).text);
    g_string_append(subject->advice, "cut the largest pieces of work into several, or deal the "
                                     "work out so that each work-group gets a mix.");
}

static void explain_small_groups(const struct subject *subject)
{
    const struct tallies *tallies = subject->kernel->tallies;
    g_string_append_printf(subject->what, "work-groups of %s fill %s of their %ss' lanes",
                           words_of(ratio(tallies->items, tallies->groups), "item", "items").text,
                           words_percent(ratio(tallies->items, tallies->lane_slots)).text,
                           subject->model->warp);
    g_string_append_printf(subject->advice, "use a local size that is a multiple of %u.%s",
                           model_lanes(subject->model),
                           subject->kernel->size_left_open
                               ? " The app gave none, so this one was the runtime's choice, and "
                                 "another device's may differ."
                               : "");
}

static void (*const explainers[])(const struct subject *) = {
    [WASTE_UNCOALESCED] = explain_uncoalesced,
    [WASTE_BANK_CONFLICTS] = explain_bank_conflicts,
    [WASTE_DIVERGENCE] = explain_idle_lanes,
    [WASTE_UNEVEN_LOOP] = explain_idle_lanes,
    [WASTE_REREADS] = explain_rereads,
    [WASTE_CONTENTION] = explain_contention,
    [WASTE_CACHE_SETS] = explain_cache_sets,
    [WASTE_BARRIER_WAIT] = explain_barrier,
    [WASTE_UNEVEN_GROUPS] = explain_uneven_groups,
    [WASTE_SMALL_GROUPS] = explain_small_groups,
};

static char *deeper_command(const struct model *model, const struct waste *waste, const char *path)
{
    const struct kernel_profile *kernel = waste->kernel;
    if (waste->kind == WASTE_REREADS || waste->kind == WASTE_CACHE_SETS)
        return words_command(path, "cache --model %s%s --launch %" PRIu64, model->name,
                             waste->kind == WASTE_CACHE_SETS ? " --order items" : "",
                             kernel->largest_launch);
    if (!waste->tally)
        return words_command(path, "report --html report.html --launch %" PRIu64,
                             kernel->largest_launch);
    return words_command(path, "dump --launch %" PRIu64 " --group %" PRIu64 " --site %u",
                         waste->tally->peak.launch, waste->tally->peak.group, waste->tally->site);
}

struct explanation explain_waste(const struct model *model, const struct waste *waste,
                                 const char *trace_path)
{
#define WASTE_NAMES(id, name, title) {name, title},
    static const char *const names[][2] = {WASTE_KINDS(WASTE_NAMES)};
    const struct cltrail_kernel *kernel = waste->kernel->kernel;
    const struct tally *tally = waste->tally;
    struct subject subject = {model,           waste, waste->kernel, tally, g_string_new(""),
                              g_string_new("")};
    if (tally) {
        g_autofree char *site = words_site(kernel, tally->site, tally->object);
        g_string_append(subject.what, site);
        if (waste->sites > 1)
            g_string_append_printf(subject.what, " (%u sites)", waste->sites);
        g_string_append(subject.what, ": ");
    }
    explainers[waste->kind](&subject);
    return (struct explanation){
        .name = names[waste->kind][0],
        .title = names[waste->kind][1],
        .place = tally ? tally_site(kernel, tally)->place : kernel->place,
        .what = g_string_free(subject.what, false),
        .advice = g_string_free(subject.advice, false),
        .command = deeper_command(model, waste, trace_path),
    };
}

void explanation_clear(struct explanation *explanation)
{
    g_free(explanation->what);
    g_free(explanation->advice);
    g_free(explanation->command);
}
