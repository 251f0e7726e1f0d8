#include "host/timeline/notes.h"

enum { NAME_BYTES = 1024 };

static void free_device(void *data)
{
    struct device_note *device = data;
    g_free(device->name);
    g_free(device->platform);
    g_free(device->pci_address);
    g_free(device);
}

static struct device_note *device_at(struct notes *notes, uint64_t number)
{
    number = MIN(number, DEVICE_LIMIT - 1);
    while (notes->devices->len <= number) {
        struct device_note device = {notes->devices->len, g_strdup(""), g_strdup(""), g_strdup(""),
                                     false};
        g_ptr_array_add(notes->devices, g_memdup2(&device, sizeof device));
    }
    return notes->devices->pdata[number];
}

static void replace(char **text, const struct record *record, unsigned field)
{
    g_free(*text);
    *text = g_strdup(record_text(record, field));
}

static void read_device(struct notes *notes, const struct record *record)
{
    struct device_note *device = device_at(notes, record_number(record, FIELD_DEVICE_NUMBER));
    replace(&device->name, record, FIELD_DEVICE_NAME);
    replace(&device->platform, record, FIELD_DEVICE_PLATFORM);
    replace(&device->pci_address, record, FIELD_DEVICE_ADDRESS);
}

static void read_queue(struct notes *notes, const struct record *record)
{
    struct queue_note queue = {device_at(notes, record_number(record, FIELD_QUEUE_DEVICE))->number,
                               record_number(record, FIELD_QUEUE_OUT_OF_ORDER) != 0};
    if (g_hash_table_size(notes->queues) < TABLE_LIMIT)
        g_hash_table_insert(notes->queues,
                            GSIZE_TO_POINTER(record_number(record, FIELD_QUEUE_NUMBER)),
                            g_memdup2(&queue, sizeof queue));
}

struct notes *notes_read(const struct source *source)
{
    struct notes *notes = g_new(struct notes, 1);
    *notes = (struct notes){
        .devices = g_ptr_array_new_with_free_func(free_device),
        .queues = g_hash_table_new_full(nullptr, nullptr, nullptr, g_free),
        .threads = g_hash_table_new_full(nullptr, nullptr, nullptr, g_free),
        .disturbed = spans_new(),
        .blind = spans_new(),
    };
    device_at(notes, 0);
    uint64_t paused_at = 0;
    struct walk *walk = walk_new(source, WALK_NOTES);
    for (const struct record *record; (record = walk_next(walk));) {
        enum record_role role = record->schema->role;
        if (role == ROLE_DEVICE)
            read_device(notes, record);
        else if (role == ROLE_QUEUE)
            read_queue(notes, record);
        else if (role == ROLE_FAKE_CLOCK)
            device_at(notes, record_number(record, FIELD_FAKE_CLOCK_DEVICE))->fake_clock = true;
        else if (role == ROLE_THREAD && g_hash_table_size(notes->threads) < TABLE_LIMIT)
            g_hash_table_insert(notes->threads,
                                GUINT_TO_POINTER(record_number(record, FIELD_THREAD_ID)),
                                g_strndup(record_text(record, FIELD_THREAD_NAME), 64));
        else if (role == ROLE_DISTURBANCE)
            spans_add(notes->disturbed, record->begin, record->end);
        else if (role == ROLE_PAUSE)
            paused_at = record->end;
        else if (role == ROLE_RESUME || role == ROLE_CUT)
            spans_add(notes->blind, role == ROLE_CUT ? record->begin : paused_at, record->end);
    }
    walk_free(walk);
    spans_close(notes->disturbed, 0);
    spans_close(notes->blind, 0);
    return notes;
}

void notes_free(struct notes *notes)
{
    g_ptr_array_unref(notes->devices);
    g_hash_table_unref(notes->queues);
    g_hash_table_unref(notes->threads);
    g_array_unref(notes->disturbed);
    g_array_unref(notes->blind);
    g_free(notes);
}

struct queue_note notes_queue(const struct notes *notes, uint64_t number)
{
    const struct queue_note *queue = g_hash_table_lookup(notes->queues, GSIZE_TO_POINTER(number));
    return queue ? *queue : (struct queue_note){};
}

const struct device_note *notes_device(const struct notes *notes, uint64_t number)
{
    return notes->devices->pdata[MIN(number, notes->devices->len - 1)];
}

const char *notes_thread_name(const struct notes *notes, uint32_t thread)
{
    const char *name = g_hash_table_lookup(notes->threads, GUINT_TO_POINTER(thread));
    return name ? name : "cltrail"; /* only our own threads make no calls */
}

GHashTable *named_table_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

void *named_entry(GHashTable *table, const char *name, size_t size)
{
    char **entry = g_hash_table_lookup(table, name);
    if (entry)
        return entry;
    bool full = g_hash_table_size(table) >= TABLE_LIMIT;
    char *key = g_strndup(full ? "(others)" : name, MIN(strlen(name) + 8, NAME_BYTES));
    if ((entry = g_hash_table_lookup(table, key))) {
        g_free(key);
        return entry;
    }
    entry = g_malloc0(size);
    *entry = key;
    g_hash_table_insert(table, key, entry);
    return entry;
}

const char *command_kind_name(enum command_kind kind)
{
#define KIND_NAME(id, name, category) name,
    static const char *const names[] = {COMMAND_KINDS(KIND_NAME)};
    return names[kind];
}

const char *command_category(enum command_kind kind)
{
#define KIND_CATEGORY(id, name, category) category,
    static const char *const categories[] = {COMMAND_KINDS(KIND_CATEGORY)};
    return categories[kind];
}
