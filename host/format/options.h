/* The options of a recording. `record` turns its flags into environment variables, and the layer
 * reads those. */
#ifndef CLTRAIL_OPTIONS_H
#define CLTRAIL_OPTIONS_H

#include <stddef.h>
#include <stdint.h>

#define OPTIONS_DEFAULT_OUTPUT "cltrail.trace"

/* Member of struct options, flag, variable, name of its value (null for a switch), help. */
#define OPTIONS(X)                                                                                 \
    X(output, "output", "CLTRAIL_OUTPUT", "DIR", "where to write (" OPTIONS_DEFAULT_OUTPUT ")")    \
    X(api_only, "trace", "CLTRAIL_TRACE", "all|api", "api logs calls and touches no kernel")       \
    X(kernel, "kernel", "CLTRAIL_KERNEL", "GLOB", "trace only these kernels; commas part globs")   \
    X(sample, "sample", "CLTRAIL_SAMPLE", "SPEC", "launches=A-B, every=N, groups=P% or auto")      \
    X(buffer, "buffer", "CLTRAIL_BUFFER", "SIZE", "device memory for records, such as 64M")        \
    X(verify, "verify", "CLTRAIL_VERIFY", nullptr, "checksum every work-group of every launch")    \
    X(record_all, "record-all", "CLTRAIL_RECORD_ALL", nullptr, "record every index and condition") \
    X(live, "live", "CLTRAIL_LIVE", nullptr,                                                       \
      "show kernels, transfers and sensors as the app runs")                                       \
    X(device_clock, "device-clock", "CLTRAIL_DEVICE_CLOCK", nullptr,                               \
      "time work-groups and marks on the device")

/* The parts combine. With none given, they select everything. */
struct sampling {
    uint64_t first_launch, last_launch; /* inclusive; 0 and UINT64_MAX */
    uint64_t every;                     /* trace every Nth launch; 1 */
    double group_share;                 /* above 0, up to 1; 1 */
    bool automatic;
};

/* Strings point into the environment. */
struct options {
    const char *output;
    bool api_only;
    const char *kernel; /* null for all; see options_select_kernel */
    struct sampling sample;
    uint64_t buffer; /* bytes, at least 4096; 0 leaves it to the layer */
    bool verify, record_all, live, device_clock;
};

/* An empty variable counts as unset. A bad value leaves its default in place; the result is then
 * false, and `error` names the option and what it takes. */
bool options_from_environment(struct options *options, char *error, size_t error_size);

/* The variables that are set, but for the output, as flags of `record`. Cut to fit. */
void options_describe_environment(char *text, size_t size);

bool options_select_kernel(const struct options *options, const char *name);

/* Reads "4096", "64K", "1.5G" or "16MiB". */
bool options_parse_size(const char *text, uint64_t *bytes);

#endif
