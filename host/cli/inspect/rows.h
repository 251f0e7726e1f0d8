/* Prints batches of events as rows of CSV or text, quickly. */
#ifndef CLTRAIL_ROWS_H
#define CLTRAIL_ROWS_H

#include "host/cli/cli.h"

#define ROWS_ALL_SITES UINT64_MAX

struct rows;

/* Prints the CSV header. Only events of `site` will be printed. */
struct rows *rows_new(bool csv, uint64_t site);
void rows_free(struct rows *rows);

/* The launch must stay open while its events are printed. */
void rows_start_launch(struct rows *rows, const struct cltrail_launch *launch);
void rows_start_group(struct rows *rows, uint64_t group);

/* A visitor's callback, whose context is the struct rows. Stops when stdout fails. */
bool rows_print_batch(void *context, const struct cltrail_batch *batch);
uint64_t rows_batches_seen(const struct rows *rows); /* printed or not */

/* Passes what has been printed on to stdout. */
void rows_flush(struct rows *rows);

#endif
