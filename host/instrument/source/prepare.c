/* The `prepare` request: everything that has to happen while the app's headers still exist. */
#include "host/instrument/parse/tree.h"

#include <glib/gstdio.h>
#include <stdlib.h>
#include <string.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct preparation {
    struct field request;
    const char *source, *name, *directory;
    struct profile *profile;
    struct build_options options;
    struct listing *listing;
    GPtrArray *files, *include_names;
    bool looks_for_files; /* with __has_include */
    const char *text;
};

static const char *language(const struct profile *profile)
{
    const char *value = profile_value(profile, "__OPENCL_C_VERSION__");
    long version = value ? strtol(value, nullptr, 10) : 120;
    return version >= 300 ? "-cl-std=CL3.0" : version >= 200 ? "-cl-std=CL2.0" : "-cl-std=CL1.2";
}

/* The app's compiler has accepted the source, so ours may accept more. Only what changes the
 * meaning of accepted source has to match. */
static char *clang_arguments(const struct preparation *p)
{
    const char *extensions = field_text(p->request, "extensions");
    bool narrow = !g_strcmp0(field_text(p->request, "address-bits"), "32");
    GString *text = g_string_new(narrow ? "--target=spir" : "--target=spir64");
    g_string_append_printf(text, "\n%s\n-Xclang\n-cl-ext=+all", language(p->profile));
    if (!profile_value(p->profile, "__opencl_c_generic_address_space"))
        g_string_append(text, ",-__opencl_c_generic_address_space,-__opencl_c_pipes,"
                              "-__opencl_c_device_enqueue");
    if (!extensions || !strstr(extensions, "_fp64"))
        g_string_append(text, ",-cl_khr_fp64,-__opencl_c_fp64");
    if (p->options.single_precision_constants)
        g_string_append(text, "\n-cl-single-precision-constant");
    return g_string_free(text, false);
}

/* Writes clCompileProgram's headers into a new folder, and lists what it made, deepest last. */
static GPtrArray *write_headers(struct field request)
{
    GPtrArray *made = g_ptr_array_new_with_free_func(g_free);
    struct field name;
    for (size_t i = 0; (name = field_find(request, "header-name", i)).data; i++) {
        if (i == 0)
            g_ptr_array_add(made, g_dir_make_tmp("cltrail-XXXXXX", nullptr));
        if (!made->pdata[0])
            refuse("cannot make a temporary folder for the program's headers");
        g_auto(GStrv) parts = g_strsplit(pool_text(name.data, name.size), "/", -1);
        if (g_strv_contains((const char *const *)parts, ".."))
            continue;
        const char *path = made->pdata[0];
        for (char **part = parts; *part; part++) {
            g_mkdir(path, 0700);
            g_ptr_array_add(made, g_build_filename(path, *part, nullptr));
            path = made->pdata[made->len - 1];
        }
        struct field text = field_find(request, "header-text", i);
        /* Of headers with one name, the first counts. */
        if (text.data && !g_file_test(path, G_FILE_TEST_EXISTS))
            g_file_set_contents_full(path, text.data, (gssize)text.size, 0, 0600, nullptr);
    }
    return made;
}

static const char *resolve(const char *folder, const char *path)
{
    return g_path_is_absolute(path) ? path : pool_format("%s/%s", folder, path);
}

static void scan(struct preparation *p, const char *text, size_t size)
{
    static const char query[] = "__has_include";
    profile_scan(p->profile, text, size);
    p->looks_for_files |= memmem(text, size, query, strlen(query)) != nullptr;
}

static void read_included(struct preparation *p, const char *path, const char *header_prefix)
{
    const char *full = resolve(p->directory, path);
    g_autofree char *text = nullptr;
    size_t size;
    if (g_ptr_array_find_with_equal_func(p->files, full, g_str_equal, nullptr) ||
        !g_file_get_contents(full, &text, &size, nullptr))
        return;
    scan(p, text, size);
    if (header_prefix && g_str_has_prefix(path, header_prefix))
        path += strlen(header_prefix);
    else
        g_ptr_array_add(p->files, (char *)full);
    listing_add(p->listing, path, text, size);
}

/* Returns an error, which may only be due to names that have not been probed yet. */
static const char *run_preprocessor(struct preparation *p, const char *prelude)
{
    g_autoptr(GPtrArray) headers = write_headers(p->request);
    const char *header_prefix =
        headers->len ? pool_format("%s/", (char *)headers->pdata[0]) : nullptr;
    g_autoptr(GPtrArray) arguments = g_ptr_array_new();
    g_ptr_array_add(arguments, (char *)language(p->profile));
    if (header_prefix)
        g_ptr_array_add(arguments, pool_format("-I%s", header_prefix));
    g_ptr_array_extend(arguments, p->options.preprocessor, nullptr, nullptr);
    g_ptr_array_add(arguments, "-I.");

    const char *input = pool_format("%s#define CLTRAIL_MARK(name, value) " MARK_FUNCTION
                                    "(name, (long)(value))\n#line 1 \"%s\"\n%s\n",
                                    prelude, p->name, p->source);
    struct preprocessed result = preprocess(input, arguments, p->directory);
    for (size_t i = 0; i < result.files->len; i++)
        read_included(p, result.files->pdata[i], header_prefix);
    for (size_t i = headers->len; i-- > 0;)
        g_remove(headers->pdata[i]);
    if (header_prefix)
        g_string_replace(result.text, header_prefix, "", 0);
    p->text = result.text->str;
    p->include_names = result.names;
    return result.error;
}

