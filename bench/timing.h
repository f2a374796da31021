/* The one timer of the benchmarks. Every function is collective. */
#ifndef TIMING_H
#define TIMING_H

#include "workload.h"

/* Something to time. `run` returns only when its work is done, and may replace the wall-clock time. */
typedef struct action {
    void (*run)(void *state);
    void *state;
    void (*prepare)(void *state); /* Optional: not timed, and followed by a barrier. */
    const double *own_seconds;    /* Optional: where `run` leaves a time that it measured itself. */
} action;

/* In microseconds, each of the slowest rank. */
typedef struct summary {
    double median, least, most;
} summary;

/* Warms up, and then spends about `budget` seconds on back-to-back runs. */
summary timing_measure(action timed, double budget);

/* Gives each action's median, or 0 for one with no state. They take turns, so that drift hits all alike. */
void timing_in_turns(const action *actions, int count, double budget, double *us);

/* The same for long runs whose differences are small: the actions take turns after every single run. */
void timing_interleaved(const action *actions, int count, double budget, double *us);

/* A `prepare` that does nothing, for the sake of the barrier. */
void timing_line_up(void *state);

/* Ends the job unless the action exchanges the workload correctly. */
void timing_verify(action timed, const workload *load, const char *who);

/* slv_exchange, as an action. */
typedef struct planned {
    const workload *load;
    slv_plan *plan;
} planned;

void run_planned(void *state);

#endif
