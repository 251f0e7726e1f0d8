/* NVIDIA's management library, which comes with the driver. The declarations follow its nvml.h. */
#include "layer/timeline/sensor_sources.h"

#include <dlfcn.h>
#include <stdio.h>

enum {
    NVML_SUCCESS = 0,
    NVML_TEMPERATURE_GPU = 0,
    NVML_CLOCK_SM = 1,
    NVML_CLOCK_MEM = 2,
    NVML_FI_DEV_POWER_INSTANT = 186,
    NVML_VALUE_TYPE_UNSIGNED_INT = 1,

    /* Reasons for lower clocks. The others (idle, clocks set by the user) are no throttling. */
    REASONS_POWER = 0x04 | 0x80, /* the power cap, and the power brake */
    REASONS_HEAT = 0x20 | 0x40,  /* thermal slowdown by software, and by hardware */
    REASONS_OTHER = 0x08 | 0x10, /* hardware slowdown, and sync boost */
};

struct nvml_field {
    unsigned id, scope;
    long long timestamp, latency_us;
    int type, status;
    union {
        unsigned as_unsigned;
        unsigned long long as_long;
    } value;
};

static struct {
    int (*init)(void);
    int (*by_address)(const char *address, void **device);
    int (*fields)(void *device, int count, struct nvml_field *fields);
    int (*power)(void *device, unsigned *milliwatts);
    int (*energy)(void *device, unsigned long long *millijoules);
    int (*temperature)(void *device, int sensor, unsigned *celsius);
    int (*clock)(void *device, int clock, unsigned *megahertz);
    int (*reasons)(void *device, unsigned long long *reasons);
} nvml;

static bool load(void)
{
    if (nvml.by_address)
        return true;
    void *library = dlopen("libnvidia-ml.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!library || !(nvml.init = dlsym(library, "nvmlInit_v2")) || nvml.init() != NVML_SUCCESS)
        return false;
    nvml.fields = dlsym(library, "nvmlDeviceGetFieldValues");
    nvml.power = dlsym(library, "nvmlDeviceGetPowerUsage");
    nvml.energy = dlsym(library, "nvmlDeviceGetTotalEnergyConsumption");
    nvml.temperature = dlsym(library, "nvmlDeviceGetTemperature");
    nvml.clock = dlsym(library, "nvmlDeviceGetClockInfo");
    nvml.reasons = dlsym(library, "nvmlDeviceGetCurrentClocksEventReasons");
    if (!nvml.reasons) /* its name before driver 535 */
        nvml.reasons = dlsym(library, "nvmlDeviceGetCurrentClocksThrottleReasons");
    return (nvml.by_address = dlsym(library, "nvmlDeviceGetHandleByPciBusId_v2"));
}

static bool read_instant_power(struct sensor *sensor, int64_t *value)
{
    struct nvml_field field = {.id = NVML_FI_DEV_POWER_INSTANT};
    if (!nvml.fields || nvml.fields(sensor->state, 1, &field) || field.status)
        return false;
    *value = field.type == NVML_VALUE_TYPE_UNSIGNED_INT ? field.value.as_unsigned
                                                        : (int64_t)field.value.as_long;
    return true;
}

static bool read_mean_power(struct sensor *sensor, int64_t *value)
{
    unsigned milliwatts = 0;
    bool valid = nvml.power && !nvml.power(sensor->state, &milliwatts);
    *value = milliwatts;
    return valid;
}

static bool read_energy(struct sensor *sensor, int64_t *value)
{
    unsigned long long millijoules = 0;
    bool valid = nvml.energy && !nvml.energy(sensor->state, &millijoules);
    *value = (int64_t)(millijoules * 1000);
    return valid;
}

static bool read_temperature(struct sensor *sensor, int64_t *value)
{
    unsigned celsius = 0;
    bool valid =
        nvml.temperature && !nvml.temperature(sensor->state, NVML_TEMPERATURE_GPU, &celsius);
    *value = celsius * INT64_C(1000);
    return valid;
}

static bool read_clock(void *device, int clock, int64_t *value)
{
    unsigned megahertz = 0;
    bool valid = nvml.clock && !nvml.clock(device, clock, &megahertz);
    *value = megahertz;
    return valid;
}

static bool read_core_clock(struct sensor *sensor, int64_t *value)
{
    return read_clock(sensor->state, NVML_CLOCK_SM, value);
}

static bool read_memory_clock(struct sensor *sensor, int64_t *value)
{
    return read_clock(sensor->state, NVML_CLOCK_MEM, value);
}

static bool read_throttling(struct sensor *sensor, int64_t *value)
{
    unsigned long long reasons = 0;
    bool valid = nvml.reasons && !nvml.reasons(sensor->state, &reasons);
    *value = (reasons & REASONS_POWER ? THROTTLED_POWER : 0) |
             (reasons & REASONS_HEAT ? THROTTLED_HEAT : 0) |
             (reasons & REASONS_OTHER ? THROTTLED_OTHER : 0);
    return valid;
}

bool nvml_find(const char *pci_address, struct sensor *sensors)
{
    /* The first that works counts. */
    static const struct {
        enum quantity quantity;
        bool (*read)(struct sensor *sensor, int64_t *value);
        const char *name;
        uint64_t window_ns;
    } readers[] = {
        {QUANTITY_POWER, read_instant_power, "NVML, instant", 0},
        {QUANTITY_POWER, read_mean_power, "NVML, mean of a second", 1000000000},
        {QUANTITY_ENERGY, read_energy, "NVML", 0},
        {QUANTITY_TEMPERATURE, read_temperature, "NVML", 0},
        {QUANTITY_CLOCK, read_core_clock, "NVML", 0},
        {QUANTITY_MEMORY_CLOCK, read_memory_clock, "NVML", 0},
        {QUANTITY_THROTTLING, read_throttling, "NVML", 0},
    };
    void *device;
    if (!load() || nvml.by_address(pci_address, &device) != NVML_SUCCESS)
        return false;
    for (size_t i = 0; i < sizeof readers / sizeof *readers; i++) {
        struct sensor *sensor = &sensors[readers[i].quantity];
        int64_t value;
        if (sensor->read)
            continue;
        sensor->state = device;
        if (readers[i].read(sensor, &value)) {
            sensor->read = readers[i].read;
            sensor->window_ns = readers[i].window_ns;
        }
        snprintf(sensor->source, sizeof sensor->source, "%s",
                 sensor->read ? readers[i].name : "NVML does not give it for this device");
    }
    return true;
}