static struct field write_unit(const struct preparation *p)
{
    char *sources, *unit;
    size_t sources_size, unit_size;
    FILE *out = open_memstream(&sources, &sources_size);
    listing_write(p->listing, out);
    fclose(out);
    g_autofree char *arguments = clang_arguments(p);
    out = open_memstream(&unit, &unit_size);
    field_write_text(out, "clang-arguments", arguments);
    field_write_text(out, "shadow-options", p->options.kept->str);
    field_write_text(out, "text", p->text);
    field_write(out, "sources", sources, sources_size);
    fclose(out);
    free(sources);
    return (struct field){unit, unit_size};
}

static struct preparation start(struct field request, bool keep_macro_quotes)
{
    const char *options = field_text(request, "options"), *answers = field_text(request, "profile");
    struct preparation p = {.request = request,
                            .source = field_text(request, "source"),
                            .directory = field_text(request, "directory"),
                            .profile = profile_new(answers ? answers : ""),
                            .options = options_split(options ? options : "", keep_macro_quotes),
                            .listing = listing_new(),
                            .files = g_ptr_array_new(),
                            .include_names = g_ptr_array_new()};
    if (!p.source || !p.directory)
        refuse("the request lacks a source or a directory");
    struct field whole = field_find(request, "source", 0);
    if (whole.size > MAX_SOURCE_BYTES)
        refuse("the source is larger than %d MiB", MAX_SOURCE_BYTES >> 20);
    /* Compilers read a NUL as white space, and apps often count one in a string's length. */
    for (size_t i = 0; i < whole.size; i++)
        ((char *)p.source)[i] = whole.data[i] ? whole.data[i] : ' ';
    if (g_str_has_prefix(p.source, BYTE_ORDER_MARK))
        p.source += strlen(BYTE_ORDER_MARK);
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, p.source, -1);
    p.name = pool_format("source-%.8s.cl", hash);

    for (size_t i = 0; i < p.options.preprocessor->len; i++)
        profile_note_option(p.profile, p.options.preprocessor->pdata[i]);
    scan(&p, p.source, strlen(p.source));
    listing_add(p.listing, p.name, p.source, strlen(p.source));
    return p;
}

/* The files that were read, and every place where a new one could hide them. */
static void write_watched(const struct preparation *p, FILE *reply)
{
    enum { MOST_PATHS = 4096 };
    g_autoptr(GHashTable) folders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    g_autoptr(GHashTable) paths = g_hash_table_new(g_str_hash, g_str_equal);
    g_hash_table_add(folders, g_strdup(p->directory));
    for (size_t i = 0; i < p->options.preprocessor->len; i++) {
        const char *option = p->options.preprocessor->pdata[i];
        if (option[1] == 'I')
            g_hash_table_add(folders, g_strdup(resolve(p->directory, option + 2)));
    }
    for (size_t i = 0; i < p->files->len; i++) {
        g_hash_table_add(folders, g_path_get_dirname(p->files->pdata[i]));
        g_hash_table_add(paths, p->files->pdata[i]);
    }
    if (p->looks_for_files ||
        (size_t)g_hash_table_size(folders) * p->include_names->len > MOST_PATHS) {
        field_write_text(reply, "volatile", "");
        return;
    }
    GHashTableIter each;
    g_hash_table_iter_init(&each, folders);
    for (void *folder; g_hash_table_iter_next(&each, &folder, nullptr);)
        for (size_t i = 0; i < p->include_names->len; i++)
            g_hash_table_add(paths, (char *)resolve(folder, p->include_names->pdata[i]));
    g_hash_table_iter_init(&each, paths);
    for (void *path; g_hash_table_iter_next(&each, &path, nullptr);)
        field_write_text(reply, "watch", path);
}

void prepare(struct field request, FILE *reply)
{
    for (bool keep_macro_quotes = false;; keep_macro_quotes = true) {
        struct preparation p = start(request, keep_macro_quotes);
        const char *error = nullptr, *probe, *used = "unset";
        /* An included file may test further names, whose answers may include further files. */
        while (!(probe = profile_probe(p.profile)) &&
               strcmp(used, profile_prelude(p.profile)) != 0) {
            used = profile_prelude(p.profile);
            error = run_preprocessor(&p, used);
        }
        if (probe) {
            field_write_text(reply, "probe", probe);
            profile_write_guess(p.profile, reply);
            return;
        }
        struct field unit = write_unit(&p);
        if (p.options.has_quoted_macro && !keep_macro_quotes &&
            (error || !unit_parses(unit_read(unit))))
            continue;
        if (error)
            refuse("the source could not be preprocessed: %s", error);
        field_write(reply, "unit", unit.data, unit.size);
        write_watched(&p, reply);
        return;
    }
}
