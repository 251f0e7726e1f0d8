/* Small OpenCL programs that do what has broken tracers. Each checks its own results, and prints
 * only what must be the same with and without the layer. */
#ifndef SCENARIO_H
#define SCENARIO_H

#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include "examples/app/app.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ITEMS = 256, LOCAL = 32, BYTES = ITEMS * sizeof(cl_int) };

struct scenario {
    const char *name;
    void (*run)(struct app *app, char **arguments);
};

/* Each ends with a null name. */
extern const struct scenario program_scenarios[], launch_scenarios[], stored_scenarios[],
    survival_scenarios[];

/* Each takes one buffer of ints and adds 1 to the work-item's element, so a launch that is lost or
 * runs twice shows. They take the three ways through the layer: `regular` records nothing,
 * `bounded` one value for each work-item, and `streamed` as many as its loop makes. */
extern const char counting_source[];
enum { REGULAR, BOUNDED, STREAMED, COUNTING_KERNELS };
extern const char *const counting_names[COUNTING_KERNELS];

struct counting {
    cl_program program;
    cl_kernel kernels[COUNTING_KERNELS];
    cl_mem counts; /* ITEMS zeros, set as each kernel's argument */
};

struct counting counting_open(const struct app *app);
/* Takes over a program built from counting_source. */
struct counting counting_from(const struct app *app, cl_program program);
void counting_launch_all(const struct counting *counting, cl_command_queue queue);
void counting_close(struct counting *counting);

void set_buffer(cl_kernel kernel, cl_uint index, cl_mem buffer);

/* ITEMS work-items in groups of LOCAL. `after` and `event` may be null. */
void launch(cl_command_queue queue, cl_kernel kernel, cl_event after, cl_event *event);

void expect_counts(const struct app *app, cl_mem counts, cl_int expected);

#define EXPECT(condition) ((condition) ? (void)0 : app_fail("line %d: %s", __LINE__, #condition))

/* Ends the process with the status that makes the test skip. */
void require(bool present, const char *what);
bool has_extension(const struct app *app, const char *name);
unsigned device_version(const struct app *app); /* 12 for OpenCL 1.2 */
void *extension_function(const struct app *app, const char *name);

cl_command_queue new_queue(const struct app *app, cl_command_queue_properties properties);
cl_event new_user_event(const struct app *app);
void sleep_milliseconds(long milliseconds);

#endif
