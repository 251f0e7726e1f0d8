/* Traces with known contents, written without OpenCL.
 *
 * Each sample kernel makes one access per work-item: a load of 4 bytes from `data`, parameter 0. */
#ifndef CLTRAIL_TESTS_SAMPLE_H
#define CLTRAIL_TESTS_SAMPLE_H

#include "cltrail/reader.h"
#include "host/format/writer.h"

#define SAMPLE_GROUP_ITEMS 16
#define SAMPLE_FILE "sample.cl"
#define SAMPLE_SOURCE                                                                              \
    "\xef\xbb\xbf"                                                                                 \
    "first\r\nsecond\n\nfourth"
#define SAMPLE_LINE 2

enum sample_kind {
    SAMPLE_DERIVED,  /* of element id + shift, where shift is parameter 1 */
    SAMPLE_RECORDED, /* of element sample_index(seed, id), which the device recorded */
    SAMPLE_STORED,   /* the same, from the trace's copy of parameter 3 */
    SAMPLE_IDLE,     /* no access after all */
    SAMPLE_ENDLESS,  /* a derived one, again and again */
};

struct sample {
    enum sample_kind kind;
    const char *name;
    uint64_t groups;
    uint32_t seed, shift;
    float unused; /* parameter 2 */
    uint64_t stored;
};

uint32_t sample_index(uint32_t seed, uint64_t item);
int64_t sample_offset(const struct sample *sample, uint64_t item);

/* Both fail the process if they cannot. */
struct trace_writer *sample_writer(const char *directory);
uint64_t sample_program(struct trace_writer *writer, enum sample_kind kind, const char *name,
                        const char *file);

uint64_t sample_launch(struct trace_writer *writer, uint64_t program, const struct sample *sample);
void sample_groups(struct trace_writer *writer, uint64_t launch, uint32_t seed, uint64_t first,
                   size_t count);
uint64_t sample_stored(struct trace_writer *writer, uint32_t seed, uint64_t groups);
void sample_finish(struct trace_writer *writer, uint64_t launch);

/* The launch, its groups if it has any to record, and its outcome. */
uint64_t sample_whole(struct trace_writer *writer, uint64_t program, const struct sample *sample);

#endif
