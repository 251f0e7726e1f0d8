/* cmocka, with the headers that it needs first. */
#ifndef CLTRAIL_TESTS_ANALYSIS_UNIT_H
#define CLTRAIL_TESTS_ANALYSIS_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <glib.h>

#define TEST(name) static void name(void **)
#define assert_close(actual, expected) assert_float_equal((float)(actual), (float)(expected), 1e-4f)

#endif
