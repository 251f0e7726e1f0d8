/* The app's user events, and the markers that stand in for launches that the layer runs itself. */
#ifndef CLTRAIL_LAYER_EVENT_H
#define CLTRAIL_LAYER_EVENT_H

#include "layer/objects/object.h"

/* While one is unset, a command may wait for something that the app has yet to do. */
bool user_events_are_unset(void);

/* Until one exists, no wait list can hold a failed one. */
bool user_events_were_made(void);

struct stand_in {
    struct object object;
    cl_command_type command;
    _Atomic cl_ulong start, end; /* on the device's clock; set before the marker completes */
};

/* From now on `marker` answers queries as a launch. Returns a reference, or null. */
struct stand_in *stand_in_new(cl_event marker, cl_command_type command);

/* clReleaseEvent, for an event that may be a stand-in. */
cl_int event_release(cl_event event);

#endif
