#include "host/report/check_view.h"

#include "host/report/json_values.h"
#include "host/report/words.h"

#include <inttypes.h>
#include <string.h>

static const char *kind_name(enum finding_kind kind)
{
#define FINDING_NAME(id, name) name,
    static const char *const names[] = {FINDING_KINDS(FINDING_NAME)};
    return names[kind];
}

static void add_item(GString *text, const struct finding *finding, const struct work_item *item)
{
    g_string_append(text, finding->dimensions > 1 ? "work-item (" : "work-item ");
    for (uint32_t axis = 0; axis < CLAMP(finding->dimensions, 1, 3); axis++)
        g_string_append_printf(text, "%s%" PRIu64, axis ? ", " : "", item->global_id[axis]);
    g_string_append(text, finding->dimensions > 1 ? ")" : "");
}

static const char *verb(const struct cltrail_site *site)
{
    if (site->form == CLTRAIL_FORM_ASYNC_COPY)
        return site->kind == CLTRAIL_KIND_LOAD ? "copies from" : "copies to";
    return site->kind == CLTRAIL_KIND_LOAD    ? "loads"
           : site->kind == CLTRAIL_KIND_STORE ? "stores to"
                                              : "makes an atomic on";
}

static void describe_bounds(GString *text, const struct finding *finding)
{
    const struct cltrail_site *site = &finding->kernel->sites[finding->site];
    const char *name = object_name(finding->kernel, finding->object);
    const int64_t *offset = finding->offset, *size = finding->size;
    if (finding->space == CLTRAIL_SPACE_IMAGE)
        g_string_append_printf(text,
                               " stores to pixel (%" PRId64 ", %" PRId64 ", %" PRId64 ") of `%s`, "
                               "which is %" PRId64 "x%" PRId64 "x%" PRId64,
                               offset[0], offset[1], offset[2], name, size[0], size[1], size[2]);
    else if (finding->object == CLTRAIL_NO_OBJECT)
        g_string_append_printf(text,
                               " %s address 0x%" PRIx64 ", through a pointer that is null or "
                               "in no live allocation",
                               verb(site), (uint64_t)offset[0]);
    else
        g_string_append_printf(
            text, " %s bytes %" PRId64 " to %" PRId64 " of `%s`, which has %" PRId64, verb(site),
            offset[0], (int64_t)((uint64_t)offset[0] + site->size - 1), name, size[0]);
}

static const char *race_cure(const struct finding *finding)
{
    const struct cltrail_site *sites = finding->kernel->sites;
    if (finding->example.group != finding->other.group)
        return "They are in different work-groups, which no barrier can order.";
    if (sites[finding->other_site].form == CLTRAIL_FORM_ASYNC_COPY)
        return "No wait_group_events lies between.";
    return finding->space == CLTRAIL_SPACE_LOCAL ? "No barrier(CLK_LOCAL_MEM_FENCE) lies between."
                                                 : "No barrier(CLK_GLOBAL_MEM_FENCE) lies between.";
}

static void describe_race(GString *text, const struct finding *finding)
{
    const struct cltrail_site *sites = finding->kernel->sites, *other = &sites[finding->other_site];
    g_string_append_printf(text, " %s `%s` at offset %" PRId64 ", and ",
                           verb(&sites[finding->site]),
                           object_name(finding->kernel, finding->object), finding->offset[0]);
    add_item(text, finding, &finding->other);
    g_string_append_printf(text, " %s the same %s memory at line %u. %s", verb(other),
                           cltrail_space_name(finding->space), other->place.line,
                           race_cure(finding));
}

static char *describe(const struct finding *finding)
{
    GString *text = g_string_new(nullptr);
    add_item(text, finding, &finding->example);
    switch (finding->kind) {
    case FINDING_OUT_OF_BOUNDS:
        describe_bounds(text, finding);
        break;
    case FINDING_RACE:
        describe_race(text, finding);
        break;
    case FINDING_BARRIER_DIVERGENCE:
        g_string_append_printf(text,
                               " does not reach this barrier when %u of the %u in its "
                               "work-group do",
                               finding->arrived, finding->group_items);
        break;
    case FINDING_UNDEFINED:
        g_string_append_printf(text, ": %s at line %u reaches this %s",
                               cltrail_fault_name(finding->fault), finding->origin.line,
                               site_is_access(&finding->kernel->sites[finding->site]) ? "address"
                                                                                      : "branch");
        break;
    }
    if (finding->kind != FINDING_RACE)
        g_string_append_c(text, '.');
    return g_string_free(text, false);
}

/* The second place that a finding is about, which may be its first again. */
static struct cltrail_place other_place(const struct finding *finding)
{
    return finding->kind == FINDING_UNDEFINED ? finding->origin
                                              : finding->kernel->sites[finding->other_site].place;
}

static char *dump_command(const struct finding *finding, const char *trace_path)
{
    return words_command(trace_path, "dump --launch %" PRIu64 " --item %" PRIu64, finding->launch,
                         finding->example.item);
}

static void print_source(FILE *out, const struct cltrail_kernel *kernel, struct cltrail_place place)
{
    g_autofree char *source = words_source_line(kernel, place);
    if (*source)
        text_print(out, "  %5u | %s\n", place.line, source);
}

