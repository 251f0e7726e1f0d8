/* What the unit tests of trace files share: a directory for each test, and checks of what is read
 * from it. */
#ifndef CLTRAIL_TESTS_FIXTURE_H
#define CLTRAIL_TESTS_FIXTURE_H

#include "tests/format/sample.h"

#include <glib.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define TRACE_TEST(name) cmocka_unit_test_setup_teardown(name, fixture_set_up, fixture_tear_down)
#define TEST(name) static void name(void **)

extern char *directory;
extern GString *warnings; /* since the last open_trace */

int fixture_set_up(void **state);
int fixture_tear_down(void **state);

/* The directory's trace, or null. It is closed by the next call, or by the end of the test. */
struct cltrail_trace *open_trace(void);

/* Of that trace, and closed likewise. */
const struct cltrail_launch *open_launch(uint64_t number);

/* The path of the directory's first file, and its size. */
const char *trace_file(void);
uint64_t trace_size(void);

/* Replays the available groups, fails the test at a wrong event, and returns how many there were.
 */
uint64_t count_true_events(const struct cltrail_launch *launch, const struct sample *sample);

/* The launch is finished, and has exactly the sample's events. */
void assert_launch_is(uint64_t number, const struct sample *sample);

#endif
