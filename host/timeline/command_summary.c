/* The device's side of the summary: kernels, transfers, idle gaps, sensors and work-groups. */
#include "host/timeline/call_text.h"
#include "host/timeline/group_times.h"
#include "host/timeline/readings.h"
#include "host/timeline/summary.h"

#include <math.h>

enum { GAPS_KEPT = 10, SHAPE_LIMIT = 1 << 18, GROUP_EVENT_BUDGET = 200 * 1000 * 1000 };

struct kernel {
    struct tally timed;
    struct tally undisturbed;
    double launches, undisturbed_items, estimate_ns;
    struct draw draw;
    const struct source *source; /* of the last launch that our own kernel ran */
    uint64_t shadowed_launch;
};

/* A kernel's launches of one size, which can stand in for one another. */
struct shape {
    struct kernel *kernel;
    uint64_t items, group_items;
    double counts[2], ns[2]; /* by whether they were disturbed */
};

struct activity {
    double commands, busy_ns, idle_ns, starved_ns, disturbed_ns;
    uint64_t busy_until;
    const char *last; /* the name of the command that ended then */
};

struct command_summary {
    struct timeline_summary *summary;
    GHashTable *kernels, *shapes, *failures;
    struct tally transfers[KIND_COUNT], timed_transfers[KIND_COUNT];

    /* Of the current process. */
    const struct source *source;
    const struct notes *notes;
    struct readings *readings;
    struct activity *devices;
};

static guint hash_shape(const void *key)
{
    const struct shape *shape = key;
    return ((uintptr_t)shape->kernel / 64 + shape->items) * 31 + shape->group_items;
}

static gboolean same_shape(const void *a, const void *b)
{
    return memcmp(a, b, offsetof(struct shape, counts)) == 0;
}

struct command_summary *command_summary_new(struct timeline_summary *summary)
{
    struct command_summary *commands = g_new0(struct command_summary, 1);
    commands->summary = summary;
    commands->kernels = named_table_new();
    commands->shapes = g_hash_table_new_full(hash_shape, same_shape, g_free, nullptr);
    commands->failures = named_table_new();
    return commands;
}

static struct shape *find_shape(GHashTable *shapes, struct shape wanted)
{
    struct shape *shape = g_hash_table_lookup(shapes, &wanted);
    if (!shape && g_hash_table_size(shapes) >= SHAPE_LIMIT) {
        wanted.items = wanted.group_items = 0;
        shape = g_hash_table_lookup(shapes, &wanted);
    }
    if (!shape)
        g_hash_table_add(shapes, shape = g_memdup2(&wanted, sizeof wanted));
    return shape;
}

static const char *add_kernel(struct command_summary *commands, const struct record *command,
                              uint32_t device)
{
    struct kernel *kernel =
        named_entry(commands->kernels, record_text(command, FIELD_COMMAND_NAME), sizeof *kernel);
    kernel->launches += command->weight;
    if (command_has(command, COMMAND_UNTIMED))
        return kernel->timed.name;
    uint64_t ns = command->end - command->begin;
    uint64_t items = record_number(command, FIELD_COMMAND_AMOUNT);
    bool disturbed = command_has(command, COMMAND_DISTURBED);
    struct shape *shape = find_shape(
        commands->shapes,
        (struct shape){.kernel = kernel,
                       .items = items,
                       .group_items = record_number(command, FIELD_COMMAND_GROUP_ITEMS)});
    shape->counts[disturbed] += command->weight;
    shape->ns[disturbed] += ns * command->weight;
    tally_add(&kernel->timed, command->begin, ns, command->weight);
    if (disturbed) {
        kernel->source = commands->source;
        kernel->shadowed_launch = record_number(command, FIELD_COMMAND_LAUNCH);
    } else {
        tally_add(&kernel->undisturbed, command->begin, ns, command->weight);
        kernel->undisturbed_items += items * command->weight;
    }
    readings_charge(commands->readings, device, command->begin, command->end, &kernel->draw);
    return kernel->timed.name;
}

static void add_transfer(struct command_summary *commands, const struct record *command)
{
    double bytes = record_number(command, FIELD_COMMAND_AMOUNT) * command->weight;
    enum command_kind kind = command_kind(command);
    commands->transfers[kind].count += command->weight;
    commands->transfers[kind].bytes += bytes;
    if (command_has(command, COMMAND_UNTIMED))
        return;
    tally_add(&commands->timed_transfers[kind], command->begin, command->end - command->begin,
              command->weight);
    commands->timed_transfers[kind].bytes += bytes;
}

static void add_failure(struct command_summary *commands, const struct record *command)
{
    g_autoptr(GString) key = g_string_new("");
    if (command_has(command, COMMAND_UNFINISHED))
        g_string_append(key, "unfinished");
    else
        append_status(key, (int32_t)record_number(command, FIELD_COMMAND_STATUS));
    g_string_append_printf(key, " %s", record_text(command, FIELD_COMMAND_NAME));
    tally_add(tally_find(commands->failures, key->str), command->begin, 0, command->weight);
}

