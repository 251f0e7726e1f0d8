#include "layer/instrumenter/instrumenter.h"

#include "layer/instrumenter/spawn.h"
#include "layer/process.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { DEFAULT_TIMEOUT_SECONDS = 30, MAX_TIMEOUTS = 2 };

static char path[PATH_MAX + 64], identity[128];
static unsigned timeout_seconds = DEFAULT_TIMEOUT_SECONDS;

/* Beside the layer, or where the build tree has it. This runs when the layer is loaded, since its
 * own path may be relative to a directory that the app will leave. */
__attribute__((constructor)) static void find_instrumenter(void)
{
    int saved_errno = errno;
    const char *chosen = secure_getenv("CLTRAIL_INSTRUMENTER");
    const char *timeout = secure_getenv("CLTRAIL_INSTRUMENTER_TIMEOUT");
    char directory[PATH_MAX];
    Dl_info library;
    if (chosen && chosen[0]) {
        snprintf(path, sizeof path, "%s", chosen);
    } else if (dladdr(path, &library) && realpath(library.dli_fname, directory)) {
        *strrchr(directory, '/') = '\0';
        snprintf(path, sizeof path, "%s/../host/instrument/cltrail-instrument", directory);
        if (access(path, X_OK) != 0)
            snprintf(path, sizeof path, "%s/cltrail-instrument", directory);
    }
    if (timeout && strtoul(timeout, NULL, 10) > 0)
        timeout_seconds = (unsigned)strtoul(timeout, NULL, 10);
    struct stat status = {0};
    stat(path, &status);
    snprintf(identity, sizeof identity, "%s %lld %lld.%ld", CLTRAIL_VERSION,
             (long long)status.st_size, (long long)status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
    errno = saved_errno;
}

const char *instrumenter_identity(void)
{
    return identity;
}

/* The app's environment, less what would load its libraries into the instrumenter. The caller
 * frees the array. */
static char **child_environment(void)
{
    static const char preload[] = "LD_PRELOAD=";
    size_t count = 0, kept = 0;
    while (environ && environ[count])
        count++;
    char **variables = calloc(count + 1, sizeof *variables);
    for (size_t i = 0; variables && i < count && environ[i]; i++)
        if (strncmp(environ[i], preload, strlen(preload)) != 0)
            variables[kept++] = environ[i];
    return variables;
}

static struct message run(const char *command, int input, int output, bool *answered)
{
    static atomic_uint timeouts;
    if (timeouts >= MAX_TIMEOUTS)
        return message_error("the instrumenter timed out %d times, and is no longer tried",
                             MAX_TIMEOUTS);
    char **environment = child_environment();
    struct spawn spawn = {.arguments = (char *[]){path, (char *)command, NULL},
                          .environment = environment,
                          .input = input,
                          .output = output,
                          .timeout_seconds = timeout_seconds};
    spawn_and_wait(&spawn);
    free(environment);
    if (spawn.error)
        return message_error("cannot run the instrumenter, %s: %s", path, strerror(spawn.error));
    if (spawn.timed_out) {
        timeouts++;
        return message_error("the instrumenter timed out after %u s", timeout_seconds);
    }
    if (WIFSIGNALED(spawn.status))
        return message_error("the instrumenter crashed: %s", strsignal(WTERMSIG(spawn.status)));
    struct message reply = message_read(output);
    *answered = reply.size && WEXITSTATUS(spawn.status) == 0;
    if (*answered || message_find(&reply, "error", 0).data)
        return reply;
    message_free(&reply);
    return message_error("the instrumenter exited with status %d and no reply",
                         WEXITSTATUS(spawn.status));
}

struct message instrumenter_ask(const char *command, struct field request, bool *answered)
{
    *answered = false;
    if (!request.data)
        return message_error("out of memory");
    if (!process_may_write(request.size))
        return message_error("the source is larger than the limit on file size (ulimit -f)");
    uint64_t start = process_now();
    int input = memfd_create("cltrail-request", MFD_CLOEXEC);
    int output = memfd_create("cltrail-reply", MFD_CLOEXEC);
    bool ready = input >= 0 && output >= 0 && write_fully(input, request.data, request.size) &&
                 lseek(input, 0, SEEK_SET) == 0;
    struct message reply =
        ready ? run(command, input, output, answered)
              : message_error("cannot send to the instrumenter: %s", strerror(errno));
    if (input >= 0)
        close(input);
    if (output >= 0)
        close(output);
    timeline_disturbance(DISTURBANCE_INSTRUMENT, start, NO_LAUNCH);
    return reply;
}
