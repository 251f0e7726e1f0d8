/* `cltrail doctor`: finds out whether recording works here, and what to do where it does not. */
#include "host/cli/launcher/self_test.h"
#include "host/cli/launcher/setup.h"
#include "host/format/options.h"

#include <inttypes.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

enum { DRIVER_SECONDS = 120 };

static gboolean list_devices;
static char *test_device;

static const GOptionEntry options[] = {
    {"list-devices", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_NONE, &list_devices, "", nullptr},
    {"test-device", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_FILENAME, &test_device, "", nullptr},
    {0},
};

const struct command_help help_doctor = {
    .summary = "check that recording works on this machine",
    .operands = "",
    .description = "Shows the layer, the instrumenter, the ICD loader and each device. On each\n"
                   "device it traces a small kernel, and compares every access with the known\n"
                   "answer. Says how to fix what fails, and then exits with 1.",
    .example = "cltrail doctor",
    .options = options,
};

/* Prints a line of the report; a fault comes with its fix. Returns whether all is well. */
static bool show(const char *part, const char *text, const char *fix)
{
    const char *colour = fix ? "\033[31m" : "\033[32m";
    bool coloured = text_colour(stdout);
    printf("%-13s %s%-7s%s", part, coloured ? colour : "", fix ? "FAILED" : "ok",
           coloured ? "\033[m" : "");
    text_print(stdout, "%s\n", text);
    if (fix)
        text_print(stdout, "%-13s fix:   %s\n", "", fix);
    fflush(stdout);
    return !fix;
}

static bool check_layer(void)
{
    g_autofree char *path = setup_find_layer();
    return show("layer", path ? path : LAYER_NAME " is missing",
                path ? nullptr
                     : "install cltrail again, and keep its bin and lib folders together");
}

static bool check_instrumenter(void)
{
    g_autofree char *path = setup_find_instrumenter();
    if (!path || !g_file_test(path, G_FILE_TEST_IS_EXECUTABLE)) {
        g_autofree char *text = g_strdup_printf("%s is missing", path ? path : INSTRUMENTER_NAME);
        return show("instrumenter", text, "install cltrail again, or correct CLTRAIL_INSTRUMENTER");
    }
    /* Given no request it only complains; 127 is the dynamic linker's. */
    g_autofree char *errors = nullptr;
    int status = 0;
    bool ran = g_spawn_sync(nullptr, (char *[]){path, nullptr}, nullptr, G_SPAWN_STDOUT_TO_DEV_NULL,
                            nullptr, nullptr, nullptr, &errors, &status, nullptr);
    if (ran && WIFEXITED(status) && WEXITSTATUS(status) != 127)
        return show("instrumenter", path, nullptr);
    g_autofree char *text =
        g_strdup_printf("%s does not start: %s", path, ran ? g_strchomp(errors) : "");
    return show("instrumenter", text, "install the libclang that cltrail was built with");
}

static bool check_loader(void)
{
    static const char fix[] = "install ocl-icd 2.3 or later (Debian: ocl-icd-libopencl1), and "
                              "put it first in LD_LIBRARY_PATH";
    g_autofree char *usual = setup_usual_loader();
    if (!usual)
        return show("loader", LOADER_NAME " is not found", fix);
    enum loader_kind kind = loader_kind(usual);
    if (kind == LOADER_LOADS_LAYERS)
        return show("loader", usual, nullptr);
    g_autofree char *capable = kind == LOADER_IGNORES_LAYERS ? setup_capable_loader() : nullptr;
    g_autofree char *text =
        capable
            ? g_strdup_printf("%s ignores layers, so `record` puts %s in its place", usual, capable)
            : g_strdup_printf("%s ignores layers", usual);
    return show("loader", text, capable ? nullptr : fix);
}

