#include "host/format/trace_files.h"

#include "host/format/blocks.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int is_trace_file(const struct dirent *entry)
{
    const char *suffix = strrchr(entry->d_name, '.');
    return suffix && entry->d_name[0] != '.' && !strcmp(suffix, FILE_SUFFIX);
}

static char **single_path(const char *path)
{
    char **paths = calloc(2, sizeof *paths);
    if (paths && (paths[0] = strdup(path)))
        return paths;
    free(paths);
    return nullptr;
}

char **trace_files_find(const char *path, int32_t rank)
{
    struct dirent **entries;
    int count = scandir(path, &entries, is_trace_file, versionsort);
    if (count < 0)
        return errno == ENOTDIR ? single_path(path) : nullptr;
    const char *slash = path[strlen(path) - 1] == '/' ? "" : "/";
    char **paths = calloc((size_t)count + 1, sizeof *paths);
    char prefix[32] = "";
    if (rank >= 0)
        snprintf(prefix, sizeof prefix, RANK_PREFIX_FORMAT, rank);
    for (int i = 0, found = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        if (paths && !strncmp(name, prefix, strlen(prefix)) &&
            asprintf(&paths[found++], "%s%s%s", path, slash, name) < 0) {
            paths[found - 1] = nullptr;
            trace_files_free(paths);
            paths = nullptr;
        }
        free(entries[i]);
    }
    free(entries);
    return paths;
}

void trace_files_free(char **paths)
{
    for (char **path = paths; path && *path; path++)
        free(*path);
    free(paths);
}
