/* Describes the running process, for the start of its trace file. */
#include "host/format/writer_open.h"

#include "host/format/job.h"

#include <errno.h>
#include <limits.h>
#include <time.h>
#include <unistd.h>

enum { MAX_COMMAND_BYTES = 65536 };

struct command_line {
    char text[MAX_COMMAND_BYTES + 1];
    const char *words[RECORD_MAX_COMMAND_WORDS];
};

static uint32_t read_command_line(struct command_line *line)
{
    FILE *in = fopen("/proc/self/cmdline", "re");
    if (!in)
        return 0;
    size_t size = fread(line->text, 1, MAX_COMMAND_BYTES, in);
    fclose(in);
    uint32_t count = 0;
    for (size_t at = 0; at < size && count < RECORD_MAX_COMMAND_WORDS;) {
        line->words[count++] = line->text + at;
        at += strlen(line->text + at) + 1;
    }
    return count;
}

struct trace_writer *trace_writer_open(const struct options *options)
{
    int saved_errno = errno;
    struct command_line *line = calloc(1, sizeof *line);
    if (!line)
        return nullptr;
    char host[HOST_NAME_MAX + 1] = "", flags[1024];
    gethostname(host, sizeof host - 1);
    options_describe_environment(flags, sizeof flags);
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);

    struct cltrail_process process = {
        .host = host,
        .version = CLTRAIL_VERSION,
        .options = flags,
        .pid = (uint32_t)getpid(),
        .parent_pid = (uint32_t)getppid(),
        .rank = job_rank(),
        .start_time = (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec,
        .command_count = read_command_line(line),
        .command = line->words,
        .verify = options->verify,
        .api_only = options->api_only,
    };
    struct trace_writer *writer = trace_writer_create(options->output, job_run(), &process);
    free(line);
    if (writer)
        errno = saved_errno;
    return writer;
}
