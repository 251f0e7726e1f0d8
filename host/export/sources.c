#include "host/export/export.h"

#include "host/text/text.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <string.h>

enum { MAX_NAME_BYTES = 100 };

struct source_paths {
    char *directory, *error;
    GHashTable *by_source;
    GStringChunk *strings;
};

struct source_paths *source_paths_new(const char *directory)
{
    struct source_paths *paths = g_new0(struct source_paths, 1);
    paths->directory = directory ? g_canonicalize_filename(directory, nullptr) : nullptr;
    paths->by_source = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    paths->strings = g_string_chunk_new(4096);
    return paths;
}

void source_paths_free(struct source_paths *paths)
{
    g_hash_table_unref(paths->by_source);
    g_string_chunk_free(paths->strings);
    g_free(paths->directory);
    g_free(paths->error);
    g_free(paths);
}

const char *source_paths_error(const struct source_paths *paths)
{
    return paths->error;
}

static GString *joined_lines(const struct cltrail_source *source)
{
    GString *text = g_string_new(nullptr);
    for (uint32_t line = 0; line < source->line_count; line++)
        g_string_append_c(g_string_append(text, source->lines[line]), '\n');
    return text;
}

/* But for line endings and trailing space. */
static bool file_holds(const char *path, const GString *text)
{
    GStatBuf status;
    g_autofree char *contents = nullptr;
    if (g_stat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
        (size_t)status.st_size > 2 * text->len || status.st_size == 0 ||
        !g_file_get_contents(path, &contents, nullptr, nullptr))
        return false;
    g_autoptr(GString) found = g_string_new(contents);
    g_string_replace(found, "\r\n", "\n", 0);
    g_autofree char *wanted = g_strdup(text->str);
    return strcmp(g_strchomp(found->str), g_strchomp(wanted)) == 0;
}

/* A name from a trace must not lead out of the directory. The hash keeps like names apart. */
static char *write_copy(struct source_paths *paths, const char *file, const GString *text)
{
    const char *slash = strrchr(file, '/');
    g_autofree char *name = g_strndup(slash ? slash + 1 : file, MAX_NAME_BYTES);
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text->str, -1);
    g_strcanon(name, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "._-", '_');
    g_autofree char *folder = g_strdup_printf("%s/%.8s", paths->directory, hash);
    char *path = g_build_filename(folder, name[strspn(name, ".")] ? name : "source.cl", nullptr);
    g_autoptr(GError) error = nullptr;
    bool made = g_mkdir_with_parents(folder, 0777) == 0;
    if (!(made && g_file_set_contents(path, text->str, (gssize)text->len, &error)) && !paths->error)
        paths->error = made ? g_strdup(error->message)
                            : g_strdup_printf("cannot make %s: %s", folder, g_strerror(errno));
    return path;
}

const char *source_path(struct source_paths *paths, const struct cltrail_kernel *kernel,
                        const char *file)
{
    const struct cltrail_source *source = cltrail_source(kernel, file);
    g_autofree char *key =
        source ? g_strdup_printf("%p", (void *)source) : g_strconcat(" ", file, nullptr);
    const char *known = g_hash_table_lookup(paths->by_source, key);
    if (known)
        return known;

    g_autofree char *path = text_safe(file);
    if (paths->directory) {
        /* Without its text, a name could make a viewer show any file on this machine. */
        g_autoptr(GString) text = source ? joined_lines(source) : g_string_new("\n");
        bool in_place = source && strcmp(path, file) == 0 && file_holds(file, text);
        g_free(path);
        path = in_place ? g_canonicalize_filename(file, nullptr) : write_copy(paths, file, text);
        g_strdelimit(path, "\r\n", '?');
    }
    known = g_string_chunk_insert_const(paths->strings, path);
    g_hash_table_insert(paths->by_source, g_steal_pointer(&key), (void *)known);
    return known;
}
