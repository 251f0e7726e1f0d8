#include "layer/launch/sample.h"

#include "layer/process.h"

#include <stdlib.h>
#include <string.h>

struct sampler {
    struct cltrail_geometry geometry;
    uint64_t representative;
};

bool sample_in_range(void)
{
    const struct sampling *sampling = &process_options()->sample;
    uint64_t next = launch_count();
    return next >= sampling->first_launch && next <= sampling->last_launch;
}

bool sample_wants(struct launch *launch)
{
    const struct sampling *sampling = &process_options()->sample;
    if ((launch_count() - sampling->first_launch) % sampling->every == 0)
        return true;
    pthread_mutex_lock(&launch->shadow->lock);
    const struct sampler *sampler = launch->shadow->sampler;
    if (sampler && !memcmp(sampler->geometry.global_size, launch->grid.geometry.global_size,
                           sizeof sampler->geometry.global_size)) {
        launch->outcome.represented = true;
        launch->outcome.representative = sampler->representative;
    }
    pthread_mutex_unlock(&launch->shadow->lock);
    return false;
}

void sample_note_traced(const struct launch *launch)
{
    struct shadow *shadow = launch->shadow;
    if (process_options()->sample.every == 1)
        return;
    pthread_mutex_lock(&shadow->lock);
    if (shadow->sampler || (shadow->sampler = malloc(sizeof *shadow->sampler)))
        *shadow->sampler = (struct sampler){launch->grid.geometry, launch->number};
    pthread_mutex_unlock(&shadow->lock);
}

void sampler_free(struct sampler *sampler)
{
    free(sampler);
}
