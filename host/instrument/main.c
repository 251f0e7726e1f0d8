/* cltrail-instrument. The layer runs it as host/format/instrument_protocol.h describes. */
#include "host/instrument/kernel.h"
#include "host/instrument/show.h"
#include "host/instrument/source/source.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* The stages recurse as deep as the source nests, and the cut as far as values flow. */
#define STACK_BYTES ((size_t)256 << 20)

struct invocation {
    int argc;
    char **argv;
    int status;
};

/* The reply is held back until it is whole, since a refusal must stand alone. */
static int serve(void (*answer)(struct field, FILE *))
{
    g_autoptr(GString) request = g_string_new(nullptr);
    char buffer[1 << 16];
    for (size_t size; (size = fread(buffer, 1, sizeof buffer, stdin));)
        g_string_append_len(request, buffer, (gssize)size);
    char *reply;
    size_t size;
    FILE *out = open_memstream(&reply, &size);
    answer((struct field){request->str, request->len}, out);
    fclose(out);
    bool written = fwrite(reply, 1, size, stdout) == size;
    free(reply);
    return !written;
}

static void *run(void *context)
{
    struct invocation *call = context;
    const char *command = call->argc > 1 ? call->argv[1] : "";
    if (!strcmp(command, "prepare"))
        call->status = serve(prepare);
    else if (!strcmp(command, "kernel"))
        call->status = serve(instrument_kernel);
    else if (!strcmp(command, "show") && call->argc >= 5)
        call->status = show(call->argc - 2, call->argv + 2);
    else
        fputs("usage: cltrail-instrument " SHOW_USAGE "\n", stderr);
    return nullptr;
}

int main(int argc, char **argv)
{
    struct invocation call = {argc, argv, 2};
    pthread_attr_t attributes;
    pthread_t thread;
    g_setenv("LIBCLANG_NOTHREADS", "1", true); /* so that clang has this stack too */
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    if (pthread_create(&thread, &attributes, run, &call))
        refuse("the instrumenter cannot get %zu MiB for its stack", STACK_BYTES >> 20);
    pthread_join(thread, nullptr);
    /* Taking LLVM down in order would only cost time. */
    _Exit(fflush(stdout) ? EXIT_FAILURE : call.status);
}
