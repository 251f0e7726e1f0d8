/* A process's notes, in memory: its devices, queues and threads, and when the timeline was
 * disturbed or not looking. */
#ifndef CLTRAIL_TIMELINE_NOTES_H
#define CLTRAIL_TIMELINE_NOTES_H

#include "host/timeline/spans.h"
#include "host/timeline/walk.h"

/* Tables keep at most this many names, threads or objects; a run with more shares one entry. */
enum { TABLE_LIMIT = 1 << 17, DEVICE_LIMIT = 256 };

struct device_note {
    uint32_t number;
    char *name, *platform, *pci_address;
    bool fake_clock;
};

struct queue_note {
    uint32_t device;
    bool out_of_order;
};

struct notes {
    GPtrArray *devices; /* by number; never empty */
    GHashTable *queues, *threads;
    GArray *disturbed; /* spans of our own work */
    GArray *blind;     /* spans that were paused, or cut out */
};

struct notes *notes_read(const struct source *source);
void notes_free(struct notes *notes);

/* These give a stand-in if the note was lost. */
struct queue_note notes_queue(const struct notes *notes, uint64_t number);
const struct device_note *notes_device(const struct notes *notes, uint64_t number);
const char *notes_thread_name(const struct notes *notes, uint32_t thread);

/* The entry of that name in a table from named_table_new, made of `size` zeros if it is new. It
 * starts with a pointer to its name. */
GHashTable *named_table_new(void);
void *named_entry(GHashTable *table, const char *name, size_t size);

const char *command_kind_name(enum command_kind kind);
const char *command_category(enum command_kind kind);

#endif
