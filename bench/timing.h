/* The one timer of the benchmarks. Every function is collective. */
#ifndef TIMING_H
#define TIMING_H

#include "workload.h"

#define TIMING_MAX_SAMPLES 6000

/* Something to time. `run` returns only when its work is done, and may replace the wall-clock time. */
typedef struct action {
    void (*run)(void *state);
    void *state;
    void (*prepare)(void *state); /* Optional: not timed, and followed by a barrier. */
    const double *own_seconds;    /* Optional: where `run` leaves a time that it measured itself. */
} action;

typedef struct samples {
    int count;
    double seconds[TIMING_MAX_SAMPLES];
} samples;

/* In microseconds, each of the slowest rank. */
typedef struct summary {
    double median, least, most;
} summary;

/* Warms up, and then adds about `budget` seconds of back-to-back runs, a third of the capacity at most. */
void timing_add(action timed, double budget, samples *taken);
summary timing_summarise(samples *taken);
summary timing_measure(action timed, double budget);

/* Ends the job unless the action exchanges the workload correctly. */
void timing_verify(action timed, const workload *load, const char *who);

/* slv_exchange, as an action. */
typedef struct planned {
    const workload *load;
    slv_plan *plan;
} planned;

void run_planned(void *state);

#endif
