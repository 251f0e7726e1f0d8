/* Dinero IV's extended din: `r` or `w`, then the address and the size in hexadecimal. */
#include "host/analysis/addresses.h"
#include "host/export/export.h"

enum { MAX_ROW_BYTES = 32, BUFFER_BYTES = 1 << 16 };

struct din {
    const struct cltrail_launch *launch;
    struct addresses *addresses;
    FILE *out;
    size_t used;
    char buffer[BUFFER_BYTES];
};

/* printf would take most of the time of an export. */
static char *put_hexadecimal(char *at, uint64_t value, char after)
{
    for (int shift = (int)(g_bit_storage(value) - 1) / 4 * 4; shift >= 0; shift -= 4)
        *at++ = "0123456789abcdef"[value >> shift & 15];
    *at++ = after;
    return at;
}

static void flush_rows(struct din *din)
{
    fwrite(din->buffer, 1, din->used, din->out);
    din->used = 0;
}

static void put_row(struct din *din, char type, uint64_t address, uint32_t bytes)
{
    if (din->used + MAX_ROW_BYTES > BUFFER_BYTES)
        flush_rows(din);
    char *at = din->buffer + din->used;
    *at++ = type;
    *at++ = ' ';
    at = put_hexadecimal(put_hexadecimal(at, address, ' '), bytes, '\n');
    din->used = (size_t)(at - din->buffer);
}

static bool visit_batch(void *context, const struct cltrail_batch *batch)
{
    struct din *din = context;
    const struct cltrail_site *site = &din->launch->kernel->sites[batch->site];
    struct located located = addresses_locate(din->addresses, din->launch, batch);
    for (uint32_t i = 0; located.offsets && i < batch->count; i++) {
        uint64_t address = located.base + (uint64_t)located.offsets[i];
        if (site->kind != CLTRAIL_KIND_STORE)
            put_row(din, 'r', address, located.bytes);
        if (site->kind != CLTRAIL_KIND_LOAD && site->form != CLTRAIL_FORM_ATOMIC_LOAD)
            put_row(din, 'w', address, located.bytes);
    }
    return !ferror(din->out);
}

static void export_launch(struct din *din, struct cltrail_replayer *replayer,
                          const struct scope *scope, uint64_t launches)
{
    const struct cltrail_launch *launch = din->launch;
    struct cltrail_visitor visitor = {.context = din, .batch = visit_batch};
    uint64_t groups = 0;
    for (uint64_t group = cltrail_next_available(launch, 0);
         group != CLTRAIL_NO_GROUP && groups++ < scope->group_limit && !ferror(din->out);
         group = cltrail_next_available(launch, group + 1)) {
        cltrail_replay(replayer, launch, group, CLTRAIL_ALL_LANES, &visitor);
        if (scope->progress)
            scope->progress("exporting", launch->number * launch->groups + group,
                            launches * launch->groups);
    }
}

void export_din(struct cltrail_trace *trace, const struct scope *scope, FILE *out)
{
    struct din *din = g_new(struct din, 1);
    *din = (struct din){.addresses = addresses_new(), .out = out};
    struct cltrail_replayer *replayer = cltrail_replayer_new();
    uint64_t launches = cltrail_launch_count(trace);
    for (uint64_t number = 0; replayer && number < launches && !ferror(out); number++) {
        din->launch = cltrail_launch_open(trace, number);
        if (!din->launch)
            continue;
        if (din->launch->kernel && scope_includes(scope, din->launch))
            export_launch(din, replayer, scope, launches);
        cltrail_launch_close(din->launch);
    }
    flush_rows(din);
    cltrail_replayer_free(replayer);
    addresses_free(din->addresses);
    g_free(din);
}
