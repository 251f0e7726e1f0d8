#include "layer/instrumenter/helper.h"

#include "layer/process.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static char folder[PATH_MAX];

/* This runs when the layer is loaded, since its own path may be relative to a directory that the
 * app will leave; and before the constructors that use it. */
__attribute__((constructor(101))) static void find_folder(void)
{
    int saved_errno = errno;
    Dl_info library;
    if (dladdr(folder, &library) && realpath(library.dli_fname, folder))
        *strrchr(folder, '/') = '\0';
    else
        folder[0] = '\0';
    errno = saved_errno;
}

const char *helper_folder(void)
{
    return folder;
}

static bool sets(const char *variable, const char *name)
{
    return !strncmp(variable, name, strlen(name)) && variable[strlen(name)] == '=';
}

char **helper_environment(void)
{
    size_t count = 0, kept = 0;
    while (environ && environ[count])
        count++;
    char **variables = calloc(count + 1, sizeof *variables);
    for (size_t i = 0; variables && i < count && environ[i]; i++)
        if (!sets(environ[i], "LD_PRELOAD") && !sets(environ[i], "OPENCL_LAYERS"))
            variables[kept++] = environ[i];
    return variables;
}

struct message helper_ask(struct spawn *spawn, struct field request)
{
    struct message reply = {};
    if (!request.data || !process_may_write(request.size)) {
        spawn->error = request.data ? EFBIG : ENOMEM;
        return reply;
    }
    spawn->input = memfd_create("cltrail-request", MFD_CLOEXEC);
    spawn->output = memfd_create("cltrail-reply", MFD_CLOEXEC);
    if (spawn->input >= 0 && spawn->output >= 0 &&
        write_fully(spawn->input, request.data, request.size) &&
        lseek(spawn->input, 0, SEEK_SET) == 0) {
        spawn_and_wait(spawn);
        reply = message_read(spawn->output);
    } else {
        spawn->error = errno;
    }
    if (spawn->input >= 0)
        close(spawn->input);
    if (spawn->output >= 0)
        close(spawn->output);
    return reply;
}
