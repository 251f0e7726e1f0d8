/* Runs a shadow launch of any size on the layer's own queue: piece by piece and pass by pass,
 * draining in turn. Whatever fails, every work-group of the app's launch runs exactly once. */
#ifndef CLTRAIL_LAYER_RUN_H
#define CLTRAIL_LAYER_RUN_H

#include "host/format/writer.h"
#include "layer/gather/piece.h"

struct run {
    /* Set by the caller; the rest starts as zeros. */
    struct workspace *workspace;
    uint64_t launch;
    struct shadow *shadow;
    struct variant *variant;
    struct shadow_build *build;
    struct arguments arguments;
    struct grid grid;
    struct thinning kept;
    cl_program app_program; /* in case the shadow cannot run */

    cl_ulong start, end; /* on the device's clock */

    ct_shape shape;
    uint64_t max_groups; /* of the next piece, while little is known of the streams */
    unsigned passes;
    bool has_begun; /* some of the app's work has been enqueued */
    bool is_blind;  /* records can no longer be read, so the rest runs without deferring */
    bool overflowed;
    const char *untraced; /* why the app's kernel ran instead */

    /* The last pass's records, if they are still to be written. */
    struct {
        const struct buffer *packed;
        const ct_entry *entries;
        uint64_t first_group;
        ct_pack_job job;
    } unwritten;
};

/* Returns when the device has done the launch: CL_COMPLETE, or the error that the app should see.
 * After CL_COMPLETE, call run_write_rest, which does not use the arguments or app_program. */
cl_int run_launch(struct run *run);
void run_write_rest(struct run *run, struct trace_outcome *outcome);

#endif
