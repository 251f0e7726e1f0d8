#include "host/timeline/readings.h"

#include <math.h>

static_assert(+FIELD_SENSOR_QUANTITY == +FIELD_SAMPLE_QUANTITY, "for record_quantity");

/* A sample counts for a kernel that ran for this much of it, net of other kernels. */
#define FILLED_SHARE 0.8

enum { LEAST_SAMPLES = 2, SAMPLE_LIMIT = 1 << 22 };

struct power_sample {
    uint64_t begin, end;
    double watts;
    struct draw *leader; /* the kernel that has run for most of it, and by how much */
    uint64_t lead;
};

struct statistics {
    char *source; /* null if the trace does not name the sensor */
    bool present;
    uint64_t samples, last_time, reasons;
    double last, least, most, integral, duration;
};

struct device_readings {
    struct statistics quantities[QUANTITY_COUNT];
    GArray *power;
    guint next; /* the first sample that kernels have not passed */
    uint64_t charged_until;
};

struct readings {
    uint32_t process, device_count;
    size_t power_samples;
    struct device_readings devices[];
};

double draw_watts(const struct draw *draw)
{
    return draw->samples >= LEAST_SAMPLES ? draw->joules / draw->seconds : NAN;
}

double sample_value(const struct record *sample)
{
    enum quantity quantity = record_quantity(sample);
    if (quantity == QUANTITY_COUNT || !record_number(sample, FIELD_SAMPLE_VALID))
        return NAN;
    return (int64_t)record_number(sample, FIELD_SAMPLE_VALUE) / quantity_units[quantity].scale;
}

/* A sample of power covers its span; any other holds until the next. */
static void add_sample(struct statistics *statistics, const struct record *sample)
{
    double value = sample_value(sample);
    bool is_power = record_quantity(sample) == QUANTITY_POWER;
    if (record_quantity(sample) == QUANTITY_THROTTLING && !isnan(value)) {
        statistics->reasons |= record_number(sample, FIELD_SAMPLE_VALUE);
        value = value != 0;
    }
    double held = is_power ? value : statistics->samples ? statistics->last : NAN;
    uint64_t since = is_power ? sample->begin : MIN(statistics->last_time, sample->end);
    if (!isnan(held)) {
        statistics->integral += held * (sample->end - since);
        statistics->duration += sample->end - since;
    }
    statistics->last = value;
    statistics->last_time = sample->end;
    if (isnan(value))
        return;
    statistics->least = statistics->samples ? MIN(statistics->least, value) : value;
    statistics->most = statistics->samples ? MAX(statistics->most, value) : value;
    statistics->samples++;
}

static void add_record(struct readings *readings, const struct record *record)
{
    uint64_t number = record_number(record, FIELD_SAMPLE_DEVICE);
    enum quantity quantity = record_quantity(record);
    if (number >= readings->device_count || quantity == QUANTITY_COUNT)
        return;
    struct device_readings *device = &readings->devices[number];
    struct statistics *statistics = &device->quantities[quantity];
    if (record->schema->role == ROLE_SENSOR) {
        g_free(statistics->source);
        statistics->source = g_strdup(record_text(record, FIELD_SENSOR_SOURCE));
        statistics->present = record_number(record, FIELD_SENSOR_PRESENT);
        return;
    }
    add_sample(statistics, record);
    struct power_sample sample = {record->begin, record->end, sample_value(record), nullptr, 0};
    if (quantity == QUANTITY_POWER && !isnan(sample.watts) && sample.end > sample.begin &&
        readings->power_samples++ < SAMPLE_LIMIT)
        g_array_append_val(device->power, sample);
}

struct readings *readings_read(const struct source *source, const struct notes *notes)
{
    uint32_t count = notes->devices->len;
    struct readings *readings = g_malloc0(sizeof *readings + count * sizeof *readings->devices);
    readings->process = source->index;
    readings->device_count = count;
    for (uint32_t i = 0; i < count; i++)
        readings->devices[i].power = g_array_new(FALSE, FALSE, sizeof(struct power_sample));
    struct walk *walk = walk_new(source, WALK_NOTES);
    for (const struct record *record; (record = walk_next(walk));)
        if (record->schema->role == ROLE_SENSOR || record->schema->role == ROLE_SAMPLE)
            add_record(readings, record);
    walk_free(walk);
    return readings;
}