/* Runs ourselves, with the usual options of a recording. Returns why that failed, or null. */
static char *run_self(const char *const *command, char **output)
{
    g_auto(GStrv) environment = g_get_environ();
#define OPTION_UNSET(member, flag, variable, value_name, help)                                     \
    environment = g_environ_unsetenv(environment, variable);
    OPTIONS(OPTION_UNSET)
    g_autofree char *errors = nullptr;
    g_autoptr(GError) error = nullptr;
    int status;
    if (!g_spawn_sync(nullptr, (char **)command, environment, 0, nullptr, nullptr, output, &errors,
                      &status, &error))
        return g_strdup(error->message);
    if (WIFSIGNALED(status))
        return WTERMSIG(status) == SIGALRM
                   ? g_strdup_printf("no answer in %d seconds", DRIVER_SECONDS)
                   : g_strdup_printf("the test was ended by a signal: %s",
                                     g_strsignal(WTERMSIG(status)));
    const char *ours = strstr(g_strchomp(errors), "cltrail: ");
    return WEXITSTATUS(status) ? g_strdup(ours ? ours + strlen("cltrail: ") : errors) : nullptr;
}

static void remove_trace(const char *directory)
{
    g_autoptr(GDir) listing = g_dir_open(directory, 0, nullptr);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(directory, name, nullptr);
        unlink(path);
    }
    rmdir(directory);
}

static char *trace_test(const char *self, const char *number, uint64_t *accesses)
{
    g_autoptr(GError) error = nullptr;
    g_autofree char *directory = g_dir_make_tmp("cltrail-doctor-XXXXXX", &error);
    if (!directory)
        return g_strdup(error->message);
    g_autofree char *output = nullptr;
    char *fault = run_self((const char *[]){self, "record", "-q", "-o", directory, "--", self,
                                            "doctor", "--test-device", number, nullptr},
                           &output);
    struct cltrail_trace *trace = fault ? nullptr : cltrail_open(directory, cli_relay, nullptr);
    if (!fault)
        fault = trace ? self_test_check(trace, accesses) : g_strdup("its trace cannot be read");
    cltrail_close(trace);
    remove_trace(directory);
    return fault;
}

static bool check_device(const char *self, unsigned index, const char *name)
{
    g_autofree char *number = g_strdup_printf("%u", index);
    g_autofree char *part = g_strdup_printf("device %u", index);
    show(part, name, nullptr);
    uint64_t accesses = 0;
    g_autofree char *fault = trace_test(self, number, &accesses);
    if (!fault) {
        g_autofree char *text =
            g_strdup_printf("all %" PRIu64 " accesses traced exactly", accesses);
        return show("  test", text, nullptr);
    }
    g_autofree char *output = nullptr;
    g_autofree char *bare_fault =
        run_self((const char *[]){self, "doctor", "--test-device", number, nullptr}, &output);
    return show("  test", fault,
                bare_fault ? "the test fails without cltrail too: repair or update the driver"
                           : "mend what failed above, if anything; otherwise report this output as "
                             "a bug, and meanwhile use `record --trace api` on this device");
}

static bool check_devices(void)
{
    setup_use_capable_loader(); /* so that the devices are those that a recording sees */
    g_autofree char *self = setup_own_path();
    g_autofree char *list = nullptr;
    g_autofree char *fault =
        run_self((const char *[]){self, "doctor", "--list-devices", nullptr}, &list);
    if (fault)
        return show("devices", fault,
                    "install a loader, or find the faulty driver by setting OCL_ICD_VENDORS to "
                    "each .icd file in turn");
    g_auto(GStrv) lines = g_strsplit(list, "\n", -1);
    unsigned count = 0;
    bool well = true;
    for (char **line = lines; *line; line++)
        if (g_str_has_prefix(*line, SELF_TEST_DEVICE_LINE))
            well &= check_device(self, count++, *line + strlen(SELF_TEST_DEVICE_LINE));
    return count ? well
                 : show("devices", "there is no OpenCL device",
                        "install your vendor's driver or pocl-opencl-icd, and check "
                        "/etc/OpenCL/vendors and OCL_ICD_VENDORS");
}

int command_doctor(int argc, char **argv)
{
    cli_parse(&help_doctor, &argc, &argv, 0, 0);
    if (list_devices || test_device) {
        alarm(DRIVER_SECONDS);
        if (list_devices)
            self_test_list_devices();
        else
            self_test_run((unsigned)cli_number("--test-device", test_device));
        return EXIT_SUCCESS;
    }
    bool well = check_layer();
    well &= check_instrumenter();
    well &= check_loader();
    well &= check_devices();
    return well ? EXIT_SUCCESS : EXIT_FINDINGS;
}
