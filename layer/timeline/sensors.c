#include "layer/timeline/sensors.h"

#include "layer/timeline/log.h"
#include "layer/timeline/sensor_sources.h"

#include <semaphore.h>
#include <time.h>
#include <utlist.h>

enum {
    PERIOD_NS = 50 * 1000 * 1000,
    /* NVML takes milliseconds to read energy, so it is read less often where power is known. */
    ENERGY_PERIOD_NS = 10 * PERIOD_NS,
    /* A counter that stands still for less than this has merely not been updated yet. */
    STALE_NS = 1000 * 1000 * 1000,
    STOP_PATIENCE_NS = 500 * 1000 * 1000,
};

struct reading {
    uint64_t time; /* 0 before the first */
    bool valid;
    int64_t value;
};

struct watch {
    const struct device *device;
    bool searched, has_sensors;
    bool power_from_energy;
    struct sensor sensors[QUANTITY_COUNT];
    struct reading logged[QUANTITY_COUNT]; /* written under the lock, for sensors_print */
    bool has_origin;
    int64_t energy_origin;
    struct watch *next;
};

static struct sampler {
    pthread_mutex_t lock;
    struct watch *watches; /* grows at its head only */
    bool running, stopping;
    sem_t wakeups, stopped;
} sampler;

static void log_sample(struct watch *watch, enum quantity quantity, uint64_t begin,
                       struct reading reading)
{
    pthread_mutex_lock(&sampler.lock);
    watch->logged[quantity] = reading;
    pthread_mutex_unlock(&sampler.lock);
    struct encoder *note = log_record(ROLE_SAMPLE, begin, reading.time);
    if (!note)
        return;
    encode_number(note, watch->device->number);
    encode_number(note, quantity);
    encode_number(note, reading.valid);
    encode_number(note, reading.valid ? reading.value : 0);
    log_end(note);
}

static void log_sensor(const struct watch *watch, enum quantity quantity)
{
    const struct sensor *sensor = &watch->sensors[quantity];
    uint64_t now = process_now();
    struct encoder *note = log_record(ROLE_SENSOR, now, now);
    if (!note)
        return;
    encode_number(note, watch->device->number);
    encode_number(note, quantity);
    encode_number(note, sensor->read || (quantity == QUANTITY_POWER && watch->power_from_energy));
    encode_text(note, sensor->source);
    log_end(note);
}

static void search(struct watch *watch)
{
    const struct device *device = watch->device;
    struct sensor *power = &watch->sensors[QUANTITY_POWER];
    const struct sensor *energy = &watch->sensors[QUANTITY_ENERGY];
    for (enum quantity i = 0; i < QUANTITY_COUNT; i++)
        strcpy(watch->sensors[i].source, *device->pci_address ? "not in NVML or sysfs"
                                         : device->is_cpu     ? "not in sysfs"
                                                              : "the device gives no PCI address");
    if (*device->pci_address) {
        if (!nvml_find(device->pci_address, watch->sensors))
            sysfs_find_gpu(device->pci_address, watch->sensors);
    } else if (device->is_cpu) {
        sysfs_find_cpu(watch->sensors);
    }

    /* A counter resolves more than a mean over a long window does. */
    watch->power_from_energy = energy->read && (!power->read || power->window_ns);
    if (watch->power_from_energy)
        *power = (struct sensor){.source = "the rate of the energy counter"};
    else if (!power->read)
        strcpy(power->source, energy->source);
    for (enum quantity i = 0; i < QUANTITY_COUNT; i++) {
        log_sensor(watch, i);
        watch->has_sensors |= watch->sensors[i].read != nullptr;
    }
    watch->searched = true;
}

static void sample_energy(struct watch *watch, struct reading reading, bool last)
{
    struct reading before = watch->logged[QUANTITY_ENERGY];
    if (reading.valid && !watch->has_origin) {
        watch->energy_origin = reading.value;
        watch->has_origin = true;
    }
    reading.value -= watch->energy_origin;
    bool follows = reading.valid && before.valid && reading.value >= before.value;
    if (follows && reading.value == before.value && (last || reading.time - before.time < STALE_NS))
        return;
    log_sample(watch, QUANTITY_ENERGY, reading.time, reading);
    if (!watch->power_from_energy || !before.time)
        return;
    /* Microjoules per nanosecond, as milliwatts. */
    double power = 1e6 * (reading.value - before.value) / (reading.time - before.time + 1);
    log_sample(watch, QUANTITY_POWER, before.time,
               (struct reading){reading.time, follows, follows ? (int64_t)power : 0});
}

