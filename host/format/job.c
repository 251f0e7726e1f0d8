#include "host/format/job.h"

#include "host/format/blocks.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* MPI's own come first: ranks that mpirun starts inherit Slurm's number for their daemon. */
static const char *const rank_variables[] = {"OMPI_COMM_WORLD_RANK", "PMIX_RANK",   "PMI_RANK",
                                             "MV2_COMM_WORLD_RANK",  "PALS_RANKID", "SLURM_PROCID"};

static const char *const job_variables[] = {
    "PMIX_NAMESPACE", "OMPI_MCA_orte_precondition_transports",
    "PMI_KVSNAME",    "PMI_JOBID",
    "PALS_APID",      "SLURM_JOB_ID",
    "SLURM_STEP_ID",  "PBS_JOBID"};

int32_t job_rank(void)
{
    for (size_t i = 0; i < sizeof rank_variables / sizeof *rank_variables; i++) {
        const char *text = getenv(rank_variables[i]);
        char *end = nullptr;
        long rank = text ? strtol(text, &end, 10) : -1;
        if (rank >= 0 && rank <= INT32_MAX && end != text && !*end)
            return (int32_t)rank;
    }
    return -1;
}

uint64_t job_id(void)
{
    if (job_rank() < 0)
        return 0;
    uint64_t id = 1;
    for (size_t i = 0; i < sizeof job_variables / sizeof *job_variables; i++) {
        const char *text = getenv(job_variables[i]);
        if (text)
            id = XXH3_64bits_withSeed(text, strlen(text), id + i);
    }
    return id;
}

uint64_t job_run(void)
{
    const char *text = getenv(RUN_VARIABLE);
    if (text && *text)
        return strtoull(text, nullptr, 16);
    return job_id() ? job_id() : (uint64_t)getpgrp();
}
