/* Writes the events of Chrome's trace format, as a stream. Every string is made valid JSON. */
#ifndef CLTRAIL_TIMELINE_EVENT_WRITER_H
#define CLTRAIL_TIMELINE_EVENT_WRITER_H

#include <glib.h>
#include <stdint.h>
#include <stdio.h>

struct event_writer {
    FILE *out;
    GString *text;
    uint64_t pid; /* of the events from now on */
    bool has_events, in_arguments;
};

struct event_writer event_writer_begin(FILE *out);
void event_writer_end(struct event_writer *writer);

/* Each starts an event, which the next one ends. Times are nanoseconds. */
void event_begin(struct event_writer *writer, char phase, const char *category, const char *name,
                 uint64_t track, uint64_t time);
void event_span(struct event_writer *writer, const char *category, const char *name, uint64_t track,
                uint64_t begin, uint64_t end);

/* One end of an arrow: 's' where it starts, 'f' where it ends. Each binds to the span around it. */
void event_arrow(struct event_writer *writer, char phase, const char *name, uint64_t id,
                 uint64_t track, uint64_t time);

/* Names a track, or with track 0 the process. Tracks are shown by `order`. */
void event_name(struct event_writer *writer, uint64_t track, const char *name, uint64_t order);

/* These add to the current event; once event_arguments has been called, to its arguments. Keys must
 * need no escaping. */
void event_arguments(struct event_writer *writer);
void event_text(struct event_writer *writer, const char *key, const char *text);
void event_number(struct event_writer *writer, const char *key, uint64_t number);
void event_microseconds(struct event_writer *writer, const char *key, uint64_t ns);
void event_real(struct event_writer *writer, const char *key, double number);

#endif
