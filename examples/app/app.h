/* The OpenCL boilerplate that the examples, benchmarks and test programs share. It knows nothing
 * of cltrail. Any failure prints its cause and ends the process with status 1. */
#ifndef APP_H
#define APP_H

#include <CL/cl.h>
#include <stdint.h>

struct app {
    cl_device_id device;
    cl_context context;
    cl_command_queue queue;
};

#define CHECK(call) app_check(call, #call)
void app_check(cl_int status, const char *what);
[[noreturn]] void app_fail(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Opens the first device of the first platform that has one, with an in-order queue. */
struct app app_open(void);
void app_close(struct app *app);

/* Zeroed memory and a file's text. The caller frees both. */
__attribute__((returns_nonnull)) void *app_allocate(size_t bytes);
char *app_read_file(const char *path);

cl_program app_build(const struct app *app, const char *source, const char *options);
cl_kernel app_kernel(cl_program program, const char *name);

/* A buffer that starts as a copy of `data`, or as zeros if that is null. */
cl_mem app_buffer(const struct app *app, size_t bytes, const void *data);
void app_read(const struct app *app, cl_mem buffer, size_t bytes, void *data);
void app_write(const struct app *app, cl_mem buffer, size_t bytes, const void *data);

/* The next number of the sequence that `state` seeds, the same on every machine. */
uint64_t app_random(uint64_t *state);
/* The same, as a fraction from 0 up to but without 1. */
double app_random_fraction(uint64_t *state);

#endif