static void sample(struct watch *watch, enum quantity quantity, bool last)
{
    struct sensor *sensor = &watch->sensors[quantity];
    struct reading before = watch->logged[quantity], reading = {.time = process_now()};
    bool can_wait = quantity == QUANTITY_ENERGY && !watch->power_from_energy && !last;
    uint64_t period = can_wait ? ENERGY_PERIOD_NS : sensor->window_ns;
    if (!sensor->read || (before.time && reading.time - before.time < period))
        return;
    reading.valid = sensor->read(sensor, &reading.value);
    if (quantity == QUANTITY_ENERGY)
        sample_energy(watch, reading, last);
    else if (quantity == QUANTITY_POWER)
        log_sample(watch, quantity, before.time ? before.time : reading.time, reading);
    else if (last || !before.time || reading.valid != before.valid || reading.value != before.value)
        log_sample(watch, quantity, reading.time, reading);
}

static void wait_for(sem_t *semaphore, uint64_t ns)
{
    uint64_t until = process_now() + ns;
    sem_clockwait(semaphore, CLOCK_MONOTONIC,
                  &(struct timespec){until / 1000000000, until % 1000000000});
}

static void *run_sampler(void *unused)
{
    for (bool last = false; !last;) {
        pthread_mutex_lock(&sampler.lock);
        struct watch *watches = sampler.watches;
        last = sampler.stopping;
        pthread_mutex_unlock(&sampler.lock);
        bool has_sensors = false;
        for (struct watch *watch = watches; watch; watch = watch->next) {
            if (!watch->searched)
                search(watch);
            for (enum quantity i = 0; i < QUANTITY_COUNT; i++)
                sample(watch, i, last);
            has_sensors |= watch->has_sensors;
        }
        if (!last && has_sensors)
            wait_for(&sampler.wakeups, PERIOD_NS);
        else if (!last)
            sem_wait(&sampler.wakeups);
    }
    sem_post(&sampler.stopped);
    return unused;
}

void sensors_watch(const struct device *device)
{
    struct watch *watch = calloc(1, sizeof *watch);
    if (!watch)
        return;
    watch->device = device;
    pthread_mutex_lock(&sampler.lock);
    LL_PREPEND(sampler.watches, watch);
    if (sampler.running)
        sem_post(&sampler.wakeups);
    else if (!sampler.stopping)
        sampler.running = process_start_thread("cltrail-sensors", run_sampler, nullptr);
    pthread_mutex_unlock(&sampler.lock);
}

void sensors_stop(void)
{
    pthread_mutex_lock(&sampler.lock);
    bool running = sampler.running;
    sampler.running = false;
    sampler.stopping = true;
    pthread_mutex_unlock(&sampler.lock);
    if (running) {
        sem_post(&sampler.wakeups);
        wait_for(&sampler.stopped, STOP_PATIENCE_NS);
    }
}

static void print_watch(const struct watch *watch, FILE *line)
{
    fprintf(line, " | device %u:", watch->device->number);
    static const enum quantity shown[] = {QUANTITY_POWER, QUANTITY_TEMPERATURE, QUANTITY_CLOCK};
    for (size_t i = 0; i < sizeof shown / sizeof *shown; i++) {
        const struct reading *reading = &watch->logged[shown[i]];
        const struct quantity_unit *unit = &quantity_units[shown[i]];
        fputs(i ? ", " : " ", line);
        if (reading->valid)
            fprintf(line, "%.0f %s", reading->value / unit->scale, unit->symbol);
        else
            fprintf(line, "%s missing", unit->name);
    }
    const struct reading *throttling = &watch->logged[QUANTITY_THROTTLING];
    if (throttling->valid && throttling->value)
        fprintf(line, ", throttled (%s)", throttling_text(throttling->value));
}

void sensors_print(FILE *line)
{
    pthread_mutex_lock(&sampler.lock);
    for (const struct watch *watch = sampler.watches; watch; watch = watch->next)
        print_watch(watch, line);
    pthread_mutex_unlock(&sampler.lock);
}

void sensors_reset(void)
{
    sampler = (struct sampler){.lock = PTHREAD_MUTEX_INITIALIZER};
    sem_init(&sampler.wakeups, 0, 0);
    sem_init(&sampler.stopped, 0, 0);
}
