/* What the layer and cltrail-instrument say to each other, as messages of fields.h. The
 * instrumenter reads one request from standard input, writes one reply and exits. It keeps no state
 * and calls no OpenCL. A reply that holds `error`, a reason for users, holds nothing else.
 *
 * `cltrail-instrument prepare` preprocesses one translation unit.
 *   request  source          the app's strings, joined
 *            options         the app's build or compile options
 *            directory       the app's working directory
 *            header-name, header-text   clCompileProgram's headers, in pairs
 *            extensions      CL_DEVICE_EXTENSIONS
 *            address-bits    CL_DEVICE_ADDRESS_BITS, in decimal
 *            profile         all earlier output of probes for this device and these -cl-* options
 *   reply    probe           if the profile lacks names that the source tests: a program to build
 *                            with the app's -cl-* options. One work-item of its kernel
 *                            `ct_probe(__global char *out)` writes a string of at most
 *                            PROBE_OUTPUT_BYTES. Append that to the profile and ask again.
 *            guess, guess-test   with some probes: what the probe would write, provided that
 *                            this source fails to build with the error GUESS_IS_RIGHT
 *   or       unit            opaque, for the request below
 *            watch           paths, which need not exist; the request and what is there fix the
 * unit volatile        if present, they do not
 *
 * `cltrail-instrument kernel` instruments one kernel. The request fixes the reply.
 *   request  unit            one, or one for each object of clLinkProgram
 *            kernel          its name, which the shadow kernel keeps
 *            record-all      if present, record every index and condition
 *            stored          a uint64_t: parameters, by bit, whose buffers the host could store
 *            clock           if present, an OpenCL C expression that reads the device's clock
 *            compute-unit    if present, an expression for the compute unit
 *   reply    source          the shadow source, one for each unit
 *            options         its build options; add SHADOW_CHECKED_OPTION for the checked build
 *            summary         a struct shadow_summary
 *            program         the replay program, for the trace
 *            sources         the user's text, for the trace: fields `name` and `text`, in pairs */
#ifndef CLTRAIL_INSTRUMENT_PROTOCOL_H
#define CLTRAIL_INSTRUMENT_PROTOCOL_H

#include "kernels/layout.h"

#define PROBE_OUTPUT_BYTES 65536
#define GUESS_IS_RIGHT "ct_none_defined"
#define SHADOW_CHECKED_OPTION " -DCT_CHECKED"
#define SHADOW_MASK_PARAMETERS 64 /* later parameters are never stored, and count as written */

struct shadow_summary {
    /* By whether the build is checked. If shapes[0] has no columns, the app's own kernel can run.
     */
    ct_shape shapes[2];
    uint64_t stored; /* the replay loads from the host's copies of these, a subset of the request */
    uint64_t written; /* parameters that the kernel may write through */
    /* A guess at the bits per work-item that storing this parameter saves; 0 if it is no use. */
    uint32_t saved_bits[SHADOW_MASK_PARAMETERS];
    uint32_t parameters;
    uint32_t
        follows_pointers;     /* it uses pointers of unknown origin, so list the live allocations */
    uint32_t writes_anywhere; /* it may write through such a pointer */
    uint32_t sees_groups;     /* its results may depend on the local size */
};

#endif
