#include "host/cli/launcher/output_directory.h"

#include "host/format/block_reader.h"
#include "host/format/job.h"
#include "host/format/trace_files.h"
#include "host/format/writer_open.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

[[noreturn]] static void refuse(const char *directory)
{
    cli_fail("cannot write to %s: %s", directory, g_strerror(errno));
}

[[noreturn]] static void refuse_as_busy(const char *directory)
{
    cli_fail("another recording is writing to %s; choose another directory with -o", directory);
}

/* Permissions do not show a read-only file system. */
static void try_writing(const char *directory)
{
    g_autofree char *path = g_build_filename(directory, ".cltrail-XXXXXX", nullptr);
    int descriptor = g_mkstemp(path);
    if (descriptor < 0)
        refuse(directory);
    unlink(path);
    close(descriptor);
}

struct file_state {
    bool readable, being_written;
    uint64_t run;
};

static struct file_state peek(const char *path)
{
    struct block_file file;
    char error[BLOCK_FILE_ERROR_BYTES];
    struct file_state state = {.readable = block_file_peek(&file, path, error)};
    state.being_written = file.being_written;
    state.run = file.header.run;
    block_file_close(&file);
    return state;
}

/* Whether a directory is one that another rank has begun to move that run's files to. */
static bool is_collecting(const char *directory, uint64_t run)
{
    char **paths = trace_files_find(directory, -1);
    bool collecting = paths && (!paths[0] || peek(paths[0]).run == run);
    trace_files_free(paths);
    return collecting;
}

static char *make_sibling(const char *directory, uint64_t run, bool may_join)
{
    for (unsigned number = 1;; number++) {
        g_autofree char *sibling = g_strdup_printf("%s.%u", directory, number);
        if (mkdir(sibling, 0700) == 0) {
            cli_warn("the earlier trace is now in %s", sibling);
            return g_steal_pointer(&sibling);
        }
        if (errno != EEXIST)
            cli_fail("%s holds a trace, which cannot be moved to %s: %s", directory, sibling,
                     g_strerror(errno));
        if (may_join && is_collecting(sibling, run))
            return g_steal_pointer(&sibling);
    }
}

static void move_file(const char *path, const char *suffix, const char *sibling)
{
    g_autofree char *from = g_strconcat(path, suffix, nullptr);
    g_autofree char *name = g_path_get_basename(from);
    g_autofree char *to = g_build_filename(sibling, name, nullptr);
    if (!g_file_test(from, G_FILE_TEST_EXISTS))
        return;
    int error = g_file_test(to, G_FILE_TEST_EXISTS) ? EEXIST : rename(from, to) == 0 ? 0 : errno;
    /* Another rank may have moved it meanwhile. */
    if (error && g_file_test(from, G_FILE_TEST_EXISTS))
        cli_fail("cannot move the earlier trace's %s to %s: %s", from, sibling, g_strerror(error));
}

/* A job's id lasts for all the recordings that its script makes, one after another. */
static bool rank_has_recorded(const char *directory, uint64_t run)
{
    char **paths = job_rank() >= 0 ? trace_files_find(directory, job_rank()) : nullptr;
    bool recorded = false;
    for (char **path = paths; path && *path; path++)
        recorded |= peek(*path).run == run;
    trace_files_free(paths);
    return recorded;
}

static void move_earlier_run(const char *directory, uint64_t run)
{
    bool repeated = rank_has_recorded(directory, run);
    char **paths = trace_files_find(directory, -1);
    if (!paths)
        refuse(directory);
    g_autoptr(GPtrArray) earlier = g_ptr_array_new();
    uint64_t earlier_run = 0;
    for (char **path = paths; *path; path++) {
        struct file_state state = peek(*path);
        bool just_made = state.being_written && !state.readable;
        if ((state.run == run && !repeated) || just_made || !g_file_test(*path, G_FILE_TEST_EXISTS))
            continue;
        if (state.being_written && state.run != run)
            refuse_as_busy(directory);
        if (!earlier->len)
            earlier_run = state.run;
        g_ptr_array_add(earlier, *path);
    }
    g_autofree char *sibling =
        earlier->len ? make_sibling(directory, earlier_run, job_id() && !repeated) : nullptr;
    for (guint i = 0; i < earlier->len; i++) {
        move_file(earlier->pdata[i], JOURNAL_SUFFIX, sibling);
        move_file(earlier->pdata[i], "", sibling);
    }
    trace_files_free(paths);
}

char *output_directory_prepare(const char *directory, uint64_t run)
{
    char *absolute = make_private_directory(directory) ? realpath(directory, nullptr) : nullptr;
    int descriptor = absolute ? open(absolute, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (descriptor < 0)
        refuse(directory);
    try_writing(directory);
    if (flock(descriptor, (job_id() ? LOCK_SH : LOCK_EX) | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        refuse_as_busy(directory);
    move_earlier_run(absolute, run);
    return absolute;
}