static void add_gap(struct command_summary *commands, const struct record *command, uint32_t device,
                    const char *name)
{
    struct activity *activity = &commands->devices[device];
    uint64_t begin = activity->busy_until, end = command->begin, ns = end - begin;
    if (spans_overlap(commands->notes->blind, begin, end))
        return;
    uint64_t starved = CLAMP(record_number(command, FIELD_COMMAND_QUEUED), begin, end) - begin;
    uint64_t ours = spans_overlap(commands->notes->disturbed, begin, end);
    activity->idle_ns += ns * command->weight;
    activity->starved_ns += starved * command->weight;
    activity->disturbed_ns += ours * command->weight;

    json_t *gaps = summary_list(commands->summary, "idle_gaps");
    if (!is_among_longest(gaps, GAPS_KEPT, ns))
        return;
    json_t *row = json_object();
    set_whole(row, "process", commands->source->index);
    set_whole(row, "device", device);
    set_whole(row, "start_ns", begin);
    set_whole(row, "duration_ns", ns);
    set_text(row, "after", activity->last);
    set_text(row, "before", name);
    set_text(row, "cause",
             ours > ns / 2      ? "cltrail's own work"
             : starved > ns / 2 ? "the host had not enqueued it"
             : command->values[FIELD_COMMAND_AFTER].number
                 ? "enqueued; waiting for events or the driver"
                 : "enqueued; waiting for a flush or the driver");
    keep_longest(gaps, GAPS_KEPT, row);
}

static void add_command(struct command_summary *commands, const struct record *command)
{
    enum command_kind kind = command_kind(command);
    uint32_t device =
        notes_queue(commands->notes, record_number(command, FIELD_COMMAND_QUEUE)).device;
    const char *name =
        kind == KIND_KERNEL ? add_kernel(commands, command, device) : command_kind_name(kind);
    if (kind_is_transfer(kind))
        add_transfer(commands, command);
    if (record_number(command, FIELD_COMMAND_STATUS) || command_has(command, COMMAND_UNFINISHED))
        add_failure(commands, command);

    struct activity *activity = &commands->devices[device];
    activity->commands += command->weight;
    if (kind == KIND_SYNC || command_has(command, COMMAND_UNTIMED))
        return;
    if (activity->last && command->begin > activity->busy_until)
        add_gap(commands, command, device, name);
    if (command->end >= activity->busy_until) {
        activity->busy_ns +=
            (command->end - MAX(command->begin, activity->busy_until)) * command->weight;
        activity->busy_until = command->end;
        activity->last = name;
    }
}

static json_t *device_json(const struct device_note *device, const struct activity *activity)
{
    double unknown = activity->last ? 0 : NAN;
    json_t *row = json_object();
    set_whole(row, "device", device->number);
    set_text(row, "name", device->name);
    set_text(row, "platform", device->platform);
    set_text(row, "pci_address", *device->pci_address ? device->pci_address : nullptr);
    json_object_set_new(row, "fake_clock", json_boolean(device->fake_clock));
    set_whole(row, "commands", activity->commands);
    set_whole(row, "busy_ns", activity->busy_ns + unknown);
    set_whole(row, "idle_ns", activity->idle_ns + unknown);
    set_whole(row, "starved_ns", activity->starved_ns + unknown);
    set_whole(row, "disturbed_ns", activity->disturbed_ns + unknown);
    return row;
}

void command_summary_add(struct command_summary *commands, const struct source *source,
                         const struct notes *notes)
{
    struct timeline_summary *summary = commands->summary;
    commands->source = source;
    commands->notes = notes;
    commands->readings = readings_read(source, notes);
    commands->devices = g_new0(struct activity, notes->devices->len);
    struct walk *walk = walk_new(source, WALK_COMMANDS);
    for (const struct record *record; (record = walk_next(walk));)
        if (record->schema->role == ROLE_COMMAND) {
            summary->wall_ns = MAX(summary->wall_ns, record->end);
            summary->command_records++;
            add_command(commands, record);
        }
    walk_free(walk);
    readings_finish(commands->readings, summary_list(summary, "sensors"));
    for (guint i = 0; i < notes->devices->len; i++) {
        if (!commands->devices[i].commands)
            continue;
        json_t *row = device_json(notes_device(notes, i), &commands->devices[i]);
        set_whole(row, "process", source->index);
        json_array_append_new(summary_list(summary, "devices"), row);
    }
    g_free(commands->devices);
}

/* A disturbed launch is given the time of undisturbed ones of its size; failing that, of their
 * work-items, though no more than it took. */
static void estimate(void *key, void *, void *)
{
    const struct shape *shape = key;
    struct kernel *kernel = shape->kernel;
    double disturbed_ns = shape->ns[true];
    if (shape->counts[false])
        disturbed_ns = shape->counts[true] * shape->ns[false] / shape->counts[false];
    else if (kernel->undisturbed_items)
        disturbed_ns = MIN(disturbed_ns,
                           shape->counts[true] * MAX(kernel->undisturbed.min_ns,
                                                     shape->items * kernel->undisturbed.total_ns /
                                                         kernel->undisturbed_items));
    kernel->estimate_ns += shape->ns[false] + disturbed_ns;
}

