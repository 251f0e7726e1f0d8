/* The format of Valgrind's Callgrind, version 1: each kernel is an object, each helper a function.
 */
#include "host/export/export.h"
#include "host/text/text.h"

#include <math.h>
#include <string.h>

#define ACCESSES(which) (site->kind == CLTRAIL_KIND_##which ? tally->count : 0)
#define EVENTS(X)                                                                                  \
    X(Cost, "Steps under the device model", tally->cost)                                           \
    X(Loads, "Loads", ACCESSES(LOAD))                                                              \
    X(Stores, "Stores", ACCESSES(STORE))                                                           \
    X(Atomics, "Atomics", ACCESSES(ATOMIC))                                                        \
    X(Branches, "Branches", ACCESSES(BRANCH))                                                      \
    X(Barriers, "Barriers", ACCESSES(BARRIER))                                                     \
    X(Requests, "Requests by warps", tally->requests)                                              \
    X(Sectors, "Sectors moved", tally->sectors)                                                    \
    X(IdealSectors, "Sectors needed", tally->ideal_sectors)                                        \
    X(BankPasses, "Passes through local memory's banks", tally->bank_passes)                       \
    X(Divergent, "Divergent requests", tally->divergent_requests)

#define EVENT_ENUM(name, description, value) EVENT_##name,
enum { EVENTS(EVENT_ENUM) EVENT_COUNT };

/* Names are given a number and then referred to by it, so one that starts with "(" stays a name. */
static void print_name(FILE *out, const char *key, GHashTable *numbers, const char *name)
{
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, name));
    if (number) {
        fprintf(out, "%s=(%u)\n", key, number);
        return;
    }
    number = g_hash_table_size(numbers) + 1;
    g_hash_table_insert(numbers, (void *)name, GUINT_TO_POINTER(number));
    text_print(out, "%s=(%u) %s\n", key, number, *name ? name : "???");
}

static void print_costs(FILE *out, const struct cltrail_kernel *kernel, const struct tally *tally,
                        double totals[EVENT_COUNT])
{
    const struct cltrail_site *site = tally_site(kernel, tally);
#define EVENT_VALUE(name, description, value) value,
    const double values[] = {EVENTS(EVENT_VALUE)};
    fprintf(out, "%u", site->place.line);
    for (int event = 0; event < EVENT_COUNT; event++) {
        fprintf(out, " %.0f", round(values[event]));
        totals[event] += round(values[event]);
    }
    fputc('\n', out);
}

void export_callgrind(const struct profile *profile, struct source_paths *paths, FILE *out)
{
#define EVENT_LINE(name, description, value) "event: " #name " : " description "\n"
#define EVENT_NAME(name, description, value) " " #name
    fprintf(out,
            "# callgrind format\nversion: 1\ncreator: cltrail " CLTRAIL_VERSION "\n"
            "desc: Model: %s\ndesc: Coverage: %.6g%%\npositions: line\n" EVENTS(
                EVENT_LINE) "events:" EVENTS(EVENT_NAME) "\n",
            profile->model->name, 100 * profile_coverage(profile));

    g_autoptr(GHashTable) objects = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) files = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) functions = g_hash_table_new(g_str_hash, g_str_equal);
    double totals[EVENT_COUNT] = {};
    for (guint k = 0; k < profile->kernels->len; k++) {
        const struct kernel_profile *kernel = profile->kernels->pdata[k];
        const char *last_path = "", *last_function = "";
        fputc('\n', out);
        print_name(out, "ob", objects, kernel->kernel->name);
        for (guint i = 0; i < kernel->tallies->all->len; i++) {
            const struct tally *tally = kernel->tallies->all->pdata[i];
            const struct cltrail_site *site = tally_site(kernel->kernel, tally);
            const char *path = source_path(paths, kernel->kernel, site->place.file);
            if (path != last_path || strcmp(site->function, last_function) != 0) {
                print_name(out, "fl", files, last_path = path);
                print_name(out, "fn", functions, last_function = site->function);
            }
            print_costs(out, kernel->kernel, tally, totals);
        }
    }
    fputs("\ntotals:", out);
    for (int event = 0; event < EVENT_COUNT; event++)
        fprintf(out, " %.0f", totals[event]);
    fputc('\n', out);
}
