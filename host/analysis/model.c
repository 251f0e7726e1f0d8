#include "host/analysis/model.h"

#include <glib.h>
#include <string.h>

enum { KIB = 1024, MIB = 1024 * KIB };
enum { DEVICE_TYPE_CPU = 1 << 1, DEVICE_TYPE_GPU = 1 << 2 }; /* bits of a cl_device_type */

static const struct model models[] = {
    {"nvidia", "warp", "sector", 5, 5, 32, 64, {{128L * KIB, 4, 32}, {4L * MIB, 16, 32}}},
    {"amd", "wavefront", "line", 6, 6, 32, 64, {{16L * KIB, 4, 64}, {4L * MIB, 16, 64}}},
    {"intel", "sub-group", "line", 4, 6, 16, 32, {{64L * KIB, 4, 64}, {4L * MIB, 16, 64}}},
    {"cpu", "vector", "line", 4, 6, 0, 8, {{32L * KIB, 8, 64}, {1L * MIB, 16, 64}}},
};

const struct model *model_named(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(models); i++)
        if (strcmp(models[i].name, name) == 0)
            return &models[i];
    return nullptr;
}

const struct model *model_default(const struct cltrail_device *device)
{
    if (device && (device->type & DEVICE_TYPE_GPU)) {
        if (strcasestr(device->vendor, "amd") || strcasestr(device->vendor, "advanced micro"))
            return model_named("amd");
        if (strcasestr(device->vendor, "intel"))
            return model_named("intel");
    }
    return model_named("nvidia");
}

bool device_is_cpu(const struct cltrail_device *device)
{
    return device && (device->type & DEVICE_TYPE_CPU);
}

uint64_t model_sets_reached(const struct model *model, int64_t stride)
{
    const struct cache_shape *cache = &model->caches[0];
    if (stride == 0)
        return 1;
    uint64_t alignment = (uint64_t)stride & -(uint64_t)stride;
    uint64_t sets_skipped = MAX(alignment / cache->line_bytes, 1);
    return MAX(cache_sets(cache) / sets_skipped, 1);
}
