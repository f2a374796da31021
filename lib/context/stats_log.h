/* For SELVAGE_STATS: keeps the statistics of every plan, even a destroyed one, and prints them at the end. */
#ifndef SLVI_STATS_LOG_H
#define SLVI_STATS_LOG_H

#include "comm/hook.h"

#include <selvage/plan.h>

/* How the log reads a plan, which it knows nothing else about. */
typedef slv_status slvi_stats_reader(slv_plan *plan, const slv_plan_stats **stats);

/* It starts as zero, and ignores plans unless it is open. */
typedef struct slvi_stats_log {
    const slvi_comm *comm;
    slvi_hook at_finalize;
    struct slvi_stats_entry *entries; /* In the same order on every rank. */
    int64_t count;
} slvi_stats_log;

slv_status slvi_stats_log_open(slvi_stats_log *log, const slvi_comm *comm);

/* Collective. */
slv_status slvi_stats_log_add(slvi_stats_log *log, slv_plan *plan, const char *name, slvi_stats_reader *read);

/* Takes the last figures of a plan that is about to be destroyed. */
void slvi_stats_log_detach(slvi_stats_log *log, const slv_plan *plan);

/* Collective. Prints, unless MPI_Finalize has done so. */
void slvi_stats_log_close(slvi_stats_log *log);
void slvi_stats_log_free(slvi_stats_log *log);

#endif
