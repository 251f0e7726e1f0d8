/* Sensors in sysfs, as the kernel documents them: hwmon (amdgpu, i915, xe, coretemp, k10temp),
 * powercap for RAPL, and cpufreq. CLTRAIL_SYSFS moves the root, for containers and tests. */
#include "layer/timeline/sensor_sources.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_FILES = 16 }; /* of a machine with more CPUs, this many are read, evenly spread */

enum combination {
    FIRST, /* the first file alone */
    MEAN,  /* of all files; and so on */
    HIGHEST,
    COUNTER, /* the sum of counters that may wrap */
    FLAG,    /* whether any file is not 0 */
    EVENTS,  /* whether any count has risen */
};

struct source {
    enum quantity quantity;
    enum combination combination;
    const char *pattern;
    int64_t divisor;   /* from the file's unit to the quantity's scale; or a flag's reason */
    const char *names; /* if given, the file `name` in its folder must start with one of these */
};

/* Each is opened for a reading only: an app may close descriptors that are not its own. */
struct files {
    const struct source *source;
    size_t count;
    struct {
        char *path;
        int64_t last, range;
    } file[MOST_FILES];
    int64_t total;
};

/* Under the device's PCI folder. The first that is found for a quantity counts. */
static const struct source gpu_sources[] = {
    {QUANTITY_POWER, FIRST, "hwmon/hwmon*/power1_input", 1000, nullptr},
    {QUANTITY_POWER, FIRST, "hwmon/hwmon*/power1_average", 1000, nullptr},
    {QUANTITY_ENERGY, FIRST, "hwmon/hwmon*/energy[12]_input", 1, nullptr},
    {QUANTITY_TEMPERATURE, FIRST, "hwmon/hwmon*/temp[12]_input", 1, nullptr},
    {QUANTITY_CLOCK, FIRST, "hwmon/hwmon*/freq1_input", 1000000, nullptr},
    {QUANTITY_CLOCK, FIRST, "drm/card*/gt_act_freq_mhz", 1, nullptr},
    {QUANTITY_CLOCK, MEAN, "tile*/gt0/freq0/act_freq", 1, nullptr},
    {QUANTITY_MEMORY_CLOCK, FIRST, "hwmon/hwmon*/freq2_input", 1000000, nullptr},
    {QUANTITY_THROTTLING, FLAG, "drm/card*/gt/gt*/throttle_reason_status", THROTTLED_OTHER,
     nullptr},
    {QUANTITY_THROTTLING, FLAG, "tile*/gt*/freq0/throttle/status", THROTTLED_OTHER, nullptr},
};

static const struct source cpu_sources[] = {
    {QUANTITY_ENERGY, COUNTER, "class/powercap/intel-rapl:*/energy_uj", 1, "package"},
    {QUANTITY_TEMPERATURE, HIGHEST, "class/hwmon/hwmon*/temp1_input", 1, "coretemp k10temp"},
    {QUANTITY_CLOCK, MEAN, "devices/system/cpu/cpu[0-9]*/cpufreq/scaling_cur_freq", 1000, nullptr},
    {QUANTITY_THROTTLING, EVENTS,
     "devices/system/cpu/cpu[0-9]*/thermal_throttle/package_throttle_count", THROTTLED_HEAT,
     nullptr},
};

enum { TEXT_BYTES = 64 };

static bool read_text(const char *path, char text[TEXT_BYTES])
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    ssize_t size = read(file, text, TEXT_BYTES - 1);
    close(file);
    text[size > 0 ? size : 0] = 0;
    return size > 0;
}

static bool read_sibling(const char *path, const char *name, char text[TEXT_BYTES])
{
    char sibling[PATH_MAX];
    snprintf(sibling, sizeof sibling, "%.*s/%s", (int)(strrchr(path, '/') - path), path, name);
    return read_text(sibling, text);
}

static bool read_number(const char *path, int64_t *number)
{
    char text[TEXT_BYTES], *end;
    if (!read_text(path, text))
        return false;
    *number = strtoll(text, &end, 10);
    return end != text && llabs(*number / 2) < INT64_MAX / 4 / MOST_FILES;
}

