/* Writes a sample trace, for the tests and benchmarks of the commands that read one.
 *
 *     write-sample DIRECTORY KIND LAUNCHES GROUPS [KERNEL [FILE]]
 *
 * KIND is a sample_kind, in lower case. Launch n has seed and shift n, but all launches share one
 * stored buffer. */
#include "tests/format/sample.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv)
{
    static const char *const kinds[] = {"derived", "recorded", "stored",
                                        "idle",    "endless",  nullptr};
    enum sample_kind kind = 0;
    while (argc >= 5 && kinds[kind] && strcmp(kinds[kind], argv[2]) != 0)
        kind++;
    if (argc < 5 || !kinds[kind])
        errx(2, "usage: DIRECTORY KIND LAUNCHES GROUPS [KERNEL [FILE]]");
    struct sample sample = {
        .kind = kind,
        .name = argc > 5 ? argv[5] : "sample",
        .groups = strtoull(argv[4], nullptr, 10),
    };
    struct trace_writer *writer = sample_writer(argv[1]);
    uint64_t program =
        sample_program(writer, sample.kind, sample.name, argc > 6 ? argv[6] : SAMPLE_FILE);
    if (sample.kind == SAMPLE_STORED)
        sample.stored = sample_stored(writer, 0, sample.groups);
    for (uint64_t launches = strtoull(argv[3], nullptr, 10); launches > 0; launches--) {
        sample_whole(writer, program, &sample);
        sample.seed = ++sample.shift;
    }
    trace_writer_close(writer);
    return EXIT_SUCCESS;
}
