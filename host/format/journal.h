/* The two logs of a trace file. Their entries collect in a shared mapping of a second file, the
 * journal, until there are enough for a block. The operating system keeps that mapping's contents
 * when the process dies, so an entry is safe without a system call. */
#ifndef CLTRAIL_JOURNAL_H
#define CLTRAIL_JOURNAL_H

#include "host/format/block_writer.h"

struct journal;

/* Null if out of memory. The file beside `trace_path` is made at the first entry. */
struct journal *journal_new(struct block_writer *blocks, const char *trace_path);
void journal_free(struct journal *journal);

/* Locks a log and returns an empty buffer for an entry's body. The log's commit function adds the
 * entry and unlocks; that of the launches also numbers it. */
struct bytes *journal_begin(struct journal *journal, unsigned log);
uint64_t journal_commit_launch(struct journal *journal);
void journal_commit_result(struct journal *journal, uint64_t launch);

/* Takes back a launch and its number, which is possible only if it is the latest. */
bool journal_retract_launch(struct journal *journal, uint64_t launch);

uint64_t journal_launch_count(const struct journal *journal);

/* Moves all entries into blocks and, if that worked, removes the file. */
void journal_drain(struct journal *journal);

#endif
