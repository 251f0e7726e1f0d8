#include "host/cli/setup.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <sys/auxv.h>
#include <unistd.h>

char *setup_own_path(void)
{
    return g_file_read_link("/proc/self/exe", NULL);
}

/* Relative to our executable: where a part is installed, or else where it is built. */
static char *find_part(const char *name, const char *build_folder)
{
    g_autofree char *self = setup_own_path();
    if (!self)
        return NULL;
    g_autofree char *directory = g_path_get_dirname(self);
    const char *const folders[] = {PRIVATE_DIR_FROM_BIN, build_folder};
    for (size_t i = 0; i < G_N_ELEMENTS(folders) && folders[i]; i++) {
        g_autofree char *relative = g_build_filename(folders[i], name, NULL);
        g_autofree char *path = g_canonicalize_filename(relative, directory);
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
            return g_steal_pointer(&path);
    }
    return NULL;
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

static int note_dynamic_linker(struct dl_phdr_info *object, size_t size, void *result)
{
    (void)size;
    if (object->dlpi_addr != getauxval(AT_BASE))
        return 0;
    *(const char **)result = object->dlpi_name;
    return 1;
}

/* Asks the dynamic linker, which runs none of the program's code for this. Preloading the
 * loader by name finds it as dlopen would, for programs that do not link with it. */
static char *resolve_loader(const char *program, char **environment)
{
    const char *linker = NULL;
    dl_iterate_phdr(note_dynamic_linker, &linker);
    const char *command[] = {linker, "--preload", LOADER_NAME, "--list", program, NULL};
    g_autofree char *listing = NULL;
    if (!linker || !g_spawn_sync(NULL, (char **)command, environment,
                                 G_SPAWN_STDERR_TO_DEV_NULL | G_SPAWN_LEAVE_DESCRIPTORS_OPEN, NULL,
                                 NULL, &listing, NULL, NULL, NULL))
        return NULL;
    /* Lines are "\tNAME => PATH (ADDRESS)", or "\tPATH (ADDRESS)" for what is preloaded. */
    g_auto(GStrv) lines = g_strsplit(listing, "\n", -1);
    for (char **line = lines; *line; line++) {
        char *address = g_strrstr(*line, " (0x"), *arrow = strstr(*line, " => ");
        if (!address || !strstr(*line, "libOpenCL.so"))
            continue;
        *address = '\0';
        return g_strdup(arrow && arrow < address ? arrow + strlen(" => ") : g_strchug(*line));
    }
    return NULL;
}

static bool is_elf(const char *path)
{
    char magic[SELFMAG] = "";
    FILE *in = fopen(path, "re");
    bool elf = in && fread(magic, 1, SELFMAG, in) == SELFMAG && !memcmp(magic, ELFMAG, SELFMAG);
    if (in)
        fclose(in);
    return elf;
}

char *setup_usual_loader(const char *program)
{
    /* A program's $ORIGIN is that of its real path. A script gets what any program would. */
    g_autofree char *real = program && is_elf(program) ? realpath(program, NULL) : setup_own_path();
    return real ? resolve_loader(real, NULL) : NULL;
}

/* There is no call that asks, but a loader cannot obey the variable without holding its name. */
bool setup_loads_layers(const char *loader)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(loader, FALSE, NULL);
    static const char name[] = "OPENCL_LAYERS";
    return file && g_mapped_file_get_length(file) &&
           memmem(g_mapped_file_get_contents(file), g_mapped_file_get_length(file), name,
                  sizeof name);
}

char *setup_capable_loader(void)
{
    g_auto(GStrv) plain = g_environ_unsetenv(g_get_environ(), "LD_LIBRARY_PATH");
    plain = g_environ_unsetenv(plain, "LD_PRELOAD");
    g_autofree char *self = setup_own_path();
    /* CUDA's installer puts its loader ahead of the system's in the linker's cache. */
    char *candidates[] = {
        find_part("loader/" LOADER_NAME, NULL),
        self ? resolve_loader(self, plain) : NULL,
        g_strdup(SYSTEM_LIBRARY_DIR "/" LOADER_NAME),
    };
    char *capable = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(candidates); i++) {
        if (!capable && candidates[i] && setup_loads_layers(candidates[i]))
            capable = g_steal_pointer(&candidates[i]);
        g_free(candidates[i]);
    }
    return capable;
}

/* Lists of libraries are split at colons, and LD_PRELOAD at spaces too, with no way to quote. Such
 * a path is reached through a descriptor of ours, which outlives the program. */
static char *listable_path(const char *path, const char *separators)
{
    if (!strpbrk(path, separators))
        return g_strdup(path);
    /* By its directory where that will do, since the layer looks for the instrumenter there. */
    const char *name = strrchr(path, '/');
    if (strpbrk(name, separators))
        name += strlen(name);
    g_autofree char *opened = g_strndup(path, (size_t)(name - path));
    int descriptor = open(opened, O_PATH | O_CLOEXEC);
    if (descriptor < 0)
        cli_fail("cannot open %s: %s", opened, g_strerror(errno));
    return g_strdup_printf("/proc/%d/fd/%d%s", getpid(), descriptor, name);
}

static void add_layer(void)
{
    g_autofree char *layer = setup_find_layer();
    if (!layer)
        cli_fail("cannot find " LAYER_NAME " in " PRIVATE_DIR_FROM_BIN
                 ", seen from this program; install cltrail again");
    /* Ours comes first: ocl-icd cuts the variable at its first colon, for a program's children. */
    g_autofree char *listable = listable_path(layer, ":");
    g_autoptr(GString) layers = g_string_new(listable);
    const char *given = g_getenv("OPENCL_LAYERS");
    g_auto(GStrv) others = g_strsplit(given ? given : "", ":", -1);
    for (char **other = others; *other; other++)
        if (**other && !g_str_has_suffix(*other, LAYER_NAME))
            g_string_append_printf(layers, ":%s", *other);
    g_setenv("OPENCL_LAYERS", layers->str, TRUE);
}

/* It goes before a loader that is preloaded already, and after anything else: a sanitizer's runtime
 * must come first. */
static void preload(const char *loader)
{
    g_autofree char *absolute = g_canonicalize_filename(loader, NULL);
    g_autofree char *listable = listable_path(absolute, ": ");
    const char *given = g_getenv("LD_PRELOAD");
    g_autofree char *list = !given || !*given               ? g_strdup(listable)
                            : strstr(given, "libOpenCL.so") ? g_strjoin(":", listable, given, NULL)
                                                            : g_strjoin(":", given, listable, NULL);
    g_setenv("LD_PRELOAD", list, TRUE);
}

void setup_environment(const char *program, const char *loader)
{
    add_layer();
    if (loader && !setup_loads_layers(loader))
        cli_fail("%s is not an ICD loader that loads layers", loader);
    if (loader) {
        preload(loader);
        return;
    }
    g_autofree char *usual = setup_usual_loader(program);
    if (!usual || setup_loads_layers(usual))
        return;
    g_autofree char *capable = setup_capable_loader();
    if (capable)
        preload(capable);
    else
        cli_warn("%s ignores layers, and no other loader was found; install ocl-icd 2.3 or later, "
                 "or name one with --loader",
                 usual);
}