static json_t *kernel_json(const struct kernel *kernel)
{
    const struct tally *source = kernel->undisturbed.count ? &kernel->undisturbed : &kernel->timed;
    double total = kernel->timed.count ? kernel->estimate_ns : NAN,
           watts = draw_watts(&kernel->draw);
    json_t *row = json_object();
    set_text(row, "name", kernel->timed.name);
    set_whole(row, "launches", kernel->launches);
    set_whole(row, "launches_undisturbed", kernel->undisturbed.count);
    set_whole(row, "total_ns", total);
    set_whole(row, "mean_ns", total / kernel->timed.count);
    set_whole(row, "min_ns", source->count ? (double)source->min_ns : NAN);
    set_whole(row, "max_ns", source->count ? (double)source->max_ns : NAN);
    set_whole(row, "recorded_ns", source->count ? kernel->timed.total_ns : NAN);
    json_object_set_new(row, "disturbed", json_boolean(source->count && source == &kernel->timed));
    set_real(row, "power_w", watts);
    set_real(row, "energy_j", watts * total / 1e9);
    return row;
}

static int by_estimate(const void *a, const void *b)
{
    const struct kernel *x = *(struct kernel *const *)a, *y = *(struct kernel *const *)b;
    return (x->estimate_ns < y->estimate_ns) - (x->estimate_ns > y->estimate_ns);
}

static void finish_kernels(struct command_summary *commands)
{
    struct timeline_summary *summary = commands->summary;
    g_hash_table_foreach(commands->shapes, estimate, nullptr);
    g_autoptr(GPtrArray) kernels = tallies_sorted(commands->kernels);
    g_ptr_array_sort(kernels, by_estimate);
    double total = 0, disturbed = 0, timed = 0;
    uint64_t budget = GROUP_EVENT_BUDGET;
    for (guint i = 0; i < kernels->len; i++) {
        const struct kernel *kernel = kernels->pdata[i];
        json_t *row = kernel_json(kernel);
        json_array_append_new(summary_list(summary, "kernels"), row);
        g_hash_table_insert(summary->kernels, g_strdup(kernel->timed.name), row);
        total += kernel->estimate_ns;
        timed += kernel->timed.count;
        disturbed += kernel->undisturbed.count ? 0 : kernel->estimate_ns;

        struct group_times *times =
            kernel->source ? group_times_read(kernel->source, kernel->shadowed_launch, &budget)
                           : nullptr;
        if (!times)
            continue;
        group_times_summarize(times, kernel->timed.name,
                              source_launch(kernel->source, kernel->shadowed_launch),
                              summary_list(summary, "work_groups"), summary_list(summary, "marks"));
        group_times_free(times);
    }
    set_whole(summary->json, "kernel_ns", timed || !kernels->len ? total : NAN);
    json_object_set_new(summary->json, "kernel_time_disturbed", json_boolean(disturbed > 0));
}

static void finish_transfers(struct command_summary *commands)
{
    double total = 0, count = 0, timed_count = 0;
    for (enum command_kind kind = 0; kind < KIND_COUNT; kind++) {
        const struct tally *all = &commands->transfers[kind],
                           *timed = &commands->timed_transfers[kind];
        if (!all->count)
            continue;
        json_t *row = json_object();
        set_text(row, "kind", command_kind_name(kind));
        set_whole(row, "count", all->count);
        set_whole(row, "bytes", all->bytes);
        set_whole(row, "total_ns", timed->count ? timed->total_ns : NAN);
        set_whole(row, "bytes_per_second",
                  timed->total_ns && timed->bytes ? timed->bytes / timed->total_ns * 1e9 : NAN);
        json_array_append_new(summary_list(commands->summary, "transfers"), row);
        total += timed->total_ns;
        count += all->count;
        timed_count += timed->count;
    }
    set_whole(commands->summary->json, "transfer_ns", timed_count || !count ? total : NAN);
}

static void finish_failures(struct command_summary *commands)
{
    g_autoptr(GPtrArray) failures = tallies_sorted(commands->failures);
    for (guint i = 0; i < failures->len; i++) {
        const struct tally *failure = failures->pdata[i];
        g_auto(GStrv) parts = g_strsplit(failure->name, " ", 2);
        json_t *row = json_object();
        set_text(row, "name", parts[1] ? parts[1] : "");
        set_text(row, "status", parts[0]);
        set_whole(row, "count", failure->count);
        set_whole(row, "first_ns", failure->first_ns);
        json_array_append_new(summary_list(commands->summary, "failed_commands"), row);
    }
}

void command_summary_finish(struct command_summary *commands)
{
    finish_kernels(commands);
    finish_transfers(commands);
    finish_failures(commands);
    g_hash_table_unref(commands->kernels);
    g_hash_table_unref(commands->shapes);
    g_hash_table_unref(commands->failures);
    g_free(commands);
}
