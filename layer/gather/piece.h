/* A piece of a launch (kernels/layout.h), and the commands that run and pack it. */
#ifndef CLTRAIL_LAYER_PIECE_H
#define CLTRAIL_LAYER_PIECE_H

#include "layer/gather/workspace.h"
#include "layer/instrumenter/shadow.h"
#include "layer/launch/grid.h"
#include "layer/objects/arguments.h"

struct piece {
    uint64_t first_group; /* its groups' linear ids in the launch follow each other from here */
    cl_uint dimensions;
    size_t global_size[3], local_size[3];
    ct_piece layout;
    ct_pack_job job;
};

/* The largest box of at most `max_groups` that starts at `first_group`, laid out with no pool. The
 * caller sets the pool, the passes and where the packed records go. */
struct piece piece_cut(const struct grid *grid, uint64_t first_group, uint64_t max_groups,
                       ct_shape shape, uint32_t slot_words);

void piece_thin(struct piece *piece, struct thinning kept);

cl_int piece_enqueue(const struct piece *piece, struct shadow_build *build,
                     const struct arguments *arguments, cl_command_queue queue, cl_mem work,
                     cl_uint wait_count, const cl_event *waits, cl_event *event);

/* Enqueues ct_pack, or ct_reset if `packed` is null. */
cl_int piece_enqueue_tool(const struct piece *piece, struct workspace *workspace,
                          cl_command_queue queue, cl_mem work, cl_mem packed, cl_event *event);

/* What the directory of one pass says. */
struct tally {
    uint64_t recorded, not_run, lost; /* groups */
    uint64_t words;
};

/* An entry that points outside `record_words` counts as lost, and sets *sound to false. */
struct tally piece_tally(const ct_entry *entries, size_t count, size_t record_words, bool *sound);

/* Hands on records that have been read back; see trace_write_groups. */
void piece_write(uint64_t launch, uint64_t first_group, size_t count, const ct_entry *entries,
                 const uint32_t *records);

#endif
