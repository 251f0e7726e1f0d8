/* The analyses' part of the fuzz target in tests/format/fuzz. */
#ifndef CLTRAIL_TESTS_ANALYSIS_FUZZ_H
#define CLTRAIL_TESTS_ANALYSIS_FUZZ_H

#include "cltrail/reader.h"

/* Runs one analysis, which `choice` picks, and prints all of its views to stdout. The caller limits
 * the trace's launches, and a replay's steps through CLTRAIL_REPLAY_STEPS. */
void fuzz_analyses(struct cltrail_trace *trace, size_t choice);

#endif
