#include "layer/objects/event.h"

#include "layer/hooks.h"

#include <string.h>

static atomic_uint unset_user_events, stand_ins;
static atomic_bool made_user_event;

bool user_events_are_unset(void)
{
    return unset_user_events;
}

bool user_events_were_made(void)
{
    return made_user_event;
}

static cl_event create_user_event(cl_context context, cl_int *status)
{
    cl_event event = driver.clCreateUserEvent(context, status);
    if (event) {
        made_user_event = true;
        unset_user_events++;
    }
    return event;
}

static cl_int set_user_event(cl_event event, cl_int value)
{
    cl_int status = driver.clSetUserEventStatus(event, value);
    if (status == CL_SUCCESS)
        unset_user_events--;
    return status;
}

static void abandon_stand_in(void *)
{
    stand_ins--;
}

static const struct object_type stand_in_type = {sizeof(struct stand_in), abandon_stand_in,
                                                 nullptr};

struct stand_in *stand_in_new(cl_event marker, cl_command_type command)
{
    struct stand_in *stand_in = object_new(&stand_in_type);
    if (stand_in) {
        stand_in->command = command;
        stand_ins++;
        object_register(object_ref(stand_in), marker);
    }
    return stand_in;
}

static struct stand_in *find_stand_in(cl_event event)
{
    return stand_ins ? object_find(&stand_in_type, event) : nullptr;
}

static cl_int retain_event(cl_event event)
{
    cl_int status = driver.clRetainEvent(event);
    if (stand_ins && status == CL_SUCCESS)
        object_hold(&stand_in_type, event);
    return status;
}

cl_int event_release(cl_event event)
{
    if (stand_ins)
        object_drop(&stand_in_type, event);
    return driver.clReleaseEvent(event);
}

static cl_int get_event_info(cl_event event, cl_event_info name, size_t room, void *value,
                             size_t *size)
{
    cl_int status = driver.clGetEventInfo(event, name, room, value, size);
    struct stand_in *stand_in = status == CL_SUCCESS && value && name == CL_EVENT_COMMAND_TYPE
                                    ? find_stand_in(event)
                                    : nullptr;
    if (stand_in)
        memcpy(value, &stand_in->command, sizeof stand_in->command);
    object_unref(stand_in);
    return status;
}

static cl_int get_profiling_info(cl_event event, cl_profiling_info name, size_t room, void *value,
                                 size_t *size)
{
    cl_int status = driver.clGetEventProfilingInfo(event, name, room, value, size);
    struct stand_in *stand_in = status == CL_SUCCESS && value ? find_stand_in(event) : nullptr;
    if (stand_in && stand_in->end) {
        cl_ulong time;
        memcpy(&time, value, sizeof time);
        if (name == CL_PROFILING_COMMAND_END || name == CL_PROFILING_COMMAND_COMPLETE)
            time = stand_in->end;
        else if (name == CL_PROFILING_COMMAND_START || time > stand_in->start)
            time = stand_in->start;
        memcpy(value, &time, sizeof time);
    }
    object_unref(stand_in);
    return status;
}

void event_hooks(cl_icd_dispatch *table)
{
    table->clCreateUserEvent = create_user_event;
    table->clSetUserEventStatus = set_user_event;
    table->clRetainEvent = retain_event;
    table->clReleaseEvent = event_release;
    table->clGetEventInfo = get_event_info;
    table->clGetEventProfilingInfo = get_profiling_info;
}