/* Boyer and Moore's majority vote, by time. */
static void vote(struct power_sample *sample, struct draw *draw, uint64_t ns)
{
    if (sample->leader == draw) {
        sample->lead += ns;
    } else if (ns > sample->lead) {
        sample->leader = draw;
        sample->lead = ns - sample->lead;
    } else {
        sample->lead -= ns;
    }
}

void readings_charge(struct readings *readings, uint32_t number, uint64_t begin, uint64_t end,
                     struct draw *draw)
{
    struct device_readings *device = &readings->devices[number];
    begin = MAX(begin, device->charged_until);
    device->charged_until = MAX(end, begin);
    for (; begin < end && device->next < device->power->len; device->next++) {
        struct power_sample *sample =
            &g_array_index(device->power, struct power_sample, device->next);
        if (sample->begin < end && sample->end > begin)
            vote(sample, draw, MIN(end, sample->end) - MAX(begin, sample->begin));
        if (sample->end > end)
            break;
    }
}

static char *describe(enum quantity quantity, const struct statistics *statistics, double mean)
{
    const char *symbol = quantity_units[quantity].symbol;
    if (!statistics->samples)
        return g_strdup("missing");
    if (quantity == QUANTITY_ENERGY)
        return g_strdup_printf("%.2f %s", statistics->most, symbol);
    if (quantity != QUANTITY_THROTTLING)
        return g_strdup_printf("%.1f %s (%.1f to %.1f)", mean, symbol, statistics->least,
                               statistics->most);
    return statistics->reasons ? g_strdup_printf("%.0f%% of the time (%s)", 100 * mean,
                                                 throttling_text(statistics->reasons))
                               : g_strdup("none");
}

static json_t *sensor_json(enum quantity quantity, const struct statistics *statistics)
{
    bool known = statistics->samples, is_total = quantity == QUANTITY_ENERGY;
    double mean =
        statistics->duration ? statistics->integral / statistics->duration : statistics->most;
    g_autofree char *text = describe(quantity, statistics, mean);
    json_t *row = json_object();
    set_text(row, "quantity", quantity_units[quantity].name);
    set_text(row, "unit", quantity_units[quantity].symbol);
    json_object_set_new(row, "missing", json_boolean(!known));
    set_text(row, "source", statistics->present && !known ? "no reading came" : statistics->source);
    set_real(row, "mean", known && !is_total ? mean : NAN);
    set_real(row, "min", known && !is_total ? statistics->least : NAN);
    set_real(row, "max", known && !is_total ? statistics->most : NAN);
    set_real(row, "total", known && is_total ? statistics->most : NAN);
    set_text(row, "reading", text);
    return row;
}

static void finish_power(struct device_readings *device)
{
    for (guint i = 0; i < device->power->len; i++) {
        const struct power_sample *sample = &g_array_index(device->power, struct power_sample, i);
        double seconds = (sample->end - sample->begin) / 1e9;
        if (sample->lead / 1e9 < FILLED_SHARE * seconds)
            continue;
        sample->leader->joules += sample->watts * seconds;
        sample->leader->seconds += seconds;
        sample->leader->samples++;
    }
    g_array_unref(device->power);

    const struct statistics *power = &device->quantities[QUANTITY_POWER];
    struct statistics *energy = &device->quantities[QUANTITY_ENERGY];
    if (energy->samples || !power->duration)
        return;
    g_free(energy->source);
    *energy = (struct statistics){.source = g_strdup("the sum of the samples of power"),
                                  .samples = 1,
                                  .most = power->integral / 1e9};
}

void readings_finish(struct readings *readings, json_t *rows)
{
    for (uint32_t number = 0; number < readings->device_count; number++) {
        struct device_readings *device = &readings->devices[number];
        finish_power(device);
        for (enum quantity quantity = 0; quantity < QUANTITY_COUNT; quantity++) {
            const struct statistics *statistics = &device->quantities[quantity];
            if (!statistics->source)
                continue;
            json_t *row = sensor_json(quantity, statistics);
            set_whole(row, "process", readings->process);
            set_whole(row, "device", number);
            json_array_append_new(rows, row);
            g_free(statistics->source);
        }
    }
    g_free(readings);
}
