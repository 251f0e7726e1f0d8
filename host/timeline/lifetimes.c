#include "host/timeline/lifetimes.h"

/* With more objects alive, new ones are taken to be leaks at once. */
enum { LIVE_LIMIT = 1 << 20, CREATOR_LIMIT = 1024 };

struct lifetimes {
    lifetime_visitor *ended;
    void *context;
    GHashTable *alive; /* by the handle that each starts with */
    GHashTable *creators;
    uint64_t bytes, peak_bytes;
};

struct lifetimes *lifetimes_new(lifetime_visitor *ended, void *context)
{
    struct lifetimes *lifetimes = g_new0(struct lifetimes, 1);
    lifetimes->ended = ended;
    lifetimes->context = context;
    lifetimes->alive = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, nullptr);
    lifetimes->creators = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    return lifetimes;
}

static const char *keep_name(struct lifetimes *lifetimes, const char *name)
{
    char *kept = g_hash_table_lookup(lifetimes->creators, name);
    if (!kept && g_hash_table_size(lifetimes->creators) < CREATOR_LIMIT)
        g_hash_table_add(lifetimes->creators, kept = g_strdup(name));
    return kept ? kept : "";
}

static void end(struct lifetimes *lifetimes, struct lifetime *lifetime, uint64_t time)
{
    lifetime->released = MAX(time, lifetime->created + 1);
    lifetimes->bytes -= lifetime->bytes;
    lifetimes->ended(lifetimes->context, lifetime);
    g_hash_table_remove(lifetimes->alive, lifetime);
}

static void create(struct lifetimes *lifetimes, const struct record *call, enum field_kind kind,
                   uint64_t handle)
{
    struct lifetime made = {handle, kind, call->end, 0, 1, 0, nullptr};
    made.creator = keep_name(lifetimes, call->schema->name);
    const struct record_value *size =
        kind == FIELD_MEMORY || kind == FIELD_ALLOCATION ? record_field(call, "size") : nullptr;
    made.bytes = size ? size->number : 0;

    /* The handle is in use again before the release of its last owner, on another thread, has
     * returned. That release is still to come. */
    struct lifetime *earlier = g_hash_table_lookup(lifetimes->alive, &handle);
    if (earlier) {
        made.references += earlier->references;
        end(lifetimes, earlier, call->begin);
    }
    if (g_hash_table_size(lifetimes->alive) >= LIVE_LIMIT) {
        lifetimes->ended(lifetimes->context, &made);
        return;
    }
    g_hash_table_add(lifetimes->alive, g_memdup2(&made, sizeof made));
    lifetimes->bytes += made.bytes;
    lifetimes->peak_bytes = MAX(lifetimes->peak_bytes, lifetimes->bytes);
}

static void apply(struct lifetimes *lifetimes, const struct record *call,
                  const struct schema_field *field, uint64_t handle)
{
    if (field->effect == EFFECT_CREATE) {
        if (handle)
            create(lifetimes, call, field->kind, handle);
        return;
    }
    struct lifetime *lifetime = g_hash_table_lookup(lifetimes->alive, &handle);
    if (!lifetime || call_status(call) != 0)
        return;
    if (field->effect == EFFECT_RETAIN)
        lifetime->references++;
    else if (!--lifetime->references)
        end(lifetimes, lifetime, call->begin);
}

void lifetimes_add(struct lifetimes *lifetimes, const struct record *call)
{
    for (unsigned i = 1; i < call->schema->field_count; i++) {
        const struct schema_field *field = &call->schema->fields[i];
        const struct record_value *value = &call->values[i];
        if (!field->effect || field->kind < FIELD_PLATFORM)
            continue;
        if (!field->is_list)
            apply(lifetimes, call, field, value->number);
        for (size_t item = 0; item < value->kept; item++)
            apply(lifetimes, call, field, value->items[item]);
    }
}

uint64_t lifetimes_peak_bytes(const struct lifetimes *lifetimes)
{
    return lifetimes->peak_bytes;
}

void lifetimes_finish(struct lifetimes *lifetimes)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, lifetimes->alive);
    for (void *lifetime; g_hash_table_iter_next(&iterator, &lifetime, nullptr);)
        lifetimes->ended(lifetimes->context, lifetime);
    g_hash_table_unref(lifetimes->alive);
    g_hash_table_unref(lifetimes->creators);
    g_free(lifetimes);
}