static void print_finding(const struct finding *finding, const char *trace_path, FILE *out)
{
    struct cltrail_place place = finding->kernel->sites[finding->site].place;
    struct cltrail_place other = other_place(finding);
    g_autofree char *message = describe(finding), *command = dump_command(finding, trace_path);
    text_print(out, "%s:%u: ", place.file, place.line);
    print_style(out, STYLE_BAD);
    fputs(kind_name(finding->kind), out);
    print_style(out, STYLE_PLAIN);
    text_print(out, " in %s\n", finding->kernel->name);
    if (strcmp(other.file, place.file) != 0)
        text_print(out, "  with %s:%u\n", other.file, other.line);
    if (other.line != place.line || strcmp(other.file, place.file) != 0)
        print_source(out, finding->kernel, other);
    print_source(out, finding->kernel, place);
    print_wrapped(out, 2, "", message);
    print_style(out, STYLE_FAINT);
    text_print(out, "  %s%s in %s. More: %s\n\n", finding->more ? "Over " : "",
               words_of((double)finding->occurrences, "time", "times").text,
               words_of((double)finding->launches, "launch", "launches").text, command);
    print_style(out, STYLE_PLAIN);
}

void check_print(const struct check *check, const char *trace_path, FILE *out)
{
    guint count = check->findings->len;
    for (guint i = 0; i < count; i++)
        print_finding(check->findings->pdata[i], trace_path, out);
    if (check->launches) {
        print_style(out, count ? STYLE_BAD : STYLE_GOOD);
        fputs(count ? words_of(count, "finding", "findings").text : "No findings", out);
        print_style(out, STYLE_PLAIN);
        fprintf(out, " in %s, %s.\n", words_of((double)check->launches, "launch", "launches").text,
                words_of((double)check->accesses, "access", "accesses").text);
    } else {
        fputs("Nothing was checked: no launch has events.\n", out);
    }
    if (check->groups_checked < check->groups)
        fprintf(out, "Not checked, or not to their end: %s of %s.\n",
                words_count((double)(check->groups - check->groups_checked)).text,
                words_of((double)check->groups, "work-group", "work-groups").text);
    if (check->workload->launches_cut_out >= 1)
        fprintf(out, "Not checked: %s of the run that this trace was extracted from.\n",
                words_of(check->workload->launches_cut_out, "more launch", "more launches").text);
    print_untraced(out, "Not checked", check->workload);
    for (guint i = 0; i < check->workload->kernels->len; i++) {
        const struct cltrail_kernel *kernel = check->workload->kernels->pdata[i];
        if (*kernel->unseen)
            text_print(out, "Not checked in %s: %.200s\n", kernel->name, kernel->unseen);
    }
    if (check->same_value_races)
        fprintf(out, "At %s, several work-items store the same value; --same-value shows where.\n",
                words_of((double)check->same_value_races, "site", "sites").text);
}

static void put_item(json_t *json, const struct finding *finding, const struct work_item *item)
{
    json_t *global_id = json_array();
    for (uint32_t axis = 0; axis < CLAMP(finding->dimensions, 1, 3); axis++)
        json_array_append_new(global_id, json_integer((json_int_t)item->global_id[axis]));
    json_object_set_new(json, "item", json_integer((json_int_t)item->item));
    json_object_set_new(json, "group", json_integer((json_int_t)item->group));
    json_object_set_new(json, "global_id", global_id);
}

static json_t *finding_json(const struct finding *finding, const char *trace_path)
{
    const struct cltrail_kernel *kernel = finding->kernel;
    g_autofree char *message = describe(finding), *command = dump_command(finding, trace_path);
    json_t *json = json_site(kernel, finding->site, finding->object), *other = nullptr;
    json_put_text(json, "event", cltrail_kind_name(kernel->sites[finding->site].kind));
    json_put_text(json, "kind", kind_name(finding->kind));
    json_put_text(json, "kernel", kernel->name);
    json_put_count(json, "launch", (double)finding->launch);
    put_item(json, finding, &finding->example);
    if (finding->kind == FINDING_OUT_OF_BOUNDS || finding->kind == FINDING_RACE) {
        json_put_text(json, "space", cltrail_space_name(finding->space));
        json_object_set_new(json, "offset", json_integer(finding->offset[0]));
        json_object_set_new(json, "object_size", json_integer(finding->size[0]));
    }
    if (finding->kind == FINDING_UNDEFINED) {
        json_put_text(json, "fault", cltrail_fault_name(finding->fault));
        json_put_place(other = json_object(), kernel, finding->origin);
    } else if (finding->kind != FINDING_OUT_OF_BOUNDS) {
        other = json_site(kernel, finding->other_site, finding->object);
        json_object_del(other, "object");
        put_item(other, finding, &finding->other);
    }
    json_object_set_new(json, "other", other ? other : json_null());
    json_put_count(json, "occurrences", (double)finding->occurrences);
    json_object_set_new(json, "more_occurrences", json_boolean(finding->more));
    json_put_count(json, "launches", (double)finding->launches);
    json_put_text(json, "message", message);
    json_put_text(json, "command", command);
    return json;
}

json_t *check_json(const struct check *check, const char *trace_path)
{
    json_t *json = json_object(), *findings = json_array();
    for (guint i = 0; i < check->findings->len; i++)
        json_array_append_new(findings, finding_json(check->findings->pdata[i], trace_path));
    json_object_set_new(json, "findings", findings);
    json_put_count(json, "launches", (double)check->launches);
    json_put_count(json, "launches_cut_out", check->workload->launches_cut_out);
    json_put_count(json, "accesses", (double)check->accesses);
    json_put_count(json, "groups", (double)check->groups);
    json_put_count(json, "groups_checked", (double)check->groups_checked);
    json_put_count(json, "same_value_races", (double)check->same_value_races);
    json_object_set_new(json, "untraced", json_untraced(check->workload));
    return json;
}
