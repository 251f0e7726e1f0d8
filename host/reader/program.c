/* Replay programs and their sources, read once for a whole trace. */
#include "host/reader/trace.h"

#include "host/ir/program.h"
#include "host/reader/inspect.h"

#define HASH_NONFATAL_OOM 1
#include <uthash.h>

enum { MAX_PROGRAM_BYTES = 512 << 20, IR_GROWTH = 8 /* in memory, over its encoded size */ };

struct program {
    struct program_contents contents; /* `ir` is null if it could not be read */
    char *manifest;
    UT_hash_handle hh;
};

struct source_text {
    uint64_t key;
    char *text;
    const char **lines; /* null if it could not be read */
    uint32_t line_count;
    UT_hash_handle hh;
};

static bool within_budget(struct process *process, size_t bytes)
{
    struct cltrail_trace *trace = process->trace;
    if (bytes <= MAX_PROGRAM_BYTES - trace->program_bytes) {
        trace->program_bytes += bytes;
        return true;
    }
    trace->damage++;
    trace_warn(trace, WARN_DAMAGE,
               "%s has programs and sources past the limit of %d MiB in memory; some are left out",
               process->file.path, MAX_PROGRAM_BYTES >> 20);
    return false;
}

static void *read_data(struct process *process, uint64_t key, size_t growth, size_t *size)
{
    const struct block *block = process_find_data(process, key);
    if (!block || !within_budget(process, block->size * growth))
        return nullptr;
    *size = block->size;
    return process_read(process, block, &process->trace->codec);
}

static bool read_manifest(struct program *program)
{
    struct program_contents *contents = &program->contents;
    size_t size;
    program->manifest = read_data(contents->process, contents->key, IR_GROWTH, &size);
    if (!program->manifest)
        return false;
    struct cursor in = cursor_over(program->manifest, size);
    contents->ir_key = get_u64(&in);
    struct bytes sources = {};
    while (cursor_left(&in)) {
        struct program_source source = {.name = get_text(&in)};
        source.key = get_u64(&in);
        put_raw(&sources, &source, sizeof source);
    }
    contents->sources = (struct program_source *)sources.data;
    contents->source_count = sources.size / sizeof *contents->sources;
    if (in.failed)
        process_report_missing(contents->process, "the end of a program");
    return !in.failed;
}

static void read_ir(struct program_contents *contents)
{
    struct process *process = contents->process;
    size_t size;
    void *encoded = read_data(process, contents->ir_key, IR_GROWTH, &size);
    if (!encoded)
        return;
    const char *error = "";
    contents->ir = ir_program_read(encoded, size, &error);
    free(encoded);
    if (contents->ir) {
        contents->kernel = *ir_program_kernel(contents->ir);
        for (uint32_t i = 0; i < 64; i++)
            contents->ignored_arguments |= (uint64_t)!ir_program_reads_argument(contents->ir, i)
                                           << i;
        return;
    }
    process->trace->damage++;
    trace_warn(process->trace, WARN_DAMAGE, "%s has a replay program that cannot be read: %s",
               process->file.path, error);
}

struct program_contents *program_find(struct process *process, uint64_t key)
{
    struct cltrail_trace *trace = process->trace;
    struct program *program;
    HASH_FIND(hh, trace->programs, &key, sizeof key, program);
    if (program)
        return program->contents.ir ? &program->contents : nullptr;
    if (!process_find_data(process, key) || !(program = calloc(1, sizeof *program)))
        return nullptr;
    program->contents = (struct program_contents){.key = key, .process = process};
    HASH_ADD(hh, trace->programs, contents.key, sizeof key, program);
    if (!program->hh.tbl) {
        free(program);
        return nullptr;
    }
    if (read_manifest(program))
        read_ir(&program->contents);
    return program->contents.ir ? &program->contents : nullptr;
}

/* Lines end as a C compiler ends them: at LF, CRLF or a lone CR. */
static size_t line_ending(const char *at)
{
    return *at == '\r' ? 1 + (at[1] == '\n') : *at == '\n';
}

static void split_lines(struct process *process, struct source_text *source, size_t size)
{
    char *at = source->text, *end = at + size;
    if (!strncmp(at, "\xef\xbb\xbf", 3))
        at += 3;
    size_t most = 1;
    for (const char *scan = at; scan < end; scan++)
        most += line_ending(scan) == 1;
    if (!within_budget(process, most * sizeof *source->lines) ||
        !(source->lines = calloc(most, sizeof *source->lines)))
        return;
    while (at < end) {
        source->lines[source->line_count++] = at;
        while (at < end && !line_ending(at))
            at++;
        size_t ending = line_ending(at);
        *at = '\0';
        at += ending;
    }
}

static const struct source_text *find_text(struct process *process, uint64_t key)
{
    struct source_text *source;
    HASH_FIND(hh, process->trace->texts, &key, sizeof key, source);
    if (source || !(source = calloc(1, sizeof *source)))
        return source;
    source->key = key;
    HASH_ADD(hh, process->trace->texts, key, sizeof key, source);
    if (!source->hh.tbl) {
        free(source);
        return nullptr;
    }
    size_t size;
    if ((source->text = read_data(process, key, 1, &size)))
        split_lines(process, source, size);
    return source;
}

const struct cltrail_source *cltrail_source(const struct cltrail_kernel *kernel, const char *file)
{
    const struct program_contents *program = (const struct program_contents *)kernel;
    struct program_source *source = program->sources, *end = source + program->source_count;
    while (source != end && strcmp(source->name, file) != 0)
        source++;
    if (source == end)
        return nullptr;
    pthread_mutex_t *lock = &program->process->trace->lock;
    pthread_mutex_lock(lock);
    const struct source_text *text =
        source->source.lines ? nullptr : find_text(program->process, source->key);
    if (text && text->lines)
        source->source = (struct cltrail_source){source->name, text->line_count, text->lines};
    bool held = source->source.lines;
    pthread_mutex_unlock(lock);
    return held ? &source->source : nullptr;
}

const char *cltrail_source_line(const struct cltrail_kernel *kernel, struct cltrail_place place)
{
    const struct cltrail_source *source = place.file ? cltrail_source(kernel, place.file) : nullptr;
    return source && place.line - 1 < source->line_count ? source->lines[place.line - 1] : "";
}

void kernel_print_program(const struct cltrail_kernel *kernel, FILE *out)
{
    ir_program_print(((const struct program_contents *)kernel)->ir, out);
}

void programs_free(struct cltrail_trace *trace)
{
    struct program *program = trace->programs;
    HASH_CLEAR(hh, trace->programs);
    for (struct program *next; program; program = next) {
        next = program->hh.next;
        if (program->contents.ir)
            ir_program_free(program->contents.ir);
        free(program->contents.sources);
        free(program->manifest);
        free(program);
    }
    struct source_text *source = trace->texts;
    HASH_CLEAR(hh, trace->texts);
    for (struct source_text *next; source; source = next) {
        next = source->hh.next;
        free(source->text);
        free(source->lines);
        free(source);
    }
}
