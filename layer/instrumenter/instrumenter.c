#include "layer/instrumenter/instrumenter.h"

#include "layer/instrumenter/helper.h"
#include "layer/process.h"

#include <errno.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { DEFAULT_TIMEOUT_SECONDS = 30, MAX_TIMEOUTS = 2 };

static char path[PATH_MAX + 64], identity[128];
static unsigned timeout_seconds = DEFAULT_TIMEOUT_SECONDS;
static atomic_uint timeouts;

/* Beside the layer, or where the build tree has it. */
__attribute__((constructor)) static void find_instrumenter(void)
{
    int saved_errno = errno;
    const char *chosen = secure_getenv("CLTRAIL_INSTRUMENTER");
    const char *timeout = secure_getenv("CLTRAIL_INSTRUMENTER_TIMEOUT");
    if (chosen && chosen[0]) {
        snprintf(path, sizeof path, "%s", chosen);
    } else {
        snprintf(path, sizeof path, "%s/../host/instrument/cltrail-instrument", helper_folder());
        if (access(path, X_OK) != 0)
            snprintf(path, sizeof path, "%s/cltrail-instrument", helper_folder());
    }
    if (timeout && strtoul(timeout, nullptr, 10) > 0)
        timeout_seconds = (unsigned)strtoul(timeout, nullptr, 10);
    struct stat status = {};
    stat(path, &status);
    snprintf(identity, sizeof identity, "%s %lld %lld.%ld", CLTRAIL_VERSION,
             (long long)status.st_size, (long long)status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
    errno = saved_errno;
}

const char *instrumenter_identity(void)
{
    return identity;
}

static struct message explain_failure(const struct spawn *spawn)
{
    if (spawn->error == EFBIG)
        return message_error("the source is larger than the limit on file size (ulimit -f)");
    if (spawn->error)
        return message_error("cannot run the instrumenter, %s: %s", path, strerror(spawn->error));
    if (spawn->timed_out)
        return message_error("the instrumenter timed out after %u s", timeout_seconds);
    if (WIFSIGNALED(spawn->status))
        return message_error("the instrumenter crashed: %s", strsignal(WTERMSIG(spawn->status)));
    return message_error("the instrumenter exited with status %d and no reply",
                         WEXITSTATUS(spawn->status));
}

struct message instrumenter_ask(const char *command, struct field request, bool *answered)
{
    *answered = false;
    if (timeouts >= MAX_TIMEOUTS)
        return message_error("the instrumenter timed out %d times, and is no longer tried",
                             MAX_TIMEOUTS);
    uint64_t start = process_now();
    char **environment = helper_environment();
    struct spawn spawn = {.arguments = (char *[]){path, (char *)command, nullptr},
                          .environment = environment,
                          .timeout_seconds = timeout_seconds};
    struct message reply = helper_ask(&spawn, request);
    free(environment);
    timeline_disturbance(DISTURBANCE_INSTRUMENT, start, NO_LAUNCH);
    timeouts += spawn.timed_out;
    bool exited = !spawn.error && WIFEXITED(spawn.status);
    *answered = exited && reply.size && WEXITSTATUS(spawn.status) == 0;
    if (*answered || (exited && message_find(&reply, "error", 0).data))
        return reply;
    message_free(&reply);
    return explain_failure(&spawn);
}