static bool read_files(struct sensor *sensor, int64_t *value)
{
    struct files *files = sensor->state;
    enum combination combination = files->source->combination;
    int64_t sum = 0, highest = INT64_MIN;
    bool risen = false;
    for (size_t i = 0; i < files->count; i++) {
        int64_t number, last = files->file[i].last;
        if (!read_number(files->file[i].path, &number))
            return false;
        if (combination == COUNTER)
            files->total += number - last + (number < last ? files->file[i].range : 0);
        files->file[i].last = number;
        risen |= number > last;
        sum += number;
        highest = number > highest ? number : highest;
    }
    if (combination == FLAG || combination == EVENTS)
        *value = (combination == FLAG ? sum != 0 : risen) ? files->source->divisor : 0;
    else if (combination == COUNTER)
        *value = files->total;
    else
        *value = (combination == MEAN && files->count ? sum / (int64_t)files->count : highest) /
                 files->source->divisor;
    return true;
}

static bool has_wanted_name(const char *path, const char *names)
{
    char name[TEXT_BYTES];
    if (!names)
        return true;
    if (!read_sibling(path, "name", name))
        return false;
    name[strcspn(name, "-\n")] = 0;
    return *name && strstr(names, name);
}

static void add_file(struct files *files, const char *path, struct sensor *sensor)
{
    char range[TEXT_BYTES];
    int64_t number;
    errno = EINVAL;
    if (!read_number(path, &number)) {
        /* Since Linux 5.10 only root may read RAPL. */
        snprintf(sensor->source, sizeof sensor->source, "cannot read %s: %m", path);
        return;
    }
    files->file[files->count].last = number;
    if (read_sibling(path, "max_energy_range_uj", range))
        files->file[files->count].range = strtoll(range, nullptr, 10);
    if ((files->file[files->count].path = strdup(path)))
        files->count++;
}

/* The root may hold characters that mean something to glob. */
static void make_pattern(char pattern[PATH_MAX], const char *folder, const struct source *source)
{
    const char *root = getenv("CLTRAIL_SYSFS");
    size_t size = 0;
    for (root = root && *root ? root : "/sys"; *root && size < PATH_MAX / 2; root++) {
        if (strchr("*?[\\", *root))
            pattern[size++] = '\\';
        pattern[size++] = *root;
    }
    snprintf(pattern + size, PATH_MAX - size, "/%s%s", folder, source->pattern);
}

static void find_source(const char *folder, const struct source *source, struct sensor *sensor)
{
    char pattern[PATH_MAX];
    glob_t found = {};
    struct files *files = calloc(1, sizeof *files);
    if (!files)
        return;
    files->source = source;
    make_pattern(pattern, folder, source);
    glob(pattern, 0, nullptr, &found);
    size_t step = source->names ? 1 : found.gl_pathc / (MOST_FILES + 1) + 1;
    size_t most = source->combination == FIRST ? 1 : MOST_FILES;
    for (size_t i = 0; i < found.gl_pathc && files->count < most; i += step)
        if (has_wanted_name(found.gl_pathv[i], source->names))
            add_file(files, found.gl_pathv[i], sensor);
    globfree(&found);
    if (!files->count) {
        free(files);
        return;
    }
    sensor->state = files;
    sensor->read = read_files;
    snprintf(sensor->source, sizeof sensor->source, "sysfs, %s", source->pattern);
}

static void find_sources(const char *folder, const struct source *sources, size_t count,
                         struct sensor *sensors)
{
    for (size_t i = 0; i < count; i++)
        if (!sensors[sources[i].quantity].read)
            find_source(folder, &sources[i], &sensors[sources[i].quantity]);
}

void sysfs_find_gpu(const char *pci_address, struct sensor *sensors)
{
    char folder[64];
    snprintf(folder, sizeof folder, "bus/pci/devices/%s/", pci_address);
    find_sources(folder, gpu_sources, sizeof gpu_sources / sizeof *gpu_sources, sensors);
}

void sysfs_find_cpu(struct sensor *sensors)
{
    find_sources("", cpu_sources, sizeof cpu_sources / sizeof *cpu_sources, sensors);
}
