#include "host/cli/launcher/loaders.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* The system's folder of drivers, and not one of that name under another prefix. */
static bool reads_usual_drivers(const char *contents, size_t size)
{
    static const char folder[] = "/etc/OpenCL/vendors";
    const char *found = memmem(contents, size, folder, strlen(folder));
    return found && found > contents && (found[-1] < ' ' || found[-1] > '~');
}

enum loader_kind loader_kind(const char *path)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return LOADER_OTHER;
    struct stat status;
    size_t size = fstat(descriptor, &status) == 0 ? (size_t)status.st_size : 0;
    void *contents = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    close(descriptor);
    if (contents == MAP_FAILED)
        return LOADER_OTHER;
    static const char layers[] = "OPENCL_LAYERS";
    enum loader_kind kind = LOADER_OTHER;
    if (memmem(contents, size, layers, sizeof layers))
        kind = LOADER_LOADS_LAYERS;
    else if (reads_usual_drivers(contents, size))
        kind = LOADER_IGNORES_LAYERS;
    munmap(contents, size);
    return kind;
}
