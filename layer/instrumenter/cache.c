/* An entry is a file named by its key, holding the value and then a checksum of key and value. It
 * is written under another name and renamed. */
#include "layer/instrumenter/cache.h"

#include "layer/instrumenter/instrumenter.h"
#include "layer/process.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    LIMIT_BYTES = 256 << 20,
    TRIM_EVERY_BYTES = 16 << 20,
    KEY_DIGITS = 32,
    NAME_BYTES = 64,
};
static const char SUFFIX[] = ".entry";

static char path[PATH_MAX];

static void make_directories(char *directory)
{
    for (char *slash = directory; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(directory, S_IRWXU);
        *slash = '/';
    }
    mkdir(directory, S_IRWXU);
}

static void choose_path(void)
{
    const char *chosen = secure_getenv("CLTRAIL_CACHE_DIR");
    const char *caches = secure_getenv("XDG_CACHE_HOME");
    const char *home = secure_getenv("HOME");
    char wanted[PATH_MAX];
    if (chosen && chosen[0])
        snprintf(wanted, sizeof wanted, "%s", chosen);
    else if (caches && caches[0] == '/')
        snprintf(wanted, sizeof wanted, "%s/cltrail", caches);
    else if (home && home[0])
        snprintf(wanted, sizeof wanted, "%s/.cache/cltrail", home);
    else
        return;
    make_directories(wanted);
    if (!realpath(wanted, path))
        path[0] = '\0';
}

/* Entries are code that will run in the app, so nobody else may be able to plant one. */
static bool is_ours(int file)
{
    struct stat status;
    return fstat(file, &status) == 0 && status.st_uid == geteuid() &&
           !(status.st_mode & (S_IWGRP | S_IWOTH));
}

static int open_directory(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, choose_path);
    return open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

bool cache_is_writable(void)
{
    int directory = open_directory();
    if (directory < 0)
        return false;
    bool writable = faccessat(directory, ".", W_OK, 0) == 0;
    close(directory);
    return writable;
}

cache_key cache_key_add(cache_key key, struct field part)
{
    cache_key pair[] = {key, XXH3_128bits(part.data, part.size)};
    return XXH3_128bits(pair, sizeof pair);
}

cache_key cache_key_add_text(cache_key key, const char *text)
{
    return cache_key_add(key, (struct field){text, text ? strlen(text) : 0});
}

cache_key cache_key_new(const char *kind)
{
    return cache_key_add_text(cache_key_add_text((cache_key){}, instrumenter_identity()), kind);
}

static void name_entry(cache_key key, char name[NAME_BYTES])
{
    snprintf(name, NAME_BYTES, "%016" PRIx64 "%016" PRIx64 "%s", key.high64, key.low64, SUFFIX);
}

struct message cache_get(cache_key key)
{
    char name[NAME_BYTES];
    name_entry(key, name);
    int directory = open_directory();
    if (directory < 0)
        return (struct message){};
    int file = openat(directory, name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    close(directory);
    if (file < 0)
        return (struct message){};
    struct message entry = is_ours(file) ? message_read(file) : (struct message){};
    futimens(file, nullptr);
    close(file);
    if (entry.size >= sizeof(cache_key)) {
        entry.size -= sizeof(cache_key);
        cache_key checksum = cache_key_add(key, message_view(&entry));
        if (!memcmp(&checksum, entry.data + entry.size, sizeof checksum))
            return entry;
    }
    message_free(&entry);
    return entry;
}

/* Temporary files too, which a killed process may have left. */
static int is_entry(const struct dirent *file)
{
    return strspn(file->d_name, "0123456789abcdef") == KEY_DIGITS &&
           !strncmp(file->d_name + KEY_DIGITS, SUFFIX, strlen(SUFFIX));
}

struct usage {
    time_t used;
    uint64_t bytes;
    const char *name;
};

static int newest_first(const void *left, const void *right)
{
    const struct usage *a = left, *b = right;
    return (a->used < b->used) - (a->used > b->used);
}

static void drop_least_recently_used(int directory)
{
    struct dirent **files;
    int count = scandirat(directory, ".", &files, is_entry, nullptr);
    if (count < 0)
        return;
    struct usage *usages = calloc(count + 1, sizeof *usages);
    for (int i = 0; usages && i < count; i++) {
        struct stat status = {};
        fstatat(directory, files[i]->d_name, &status, AT_SYMLINK_NOFOLLOW);
        usages[i] =
            (struct usage){status.st_mtime, status.st_size + status.st_blksize, files[i]->d_name};
    }
    if (usages)
        qsort(usages, count, sizeof *usages, newest_first);
    uint64_t total = 0;
    for (int i = 0; usages && i < count; i++)
        if ((total += usages[i].bytes) > LIMIT_BYTES - TRIM_EVERY_BYTES)
            unlinkat(directory, usages[i].name, 0);
    for (int i = 0; i < count; i++)
        free(files[i]);
    free(files);
    free(usages);
}

void cache_put(cache_key key, struct field value)
{
    static _Atomic uint64_t bytes_since_trim = TRIM_EVERY_BYTES;
    if (!value.data || !process_may_write(value.size + sizeof(cache_key)))
        return;
    int directory = open_directory();
    if (directory < 0)
        return;
    char name[NAME_BYTES], temporary[2 * NAME_BYTES];
    name_entry(key, name);
    snprintf(temporary, sizeof temporary, "%s.%d.%" PRIx64, name, gettid(), process_now());
    int file =
        openat(directory, temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (file >= 0) {
        cache_key checksum = cache_key_add(key, value);
        bool written = write_fully(file, value.data, value.size) &&
                       write_fully(file, &checksum, sizeof checksum);
        if (close(file) != 0 || !written || renameat(directory, temporary, directory, name) != 0)
            unlinkat(directory, temporary, 0);
        if ((bytes_since_trim += value.size) >= TRIM_EVERY_BYTES) {
            bytes_since_trim = 0;
            drop_least_recently_used(directory);
        }
    }
    close(directory);
}
