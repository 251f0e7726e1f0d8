#include "host/cli/launcher/setup.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <sys/auxv.h>
#include <unistd.h>

#define AUDIT_NAME "libcltrail-audit.so"

char *setup_own_path(void)
{
    return g_file_read_link("/proc/self/exe", nullptr);
}

/* Relative to our executable: where a part is installed, or else where it is built. */
static char *find_part(const char *name, const char *build_folder)
{
    g_autofree char *self = setup_own_path();
    if (!self)
        return nullptr;
    g_autofree char *directory = g_path_get_dirname(self);
    const char *const folders[] = {PRIVATE_DIR_FROM_BIN, build_folder};
    for (size_t i = 0; i < G_N_ELEMENTS(folders) && folders[i]; i++) {
        g_autofree char *relative = g_build_filename(folders[i], name, nullptr);
        g_autofree char *path = g_canonicalize_filename(relative, directory);
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
            return g_steal_pointer(&path);
    }
    return nullptr;
}

char *setup_find_layer(void)
{
    return find_part(LAYER_NAME, "../../layer");
}

char *setup_find_instrumenter(void)
{
    const char *chosen = g_getenv("CLTRAIL_INSTRUMENTER");
    return chosen && *chosen ? g_strdup(chosen) : find_part(INSTRUMENTER_NAME, "../instrument");
}

static int note_dynamic_linker(struct dl_phdr_info *object, size_t, void *result)
{
    if (object->dlpi_addr != getauxval(AT_BASE))
        return 0;
    *(const char **)result = object->dlpi_name;
    return 1;
}

/* Asks the dynamic linker. Preloading the loader by name finds it as dlopen would. */
static char *resolve_loader(char **environment)
{
    const char *linker = nullptr;
    dl_iterate_phdr(note_dynamic_linker, &linker);
    g_autofree char *self = setup_own_path();
    const char *loader = LOADER_NAME;
    const char *command[] = {linker, "--preload", loader, "--list", self, nullptr};
    g_autofree char *listing = nullptr;
    if (!linker || !g_spawn_sync(nullptr, (char **)command, environment, G_SPAWN_STDERR_TO_DEV_NULL,
                                 nullptr, nullptr, &listing, nullptr, nullptr, nullptr))
        return nullptr;
    /* Lines are "\tNAME => PATH (ADDRESS)", or "\tPATH (ADDRESS)" for what is preloaded by path. */
    g_auto(GStrv) lines = g_strsplit(listing, "\n", -1);
    for (char **line = lines; *line; line++) {
        char *address = g_strrstr(*line, " (0x"), *arrow = strstr(*line, " => ");
        if (!address || !strstr(*line, LOADER_STEM))
            continue;
        *address = '\0';
        return g_strdup(arrow && arrow < address ? arrow + strlen(" => ") : g_strchug(*line));
    }
    return nullptr;
}

char *setup_usual_loader(void)
{
    return resolve_loader(nullptr);
}

static char *if_capable(char *loader)
{
    if (loader && loader_kind(loader) != LOADER_LOADS_LAYERS)
        g_clear_pointer(&loader, g_free);
    return loader;
}

char *setup_capable_loader(void)
{
    const char *chosen = g_getenv(LOADER_VARIABLE);
    if (chosen && *chosen) {
        if (loader_kind(chosen) != LOADER_LOADS_LAYERS)
            cli_fail("%s is not an ICD loader that loads layers", chosen);
        return g_canonicalize_filename(chosen, nullptr);
    }
    char *loader = if_capable(find_part("loader/" LOADER_NAME, nullptr));
    /* CUDA's installer puts its own ahead of the system's in the linker's cache. */
    if (!loader)
        loader = if_capable(g_strdup(SYSTEM_LIBRARY_DIR "/" LOADER_NAME));
    if (loader)
        return loader;
    g_auto(GStrv) plain = g_environ_unsetenv(g_get_environ(), "LD_LIBRARY_PATH");
    return if_capable(resolve_loader(plain));
}

/* Lists of libraries are split at colons, with no way to quote. A directory with one in its path is
 * reached through a descriptor of ours, which outlives the program. */
static char *listable_path(const char *path)
{
    if (!strchr(path, ':'))
        return g_strdup(path);
    g_autofree char *directory = g_path_get_dirname(path);
    int descriptor = open(directory, O_PATH | O_CLOEXEC);
    if (descriptor < 0)
        cli_fail("cannot open %s: %s", directory, g_strerror(errno));
    return g_strdup_printf("/proc/%d/fd/%d%s", getpid(), descriptor, strrchr(path, '/'));
}

/* Ours comes first: ocl-icd cuts OPENCL_LAYERS at its first colon, for a program's children. */
static void add_to_list(const char *variable, const char *name, const char *path)
{
    if (!path)
        cli_fail("cannot find %s in " PRIVATE_DIR_FROM_BIN
                 ", seen from this program; install cltrail again",
                 name);
    g_autofree char *listable = listable_path(path);
    g_autoptr(GString) list = g_string_new(listable);
    const char *given = g_getenv(variable);
    g_auto(GStrv) others = g_strsplit(given ? given : "", ":", -1);
    for (char **other = others; *other; other++)
        if (**other && !g_str_has_suffix(*other, name))
            g_string_append_printf(list, ":%s", *other);
    g_setenv(variable, list->str, TRUE);
}

void setup_use_layer(void)
{
    g_autofree char *layer = setup_find_layer();
    add_to_list("OPENCL_LAYERS", LAYER_NAME, layer);
}

void setup_use_capable_loader(void)
{
    g_autofree char *loader = setup_capable_loader();
    if (!loader)
        return;
    g_autofree char *audit = find_part(AUDIT_NAME, ".");
    add_to_list("LD_AUDIT", AUDIT_NAME, audit);
    g_setenv(LOADER_VARIABLE, loader, TRUE);
}
