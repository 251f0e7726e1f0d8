#include "layer/timeline/control.h"

#include "layer/stage.h"
#include "layer/timeline/log.h"

#include <string.h>

atomic_bool timeline_paused;

static void log_instant(enum record_role role, const char *name)
{
    uint64_t now = process_now();
    struct encoder *log = log_record(role, now, now);
    if (!log)
        return;
    if (name)
        encode_text(log, name);
    log_end(log);
}

static void range_begin(const char *name)
{
    log_instant(ROLE_RANGE_BEGIN, name ? name : "");
}

static void range_end(void)
{
    log_instant(ROLE_RANGE_END, nullptr);
}

static void set_paused(bool paused)
{
    if (atomic_exchange(&timeline_paused, paused) == paused)
        return;
    tracing_pause(paused);
    log_instant(paused ? ROLE_PAUSE : ROLE_RESUME, nullptr);
}

static void pause_tracing(void)
{
    set_paused(true);
}

static void resume_tracing(void)
{
    set_paused(false);
}

void *control_function(const char *name)
{
    static const struct {
        const char *name;
        void *address;
    } functions[] = {
        {"cltrailRangeBegin", range_begin},
        {"cltrailRangeEnd", range_end},
        {"cltrailPause", pause_tracing},
        {"cltrailResume", resume_tracing},
    };
    for (size_t i = 0; name && i < sizeof functions / sizeof *functions; i++)
        if (strcmp(name, functions[i].name) == 0)
            return functions[i].address;
    return nullptr;
}
