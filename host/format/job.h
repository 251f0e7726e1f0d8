/* Which run this process belongs to, and its place in it. */
#ifndef CLTRAIL_JOB_H
#define CLTRAIL_JOB_H

#include <stdint.h>

/* `record` sets this, in hexadecimal, for everything that it starts. */
#define RUN_VARIABLE "CLTRAIL_RUN"

/* From MPI's or Slurm's environment, or -1. */
int32_t job_rank(void);

/* A number that all ranks of a parallel job share; 0 outside one. */
uint64_t job_id(void);

/* What `record` set, or else job_id, or else the process group: a shell makes one for each command
 * typed at it. */
uint64_t job_run(void);

#endif
